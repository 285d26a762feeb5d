import { isUtf8 } from "node:buffer";
import { createReadStream, existsSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { type AnyLocator, type AnySpec, definitionOf } from "../../providers/index.ts";
import { decode } from "../kube/kubectl-yaml.ts";
import { type Finding, messageOf } from "../util/error.ts";
import { project } from "./defaults.ts";
import { LIMIT_PROBLEMS, LIMITS } from "./limits.ts";
import { stepsOf } from "./path.ts";
import { type Draft, readDraft } from "./read/draft.ts";
import { refuseIfForeign } from "./read/foreign.ts";
import type { Guard, Spec } from "./spec.ts";
import type { Problem } from "./words.ts";
import { buildTree } from "./yaml/build.ts";
import { parseYaml } from "./yaml/parse.ts";
import { type Source, sourceOf } from "./yaml/source.ts";
import { type Fault, placeOf, spanOf, Unreadable } from "./yaml/tree.ts";

export interface ClusterFile {
  path: string;
  /** Undefined if the file does not fit the schema. `checkOffline` may still find errors in one that does. */
  spec: AnySpec | undefined;
  locator: AnyLocator | undefined;
  findings: Finding[];
  /** Present instead of `spec` when parts of the file could be read. For checks only. */
  draft?: Draft;
  /** The guards that the file leaves out. A running cluster keeps its own. */
  silentOn?: Guard[];
  /** Adds the place of the finding's `path`, or of its nearest ancestor that the file has. */
  locate(finding: Finding, underline?: "key" | "value"): Finding;
  /** Undefined for a field that the file leaves to its default. */
  lineOf(path: string): number | undefined;
}

/** Never throws: whatever is wrong with the file is among the findings. */
export async function loadClusterFile(path: string): Promise<ClusterFile> {
  const text = await readText(path);
  return typeof text === "string" ? parseClusterFile(text, path) : refused(path, [text]);
}

/** The text of a file within the limits, or why it cannot be had. */
export async function readText(path: string, fd?: number): Promise<string | Finding> {
  let bytes: Buffer;
  try {
    // One byte past the limit tells a file that is too large, even an endless one.
    bytes = await buffer(createReadStream(path, { end: LIMITS.bytes, fd }));
  } catch (error) {
    return { ...readProblem(error, path), severity: "error", file: path };
  }
  if (bytes.length > LIMITS.bytes) return tooLarge(path);
  const text = decode(bytes);
  if (isUtf8(bytes) || !text.includes("\uFFFD")) return text;

  const source = sourceOf(text, path);
  const at = source.text.indexOf("\uFFFD");
  const problem = { rule: "not-utf-8", message: "the file is not UTF-8 text", fix: "save it with the encoding UTF-8" };
  return findingOf({ ...problem, span: [at, at + 1] }, source);
}

/** Never throws. `file` is the name that findings show. */
export function parseClusterFile(text: string, file: string): ClusterFile {
  if (Buffer.byteLength(text) > LIMITS.bytes) return refused(file, [tooLarge(file)]);
  const source = sourceOf(text, file);
  try {
    return read(source, file);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return refused(
      file,
      error.faults.map((fault) => findingOf(fault, source)),
    );
  }
}

function read(source: Source, file: string): ClusterFile {
  refuseIfForeign(source.text);
  const { root, secondDocument } = parseYaml(source.text);
  const { tree, faults: repeats } = buildTree(root, source);
  const { draft, faults } = readDraft(tree, repeats);
  if (secondDocument) faults.push(secondDocument);
  const [spec] = draft.specs;
  const strays = faults.flatMap(({ rule, path }) => (rule === "unknown-key" && path ? path : []));
  const doubts = (path: string, hasDefault: boolean) =>
    draft.doubts(path) || (!placeOf(tree, path).exact && strays.some((stray) => mayStandFor(stray, path, hasDefault)));
  return {
    path: file,
    ...(faults.length === 0 ? { spec } : { spec: undefined, draft }),
    silentOn: draft.silentOn,
    locator: spec && !secondDocument ? locatorOf(spec, doubts) : undefined,
    findings: faults.sort((a, b) => a.span[0] - b.span[0]).map((fault) => findingOf(fault, source)),
    locate(finding, underline) {
      if (finding.path === undefined || finding.line !== undefined) return finding;
      const place = placeOf(tree, finding.path);
      return { ...finding, ...source.position((underline === "key" && place.keySpan) || spanOf(place)) };
    },
    lineOf(path) {
      const place = placeOf(tree, path);
      return place.exact ? source.lineAt(spanOf(place)[0]) : undefined;
    },
  };
}

export function findingOf({ span, path, rule, message, fix }: Fault, source: Source): Finding {
  return { rule, severity: "error", message, fix, ...(path ? { path } : {}), ...source.position(span) };
}

function refused(path: string, findings: Finding[]): ClusterFile {
  return { path, spec: undefined, locator: undefined, findings, locate: (finding) => finding, lineOf: () => undefined };
}

const tooLarge = (file: string): Finding => ({ ...LIMIT_PROBLEMS.bytes, severity: "error", file, line: 1, column: 1 });

function insteadOf(path: string): string {
  if (path === "-") return "write -f /dev/stdin to read standard input";
  const alike = [".yaml", ".yml", ".json"].map((end) => path.replace(/(\.(ya?ml|json))?$/, end)).find(existsSync);
  return alike ? `did you mean -f ${alike}?` : 'write one with "slipway init", or name another with -f FILE';
}

function readProblem(error: unknown, path: string): Problem {
  const unreadable = (message: string, fix: string) => ({ rule: "file-unreadable", message, fix });
  switch ((error as NodeJS.ErrnoException).code) {
    case "ENOENT":
    case "ENOTDIR":
      return { rule: "file-not-found", message: `there is no file ${path}`, fix: insteadOf(path) };
    case "EISDIR":
      return unreadable(`${path} is a directory`, "name the cluster file inside it with -f FILE");
    case "EACCES":
      return unreadable(`you may not read ${path}`, "change its permissions, or run as the user who owns it");
    default:
      return unreadable(`cannot read ${path}: ${messageOf(error)}`, "check the path that was given with -f");
  }
}

/** Whether an unknown key may be the author's word for a field of a section that the file leaves out. */
function mayStandFor(unknown: string, field: string, hasDefault: boolean): boolean {
  const [section, inside] = stepsOf(unknown);
  const [home, key] = stepsOf(field);
  // A default is a place of its own, where no credentials would stop a command.
  return key !== undefined && (inside === undefined ? hasDefault : section === home);
}

/**
 * A guess here would destroy the wrong cluster or pass a guard, so one doubtful field means no locator, and a
 * doubtful `protect` counts as true.
 */
function locatorOf(spec: Spec, doubts: (path: string, hasDefault: boolean) => boolean): AnyLocator | undefined {
  let isSure = true;
  const located = project(definitionOf(spec).fields.root, spec, (field, value, _, path) => {
    if (field.locates && doubts(path, "default" in field)) isSure = false;
    return field.locates && [value];
  });
  return isSure ? ({ ...located, protect: spec.protect || doubts("protect", true) } as AnyLocator) : undefined;
}
