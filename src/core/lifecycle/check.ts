import { secondCni } from "../checks/cni.ts";
import { overruled } from "../checks/ignore.ts";
import { kubeconfigProblems } from "../kube/kubeconfig-file.ts";
import { oldImages } from "../plan/node-images.ts";
import type { ClusterFile } from "../spec/load.ts";
import type { Spec } from "../spec/spec.ts";
import { type Finding, SlipwayError } from "../util/error.ts";
import type { Run, SlipwayEvent } from "../util/events.ts";
import { inOneLook, readAhead } from "../util/look.ts";
import { localChartProblems } from "./addons.ts";
import { openForChange } from "./adopt.ts";
import { type CheckOptions, checkedSpec, operate, reportFindings } from "./operation.ts";
import { orphans } from "./ownership.ts";
import { adoptionFindings, preflight } from "./preflight.ts";
import { backupProblems, obstaclesInside } from "./upgrade.ts";

/** What would make `apply` fail, and warnings. Offline, it needs no account, network or container runtime. */
export async function check(file: ClusterFile, options: CheckOptions & { offline?: boolean } = {}): Promise<Finding[]> {
  const warnings: Finding[] = [];
  const onEvent = (event: SlipwayEvent) =>
    event.type === "warning" ? warnings.push(event.finding) : options.onEvent?.(event);
  try {
    await operate(file, { ...options, onEvent }, async (run) => {
      const spec = checkedSpec(file, run);
      if (options.offline) return reportFindings(await overruled(secondCni(spec, { isNew: true }), spec, run), run);
      await inOneLook(() => checkOnline(spec, run));
    });
    return warnings;
  } catch (error) {
    if (error instanceof SlipwayError) return [...warnings, ...error.findings];
    throw error;
  }
}

async function checkOnline(spec: Spec, run: Run): Promise<void> {
  const { driver, takeover } = await openForChange(spec, run);
  const { likelyReads, id } = driver;
  readAhead(() => [...(likelyReads?.rollable?.() ?? []), ...((id && likelyReads?.clustersWithId?.(id)) || [])]);
  const found = await preflight(driver, spec, run);
  const { upgrade, observed } = found;
  const [orphaned, ofImages] = await Promise.all([
    observed.length > 0 ? orphans(driver, spec, true) : [],
    oldImages(driver.rollable(spec, observed)),
  ]);
  reportFindings(orphaned, run);
  const ofTakeover = takeover ? [...takeover.warnings, takeover.refusal] : [];
  const onThisMachine = [
    ...(await kubeconfigProblems()),
    ...(upgrade ? await backupProblems(driver) : []),
    ...(await localChartProblems(found.addons, run)),
  ];
  reportFindings(
    [...(await adoptionFindings(driver, found, run, false)), ...found.findings, ...onThisMachine, ...ofTakeover],
    run,
  );
  reportFindings(ofImages, run);
  if (upgrade) reportFindings(await obstaclesInside(driver, observed, upgrade, run), run);
}
