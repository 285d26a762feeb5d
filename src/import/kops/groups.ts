import { sum } from "../../core/util/collections.ts";
import { type Draft, fingerprintOf, textsBy } from "../draft.ts";
import { controlPlaneCount, controlPlaneLabels, countOf, nameOf, sizesOf } from "../importer.ts";
import { addKubeletFlag, listIn, type NodeFields, noFields } from "../kubelet-flags.ts";
import { poolTagsOf } from "../machines.ts";
import { agreed, type Setting } from "../setting.ts";
import { controlPlaneExtras, sharedFilesOf } from "./control-plane-extras.ts";
import { NO_BASTION, type Subnet, securityGroupsIn } from "./network.ts";
import { cacheAddressOf } from "./node-local-dns.ts";
import { passedThrough, rootOf } from "./pass-through.ts";
import { ROLES } from "./roles.ts";
import { scriptOf } from "./script.ts";

interface Context {
  subnets: Map<string, Subnet>;
  /** What the cluster adds to every node's role. */
  policies: unknown[];
}

/** A kubelet may give itself none of these, so kOps's controller sets them. `check` refuses other roles. */
function labelsOf(spec: Setting): Draft {
  return textsBy(spec.get("nodeLabels"), (key, value) => {
    const isOwn =
      /^(kops\.k8s\.io\/|kubernetes\.io\/role$|node-role\.kubernetes\.io\/(node|master|control-plane)$)/.test(key);
    const message = "nodes have the label slipway/pool, and none of kOps's own labels";
    if (isOwn) value.differs(message, "change selectors that name kops.k8s.io/instancegroup or a node's role");
    return isOwn;
  });
}

/** Pods must not be sent to kOps's addresses. CoreDNS may have another, and a cache answers at CoreDNS's too. */
function isOwnResolver(address: Setting, cluster: Setting): boolean {
  if (!address.unless(cacheAddressOf(cluster) ?? "")) return false;
  if (!address.peek()?.startsWith("169.254.")) return address.unless("100.64.0.10") !== undefined;
  return address.lose("set kubelet.clusterDNS once a cache runs on each node", "pods ask CoreDNS") ?? false;
}

/** A group's settings go over the cluster's. */
function kubeletOf(cluster: Setting, ...group: Setting[]): NodeFields {
  const configs = [cluster, ...group].map((spec) => spec.get("kubelet"));
  const fields = noFields();
  // kOps ignores a flag in the kubelet's own spelling, which so must not take the place of a key that counts.
  const entries = configs.flatMap((config) => config.entries()).filter(([key]) => !key.includes("-"));
  for (const [key, value] of entries) {
    if (key !== "clusterDNS" || isOwnResolver(value, cluster)) addKubeletFlag(fields, key, value);
  }
  return fields;
}

const SYSTEMS: [RegExp, string | undefined][] = [
  [/^$|ubuntu/, "ubuntu"],
  [/debian|kope\.io/, "debian"],
  [/al2023|amzn/, undefined],
];

/** kOps's images are plain ones of a distribution, which Slipway looks up itself. */
function systemOf(image: Setting): { os?: string; image?: Setting } {
  const name = image.peek() ?? "";
  if (/^ami-|^\$|^\{\{/.test(name)) {
    const fix = "correct the pool's os, or remove its image to get the newest of that system";
    image.note("an image that is named by its id is taken for one of Ubuntu 24.04", fix);
    return { os: "ubuntu", image };
  }
  const found = SYSTEMS.find(([pattern]) => pattern.test(name));
  const fix = "put the id of an image of Ubuntu, Debian or Amazon Linux 2023 in the pool's image";
  if (found) image.differs("nodes get the newest image of their system, and not the one that the group names", fix);
  else image.lose(fix, "the pool runs Ubuntu");
  return { os: found ? found[1] : "ubuntu" };
}

export const OWN_UPDATES = [
  "nodes update their packages as their image does by default: Ubuntu by itself, and Amazon Linux 2023 never",
  "change that in preBootstrap; `slipway roll` brings a newer image",
] as const;

function skipUsual(group: Setting, spec: Setting): void {
  group.skip("apiVersion", "kind");
  group.get("metadata").skip("creationTimestamp", "generation", "labels", "annotations");
  spec.skip("role", "compressUserData", "rootVolumeEncryption", "rootVolume.encryption");
  spec.get("updatePolicy").differs(...OWN_UPDATES);
  const hops = spec.get("instanceMetadata.httpPutResponseHopLimit");
  if (Number(hops.text()) > 1) {
    hops.differs("only pods on the host's network reach the metadata service", "give such pods hostNetwork");
  }
  spec
    .get("instanceMetadata.httpTokens")
    .unless("required")
    ?.differs("nodes take only version 2 of the metadata service", "update SDKs from before 2020");
  spec.skipIf({ manager: "CloudGroup", autoscale: true, tenancy: "default", rootVolumeDeleteOnTermination: true });
}

function placeOf(spec: Setting, { subnets }: Context): Draft {
  const named = [...spec.get("subnets").texts(), ...spec.get("zones").texts()].flatMap(
    (name) => subnets.get(name) ?? [],
  );
  const ids = named.flatMap(({ id }) => id ?? []);
  const address = spec.get("associatePublicIp");
  const isPublic = address.flag() !== false && named.some((subnet) => subnet.isPublic);
  if (ids.length > 0) return { subnets: ids };
  if (isPublic) {
    const message = "pools in public subnets stay there, with public addresses, and control planes get none";
    spec.get("subnets").note(message, "remove the pool's subnets unless its nodes must be reached from the internet");
  }
  const zonesOf = (some: Subnet[]) => [...new Set(some.map(({ zone }) => zone))];
  const zones = zonesOf(named);
  return {
    zones: zones.length < zonesOf([...subnets.values()]).length ? zones : [],
    subnets: isPublic ? "public" : undefined,
  };
}

function nodePortsOf(cluster: Setting): Draft {
  const range = cluster.get("kubeAPIServer.serviceNodePortRange").peek() ?? "";
  const [, first = 30_000, last = 32_767] = /^(\d+)-(\d+)$/.exec(range) ?? [];
  return { port: Number(first), toPort: Number(last) };
}

function poolOf(group: Setting, cluster: Setting, context: Context): Draft {
  const spec = group.get("spec");
  const { maxPods, kubelet, ...ofFlags } = kubeletOf(cluster, spec);
  const labels = { ...ofFlags.labels, ...labelsOf(spec) };
  const taints = [...ofFlags.taints, ...spec.get("taints").items()];
  // A mix takes the place of the group's machine type.
  const [mixed, own] = [spec.get("mixedInstancesPolicy.instances").texts(), listIn(spec.get("machineType").text())];
  const machines = [...new Set(mixed.length > 0 ? mixed : own)];
  const system = systemOf(spec.get("image"));
  const { spot, aws } = passedThrough(spec, cluster, system.os === "ubuntu" ? "/dev/sda1" : "/dev/xvda");
  const updates = [spec, cluster].map((each) => each.get("rollingUpdate"));
  for (const update of updates) {
    update.skipIf({ drainAndTerminate: true });
    const message = "a roll is paced by each workload's pods, and not by a number of nodes that may be down";
    update.get("maxUnavailable").differs(message, "set rollout.surge and rollout.maxUnavailable");
  }
  // Without the autoscaler, a group stays at its least size.
  const isFixed = spec.get("autoscale").flag() === false;
  const { min, max } = sizesOf(spec.get("minSize"), spec.get("maxSize"));
  const from = cluster.get("nodePortAccess").unless();
  return {
    name: nameOf(group.get("metadata.name"), "nodes"),
    machine: machines.length > 1 ? machines : machines[0],
    ...{ min, max: isFixed ? undefined : max, spot: spot || undefined, ...system },
    diskGiB: rootOf(spec, "Size").scalar() ?? 128,
    maxPods,
    ...placeOf(spec, context),
    labels,
    taints,
    tags: poolTagsOf(spec.get("cloudLabels"), labels, taints),
    policies: context.policies,
    securityGroups: securityGroupsIn(spec),
    ingress: from && [
      { ...nodePortsOf(cluster), from },
      { ...nodePortsOf(cluster), protocol: "udp", from },
    ],
    kubelet,
    rollout: { surge: updates.map((each) => each.get("maxSurge").scalar()).find((value) => value !== undefined) },
    preBootstrap: scriptOf("node", spec, cluster),
    aws,
  };
}

/** Slipway spreads control planes over the private ones of a user's subnets. */
function skipSubnets(specs: Setting[], { subnets }: Context): void {
  const named = specs.flatMap((spec) => spec.get("subnets").texts());
  if ([...subnets].some(([name, { id, isPublic }]) => id && !isPublic && !named.includes(name))) {
    const message = "control planes may run in any private subnet, and not only in those that their groups name";
    specs[0]?.get("subnets").differs(message, "name theirs in network.existing.controlPlaneSubnetIds");
  }
}

/** kOps has one group for each control plane. */
function controlPlaneOf(groups: Setting[], cluster: Setting, context: Context): Draft {
  const specs = groups.map((group) => group.get("spec"));
  skipSubnets(specs, context);
  for (const group of groups) group.skip("metadata.name");
  for (const spec of specs) {
    spec.skip("maxSize", "zones", "associatePublicIp", "autoscale");
    rootOf(spec, "Type").unless("gp2", "gp3");
    spec.get("image").differs("control planes run the newest Amazon Linux 2023", "no field chooses another");
    spec.get("maxPrice").differs("control planes are never spot machines", "`slipway plan` estimates the bill");
  }
  const own = cluster.get("masterKubelet");
  own.skipIf({ anonymousAuth: false, authenticationTokenWebhook: true, authorizationMode: "Webhook" });
  if (fingerprintOf(kubeletOf(cluster).kubelet) !== fingerprintOf({})) {
    const message = "the cluster's kubelet settings reach the pools, and control planes keep Slipway's";
    cluster.get("kubelet").note(message, "keep pods that rely on them off the control planes", true);
  }
  const members = cluster.get("etcdClusters").items()[0]?.either("etcdMembers", "members").items().length ?? 0;
  const machines = sum(specs.map((spec) => countOf(spec.get("minSize"), 1)));
  const count = members || machines || 1;
  if (machines > count) {
    const message = `the cluster has one control plane for each member of etcd, and not ${machines}`;
    specs[0]?.get("minSize").note(message, "set controlPlane.count to 1, 3 or 5", true);
  }
  const sizes = specs.map((spec) => rootOf(spec, "Size").scalar()).filter((size) => size !== undefined);
  return {
    count: controlPlaneCount(cluster.get("etcdClusters"), count),
    machine: agreed(
      specs.map((spec) => spec.get("machineType")),
      "controlPlane.machine",
    ),
    diskGiB: sizes.toSorted((a, b) => Number(b) - Number(a))[0],
    labels: controlPlaneLabels(specs.map(labelsOf)),
    ...controlPlaneExtras(specs, cluster),
  };
}

/** kOps knows a group by its name, so a second of that name is no further group. */
const eachOnce = (groups: Setting[]): Setting[] =>
  groups.filter((group) => {
    const name = group.get("metadata.name");
    const first = groups.find((each) => each.get("metadata.name").peek() === name.peek());
    if (first === group || !name.exists) return true;
    group.skip();
    name.lose("keep the one that is meant, and import the file again", `line ${first?.line} has a group of that name`);
    return false;
  });

export function groupsOf(
  cluster: Setting,
  others: Setting[],
  context: Context,
): {
  controlPlane: Draft;
  pools: Draft[];
  workers: Setting[];
  files: Draft;
  diskKeys: Setting[];
  hasOnlyPrivatePlanes: boolean;
} {
  const [spec, name] = [cluster.get("spec"), cluster.get("metadata.name").peek()];
  const ownerOf = (group: Setting) =>
    new Map(group.get("metadata.labels").entries()).get("kops.k8s.io/cluster")?.peek();
  const isOurs = (group: Setting) => name === undefined || (ownerOf(group) ?? name) === name;
  const all = others.filter((other) => other.get("kind").peek() === "InstanceGroup");
  for (const group of all.filter((each) => !isOurs(each))) {
    const fix = `if it is this cluster's, set its label kops.k8s.io/cluster to ${name}, and import the file again`;
    group.lose(fix, `it is a group of the cluster ${ownerOf(group)}`);
  }
  const groups = eachOnce(all.filter(isOurs));
  const withRole = (role: RegExp) => groups.filter((group) => role.test(group.get("spec.role").peek() ?? "Node"));
  for (const group of groups) skipUsual(group, group.get("spec"));
  for (const bastion of withRole(/^bastion$/i)) {
    bastion.skip();
    bastion.get("spec.role").differs(...NO_BASTION);
  }
  const [workers, planes] = [withRole(ROLES.node), withRole(ROLES.controlPlane)];
  const pools = workers.map((group) => poolOf(group, spec, context));
  if (pools.length === 0) {
    const message = "the file has no InstanceGroup of nodes, so the cluster gets one pool of two";
    cluster.get("kind").note(message, "import what `kops get -o yaml` prints, which has the groups");
    const { labels, taints, maxPods, kubelet } = kubeletOf(spec);
    const launchTemplate = { KeyName: spec.get("sshKeyName") };
    const preBootstrap = scriptOf("node", spec);
    pools.push({
      name: "nodes",
      maxPods,
      labels,
      taints,
      policies: context.policies,
      kubelet,
      preBootstrap,
      aws: { launchTemplate },
    });
  }
  const ofPlanes = planes.map((group) => group.get("spec"));
  const subnets = ofPlanes.flatMap((each) => each.get("subnets").texts()).map((name) => context.subnets.get(name));
  return {
    controlPlane: controlPlaneOf(planes, spec, context),
    pools,
    workers,
    files: sharedFilesOf(ofPlanes, spec),
    diskKeys: [...planes, ...workers].map((group) => rootOf(group.get("spec"), "EncryptionKey")),
    hasOnlyPrivatePlanes: subnets.length > 0 && subnets.every((subnet) => subnet?.isPublic === false),
  };
}
