import { sum } from "../../core/util/collections.ts";
import type { Draft } from "../draft.ts";
import { controlPlaneCount, nameOf, sizesOf } from "../importer.ts";
import { addKubeletFlag, type NodeFields, noFields } from "../kubelet-flags.ts";
import { disksOf, spotMixOf } from "../machines.ts";
import { agreed, type Setting } from "../setting.ts";
import type { Subnet } from "./network.ts";

interface Context {
  subnets: Map<string, Subnet>;
  /** What the cluster adds to every node's role. */
  policies: unknown[];
}

/** kOps's own label, and those that say a node's role, which a kubelet may not give itself. */
const isOwnLabel = (key: string) => /^(kops\.k8s\.io|node-role\.kubernetes\.io)\/|^kubernetes\.io\/role$/.test(key);

const without = (map: Setting, isOwn: (key: string) => boolean): Draft =>
  Object.fromEntries(map.entries().map(([key, value]) => [key, isOwn(key) ? value.skip() : value]));

function addKubelet(fields: NodeFields, kubelet: Setting): void {
  // Every kubelet of Slipway's is so.
  kubelet.skipIf({
    anonymousAuth: false,
    authenticationTokenWebhook: true,
    authorizationMode: "Webhook",
    readOnlyPort: 0,
    cgroupDriver: "systemd",
  });
  for (const [key, value] of kubelet.entries()) if (value.isUnread) addKubeletFlag(fields, key, value);
}

/** kOps's images are plain ones of a distribution, which Slipway looks up itself. */
function systemOf(image: Setting): Draft {
  const name = image.peek() ?? "";
  if (name.startsWith("ami-")) return { os: "ubuntu", image };
  const os = /debian|kope\.io/.test(name) ? "debian" : /al2023|amzn/.test(name) ? undefined : "ubuntu";
  if (image.exists) {
    const message = "nodes get the newest image of their system, and not the one that the group names";
    image.differs(message, "to pin one, put its AMI id in the pool's image");
  }
  return { os };
}

const rootOf = (spec: Setting, key: string) => spec.either(`rootVolume${key}`, `rootVolume.${key}`);

function skipUsual(group: Setting, spec: Setting): void {
  group.skip("apiVersion", "kind");
  group.get("metadata").skip("creationTimestamp", "generation", "labels", "annotations");
  spec.skip("role", "manager", "autoscale", "updatePolicy", "rootVolumeEncryption", "rootVolume.encryption");
  const hops = spec.get("instanceMetadata.httpPutResponseHopLimit");
  if (Number(hops.text()) > 1) {
    hops.note("only pods on the host's network reach the metadata service", "give such pods hostNetwork");
  }
  spec.skipIf({ "instanceMetadata.httpTokens": "required", tenancy: "default", rootVolumeDeleteOnTermination: true });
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

function poolOf(group: Setting, common: NodeFields, cluster: Setting, context: Context): Draft {
  const spec = group.get("spec");
  const fields = { ...common, kubelet: { ...common.kubelet } };
  addKubelet(fields, spec.get("kubelet"));
  const [mix, price] = [spec.get("mixedInstancesPolicy"), spec.get("maxPrice")];
  const machines = [
    ...new Set([...mix.get("instances").texts(), ...(spec.get("machineType").text()?.split(",") ?? [])]),
  ];
  const { spot, MixedInstancesPolicy } = spotMixOf({
    base: mix.get("onDemandBase"),
    // Without a mix, a price makes every machine a spot one.
    share: mix.exists || !price.exists ? mix.get("onDemandAboveBase") : price.part("0"),
    strategy: mix.get("spotAllocationStrategy"),
    pools: mix.get("spotInstancePools"),
    price,
  });
  const system = systemOf(spec.get("image"));
  const root = { type: rootOf(spec, "Type"), iops: rootOf(spec, "Iops"), throughput: rootOf(spec, "Throughput") };
  const on = (setting: Setting, value: unknown) => (setting.flag() ? setting.as(value) : undefined);
  const updates = [spec, cluster].map((each) => each.get("rollingUpdate"));
  const updating = (key: string) => updates.map((each) => each.get(key).scalar()).find((value) => value !== undefined);
  return {
    name: nameOf(group.get("metadata.name"), "nodes"),
    machine: machines.length > 1 ? machines : machines[0],
    ...sizesOf(spec.get("minSize"), spec.get("maxSize")),
    spot: spot || undefined,
    ...system,
    diskGiB: rootOf(spec, "Size").scalar() ?? 128,
    maxPods: fields.maxPods,
    ...placeOf(spec, context),
    labels: without(spec.get("nodeLabels"), isOwnLabel),
    taints: spec.get("taints").items(),
    tags: without(spec.get("cloudLabels"), (key) =>
      /^(k8s\.io\/cluster-autoscaler|kubernetes\.io\/cluster)\//.test(key),
    ),
    policies: context.policies,
    securityGroups: spec.get("additionalSecurityGroups"),
    kubelet: fields.kubelet,
    rollout: { surge: updating("maxSurge") },
    aws: {
      launchTemplate: {
        BlockDeviceMappings: disksOf(system.os === "ubuntu" ? "/dev/sda1" : "/dev/xvda", root),
        EbsOptimized: on(rootOf(spec, "Optimization"), true),
        Monitoring: on(spec.get("detailedInstanceMonitoring"), { Enabled: true }),
        CreditSpecification: { CpuCredits: spec.get("cpuCredits") },
        KeyName: cluster.get("sshKeyName"),
      },
      scalingGroup: { MixedInstancesPolicy },
    },
  };
}

/** kOps has one group for each control plane. */
function controlPlaneOf(groups: Setting[], cluster: Setting): Draft {
  const specs = groups.map((group) => group.get("spec"));
  for (const group of groups) group.skip("metadata.name");
  for (const spec of specs)
    spec.skip("maxSize", "subnets", "zones", "image", "associatePublicIp", "rootVolumeType", "instanceMetadata");
  const members = cluster.get("etcdClusters").items()[0]?.either("etcdMembers", "members").items().length ?? 0;
  const count = sum(specs.map((spec) => Number(spec.get("minSize").text() ?? 1))) || members || 1;
  return {
    count: controlPlaneCount(cluster.get("etcdClusters"), count),
    machine: agreed(
      specs.map((spec) => spec.get("machineType")),
      "controlPlane.machine",
    ),
    diskGiB: agreed(
      specs.map((spec) => rootOf(spec, "Size")),
      "controlPlane.diskGiB",
    ),
    labels: Object.assign({}, ...specs.map((spec) => without(spec.get("nodeLabels"), isOwnLabel))),
  };
}

export function groupsOf(
  cluster: Setting,
  others: Setting[],
  context: Context,
): { controlPlane: Draft; pools: Draft[] } {
  const [spec, name] = [cluster.get("spec"), cluster.get("metadata.name").peek()];
  const ownerOf = (group: Setting) =>
    new Map(group.get("metadata.labels").entries()).get("kops.k8s.io/cluster")?.peek();
  const groups = others.filter(
    (other) => other.get("kind").peek() === "InstanceGroup" && (ownerOf(other) ?? name) === name,
  );
  const withRole = (role: RegExp) => groups.filter((group) => role.test(group.get("spec.role").peek() ?? "Node"));
  for (const group of groups) skipUsual(group, group.get("spec"));
  for (const bastion of withRole(/^bastion$/i)) {
    bastion.differs("the cluster has no bastion, and Slipway needs none", "reach nodes through Session Manager");
  }
  const common = noFields();
  addKubelet(common, spec.get("kubelet"));
  addKubelet(noFields(), spec.get("masterKubelet"));
  const pools = withRole(/^node$/i).map((group) => poolOf(group, common, spec, context));
  if (pools.length === 0) {
    const message = "the file has no InstanceGroup of nodes, so the cluster gets one pool of two";
    cluster.get("kind").note(message, "import what `kops get -o yaml` prints, which has the groups");
    pools.push({ name: "nodes", maxPods: common.maxPods, policies: context.policies, kubelet: common.kubelet });
  }
  return { controlPlane: controlPlaneOf(withRole(/^(master|control-?plane)$/i), spec), pools };
}
