import type { V1Deployment } from "@kubernetes/client-node";
import { outputsOf, type Recipe } from "../../../core/addons/recipes.ts";
import type { Live } from "../../../core/engine/observe.ts";
import type { KubeObject } from "../../../core/kube/objects.ts";
import { hasAddon, initialSize, isOwn, type Taint } from "../../../core/spec/spec.ts";
import { sum } from "../../../core/util/collections.ts";
import { DEFAULT_DISK_GIB } from "../fields.ts";
import { ACCOUNTS, controllerTags } from "../graph/addon-settings.ts";
import { roleName } from "../graph/builder.ts";
import { groupName } from "../graph/facts.ts";
import { DISCOVERY_TAG, KARPENTER_NODE, queueName } from "../kinds/karpenter/names.ts";
import { hasKarpenterOnFargate } from "./compute.ts";
import type { EksSpec } from "./fields.ts";
import { ROOT_DEVICES } from "./graph/facts.ts";

export const KARPENTER_CHART = { repo: "oci://public.ecr.aws/karpenter", chart: "karpenter", version: "1.14.1" };

/** By the minor version of Kubernetes: the first Karpenter that supports it, from its compatibility matrix. */
export const LEAST_KARPENTER: Record<number, string> = {
  31: "1.0.5",
  32: "1.2.0",
  33: "1.5.0",
  34: "1.6.0",
  35: "1.9.0",
  36: "1.13.0",
};

const isTolerated = ({ key, effect }: Taint) => key === "CriticalAddonsOnly" || effect === "PreferNoSchedule";

/** The nodes that are sure to be there for the controller, which never runs on one of its own. */
export const hostsForKarpenter = ({ pools }: EksSpec): number =>
  sum(pools.filter(({ os, taints }) => os !== "windows" && taints.every(isTolerated)).map(initialSize));

/** CoreDNS tolerates what Karpenter does, and one of the user's add-ons may be a NodePool for all other pods. */
export const mayLaunchNodes = (spec: EksSpec): boolean =>
  hasAddon(spec, "karpenter") && hostsForKarpenter(spec) > 0 && spec.addons.some(isOwn);

/** The subnets of a network of the user's are not ours to tag, so they are named. */
function subnetTerms({ name, network: { existing }, pools }: EksSpec, built: readonly Live[]) {
  if (!existing) return [{ tags: { [DISCOVERY_TAG]: name } }];
  const inPrivate = pools.filter(({ subnets }) => subnets === "private");
  const groups = (inPrivate.length > 0 ? inPrivate : pools).map((pool) => groupName(name, pool.name));
  // The control plane is in the file's private subnets, unless it has some to itself.
  const isModel = (live: Live) =>
    existing.controlPlaneSubnetIds
      ? groups.includes(live.name) || live.kind === "aws.eks-fargate-profile"
      : live.kind === "aws.eks-cluster";
  const ids = (built.filter(isModel) as Live<{ subnetIds: string[] }>[]).flatMap(({ props }) => props.subnetIds ?? []);
  return [...new Set(ids)].sort().map((id) => ({ id }));
}

/** All of the class that the file alone gives. */
const classSettings = (spec: EksSpec) => ({
  // A profile of ours, so that Karpenter need not reach IAM.
  instanceProfile: roleName(spec.name, spec.region, KARPENTER_NODE),
  // It follows the control plane's version, so Karpenter upgrades its nodes by itself.
  amiSelectorTerms: [{ alias: "al2023@latest" }],
  metadataOptions: { httpEndpoint: "enabled", httpTokens: "required", httpPutResponseHopLimit: 1 },
  blockDeviceMappings: [
    {
      deviceName: ROOT_DEVICES.al2023,
      ebs: {
        volumeSize: `${DEFAULT_DISK_GIB}Gi`,
        volumeType: "gp3",
        encrypted: true,
        ...(spec.encryption.disks && { kmsKeyID: spec.encryption.disks }),
        deleteOnTermination: true,
      },
    },
  ],
  tags: controllerTags(spec.tags),
});

/** A class launches nothing until a NodePool of the user's names it. */
const nodeClass = (spec: EksSpec, built: readonly Live[]) => ({
  apiVersion: "karpenter.k8s.aws/v1",
  kind: "EC2NodeClass",
  metadata: { name: "default" },
  spec: {
    ...classSettings(spec),
    subnetSelectorTerms: subnetTerms(spec, built),
    securityGroupSelectorTerms: [{ id: outputsOf<{ groupId: string }>(built, "aws.eks-cluster", spec.name).groupId }],
  },
});

/** The chart spreads its replicas over zones. A zone with only tainted nodes would count, and keep the second pending. */
function withinUsableZones(object: KubeObject): KubeObject {
  if (object.kind !== "Deployment") return object;
  const copy = structuredClone(object);
  for (const spread of (copy as V1Deployment).spec?.template.spec?.topologySpreadConstraints ?? []) {
    spread.nodeTaintsPolicy ??= "Honor";
  }
  return copy;
}

export const karpenter: Recipe<EksSpec> = (spec) => ({
  chart: KARPENTER_CHART,
  namespace: ACCOUNTS.karpenter.namespace,
  values: {
    fullnameOverride: "karpenter",
    serviceAccount: { name: ACCOUNTS.karpenter.serviceAccount },
    // No two replicas share a node.
    replicas: hostsForKarpenter(spec) > 1 || hasKarpenterOnFargate(spec) ? 2 : 1,
    controller: {
      // It would ask the metadata service, which pods cannot reach.
      env: [{ name: "AWS_REGION", value: spec.region }],
      resources: { requests: { cpu: "500m", memory: "1Gi" }, limits: { memory: "1Gi" } },
    },
    settings: { clusterName: spec.name, eksControlPlane: true, interruptionQueue: queueName(spec.name) },
  },
  kinds: ["policy/v1"],
  adapt: (objects, built) => [...objects.map(withinUsableZones), nodeClass(spec, built)],
  adaptedTo: [classSettings(spec), spec.network.existing],
});
