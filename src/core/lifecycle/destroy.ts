import type { Driver, Volumes } from "../driver.ts";
import { prune } from "../engine/converge.ts";
import { diff } from "../engine/diff.ts";
import { risksWhere } from "../engine/kind.ts";
import { type Live, observe } from "../engine/observe.ts";
import { removeFromKubeconfig } from "../kube/kubeconfig-file.ts";
import type { ClusterFile } from "../spec/load.ts";
import type { Locator } from "../spec/spec.ts";
import { failure } from "../util/error.ts";
import { quietly } from "../util/events.ts";
import { type ChangeOptions, headingOf, type Plan, requireConsent } from "./consent.ts";
import { asFile, isFile, locate, type NamedCluster, openAt } from "./named.ts";
import { locked, operate, reportFindings } from "./operation.ts";
import { idOf, orphans, refuseIfExported, requireOwn, requireSameId, withOrigin } from "./ownership.ts";
import { changesIn } from "./plan-of.ts";
import { asPlanned, runSteps } from "./steps.ts";

export interface DestroyOptions extends ChangeOptions {
  /** Also delete the cloud volumes that hold users' data. */
  deleteVolumes?: boolean;
}

export interface DestroyResult extends Plan {
  /** The volumes and the bucket of backups that stay, if any do. */
  kept?: Pick<Volumes, "all" | "keptIn"> & {
    /** The names of those that hold backups, which `deleteVolumes` does not delete either. */
    backups?: string[];
  };
}

function requireDestroyable(driver: Driver, { name, protect }: Locator, observed: readonly Live[]): void {
  refuseIfExported(observed);
  requireOwn(driver, name, observed);
  if (observed.length === 0 || !(protect || driver.isProtected(observed))) return;
  throw failure({
    rule: "protected",
    path: "protect",
    message: `the cluster ${name} is protected`,
    fix: "set `protect: false` and run `slipway apply`; then it can be destroyed",
  });
}

/** Removes the cluster and its kubeconfig entry. Of the file it needs only what locates the cluster, and a name will do. */
export function destroy(file: ClusterFile | NamedCluster, options: DestroyOptions = {}): Promise<DestroyResult> {
  return operate(asFile(file), options, async (outer) => {
    const locator = await locate(file, outer);
    const driver = await openAt(file, locator, outer);
    return locked(driver, "destroy", outer, async (run, keepLease) => {
      const cloud = { ...driver.cloud, kinds: [...driver.cloud.kinds, ...((await driver.leftovers?.()) ?? [])] };
      let observed = await observe(cloud);
      keepLease(observed.length > 0);
      requireDestroyable(driver, locator, observed);
      await driver.requireDeletable?.(observed);
      reportFindings(
        await orphans(driver, isFile(file) && file.spec ? withOrigin(file.spec, file) : locator, observed.length > 0),
        run,
      );
      const deletesVolumes = options.deleteVolumes || "rehearsal" in locator;
      const volumes = await driver.volumes?.(
        observed,
        deletesVolumes ? "delete" : "keep",
        locator.id ?? idOf(observed),
        driver.takesAnyId,
      );
      const isNoVolume = ({ id }: Live) => !volumes?.resourceIds?.includes(id);
      observed = observed.filter(isNoVolume);
      const { all = [], keptIn = driver.place, before: first = [], after: last = [] } = volumes ?? {};
      const keeps = (await driver.keeps?.(observed)) ?? [];
      const kept = [...(deletesVolumes ? [] : all), ...keeps.map(({ live, name }) => ({ kind: live.kind, name }))];
      const backups = keeps.length > 0 && { backups: keeps.map(({ name }) => name) };
      const going = observed.filter((each) => !keeps.some(({ live }) => live === each));
      const changes = [
        ...changesIn({ ...driver, cloud }, diff(cloud.kinds, [], going)),
        ...(deletesVolumes ? all : []).map((volume) => ({
          action: "delete" as const,
          ...volume,
          risks: risksWhere({ deletion: true }),
        })),
      ];
      const plan = {
        ...headingOf(locator, driver.place),
        changes,
        steps: (all.length > 0 ? [...first, ...last] : []).map(asPlanned),
        unseen: [],
        ...(kept.length > 0 && { kept: { all: kept, keptIn, ...backups } }),
      };
      await requireConsent(plan, options);
      await runSteps(first, run);

      // Looking again finds what a killed run was still making, or a list was slow to show.
      const deleted = new Set<string>();
      while (observed.length > 0) {
        await prune(cloud, observed, run);
        for (const { id } of observed) deleted.add(id);
        observed = (await observe(cloud)).filter((live) => isNoVolume(live) && !deleted.has(live.id));
        requireSameId(driver, locator.name, observed);
      }
      await runSteps(last, run);
      keepLease(false);
      reportFindings(await removeFromKubeconfig(driver.context, quietly(run)), run);
      return plan;
    });
  });
}
