import type { Driver } from "../../core/driver.ts";
import { liveOf } from "../../core/engine/observe.ts";
import type { Implementation } from "../../core/target.ts";
import type { Work } from "../../core/util/events.ts";
import { isUrl } from "../../core/util/urls.ts";
import { localAccess } from "./access.ts";
import { awaitLocalCluster } from "./await-cluster.ts";
import { localVolumes } from "./claims.ts";
import type { LocalSpec } from "./fields.ts";
import type { LocalFacts } from "./graph/facts.ts";
import { protectionName } from "./graph/index.ts";
import { LOCAL_KINDS } from "./kinds/index.ts";
import { network } from "./kinds/network.ts";
import { node } from "./kinds/node.ts";
import { volume } from "./kinds/volume.ts";
import { localKubeadm } from "./kubeadm.ts";
import { clustersWithId, isControlPlane, isUp, placeOf, recordedFacts } from "./observed.ts";
import { resolveLocal } from "./resolve/index.ts";
import { offlineLocal } from "./resolve/offline.ts";
import { localVersions } from "./resolve/versions.ts";
import { localRollable } from "./rolls.ts";
import { refuseGuests } from "./runtime/guests.ts";
import { findRuntime, leasesOf } from "./runtime/runtime.ts";

async function openLocal({ name }: { name: string }): Promise<Driver<LocalSpec>> {
  const runtime = await findRuntime(name);
  const place = placeOf(runtime);
  return {
    place,
    context: `slipway-local-${name}`,
    cloud: { client: runtime, kinds: LOCAL_KINDS },
    leases: leasesOf(runtime),
    resolve: (spec, observed, run, stage) => resolveLocal(runtime, spec, observed, run, stage),
    versions: localVersions,
    rollable: (spec, observed) => localRollable(runtime, spec, observed),
    kubeadm: localKubeadm(runtime),
    isProtected: (observed) => liveOf(observed, volume).some((live) => live.name === protectionName(name)),
    clustersWithId: async (id) => (await clustersWithId(runtime, id)).map((name) => ({ name, place })),
    requireDeletable: async (observed) => {
      if (liveOf(observed, network).length > 0) await refuseGuests(runtime, observed);
    },
    volumes: (...args) => localVolumes(runtime, ...args),
    access: (observed) => localAccess(runtime, observed),
    awaitCluster: (built, run, hooks) => awaitLocalCluster(runtime, built, run, hooks),
    doctor: {
      usualSeconds: 30,
      examine: async (observed, signal) =>
        (await import("./diagnoses/index.ts")).examineLocal(runtime, observed, signal),
    },
    containers: async () => (await import("./containers.ts")).localContainers(runtime),
    imageSteps({ artifacts }, built) {
      const { source, version } = recordedFacts(built) as LocalFacts;
      const mirror = artifacts.source ?? source;
      if (!isUrl(mirror)) return [];
      const run = async (work: Work) =>
        (await import("./extra-images.ts")).loadExtraImages(runtime, built, { mirror, version }, work);
      return [{ action: "load", name: "the mirror's images", run }];
    },
    isPool: (live) => live.kind === node.name && !isControlPlane(live),
    nodesOn(live) {
      const [container] = liveOf([live], node);
      return container && { includes: ({ metadata }) => metadata.name === container.name, running: isUp(container) };
    },
  };
}

export const implementation: Implementation<LocalSpec> = {
  open: openLocal,
  offline: offlineLocal,
  list: async (_, run) => (await import("./list.ts")).listLocal(run),
};
