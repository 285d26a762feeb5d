import { Composer, CST, type Document, type ErrorCode, Lexer, type ParsedNode, Parser, type YAMLError } from "yaml";
import { LIMITS } from "../limits.ts";
import { quote, UNPRINTABLE } from "../words.ts";
import { withoutSecrets } from "./secrets.ts";
import { type Fault, pastLimit, Unreadable } from "./tree.ts";

/** The file's one document, which is null if there is none. Throws Unreadable. */
export function parseYaml(text: string): { root: ParsedNode | null; secondDocument?: Fault } {
  const tokens: CST.Token[] = [];
  let secondDocument: Fault | undefined;
  let seen = false;
  for (const token of tokenize(text)) {
    if (token.type === "document" && seen && token.value) {
      const start = token.start.find(({ type }) => type === "doc-start")?.offset ?? token.value.offset;
      secondDocument = {
        rule: "second-document",
        message: "a second YAML document starts here, and a cluster file describes one cluster",
        fix: 'remove this "---", or move what follows to a file of its own',
        span: [start, start + 3],
      };
      break;
    }
    if (token.type === "document" && token.value) seen = true;
    else if (token.type !== "error" && (token.type !== "directive" || seen)) continue;
    tokens.push(token);
  }
  return { root: rootsOf(tokens, text)[0] ?? null, secondDocument };
}

/** Every document of a text. Throws Unreadable. */
export const parseDocuments = (text: string): (ParsedNode | null)[] => rootsOf([...tokenize(text)], text);

function rootsOf(tokens: CST.Token[], text: string): (ParsedNode | null)[] {
  const documents = compose(tokens, text.length);
  const faults = syntaxFaults(
    documents.flatMap(({ errors, warnings }) => [...errors, ...warnings]),
    text,
  );
  if (faults.length > 0) throw new Unreadable(faults);
  return documents.map(({ contents }) => contents);
}

/** Of every other kind of token, a value has at most one. */
const UNCOUNTED = new Set(["space", "newline", "comment", "source"]);

/** Feeds the parser by hand, to stop at a limit before the work is done and before anything recurses. */
function* tokenize(text: string): Generator<CST.Token> {
  const parser = new Parser();
  const counts = new Map<string, number>();
  let type = "";
  for (const lexeme of new Lexer().lex(text)) {
    const span = [parser.offset, parser.offset + lexeme.length] as const;
    // A "scalar" token only announces the text that follows it.
    type = type === "scalar" ? "source" : (CST.tokenType(lexeme) ?? "unknown");
    if (type.endsWith("quoted-scalar") && (lexeme.length < 2 || lexeme.at(-1) !== lexeme[0])) {
      // The library would report the place where it gave up, often the end of the file.
      const fix = `add the closing ${lexeme[0]}`;
      throw new Unreadable([{ rule: "syntax", message: "this quote is never closed", fix, span }]);
    }
    yield* parser.next(lexeme);

    // The tree's builder applies the exact limits. The stack also holds the document and a scalar.
    if (parser.stack.length > LIMITS.depth + 2) throw pastLimit("depth", span);
    if (UNCOUNTED.has(type)) continue;
    const count = (counts.get(type) ?? 0) + 1;
    if (count > LIMITS.values) throw pastLimit("values", span);
    counts.set(type, count);
  }
  yield* parser.end();
}

function compose(tokens: CST.Token[], length: number): Document.Parsed[] {
  // Repeated keys and merges are left to the tree's builder: the library's check for repeats takes quadratic time.
  const composer = new Composer({ schema: "core", resolveKnownTags: false, merge: false, uniqueKeys: false });
  // The composer makes an Error for every bad character, and their stack traces would take seconds.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return [...composer.compose(tokens, true, length)];
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Later errors are mostly echoes of the first. */
const MOST_REPORTED = 10;

type Advice = [message: string, fix: string];

const MISALIGNED: Advice = [
  "this line does not fit the lines around it",
  'start keys of one section in the same column, and write each as "key: value" with a space after the colon',
];

const TABBED: Advice = ["this line is indented with a tab, which YAML forbids", "indent with spaces"];

/** What pasting leaves in a file. The parser reads on past these, and complains of something else on another line. */
const LEFTOVERS: [RegExp, Advice][] = [
  [/^```.*/m, ["this line is a Markdown code fence", "remove it, and the one that closes it"]],
  [/^(?:<{7}|>{7}) .*/m, ["this line marks a merge conflict", "resolve the conflict, and remove its markers"]],
  [/^[ \t]*\/\/.*/m, ['"//" does not start a comment here', 'remove the line, or start it with "#"']],
  [/\u00a0(?<=^[\w -]{0,80}:?.)/m, ["this is a no-break space, which YAML reads as text", "type a plain space"]],
];

/** JSON may be indented with tabs, and so may a script, so a tab is blamed only right beside an error. */
function leftover(text: string, errorAt: number): Fault | undefined {
  const fault = (found: RegExpExecArray, from: number, [message, fix]: Advice): Fault => {
    const start = from + found.index;
    return { rule: "syntax", message, fix, span: [start, start + found[0].length] };
  };
  for (const [pattern, advice] of LEFTOVERS) {
    const found = pattern.exec(text);
    if (found) return fault(found, 0, advice);
  }
  if (/^\s*[{[]/.test(text)) return undefined;
  const lineStart = text.lastIndexOf("\n", errorAt - 1) + 1;
  const twoLines = text.slice(lineStart).split("\n", 2).join("\n");
  const tab = /^ *\t/m.exec(twoLines);
  return tab ? fault(tab, lineStart, TABBED) : undefined;
}

const ADVICE: Partial<Record<ErrorCode, Advice>> = {
  TAB_AS_INDENT: TABBED,
  BAD_INDENT: MISALIGNED,
  MULTILINE_IMPLICIT_KEY: MISALIGNED,
  BLOCK_AS_IMPLICIT_KEY: [
    "this value runs into another key",
    'put the value in quotes if it contains ": "; otherwise line up the next key with this one',
  ],
  BAD_DQ_ESCAPE: ["a backslash in double quotes starts an escape", "use single quotes, or double the backslash"],
  BAD_SCALAR_START: ["a value without quotes cannot start with this character", "put the value in quotes"],
};

function adviceFor(error: YAMLError, source: string): Advice {
  const bracket = /end with a ([\]}])/.exec(error.message)?.[1];
  if (bracket) return [`a "${bracket}" is missing before this point`, `close the list or map with "${bracket}"`];
  if (/^Missing , /.test(error.message)) return ["a comma is missing before this point", "add it after the last item"];
  if (/Implicit map keys|Sequence item without/.test(error.message)) return MISALIGNED;
  if (error.code === "TAG_RESOLVE_FAILED") {
    return [`${quote(source)} is a YAML tag that cannot be used here`, "remove it, or put the whole value in quotes"];
  }
  // After a colon, the library quotes the text.
  const detail = error.message
    .replace(/(?<=\w): .*/s, "")
    .slice(0, 120)
    .replace(UNPRINTABLE, " ");
  return (
    ADVICE[error.code] ?? [
      `this is not valid YAML: ${detail}`,
      "check the indentation, commas and brackets here and on the line before; quote text that has any of : # [ ] { }",
    ]
  );
}

/** At most one fault a line. Of the library's warnings only unknown tags count, since they would be dropped unseen. */
function syntaxFaults(errors: YAMLError[], text: string): Fault[] {
  const real = errors.filter(({ name, code }) => name !== "YAMLWarning" || code === "TAG_RESOLVE_FAILED");
  real.sort((a, b) => a.pos[0] - b.pos[0]);
  const cause = real[0] && leftover(text, real[0].pos[0]);
  if (cause) return [cause];

  const shown = real.length > 0 ? withoutSecrets(text) : text;
  const faults: Fault[] = [];
  let lineEnd = -1;
  for (const error of real) {
    if (error.pos[0] <= lineEnd) continue;
    const [message, fix] = adviceFor(error, shown.slice(...error.pos));
    if (faults.push({ rule: "syntax", message, fix, span: error.pos }) === MOST_REPORTED) break;
    lineEnd = text.indexOf("\n", error.pos[0]);
    if (lineEnd < 0) break;
  }
  return faults;
}
