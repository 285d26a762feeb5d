import { given } from "../../../core/doctor/diagnosis.ts";
import type { Driver } from "../../../core/driver.ts";
import { type Live, liveOf } from "../../../core/engine/observe.ts";
import type { Implementation } from "../../../core/target.ts";
import type { Run } from "../../../core/util/events.ts";
import { readAhead } from "../../../core/util/look.ts";
import { azurePriceList } from "../catalog/prices.ts";
import { refuseLockedDestroy } from "../checks/account/locks.ts";
import { type Azure, openAzure } from "../client/azure.ts";
import { unlessStatus } from "../client/errors.ts";
import { zoneLeases } from "../client/leases.ts";
import { regionRecord } from "../client/region.ts";
import { cluster } from "../kinds/cluster.ts";
import { PROTECT_TAG } from "../kinds/cluster-props.ts";
import { federatedCredential, identity } from "../kinds/identity.ts";
import { AZURE_KINDS } from "../kinds/index.ts";
import { nodeGroupResource } from "../kinds/node-group.ts";
import { pool, runsIn } from "../kinds/pool.ts";
import { resourceGroup } from "../kinds/resource-group.ts";
import { hasVolumesGroup } from "../kinds/volumes-group.ts";
import { aksAccess, apiAccessOf, apiFixes } from "./access.ts";
import { adoptableAks, refuseHalfAdopted } from "./adopt/adoption.ts";
import { describeAks, getCluster } from "./adopt/find.ts";
import { awaitAksCluster } from "./await-cluster.ts";
import type { AksSpec } from "./fields.ts";
import { rollablePools } from "./images.ts";
import { listAks, whereIsAks } from "./list.ts";
import { resolveAks } from "./resolve/index.ts";
import { clustersWithId, placeOf } from "./resolve/look-ups.ts";
import { offlineAks } from "./resolve/offline.ts";
import { versionsOf } from "./resolve/versions.ts";
import { volumesOf } from "./volumes.ts";

/** A pod gets its identity only through this annotation, and the service account is the user's to write. */
const identityNotices = (built: readonly Live[]): string[] =>
  liveOf(built, federatedCredential).map(({ name, props: { subject = "" } }) => {
    const clientId = liveOf(built, identity).find((each) => each.name === name)?.outputs.clientId;
    return `The service account ${subject.split(":").slice(2).join("/")} signs in with the annotation azure.workload.identity/client-id: ${clientId}`;
  });

async function openAks(locator: Parameters<typeof openAzure>[0], outer: Run): Promise<Driver<AksSpec>> {
  const azure = await openAzure(locator, outer);
  readAhead(() => [regionRecord(azure), getCluster(azure)]);
  // This refuses a cluster in another region before its lock is touched. A refusal by Azure is reported later.
  await resourceGroup.find(azure).catch(unlessStatus(403));
  return { ...driverFor(azure), adoptable: (spec) => adoptableAks(azure, spec, driverFor) };
}

function driverFor(azure: Azure): Driver<AksSpec> {
  const said = new Set<string>();
  return {
    place: placeOf(azure),
    context: `slipway-aks-${azure.cluster}-${azure.group.toLowerCase()}-${azure.subscription.slice(0, 8)}`,
    cloud: { client: azure, kinds: AZURE_KINDS, prices: azurePriceList },
    leases: zoneLeases(azure),
    forgetsNodes: true,
    resolve: (spec, observed, _run, stage) => resolveAks(azure, spec, observed, stage),
    likelyReads: { resolve: () => [hasVolumesGroup(azure)] },
    versions: versionsOf(azure),
    async requireDeletable(observed) {
      await refuseHalfAdopted(azure, observed);
      await refuseLockedDestroy(azure, observed);
    },
    rollable: (spec, observed) => rollablePools(azure, spec, observed),
    leftovers: async () => [nodeGroupResource],
    volumes: (observed, fate, id) => volumesOf(azure, observed, fate, id),
    guards(observed) {
      const [found] = liveOf(observed, cluster);
      return found ? { api: apiAccessOf(found.props) } : {};
    },
    clustersWithId: (id) => clustersWithId(azure, id),
    isProtected: (observed) => liveOf(observed, cluster).some(({ props }) => props.tags?.[PROTECT_TAG] === "true"),
    access: (observed) => aksAccess(azure, observed),
    async awaitCluster(built, run, hooks) {
      const access = await awaitAksCluster(azure, built, run, hooks);
      for (const message of identityNotices(built)) {
        if (!said.has(message)) run.emit({ type: "notice", message });
        said.add(message);
      }
      return access;
    },
    doctor: {
      usualSeconds: 60,
      async examine(observed) {
        const { AZURE_DIAGNOSES } = await import("../diagnoses/index.ts");
        return { machines: [], diagnoses: given(azure, AZURE_DIAGNOSES), apiFixes: apiFixes(azure, observed) };
      },
    },
    nodesOn(live) {
      const [found] = liveOf([live], pool);
      return found?.outputs.size ? { includes: (node) => runsIn(node, found), running: true } : undefined;
    },
  };
}

export const implementation: Implementation<AksSpec> = {
  open: openAks,
  offline: offlineAks,
  list: listAks,
  describe: describeAks,
  whereIs: whereIsAks,
};
