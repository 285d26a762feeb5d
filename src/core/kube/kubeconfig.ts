import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Document, isMap, isScalar, isSeq, visit, type YAMLMap } from "yaml";
import { EXEC_API_VERSION } from "../credential/issuer.ts";
import { failure } from "../util/error.ts";
import { withHome } from "../util/files.ts";
import type { Access } from "./api.ts";
import { BadYaml, documentsOf, inlineAliases, lineAt, noUsage } from "./bounded-yaml.ts";
import { AS_KUBECTL_READS } from "./kubectl-yaml.ts";
import type { ExecPlugin } from "./transport.ts";

// Edits go through YAML's document model, so that the user's other entries and comments stay as they are.

const SECTIONS = ["clusters", "users", "contexts"] as const;
const EXTENSION = "slipway";

/** The id of the cluster that a context reaches, and the cluster file that made it. */
export interface Origin {
  readonly id?: string;
  /** A digest of the cluster file's path. */
  readonly file?: string;
}

export interface Context {
  readonly name: string;
  readonly origin?: Origin;
}

/** kubectl reads only a file's first document. The text of any others is kept as it is. */
export interface Kubeconfig {
  readonly document: Document;
  readonly rest: string;
}

/** Of a key that is repeated, as after `cat one two`, kubectl reads the last. */
const pairOf = (map: unknown, key: string) =>
  isMap(map) ? map.items.findLast((pair) => (isScalar(pair.key) ? pair.key.value : pair.key) === key) : undefined;

function get(map: unknown, key: string): unknown {
  const value = pairOf(map, key)?.value;
  return isScalar(value) ? value.value : value;
}

function set(document: Document, map: unknown, key: string, value: unknown): void {
  const pair = pairOf(map, key);
  if (pair) pair.value = document.createNode(value);
  else if (isMap(map)) map.items.push(document.createPair(key, value));
}

const itemsOf = (list: unknown): YAMLMap[] => (isSeq(list) ? list.items.filter(isMap) : []);
const named = (list: unknown, name: string) => itemsOf(list).find((item) => get(item, "name") === name);

export const unreadable = (path: string, why: string) =>
  failure({
    rule: "kubeconfig-unreadable",
    message: `${path} is not a valid kubeconfig, so it was left as it is: ${why}`,
    fix: "repair it, or point KUBECONFIG at another file, and run the same command again",
  });

/** An alias without its anchor cannot be written again. */
function requireEditable(document: Document.Parsed): void {
  const anchors = new Set<string | undefined>();
  visit(document, {
    Alias(_, { source, range }) {
      if (!anchors.has(source)) throw new BadYaml(range?.[0] ?? 0, "has an alias with no anchor");
    },
    Value: (_, node) => void anchors.add(node.anchor),
  });
  const lists = SECTIONS.map((section) => get(document.contents, section));
  if (!isMap(document.contents) || !lists.every((list) => list == null || isSeq(list))) {
    throw new BadYaml(0, "starts no map with lists of clusters, users and contexts");
  }
}

function explained<T>(text: string, path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof BadYaml ? unreadable(path, `line ${lineAt(text, error.offset)} ${error.message}`) : error;
  }
}

export function parseKubeconfig(text: string, path: string): Kubeconfig {
  return explained(text, path, () => {
    const [first, second] = documentsOf(text, noUsage());
    const rest = second ? text.slice(second.range[0]).replace(/^(?!---)/, "---\n") : "";
    if (first && !(isScalar(first.contents) && first.contents.value === null)) {
      requireEditable(first);
      return { document: first, rest };
    }
    // With nothing in it, there are at most comments.
    const commentBefore =
      text
        .slice(0, second?.range[0])
        .match(/(?<=^[ \t]*#).*/gm)
        ?.join("\n") ?? null;
    const document = new Document({ apiVersion: "v1", kind: "Config" }, AS_KUBECTL_READS);
    return { document: Object.assign(document, { commentBefore }), rest };
  });
}

/** What kubectl sees in the file, as plain data. */
export function kubeconfigValue(text: string, path: string): Record<string, unknown> {
  const { document } = parseKubeconfig(text, path);
  if (document.range) explained(text, path, () => inlineAliases(document as Document.Parsed, noUsage()));
  try {
    return document.toJS();
  } catch {
    throw unreadable(path, "it merges something that is not a map");
  }
}

/** Removes the cluster, user and context of this name. False if there were none. */
export function removeEntry({ document }: Kubeconfig, name: string): boolean {
  let removed = false;
  for (const section of SECTIONS) {
    const list = get(document.contents, section);
    if (!isSeq(list)) continue;
    const others = list.items.filter((item) => get(item, "name") !== name);
    removed ||= others.length < list.items.length;
    list.items = others;
  }
  if (get(document.contents, "current-context") !== name) return removed;
  set(document, document.contents, "current-context", "");
  return true;
}

/** Adds or updates the entry. What the user added to it, such as a namespace, stays. */
export function setEntry({ document }: Kubeconfig, name: string, access: Access): void {
  const entries = [
    ["clusters", "cluster", { server: access.server, "certificate-authority-data": access.certificateAuthority }],
    ["users", "user", access.user],
    ["contexts", "context", { cluster: name, user: name }],
  ] as const;
  for (const [section, key, values] of entries) {
    const list = get(document.contents, section);
    const item = named(list, name);
    const entry = { name, [key]: values };
    if (!isSeq(list) || list.items.length === 0) set(document, document.contents, section, [entry]);
    else if (!item) list.add(document.createNode(entry));
    else if (!isMap(get(item, key))) set(document, item, key, values);
    else for (const [field, value] of Object.entries(values)) set(document, get(item, key), field, value);
  }
  set(document, document.contents, "current-context", name);
}

/** Records the origin in the context of this name, beside other tools' extensions. */
export function setOrigin({ document }: Kubeconfig, name: string, origin: Origin): void {
  const context = get(named(get(document.contents, "contexts"), name), "context");
  const others = itemsOf(get(context, "extensions")).filter((item) => get(item, "name") !== EXTENSION);
  set(document, context, "extensions", [...others, { name: EXTENSION, extension: origin }]);
}

export function contextsOf({ document }: Kubeconfig): Context[] {
  return itemsOf(get(document.contents, "contexts")).map((context) => {
    const name = String(get(context, "name"));
    const recorded = named(get(get(context, "context"), "extensions"), EXTENSION);
    if (!recorded) return { name };
    const fields = ["id", "file"].map((field) => [field, get(get(recorded, "extension"), field)]);
    return { name, origin: Object.fromEntries(fields.filter(([, value]) => typeof value === "string")) };
  });
}

export const kubeconfigText = ({ document, rest }: Kubeconfig): string =>
  document.toString({ lineWidth: 0, indentSeq: false }) + rest;

export function standaloneKubeconfig(name: string, access: Access, origin?: Origin): string {
  const document = parseKubeconfig("", name);
  setEntry(document, name, access);
  if (origin) setOrigin(document, name, origin);
  return kubeconfigText(document);
}

/**
 * A kubeconfig's user that runs `slipway token`, with those of `variables` that are set now. By full paths, since
 * Slipway may have been run by npx or from a project's own folder. The bundle is flat.
 */
export function tokenPlugin(
  { cluster, region }: { cluster: string; region: string },
  variables: string[],
  options: string[],
): ExecPlugin {
  const env = variables.flatMap((name) => {
    const value = process.env[name];
    return value ? { name, value: /_(FILE|DIR)$/.test(name) ? resolve(withHome(value)) : value } : [];
  });
  const slipway = fileURLToPath(new URL("slipway.js", import.meta.url));
  return {
    apiVersion: EXEC_API_VERSION,
    command: process.execPath,
    args: [slipway, "token", "--cluster", cluster, "--region", region, ...options],
    env: env.length > 0 ? env : undefined,
    interactiveMode: "Never",
  };
}
