import type { Driver, Resolved, Step } from "../driver.ts";
import type { Live } from "../engine/observe.ts";
import { type Access, apiRetrySeconds, type KubeApi, kubeApi, unlessApiFails } from "../kube/api.ts";
import type { Spec } from "../spec/spec.ts";
import { listOf } from "../spec/words.ts";
import { caught, type Finding, SlipwayError } from "../util/error.ts";
import { quietly, type Run } from "../util/events.ts";
import { retry } from "../util/wait.ts";
import type { Plan } from "./consent.ts";
import { nodeSteps } from "./node-steps.ts";
import { runSteps } from "./steps.ts";

type Steps = (api: KubeApi, driver: Driver, resolved: Resolved, machines: readonly Live[]) => Promise<Step[]>;

export const isRestoring = ({ action }: Pick<Step, "action">): boolean => action === "restore";

/** What puts back the objects that the first boot installed. */
const restoringSteps: Steps = async (api, { kubeadm }, { repairs }, machines) => {
  // The boot script notes their version once it has made them all. Until then, none is missing.
  const note = await kubeadm?.readSecret(machines, "configured").catch(caught(SlipwayError));
  const [version] = (typeof note === "string" && /^v\d+\.\d+\.\d+/.exec(note)) || [];
  return version && repairs ? repairs(api, version) : [];
};

/** All that can be set right in the cluster as it is, but for its add-ons. */
export const driftSteps: Steps = async (...args) =>
  (await Promise.all([nodeSteps(...args), restoringSteps(...args)])).flat();

/** Gives the objects that the first boot installed the file's settings. */
export async function configureSystem(api: KubeApi, { settings }: Resolved, run: Run): Promise<void> {
  if (settings) await runSteps(await retry(quietly(run), apiRetrySeconds, () => settings(api)), run);
}

/** For a cluster whose API the plan could not ask. Its nodes and DNS may never be ready without these objects. */
export async function restoreUnseen(
  { driver, run, agreed }: { driver: Driver; run: Run; agreed: Plan },
  access: Access,
  resolved: Resolved,
  built: readonly Live[],
): Promise<void> {
  if (agreed.unseen.length === 0) return;
  const steps = await restoringSteps(kubeApi(access, run.signal), driver, resolved, built).catch(unlessApiFails);
  await runSteps(steps?.filter(isRestoring) ?? [], run);
}

/** What only the running cluster shows to be amiss with the file. It is no reason to fail if the API does not tell. */
export const warningsInside = async (api: KubeApi, { warnings }: Resolved): Promise<Finding[]> =>
  (await warnings?.(api).catch(unlessApiFails)) ?? [];

/**
 * For `doctor`: those warnings, and what `apply` would put back, as one finding.
 * What cannot be seen, the diagnoses have reported.
 */
export async function driftFindings(
  driver: Driver,
  spec: Spec,
  observed: readonly Live[],
  access: Promise<Access>,
  run: Run,
): Promise<Finding[]> {
  if (!driver.kubeadm) return [];
  const look = async () => {
    const resolved = await driver.resolve(spec, observed, { ...run, emit() {} });
    const api = kubeApi(await access, run.signal);
    return Promise.all([driftSteps(api, driver, resolved, observed), warningsInside(api, resolved)]);
  };
  const seen = await look().catch(caught(SlipwayError));
  if (seen instanceof SlipwayError) return [];
  const [steps, warnings] = seen;
  const lost = steps.filter(isRestoring);
  if (lost.length === 0) return warnings;
  return [
    {
      rule: "system-object-lost",
      severity: "error",
      message: `some of the cluster's system objects are missing or damaged: ${listOf(
        lost.map(({ name }) => name),
        "and",
      )}`,
      evidence: lost.flatMap(({ name, details = [] }) => details.map((why) => `${name}: ${why}`)),
      fix: "run `slipway apply`, which puts it back",
    },
    ...warnings,
  ];
}
