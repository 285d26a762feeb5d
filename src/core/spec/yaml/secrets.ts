import { maskCredentials, stars } from "../../util/urls.ts";
import { fieldsOf } from "../schema.ts";
import { nearest } from "../words.ts";
import type { Span } from "./tree.ts";

// Excerpts are wanted most for a file that does not parse, so secrets are found by the look of the text.

const KEY_OR_ANCHOR = /(?<![\w.-])["']?([\w.-]+)["']?[ \t]*(?::|(?=[|>{]))|(?<![^\s[{,])&[\w-]+/g;
const LEADING_KEY = /^[ \t]*(?:- +)*["']?([\w./-]+)["']?:(?=\s|$)/;
const SCRIPT = /^(?:pre-?_?bootstrap|preKubeadm|user_?data|contents?$)/i;
/** Also what a Secret or a kubeconfig holds, in case one is taken for the cluster file. */
const SECRET = /(?:passw(?:or)?d|secret|token|access_?key|key-data)$|^(?:string)?data$/i;

const isSecret = (key: string) =>
  SCRIPT.test(key) || SECRET.test(key) || (key !== "value" && nearest(key, ["values", "preBootstrap"]) !== undefined);

/** A path as people write one. Anything else where a file's path belongs may be that file's text. */
const PATH = /(?:\.\.?|~)?\/[\w./-]*\/[\w.-]+|(?:\.\.?|~)\/[\w.-]+|[\w./-]+\.(?:ya?ml|json|pem|crt|key|csv|conf|txt)/
  .source;
export const looksLikePath = (text: string): boolean => new RegExp(`^(?:${PATH})$`).test(text);

const FILES = /(?=\S)(?<=(?:^|[{,])[ \t]*)["']?files["']?[ \t]*:/gm;
/** What is sound below `files`: a path with its colon, a path as a value, and the key `content`. */
const OF_FILES = new RegExp(
  `(?<![^\\s{,])["']?(?:(?:${PATH}|content)["']?:)|(?=\\S)(?<=: +)["']?(?:${PATH})["']?(?=[ \\t]*(?:$|[,}#]))`,
  "gm",
);

let fields: ReturnType<typeof fieldsOf> | undefined;

const indentOf = (line: string) => line.search(/[^ ]|$/);
const count = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;

function keysOf(paths: RegExp): Set<string> {
  fields ??= fieldsOf();
  return new Set(fields.flatMap(({ path, key }) => (paths.test(path) ? key : [])));
}

/** A line that slipped to the left is still the value's, so only a field or an item that is no deeper ends it. */
function blockEnd(text: string, start: number, fieldNames: ReadonlySet<string>): number {
  const column = text.slice(text.lastIndexOf("\n", start - 1) + 1, start).search(/[^ -]|$/);
  const inBrackets = /^\s*[{[]/.test(text.slice(start));
  let open = 0;
  for (const { 0: line, index } of text.slice(start).matchAll(/^.*$/gm)) {
    const indent = indentOf(line);
    const isField = indent <= column && line[indent] !== "\t" && fieldNames.has(LEADING_KEY.exec(line)?.[1] ?? "");
    if (index > 0 && open <= 0 && (isField || (indent < column && line.startsWith("- ", indent)))) return start + index;
    if (inBrackets) open += count(line, /[{[]/g) - count(line, /[}\]]/g);
  }
  return text.length;
}

/** Hides all but spaces, lone punctuation and, in a map, the keys that start a line. */
function maskValue(value: string, keepsKeys: boolean): string {
  let textFrom = Infinity;
  const lines = value.split("\n").map((line, index) => {
    const indent = line.trim() ? indentOf(line) : Infinity;
    if (indent < textFrom) textFrom = Infinity;
    const inText = textFrom < Infinity;
    const key = (keepsKeys && index > 0 && !inText && LEADING_KEY.exec(line)?.[0]) || "";
    if (!inText && /(?:^|\s)[|>][\d+-]{0,2}(?:\s|$)/.test(line)) textFrom = index > 0 ? indent + 1 : 0;
    return key + line.slice(key.length).replace(/\S+/g, (word) => (/^[-|>{}[\],]$/.test(word) ? word : stars(word)));
  });
  return lines.join("\n");
}

function secretsIn(text: string, flowEnds: ReadonlyMap<number, number>, withAnchors: boolean) {
  const secrets: { span: Span; isScript: boolean }[] = [];
  const fieldNames = keysOf(/^/);
  let end = 0;
  for (const { 0: found, 1: key, index } of text.matchAll(KEY_OR_ANCHOR)) {
    if (index < end || !(key === undefined ? withAnchors : isSecret(key))) continue;
    const start = index + found.length;
    end = Math.max(start, flowEnds.get(index) ?? blockEnd(text, start, fieldNames));
    secrets.push({ span: [start, end], isScript: SCRIPT.test(key ?? "") });
  }
  return secrets;
}

/**
 * `masked`, with stars also for whatever is not a path below `kubernetes.files`. A file's text is often YAML that starts
 * with `apiVersion` or has a `name`, so those two do not end it.
 */
function withoutFileTexts(masked: string, text: string, flowEnds: ReadonlyMap<number, number>): string {
  const following = keysOf(/^(?!apiVersion$|name$)(?:kubernetes\.)?\w+$/);
  let shown = "";
  for (const { 0: found, index } of text.matchAll(FILES)) {
    if (index < shown.length) continue;
    const start = index + found.length;
    const value = masked.slice(start, Math.max(start, flowEnds.get(index) ?? blockEnd(text, start, following)));
    const hidden = maskValue(value, true);
    shown += masked.slice(shown.length, start);
    for (const { 0: sound, index: at } of value.matchAll(OF_FILES))
      shown += hidden.slice(shown.length - start, at) + sound;
    shown += hidden.slice(shown.length - start);
  }
  return shown + masked.slice(shown.length);
}

/**
 * The text with stars for charts' values, scripts, files' texts, and the credentials and queries of URLs.
 * Each character stays one. `flowEnds` has the end of each pair inside braces by its start, as far as the file parsed.
 */
export function withoutSecrets(text: string, flowEnds: ReadonlyMap<number, number> = new Map()): string {
  const direct = secretsIn(text, flowEnds, false);
  const hasAlias = direct.some(({ span }) => /(?<![^\s[{,])\*[\w-]/.test(text.slice(...span)));
  let masked = "";
  for (const { span, isScript } of hasAlias ? secretsIn(text, flowEnds, true) : direct) {
    masked += text.slice(masked.length, span[0]) + maskValue(text.slice(...span), !isScript);
  }
  return maskCredentials(withoutFileTexts(masked + text.slice(masked.length), text, flowEnds)).replace(
    /:\/\/[^\s"']+/g,
    (url) => url.replace(/(?<=\?).+/, stars),
  );
}
