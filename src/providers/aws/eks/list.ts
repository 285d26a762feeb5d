import { type ClusterStatus, DescribeClusterCommand, paginateListClusters } from "@aws-sdk/client-eks";
import type { Listed } from "../../../core/target.ts";
import { gather } from "../../../core/util/concurrency.ts";
import { unless } from "../client/errors.ts";
import { allPages } from "../client/reading.ts";
import { CLUSTER_TAG } from "../client/tags.ts";
import { listAws } from "../list.ts";

const STATES: Record<ClusterStatus, Listed["state"]> = {
  ACTIVE: "ready",
  CREATING: "changing",
  DELETING: "changing",
  FAILED: "degraded",
  PENDING: "changing",
  UPDATING: "changing",
};

const AT_ONCE = 5;

export const listEks = (region?: string) =>
  listAws("eks", region, async (aws) => {
    const names = await allPages(paginateListClusters({ client: aws.eks }, {}), (page) => page.clusters);
    async function describe(name: string) {
      // The policy for one cluster may describe no other.
      const answer = await aws.eks
        .send(new DescribeClusterCommand({ name }))
        .catch(unless(/^(AccessDenied|ResourceNotFound)/));
      const { tags, status = "PENDING", version } = answer?.cluster ?? {};
      const own = tags?.[CLUSTER_TAG];
      return own ? { name: own, state: STATES[status] ?? "changing", version } : undefined;
    }
    return gather(names, describe, AT_ONCE);
  });
