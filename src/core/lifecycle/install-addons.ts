import { openDriver } from "../../providers/index.ts";
import { kubeApi } from "../kube/api.ts";
import type { ClusterFile } from "../spec/load.ts";
import { addonPlan, awaitAddons, convergeAddons, installCni, prepareAddons, readAddons } from "./addons.ts";
import { type ChangeOptions, headingOf, type Plan, requireConsent } from "./consent.ts";
import { keepingGuards } from "./observe-and-diff.ts";
import { checkedSpec, locked, operate, reportFindings } from "./operation.ts";
import { observeExisting, requireOwn } from "./ownership.ts";

/** The part of `apply` that no export carries. It changes no resource, so it works on a cluster that is managed elsewhere. */
export function installAddons(file: ClusterFile, options: ChangeOptions = {}): Promise<Plan> {
  return operate(file, options, async (outer) => {
    const spec = checkedSpec(file, outer);
    const driver = await openDriver(spec, outer);
    // A refusal here leaves not even a lease.
    const observed = await observeExisting(driver, spec.name);
    requireOwn(driver, spec.name, observed);
    const fitted = (await driver.fitAddons?.(spec, observed)) ?? spec;
    const addons = await readAddons(keepingGuards(driver, fitted, observed).spec, outer);
    reportFindings(addons.findings, outer);
    return locked(driver, "addons", outer, async (run, keepLease) => {
      const built = await observeExisting(driver, spec.name, keepLease);
      const cluster = { driver, built, access: await driver.access(built) };
      const { steps } = await addonPlan(addons, run, kubeApi(cluster.access, run.signal));
      const plan = { ...headingOf(spec, driver.place), changes: [], steps, unseen: [] };
      await requireConsent(plan, options);
      await prepareAddons(addons, steps, run);
      const awaitCni = await installCni(addons, cluster, plan, run);
      await awaitCni();
      await convergeAddons(addons, cluster, plan, run);
      await awaitAddons(addons, cluster, run);
      return plan;
    });
  });
}
