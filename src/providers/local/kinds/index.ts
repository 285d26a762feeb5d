import { type Found, risksWhere } from "../../../core/engine/kind.ts";
import { CLUSTER_TAG } from "../../../core/engine/tags.ts";
import { failure } from "../../../core/util/error.ts";
import { claimsHoldData, findClaims } from "../claims.ts";
import { claimsName, protectionName } from "../graph/index.ts";
import { resourceName } from "../graph/machines.ts";
import { builderVolume, imageBuilder } from "../node-image/builder.ts";
import { apiProxy } from "./api-proxy.ts";
import { balancer } from "./balancer.ts";
import { holder } from "./holder.ts";
import { network } from "./network.ts";
import { node } from "./node.ts";
import { port } from "./port.ts";
import { registry } from "./registry.ts";
import { volume } from "./volume.ts";

/** The containers that are kept running. */
export const RUNNING_KINDS = [node, apiProxy, balancer, registry, port, holder];

export const CONTAINER_KINDS = [network, volume, ...RUNNING_KINDS, imageBuilder, builderVolume];

/** A revision may be all that has the cluster's id, so it is the last to go. */
const REVISIONS = "revisions";
const beforeRevisions = <T extends Found>(found: T): T => ({ ...found, uses: [...(found.uses ?? []), REVISIONS] });

/** The runtime's volumes, with the parts that they play in a cluster. */
const clusterVolume: typeof volume = {
  ...volume,
  async find(runtime) {
    const all = await volume.find(runtime);
    return all.flatMap((found) => {
      if (/-revision-\d+$/.test(found.name)) return { ...found, partOf: REVISIONS };
      if (found.name !== claimsName(runtime.cluster)) return beforeRevisions(found);
      // Claims alone are no cluster, and their labels may be an earlier cluster's.
      const labels = { [CLUSTER_TAG]: runtime.cluster };
      return all.length > 1 ? beforeRevisions({ ...found, props: { labels } }) : [];
    });
  },
  risks({ action, name, live }) {
    if (action !== "delete") return [];
    const cluster = live?.props.labels?.[CLUSTER_TAG] ?? "";
    // Any other member's etcd data is a copy of the first's, which goes only with the cluster.
    const withData = [
      claimsName(cluster),
      resourceName(cluster, "keys"),
      resourceName(cluster, "registry.data"),
      `${resourceName(cluster, "control-plane-1")}.etcd`,
    ];
    return risksWhere({
      disruption: /\.(disk|etcd)$/.test(name),
      deletion: withData.includes(name),
      exposure: name === protectionName(cluster),
    });
  },
  async delete(runtime, found, work) {
    // Only empty claims are deleted as a resource, and pods ran on after the plan was made.
    const isClaims = found.name === claimsName(runtime.cluster) && (await findClaims(runtime)).claims;
    if (isClaims && (await claimsHoldData(runtime))) {
      const message = `${found.name} was to go because it was empty, but a pod has written to it since`;
      const fix = "run `slipway destroy` again, which keeps it, or add --delete-volumes";
      throw failure({ rule: "claims-not-empty", message, fix });
    }
    await volume.delete(runtime, found, work);
  },
};

const clusterNetwork: typeof network = {
  ...network,
  find: async (runtime) => (await network.find(runtime)).map(beforeRevisions),
};

export const LOCAL_KINDS = CONTAINER_KINDS.map(
  (kind) => [clusterVolume, clusterNetwork].find(({ name }) => name === kind.name) ?? kind,
);
