import { openDriver } from "../../providers/index.ts";
import { oldOwnerFinding } from "../adoption/old-owner.ts";
import type { Description } from "../adoption/running.ts";
import type { Driver, Step } from "../driver.ts";
import { parseClusterFile } from "../spec/load.ts";
import type { Spec } from "../spec/spec.ts";
import { contains } from "../util/cidr.ts";
import { errorsIn, type Finding, failure } from "../util/error.ts";
import type { Run } from "../util/events.ts";
import { lineOf, type Plan, type PlanItem } from "./consent.ts";
import { asPlanned, runSteps } from "./steps.ts";

/** What is left to do before a cluster that another tool made is Slipway's. */
export interface Takeover {
  steps: Step[];
  /** What the file would take away, although no change of the plan has that as its risk. */
  losses: string[];
  /** What is left running, and how its old owner lets go. */
  warnings: Finding[];
  /** For a run without `adopt`. */
  refusal: Finding;
}

/** What `import` would write now. The user's file may have been edited since, and so may the cluster. */
async function specOf(description: Description): Promise<Spec> {
  const { fileFor } = await import("../../import/running.ts");
  const { spec, findings } = parseClusterFile(fileFor(description).text, "");
  if (spec) return spec;
  throw failure({
    rule: "cannot-adopt",
    message: `no cluster file can describe ${description.title}`,
    evidence: errorsIn(findings).map(({ message }) => message),
    fix: "change that with the tool that made the cluster, or make a new cluster and move the workloads",
  });
}

const apiOf = (spec: Spec) => ("access" in spec ? spec.access?.api : undefined);

/** A file that is silent on the API keeps the cluster's list. */
function rangesShutOut(spec: Spec, asItRuns: Spec): string[] {
  const [wanted, running] = [apiOf(spec), apiOf(asItRuns)];
  if (!wanted || !running?.public) return [];
  if (!wanted.public) return ["close the API's public endpoint"];
  return running.allow.flatMap((range) =>
    wanted.allow.some((each) => contains(each, range)) ? [] : `take ${range} out of access.api.allow`,
  );
}

/** The file's driver. For a cluster that another tool made, it shows that cluster as it will be once it is adopted. */
export async function openForChange(spec: Spec, run: Run): Promise<{ driver: Driver; takeover?: Takeover }> {
  const driver = await openDriver(spec, run);
  const foreign = await driver.adoptable?.(spec, run);
  if (!foreign) return { driver };
  const { description, fix } = foreign;
  const asItRuns = await specOf(description);
  const adoption = await foreign.adoption(asItRuns);
  const message = `another tool made ${description.title}, and it is not adopted yet`;
  return {
    driver: { ...adoption.driver, id: driver.id },
    takeover: {
      steps: adoption.steps,
      losses: [...rangesShutOut(spec, asItRuns), ...(adoption.losses ?? [])],
      warnings: [...adoption.findings, oldOwnerFinding(spec.name, adoption.owner)],
      refusal: { rule: "not-adopted", severity: "error", path: "name", message, fix },
    },
  };
}

const harms = ({ action, risks }: PlanItem) =>
  ["replace", "delete", "upgrade"].includes(action) || risks.includes("disruption") || risks.includes("deletion");

/** The plan, with adoption's steps first. Fails if it would replace or delete anything, move a pod, or take access away. */
export function withTakeover(plan: Plan, takeover: Takeover | undefined): Plan {
  if (!takeover) return plan;
  const harmful = [...plan.changes, ...plan.steps].filter(harms);
  if (harmful.length + takeover.losses.length === 0)
    return { ...plan, steps: [...takeover.steps.map(asPlanned), ...plan.steps] };
  const withFields = (item: PlanItem) => lineOf(item) + ("kind" in item && item.reason ? `: ${item.reason}` : "");
  throw failure({
    rule: "adoption-disrupts",
    message:
      "applying this file would replace or delete something, move pods or take access away, which adoption never does",
    evidence: [...harmful.map(withFields), ...takeover.losses],
    fix: "adopt the cluster with the file that `slipway import` writes now, and make these edits afterwards",
  });
}

/** In turn, since the last one makes the cluster Slipway's. A run that dies before it leaves a cluster to adopt again. */
export async function takeOver(takeover: Takeover | undefined, run: Run): Promise<void> {
  for (const step of takeover?.steps ?? []) await runSteps([step], run);
}
