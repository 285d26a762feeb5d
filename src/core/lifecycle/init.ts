import { randomInt } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { DEFINITIONS, definitionOf, TARGETS, type Target } from "../../providers/index.ts";
import { checkOffline } from "../checks/index.ts";
import { parseClusterFile } from "../spec/load.ts";
import { listOf } from "../spec/words.ts";
import { type Finding, failure, messageOf } from "../util/error.ts";
import { asLabel } from "../util/names.ts";
import { type Options, operate, reportFindings } from "./operation.ts";

/** What `init` can be told. Values are checked as those of any cluster file are. */
export interface Answers {
  target?: Target;
  name?: string;
  id?: string;
  region?: string;
  machine?: string;
  nodes?: number | string;
}

/** Longer names would be shortened with a hash in some of what is named after the cluster. */
const LONGEST_NAME = 32;

/** So that an answer stays one value, whatever it holds. */
const scalar = (value: string | number) => (/^(?!null$)\w[\w.-]*$/i.test(`${value}`) ? value : JSON.stringify(value));

/** The name of the file's folder, as far as a DNS label can hold it. */
export const defaultName = (path: string): string => asLabel(basename(dirname(resolve(path))), LONGEST_NAME) || "dev";

/** It starts with a letter and has no vowel, so that it reads neither as a number nor as a word. */
export function newId(): string {
  const characters = "bcdfghjkmnpqrstvwxz23456789";
  return Array.from({ length: 10 }, (_, index) => characters[randomInt(index === 0 ? 19 : characters.length)]).join("");
}

/** The file that `init` writes, the answers with their defaults, and what is wrong with them. */
export function starterFile(given: Answers = {}, account?: string) {
  const { target = DEFINITIONS[0].name, name = defaultName("cluster.yaml"), id = newId(), nodes = 2 } = given;
  // The checks name a target that there is not.
  const { starter } = definitionOf({ target }) ?? DEFINITIONS[0];
  const { region = starter.region?.(), machine = starter.machine } = given;
  const text = [
    '# "slipway apply" makes this cluster, and "slipway destroy" removes it.',
    "apiVersion: slipway/v1",
    `name: ${scalar(name)}`,
    `id: ${scalar(id)} # the cluster obeys only files with this id; a copy for another cluster needs its own`,
    `target: ${scalar(target)} # ${listOf(TARGETS, "or")}`,
    ...(region === undefined ? [] : [`region: ${scalar(region)}`]),
    ...(account && starter.account ? [starter.account.line(account)] : []),
    starter.lines,
    "",
    "pools:",
    "  - name: general",
    ...(machine === undefined ? [] : [`    machine: ${scalar(machine)}`]),
    `    min: ${scalar(nodes)} # change it and apply again to add or remove nodes`,
    "    # labels: { tier: web }",
    '    # taints: ["dedicated=web:NoSchedule"]',
    "",
  ].join("\n");
  // Without their lines, since there is no such file yet.
  const findings: Finding[] = checkOffline(parseClusterFile(text, "")).map(
    ({ rule, severity, path, message, fix }) => ({
      rule,
      severity,
      path,
      message,
      fix,
    }),
  );
  return { text, answers: { target, name, id, region, machine, nodes }, findings };
}

/** Where each target runs, in words. */
export const TARGET_TITLES = new Map(DEFINITIONS.map(({ name, title }) => [name, title]));

function writeProblem(error: NodeJS.ErrnoException, path: string, option: string) {
  const fix = `name another file with ${option} FILE`;
  if (error.code === "EEXIST")
    return { rule: "file-exists", message: `${path} exists already, and was left as it is`, fix };
  const reason = error.code === "ENOENT" ? `there is no folder ${dirname(path)}` : messageOf(error);
  return { rule: "file-unwritable", message: `cannot write ${path}: ${reason}`, fix };
}

/** Never overwrites. `option` is the one that names the file. */
export const writeNewFile = (path: string, text: string, option: string): Promise<void> =>
  writeFile(path, text, { flag: "wx" }).catch((error) => Promise.reject(failure(writeProblem(error, path, option))));

/** The region of the user's settings for that target's cloud, if they have one. */
export const shellRegion = async (target: Target = DEFINITIONS[0].name): Promise<string | undefined> =>
  definitionOf({ target })?.starter.shellRegion?.();

/** Writes a short, commented cluster file. Never overwrites. */
export async function init(path: string, options: Answers & Options = {}) {
  const { answers, findings } = starterFile({
    ...options,
    name: options.name ?? defaultName(path),
    region: options.region ?? (await shellRegion(options.target)),
  });
  const { target, name, id, region } = answers;
  return operate({ locate: (finding) => finding }, options, async (run) => {
    reportFindings(findings, run);
    const account = region && (await definitionOf(answers).starter.account?.find(region));
    run.signal.throwIfAborted();
    await writeNewFile(path, starterFile(answers, account).text, "-f");
    return { path, name, id, target, region, account };
  });
}
