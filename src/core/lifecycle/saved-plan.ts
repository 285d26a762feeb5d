import { createReadStream } from "node:fs";
import { stat, writeFile } from "node:fs/promises";
import { json } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod/mini";
import { fingerprintOf } from "../addons/addon.ts";
import type { Change } from "../engine/changes.ts";
import { kubernetesFilesOf } from "../spec/kubernetes-files.ts";
import type { ClusterFile } from "../spec/load.ts";
import { failure, messageOf } from "../util/error.ts";
import type { Addons } from "./addons.ts";
import { lineOf, type Plan, type PlanItem, subjectOf, withoutCaller } from "./consent.ts";

const MOST_BYTES = 64 * 2 ** 20;

/** A plan's lines do not show what a new resource will be like, so it also records what it was made from. */
export const inputsOf = ({ spec, path }: ClusterFile, { all }: Addons): string =>
  fingerprintOf(
    spec,
    all.map(({ fingerprint }) => fingerprint),
    ...((spec && kubernetesFilesOf(spec, path)) ?? []),
  );

const item = { action: z.string(), name: z.string(), risks: z.array(z.string()) };
const savedPlan = () =>
  z.looseObject({
    cluster: z.string(),
    place: z.string(),
    inputs: z.string(),
    installed: z.optional(z.record(z.string(), z.string())),
    changes: z.array(z.looseObject({ ...item, kind: z.string(), edits: z.optional(z.array(z.looseObject({}))) })),
    steps: z.array(z.looseObject(item)),
    sizes: z.optional(z.array(z.looseObject({ pool: z.string(), size: z.number() }))),
    unseen: z.array(z.string()),
  });

/** It overwrites no file but an earlier plan. */
export async function savePlan(plan: Plan, path: string): Promise<void> {
  const fix = path === "-" ? "name a file, or print the plan with --json" : "name another file with --out";
  const refuse = (rule: string, why: string) => failure({ rule, message: `cannot write ${path}: ${why}`, fix });
  if (path === "-") throw refuse("file-unwritable", "the plan is printed there");
  const present = await stat(path).catch(() => undefined);
  if (present?.isFile() && present.size > 0) {
    await loadPlan(path).catch(() => Promise.reject(refuse("file-exists", "it exists, and is not a saved plan")));
  }
  await writeFile(path, `${JSON.stringify(plan, null, 2)}\n`, { mode: 0o600 }).catch((error) => {
    throw refuse("file-unwritable", messageOf(error));
  });
}

export async function loadPlan(path: string): Promise<Plan> {
  const fix = "name a file that `slipway plan --out FILE` wrote";
  const content = await json(createReadStream(path, { end: MOST_BYTES })).catch((error) => {
    // What is not JSON may be anything, so none of it is quoted.
    if (error instanceof SyntaxError) return undefined;
    const rule = error.code === "ENOENT" ? "file-not-found" : "file-unreadable";
    throw failure({ rule, message: `cannot read the plan ${path}: ${messageOf(error)}`, fix });
  });
  if (savedPlan().safeParse(content).success) return content as Plan;
  throw failure({ rule: "not-a-plan", message: `${path} is not a saved plan`, fix });
}

/** What is left of a change after a run that carried out part of it. */
const SEQUELS: Record<string, string[] | undefined> = {
  create: ["update", "replace", "delete"],
  replace: ["create", "update", "delete"],
  install: ["update"],
  repair: ["update"],
};

/** These follow from the machine that applies, or tidy up after a run that was cut short. */
const HOUSEKEEPING = ["build", "load", "forget", "uncordon"];

function covers(saved: PlanItem, now: PlanItem): boolean {
  if (!now.risks.every((risk) => saved.risks.includes(risk))) return false;
  if (saved.action !== now.action) return SEQUELS[saved.action]?.includes(now.action) ?? false;
  const { edits: agreed = [] } = saved as Change;
  return ((now as Change).edits ?? []).every((edit) =>
    agreed.some(
      ({ field, from, to, pending }) =>
        (pending && edit.field.startsWith(field)) ||
        (field === edit.field && isDeepStrictEqual([from, to], JSON.parse(JSON.stringify([edit.from, edit.to])))),
    ),
  );
}

/** Fails unless `now` is the saved plan, or what a run of it has left. */
export function requireSamePlan(saved: Plan, now: Plan, isBlind: boolean): void {
  const stale = (why: string, evidence?: string[]) =>
    failure({
      rule: "plan-stale",
      message: `nothing was changed, since this is no longer the plan: ${why}`,
      evidence,
      fix: "run `slipway plan --out FILE` again, and review the new plan",
    });
  if (saved.cluster !== now.cluster || saved.place !== now.place) {
    throw stale(`it is for ${saved.cluster} (${saved.place}), and the file describes ${now.cluster} (${now.place})`);
  }
  if (saved.inputs !== now.inputs) throw stale("the cluster file or one of its add-ons has changed");
  if (isBlind && saved.unseen.length === 0) throw stale("not all that it listed can be seen now", now.unseen);
  // A step does not show what it starts from. An add-on that is being installed has no digest.
  const moved = now.steps.filter(({ name }) => ![undefined, saved.installed?.[name]].includes(now.installed?.[name]));
  if (moved.length > 0 && saved.installed) throw stale("someone has changed an add-on since", moved.map(lineOf));

  // A new pool starts at the size of the old one, which an autoscaler may have changed.
  const resized = (now.sizes ?? []).flatMap(({ pool, size }) => {
    const planned = saved.sizes?.find((each) => each.pool === pool)?.size ?? size;
    return planned === size ? [] : `${pool} was to get ${planned} new nodes, and would get ${size}`;
  });
  if (resized.length > 0) throw stale("a pool's size has changed", resized);

  const agreed = new Map<string, PlanItem[]>();
  for (const each of [...saved.changes, ...saved.steps]) {
    agreed.set(subjectOf(each), [...(agreed.get(subjectOf(each)) ?? []), each]);
  }
  const unlisted = [...withoutCaller(now).changes, ...now.steps]
    .filter(({ action, risks }) => risks.length > 0 || !HOUSEKEEPING.includes(action))
    .filter((each) => !agreed.get(subjectOf(each))?.some((earlier) => covers(earlier, each)));
  if (unlisted.length > 0) throw stale("the cluster has changed, and there is other work to do", unlisted.map(lineOf));
}
