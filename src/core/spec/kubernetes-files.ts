import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parseDocument } from "yaml";
import { type Finding, messageOf, problem } from "../util/error.ts";
import { withHome } from "../util/files.ts";
import { childPath } from "./path.ts";
import type { Spec } from "./spec.ts";
import { looksLikePath } from "./yaml/secrets.ts";

/** On ec2 each 3 KiB of what cannot be compressed takes a parameter. */
const MOST_KIB = 256;

function textAt(source: string): string {
  const found = statSync(source);
  if (!found.isFile()) throw new Error("it is not a plain file");
  if (found.size > MOST_KIB * 1024) throw new Error(`it is larger than ${MOST_KIB} KiB`);
  const bytes = readFileSync(source);
  if (!isUtf8(bytes)) throw new Error("it is not UTF-8 text");
  return bytes.toString();
}

/** Why a file that `kubernetes.files` names cannot be had, or else its text. */
export function readNamedFile(source: string, clusterFile: string): string | { message: string; fix: string } {
  if (source.includes("\n")) {
    return { message: "this is a file's text, where its path belongs", fix: 'put the text under "content:"' };
  }
  try {
    return textAt(resolve(dirname(clusterFile), withHome(source)));
  } catch (error) {
    const fix = "name a text file, by its path from the cluster file's folder";
    // The system's error would repeat the value too, which may be a secret file's one line.
    if (!looksLikePath(source) && error instanceof Error && "code" in error) {
      return { message: "no readable file has this path", fix: `${fix}; or put a file's text under "content:"` };
    }
    return { message: `cannot read ${source}: ${messageOf(error)}`, fix };
  }
}

/** The texts of `kubernetes.files`, by their paths on a node. `clusterFile` is where relative paths start from. */
export function kubernetesFilesOf({ kubernetes }: Spec, clusterFile: string): Spec["kubernetesFiles"] {
  if (!kubernetes?.files) return undefined;
  return Object.entries(kubernetes.files).map(([path, given]) => {
    const field = childPath("kubernetes.files", path);
    const [source, content] =
      typeof given === "string" ? [given, readNamedFile(given, clusterFile)] : [path, given.content];
    if (typeof content !== "string") throw problem("file-unreadable", field, content.message, content.fix);
    if (path === kubernetes.apiServer?.["authentication-config"] && shutsOutProbes(content)) {
      const message = `${source} refuses anonymous requests that the API server's probes and a joining node make`;
      throw problem("reserved-flag", field, message, `allow them for ${OPEN_PATHS.join(", ")}`);
    }
    return { path, content };
  });
}

const OPEN_PATHS = ["/livez", "/readyz", "/version"];

const anonymousIn = (authentication: string) => Object(parseDocument(authentication).toJSON()).anonymous;

function shutsOutProbes(authentication: string): boolean {
  const anonymous = anonymousIn(authentication);
  if (!anonymous) return false;
  const paths = [anonymous.conditions ?? []].flat().map((condition) => Object(condition).path);
  return !anonymous.enabled || (paths.length > 0 && OPEN_PATHS.some((path) => !paths.includes(path)));
}

/** The user's own authentication-config takes the place of the one that limits anonymous requests. */
export function unlimitedAnonymous({ kubernetes: { apiServer = {} } = {}, kubernetesFiles = [] }: Spec): Finding[] {
  const own = kubernetesFiles.find(({ path }) => path === apiServer["authentication-config"]);
  if (!own || "anonymous-auth" in apiServer || anonymousIn(own.content)) return [];
  return [
    {
      rule: "anonymous-requests",
      severity: "warning",
      path: "kubernetes.apiServer.authentication-config",
      message: "this file has no `anonymous`, so anonymous requests get whatever RBAC grants them, as under kubeadm",
      fix: `to limit them, add \`anonymous\` with a condition for each of ${OPEN_PATHS.join(", ")}`,
    },
  ];
}
