import { parse as parseToml } from "smol-toml";
import { parseAllDocuments } from "yaml";
import { isMap } from "../../../../core/export/words.ts";
import { BOTTLEROCKET_SETTINGS } from "../graph/bottlerocket-kubelet.ts";

/** What a pool's fields can say of a group's user data, and in words what they cannot. */
export interface NodeSettings {
  maxPods?: unknown;
  kubelet?: Record<string, unknown>;
  preBootstrap?: string;
  labels?: Record<string, unknown>;
  taints?: string[];
  lost: string[];
}

// On Amazon Linux it is a MIME archive, into which EKS merges its own part.

interface Part {
  type: string;
  body: string;
}

const SCRIPT = "text/x-shellscript";
const NODE_CONFIG = "application/node.eks.aws";

function partsOf(text: string): Part[] {
  const boundary = /^Content-Type: *multipart\/mixed;\s*boundary="?([^"\s]+)/im.exec(text)?.[1];
  if (!boundary) {
    const type = text.startsWith("#!") ? SCRIPT : /\bkind\W+NodeConfig/.test(text) ? NODE_CONFIG : "no MIME archive";
    return [{ type, body: text }];
  }
  const pieces = `\n${text.replaceAll("\r\n", "\n")}`.split(`\n--${boundary}`).slice(1);
  return pieces
    .filter((piece) => !piece.startsWith("--"))
    .map((piece) => {
      const [head = "", ...rest] = piece.split("\n\n");
      const body = rest.join("\n\n");
      const type = /^Content-Type: *([^;\s]+)/im.exec(head)?.[1]?.toLowerCase() ?? "text/plain";
      const isEncoded = /^Content-Transfer-Encoding: *base64/im.test(head);
      return { type, body: isEncoded ? Buffer.from(body, "base64").toString() : body };
    });
}

/** How Amazon Linux 2 and Ubuntu join. Neither reads a NodeConfig. */
export const BOOTSTRAP_SCRIPT = /\/etc\/eks\/bootstrap\.sh|eksctl\/bootstrap/;

/** Slipway's own user data joins the node, and a second join would undo its labels and taints. */
const joins = (script: string) => BOOTSTRAP_SCRIPT.test(script) || /\bnodeadm +init/.test(script);

const SHELL = /^#! *\S*(?:env +)?\b(?:ba)?sh\b(?: +(-\w+))?.*\n?/;

/** eksctl makes a part of each command. In subshells, the `exit` or `cd` of one still leaves the others alone. */
function asOneScript(scripts: string[]): string | undefined {
  if (scripts.length < 2) return scripts[0] && `${scripts[0]}\n`;
  const bodies = scripts.map((script) => script.replace(SHELL, (_, flags) => (flags ? `set ${flags}\n` : "")));
  return `#!/bin/bash\n${bodies.map((body) => `(\n:\n${body}\n)\n`).join("")}`;
}

const listIn = (text: string) => text.replace(/^["']|["']$/g, "").split(",");

function ofFlags(flags: string[]) {
  // nodeadm joins its flags with spaces, so one item may hold several.
  const single = flags.flatMap((item) => item.trim().split(/\s+(?=--)/));
  const pairs = single.map((flag) => /^([^= ]*)[= ]?(.*)$/s.exec(flag)?.slice(1) ?? []);
  const valuesOf = (name: string) => pairs.flatMap(([flag, value]) => (flag === name && value ? listIn(value) : []));
  const known = ["--max-pods", "--node-labels", "--register-with-taints"];
  return {
    maxPods: Number(valuesOf("--max-pods").at(-1)) || undefined,
    labels: Object.fromEntries(valuesOf("--node-labels").map((label) => label.split("="))),
    taints: valuesOf("--register-with-taints"),
    lost: pairs.flatMap(([flag = ""]) => (known.includes(flag) ? [] : `the kubelet's flag ${flag}`)),
  };
}

interface NodeConfig {
  spec?: { cluster?: unknown; kubelet?: { config?: Record<string, unknown>; flags?: unknown } };
}

/** eksctl writes each section, also with nothing in it. */
const isEmpty = (value: unknown): boolean => (isMap(value) ? Object.values(value).every(isEmpty) : !value);

function ofAmazonLinux(userData: string): NodeSettings {
  const parts = partsOf(userData).filter(({ body }) => body.trim());
  const own = parts.filter(({ type, body }) => type === SCRIPT && !joins(body));
  const isShell = ({ body }: Part) => SHELL.test(body.trim()) || !body.trim().startsWith("#!");
  const scripts = own.length > 1 ? own.filter(isShell) : own;
  const lost = parts.flatMap((part) => {
    if (scripts.includes(part) || part.type === NODE_CONFIG) return [];
    if (part.type !== SCRIPT) return `a part that is ${part.type}`;
    return own.includes(part) ? "a script that is not for the shell" : "a script that joins the node";
  });
  const config: Record<string, unknown> = {};
  const flags: string[] = [];
  for (const { body } of parts.filter(({ type }) => type === NODE_CONFIG)) {
    for (const document of parseAllDocuments(body)) {
      if (document.errors.length > 0) lost.push("a NodeConfig that is no YAML");
      const given: NodeConfig | null = document.errors.length > 0 ? null : document.toJS();
      const { cluster: _, kubelet, ...rest } = given?.spec ?? {};
      Object.assign(config, kubelet?.config);
      flags.push(...[kubelet?.flags ?? []].flat().map(String));
      lost.push(...Object.entries(rest).flatMap(([key, value]) => (isEmpty(value) ? [] : `spec.${key}`)));
    }
  }
  const { maxPods, ...kubelet } = config;
  const flagged = ofFlags(flags);
  return {
    ...flagged,
    maxPods: flagged.maxPods ?? maxPods,
    kubelet,
    preBootstrap: asOneScript(scripts.map(({ body }) => body.trim())),
    lost: [...lost, ...flagged.lost],
  };
}

function tomlIn(text: string): Record<string, unknown> | undefined {
  try {
    return Object(parseToml(text).settings);
  } catch {
    return undefined;
  }
}

const leavesOf = (value: unknown, path: string): string[] =>
  isMap(value)
    ? Object.entries(value).flatMap(([key, item]) => leavesOf(item, `${path}.${key}`))
    : [`${path}=${value}`];

/** Those that tell a node its cluster, and those that are as Bottlerocket sets them. */
const NEEDLESS =
  /^settings\.(kubernetes\.(cluster-name|api-server|cluster-certificate)=|host-containers\.(admin\.enabled=false|control\.enabled=true))/;

function ofBottlerocket(userData: string): NodeSettings {
  const settings = tomlIn(userData);
  if (!settings) return { lost: ["all of it, which is no TOML"] };
  const { "max-pods": maxPods, "node-labels": labels, "node-taints": taints, ...rest } = Object(settings.kubernetes);
  const kubelet: Record<string, unknown> = {};
  for (const [field, name] of Object.entries(BOTTLEROCKET_SETTINGS).filter(([, each]) => each in rest)) {
    kubelet[field] = field === "clusterDNS" ? [rest[name]].flat() : rest[name];
    delete rest[name];
  }
  return {
    ...{ maxPods, kubelet, labels },
    taints: Object.entries(taints ?? {}).flatMap(([key, all]) => [all].flat().map((each) => `${key}=${each}`)),
    lost: leavesOf({ ...settings, kubernetes: rest }, "settings")
      .filter((leaf) => !NEEDLESS.test(leaf))
      // A value may be a registry's password.
      .map((leaf) => leaf.replace(/=.*/s, "")),
  };
}

function ofWindows(userData: string): NodeSettings {
  const script = /^\s*<powershell>(.*)<\/powershell>\s*$/s.exec(userData)?.[1]?.trim();
  if (script && !script.includes("Start-EKSBootstrap")) return { preBootstrap: `${script}\n`, lost: [] };
  return { lost: userData.trim() ? ["all of it"] : [] };
}

export const SETTINGS_IN = { al2023: ofAmazonLinux, bottlerocket: ofBottlerocket, windows: ofWindows };
