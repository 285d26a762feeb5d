import type { Target } from "../../providers/index.ts";
import type { Change } from "../engine/changes.ts";
import { type Risk, union } from "../engine/kind.ts";
import type { Estimate } from "../plan/estimate.ts";
import type { Outline } from "../plan/outline.ts";
import type { Hurt } from "../roll/hurt.ts";
import type { Locator, Rehearsal } from "../spec/spec.ts";
import type { PlannedRoll } from "../surge/plan.ts";
import { failure } from "../util/error.ts";
import { abandonable } from "../util/scope.ts";
import type { Options } from "./operation.ts";
import type { PlannedStep } from "./steps.ts";

/** What `apply` or `destroy` would do. */
export interface Plan {
  cluster: string;
  target: Target;
  /** Where the changes land. */
  place: string;
  /** Present if none of the cluster exists yet: what it will be like. */
  outline?: Outline;
  /** Cloud and container resources. Unchanged ones are not listed. */
  changes: Change[];
  /** Other work, mostly inside the cluster. */
  steps: PlannedStep[];
  /** The pools whose nodes are replaced, if there are any. */
  rolls?: PlannedRoll[];
  /** The workloads that its drains will stop or cut off from their data, whatever the pace. */
  hurt?: Hurt[];
  /** What could not be looked at, and why. */
  unseen: string[];
  /** How a rehearsal differs from the cluster that it stands for. */
  rehearsal?: Rehearsal;
  /** Of `plan` and `apply`. */
  estimate?: Estimate;
  /** The cluster in Mermaid, if it was asked for. */
  diagram?: string;
  /** Of `plan` and `apply`: a digest of the cluster file and its add-ons, by which a saved plan knows them again. */
  inputs?: string;
  /** Likewise, by name, the digests of the add-ons that are installed. */
  installed?: Record<string, string>;
  /** Likewise the size of each pool that is replaced, also in a run that rolls no node. */
  sizes?: { pool: string; size: number }[];
}

/** What every plan starts with. */
export const headingOf = ({ name, target }: Locator, place: string) => ({
  cluster: name,
  target: target as Target,
  place,
});

/** A plan that could not see everything is not empty. */
export const isEmpty = (plan: Plan): boolean => plan.changes.length + plan.steps.length + plan.unseen.length === 0;

// A run looks again as it goes, and may find more to do than the plan did. What has a risk then waits for another plan.

export type PlanItem = Change | PlannedStep;

const riskyIn = ({ changes, steps }: Pick<Plan, "changes" | "steps">): PlanItem[] =>
  [...changes, ...steps].filter(({ risks }) => risks.length > 0);

/** The plan as it is for anyone, whoever made it. */
export const withoutCaller = (plan: Plan): Plan => ({
  ...plan,
  changes: plan.changes.filter(({ forCaller }) => !forCaller),
});

/** Empty if the plan is safe. */
export const risksOf = (plan: Pick<Plan, "changes" | "steps">): Risk[] =>
  union(riskyIn(plan).flatMap(({ risks }) => risks));

/** What an item acts on, whatever it does to it. */
export const subjectOf = (item: PlanItem): string => ("kind" in item ? `${item.kind} ${item.name}` : item.name);

export const lineOf = (item: PlanItem): string =>
  `${item.action} ${subjectOf(item)}${item.risks.length > 0 ? ` (${item.risks.join(", ")})` : ""}`;

export const isUpgrade = ({ steps }: Plan): boolean => steps.some(({ action }) => action === "upgrade");

/** Fails if any of `work` has a risk that the plan did not give it, beside those that are `granted` to all. */
export function requireListed(agreed: Plan, work: readonly PlanItem[], granted: Risk[] = []): void {
  const listed = new Map<string, Risk[]>();
  for (const item of riskyIn(agreed)) listed.set(subjectOf(item), union(listed.get(subjectOf(item)) ?? [], item.risks));
  const unlisted = work.filter((item) =>
    item.risks.some((risk) => !granted.includes(risk) && !listed.get(subjectOf(item))?.includes(risk)),
  );
  if (unlisted.length === 0) return;
  throw failure({
    rule: "plan-changed",
    message: "the run found a risky change that the plan did not list, and stopped before making it",
    evidence: unlisted.map(lineOf),
    fix: "run `slipway apply` again, whose plan will list it",
  });
}

export interface ChangeOptions extends Options {
  /** Asked before anything changes, unless the plan is empty. Without it, the plan is carried out. */
  confirm?(plan: Plan): boolean | Promise<boolean>;
}

export async function requireConsent(plan: Plan, { confirm }: ChangeOptions): Promise<void> {
  // Nobody may ever answer, and the lock is held meanwhile.
  if (!confirm || isEmpty(plan) || (await abandonable(async () => confirm(plan)))) return;
  throw failure({ rule: "declined", message: "nothing was changed", fix: "run it again, and answer yes to go ahead" });
}

/** For `--safe-only`. */
export function refuseIfRisky(plan: Plan, isBlind: boolean): void {
  const risky = riskyIn(plan).map(lineOf);
  if (risky.length === 0 && !isBlind) return;
  throw failure({
    rule: "not-safe",
    message: `nothing was changed, since the plan ${risky.length > 0 ? "has risks" : "could not see all that it would do"}`,
    evidence: [...risky, ...plan.unseen.map((what) => `not seen: ${what}`)],
    fix: "have someone review the plan, and then run `slipway apply` without --safe-only",
  });
}
