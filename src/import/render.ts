import { Document, isCollection, isMap, isNode, isScalar, isSeq, visit } from "yaml";
import { lineageOf, stepsOf } from "../core/spec/path.ts";
import { UNPRINTABLE } from "../core/spec/words.ts";

const LONGEST_INLINE = 88;

/** Whatever a key of the other file holds, it stays within its comment. */
const oneLine = (text: string) => text.replace(UNPRINTABLE, " ").replace(/[\u2028\u2029]/g, " ");

interface Comments {
  heading?: string[];
  /** By the path of the value that each stands beside. */
  beside?: ReadonlyMap<string, string>;
}

/** YAML as a person would write it: what is short stands on one line. */
export function render(data: unknown, { heading = [], beside = new Map() }: Comments = {}): string {
  // Version 1.1 has more words that are no text, such as "no", and so quotes all that any reader might mistake.
  const document = new Document(data, { aliasDuplicateObjects: false, compat: "yaml-1.1" });
  const top = heading.map(oneLine);
  for (const [path, text] of beside) {
    const nodes = lineageOf(path).map((each) => document.getIn(stepsOf(each), true));
    const node = nodes.slice(1).findLast(isNode);
    if (isScalar(node) && !String(node.value).includes("\n")) node.comment = ` ${oneLine(text)}`;
    else if (node) node.commentBefore = ` ${oneLine(text)}`;
    else top.push(oneLine(text));
  }
  visit(document, {
    Collection(_, node, parents) {
      const values = isMap(node) ? node.items.map(({ value }) => value) : node.items;
      const isPlain = values.every((value) => isScalar(value) && !value.comment && !String(value.value).includes("\n"));
      const isPool = isMap(node) && node.has("name") && isSeq(parents.at(-1));
      const isShort = JSON.stringify(node).length + 2 * parents.filter(isCollection).length < LONGEST_INLINE;
      node.flow = parents.length > 1 && isPlain && isShort && !isPool && !node.commentBefore;
      // Within brackets, older readers take any colon for the end of a key.
      for (const value of node.flow ? values : []) {
        if (isScalar(value) && String(value.value).includes(":")) value.type = "QUOTE_DOUBLE";
      }
    },
  });
  const text = document.toString({ lineWidth: 0, flowCollectionPadding: false });
  return top.map((line) => `# ${line}`.trimEnd().concat("\n")).join("") + text;
}
