import { errorIf, poolsOf, rule } from "../../../core/checks/rule.ts";
import { OWN_TAGS, tagKeysOf } from "../../../core/checks/tags.ts";
import { childPath } from "../../../core/spec/path.ts";
import { BALANCER_CONTROLLER_TAG, LEGACY_CLUSTER_TAG } from "../client/tags.ts";
import { autoscalerTagFaults } from "../graph/addon-settings.ts";
import type { AwsSpec } from "../spec.ts";
import { MOST_TAGS } from "./limits.ts";

/** The file's tags go on every resource, where controllers read these as orders. */
const READ_BY_CONTROLLERS: [key: RegExp, outcome: string][] = [
  [
    /^kubernetes\.io\/role\/(internal-)?elb$/,
    "controllers would take the wrong subnets for load balancers; Slipway tags the subnets that it makes",
  ],
  [/^node\.k8s\.amazonaws\.com\/no_manage$/, "the VPC CNI would give pods no address on the nodes' interfaces"],
  [/^karpenter\.sh\/(nodepool|nodeclaim)$/, "Karpenter would take the machines for its own strays, and end them"],
  [
    new RegExp(`^${BALANCER_CONTROLLER_TAG}$`),
    "the AWS Load Balancer Controller would take the cluster's resources for its own",
  ],
];

export const controllerTagKeys = rule(
  {
    "controller-tag":
      "A tag has a key that changes what a Kubernetes controller does. `KubernetesCluster` with another name than the cluster's stops the cloud controller on ec2, and other such keys are warnings",
  },
  function* (spec: AwsSpec) {
    const { tags, name, target } = spec;
    const ofFile = Object.entries(tags).map(([key, value]) => ({ key, value, at: "tags" }));
    // The cloud controller runs on the control planes, and reads its own machine's tags.
    const own = spec.target === "ec2" ? spec.controlPlane.tags[LEGACY_CLUSTER_TAG] : undefined;
    const ofControlPlanes = own === undefined ? [] : [{ key: LEGACY_CLUSTER_TAG, value: own, at: "controlPlane.tags" }];
    for (const { key, value, at } of [...ofFile, ...ofControlPlanes]) {
      const finding = { rule: "controller-tag", path: childPath(at, key), underline: "key" } as const;
      const [, outcome] = READ_BY_CONTROLLERS.find(([test]) => test.test(key)) ?? [];
      if (outcome) {
        const message = `the file's tags go on every resource, and with ${key} there ${outcome}`;
        yield { ...finding, severity: "warning", message, fix: "remove it" };
      } else if (key === LEGACY_CLUSTER_TAG && (value === name || target === "ec2")) {
        const message =
          value === name
            ? `${key} marks each security group as the cluster's, and the cloud controller gives no Service a load balancer while a node has two such groups`
            : `the cloud controller exits when its machine's ${key} tag is not the cluster's name, so no node would be initialised`;
        yield {
          ...finding,
          ...errorIf(value !== name),
          uses: ["name"],
          message,
          fix: "use another key, such as Cluster",
        };
      }
    }
  },
);

const WHY = "the autoscaler reads a pool's labels and taints from its group's tags";

/** For the pools that are Auto Scaling groups of our own. With a warning, such a pool goes without these tags. */
export const groupTags = <S extends AwsSpec>(isOwnGroup: (pool: S["pools"][number]) => boolean, severity?: "warning") =>
  rule(
    {
      "too-many-tags": "A pool's labels and taints and the file's tags are more than its group takes",
      "invalid-tag": "A label's or a taint's key is too long to be a tag of the pool's group",
    },
    function* (spec: S) {
      if (tagKeysOf(spec).length > MOST_TAGS - OWN_TAGS) return;
      for (const [pool, at] of poolsOf(spec).filter(([pool]) => isOwnGroup(pool))) {
        const { over, long, longBy } = autoscalerTagFaults(spec, pool);
        if (over > 0) {
          const message = `${WHY}, and with the file's tags these are ${over} more than AWS takes`;
          yield {
            rule: "too-many-tags",
            severity,
            path: `${at}.labels`,
            message,
            fix: "use fewer tags, labels or taints",
          };
        } else if (long) {
          const path = `${at}.${long.includes("/node-template/taint/") ? "taints" : "labels"}`;
          const message = `${WHY}, and AWS takes no key as long as ${long}`;
          yield { rule: "invalid-tag", severity, path, message, fix: `shorten it by ${longBy}` };
        }
      }
    },
  );
