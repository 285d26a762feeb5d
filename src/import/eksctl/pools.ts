import { ec2Machine } from "../../providers/aws/catalog/index.ts";
import { DEFAULT_DISK_GIB } from "../../providers/aws/fields.ts";
import { type Draft, distinct, fingerprintOf, textsBy } from "../draft.ts";
import { awsPolicy, nameOf, sizesOf, taintOf } from "../importer.ts";
import { poolTagsOf, skipRebalancing } from "../machines.ts";
import type { Setting } from "../setting.ts";
import { sshIngressOf } from "./access.ts";
import { kubeletOf, scriptOf } from "./bootstrap.ts";
import { skipRoleName } from "./identities.ts";
import { selectedMachines } from "./instance-selector.ts";
import type { Placing } from "./network.ts";
import { otherWindowsOf, passedThrough } from "./pass-through.ts";
import { policiesOf } from "./policies.ts";

interface Context extends Placing {
  /** The cluster's. */
  name: string;
  region?: string;
  /** Whether the cluster gets a newer Kubernetes than the file's. */
  isUpgraded: boolean;
}

/** Every node of Slipway's has these. */
const NODE_POLICIES =
  /:aws:policy\/(AmazonEKSWorkerNodePolicy|AmazonEKS_CNI_Policy|AmazonEC2ContainerRegistry(ReadOnly|PullOnly))$/;

function systemOf(family: Setting, isManaged: boolean): string | undefined {
  const name = family.peek()?.toLowerCase() ?? "";
  if (name === "amazonlinux2") {
    const message = "nodes run Amazon Linux 2023, since EKS has no Amazon Linux 2 for current versions";
    return family.differs(message, "check that the pool's preBootstrap and DaemonSets work on it");
  }
  family.skipIf({ "": "AmazonLinux2023" });
  const isWindows = name === "windowsserver2022corecontainer" || (isManaged && otherWindowsOf(family) !== undefined);
  const system = name === "bottlerocket" ? name : isWindows && "windows";
  return system ? family.as(system)?.value : undefined;
}

/** An image of EKS's holds one version of the kubelet, and those before Amazon Linux 2023 join in another way. */
function imageOf(group: Setting, { isUpgraded }: Context): Setting | undefined {
  const ami = group.get("ami").unless("auto", "auto-ssm", "static");
  const isOlder =
    /^(amazonlinux2$|ubuntu)/i.test(group.get("amiFamily").peek() ?? "") ||
    group.get("overrideBootstrapCommand").peek()?.includes("/etc/eks/bootstrap.sh");
  const fix = "build yours on EKS's image of the pool's os for the cluster's version, and name it in the pool's image";
  if (isUpgraded || isOlder) {
    return ami?.lose(
      fix,
      isOlder ? "it joins by bootstrap.sh, and nodes here by nodeadm" : "its Kubernetes is too old",
    );
  }
  if (!group.get("amiFamily").exists) ami?.note("an image of your own is taken for one of Amazon Linux 2023", fix);
  return ami;
}

/** The older form is a map from each key to `value:Effect`. */
const taintsOf = (taints: Setting) => [
  ...taints.items().map(taintOf),
  ...taints.entries().map(([key, rest]) => rest.as(`${key}=${rest.text()}`.replace(/=:|=(?=[^:]*$)/, ":"))),
];

function subnetsOf(group: Setting, { subnetIds, privateIds }: Context): unknown {
  const [setting, named] = [group.get("privateNetworking"), group.get("subnets")];
  const isPrivate = setting.flag() ?? setting.exists;
  if (privateIds && named.exists) return named.as(named.texts().map((name) => subnetIds.get(name) ?? name));
  // Subnets that eksctl was to make are told apart only by their zones.
  for (const name of named.items())
    name.differs("the pool runs in Slipway's own subnets", "limit it with the pool's zones");
  if (isPrivate) return undefined;
  const message = "pools without privateNetworking stay in public subnets, with public addresses, as in eksctl";
  setting.note(message, "remove the pool's subnets unless its nodes must be reached from the internet");
  return "public";
}

function rightsOf(group: Setting, { region }: Context): Draft {
  const iam = group.get("iam");
  const keys = {
    arns: iam.get("attachPolicyARNs"),
    document: iam.get("attachPolicy"),
    switches: iam.get("withAddonPolicies"),
  };
  const sessions = group.get("ssh.enableSsm");
  const role = iam.get("instanceRoleARN");
  if (role.exists) iam.skip("instanceProfileARN");
  skipRoleName(iam.get("instanceRoleName"));
  const forSessions = awsPolicy("AmazonSSMManagedInstanceCore", region);
  const policies = distinct([
    ...policiesOf(keys, region, NODE_POLICIES),
    ...(sessions.flag() && !role.exists ? [sessions.as(forSessions)] : []),
  ]);
  if (!sessions.exists && !role.exists && !keys.arns.exists) {
    const message = "nodes are not reached through Session Manager, which eksctl allows unasked";
    sessions.note(message, `add ${forSessions} to the pool's policies`);
  }
  const guard = group.get("disablePodIMDS");
  const isNeeded = role.exists || policies.some((policy) => fingerprintOf(policy) !== fingerprintOf(forSessions));
  if (guard.flag()) return { role, policies };
  if (isNeeded) {
    const message = "pods can use their node's role on pools that add rights to it, as in eksctl";
    guard.note(message, "move those rights to identities, and then remove podsUseNodeRole");
  } else {
    const message =
      "pods cannot reach the metadata service on pools that add no rights to the node's role, where eksctl lets them";
    guard.note(message, "if a pod reads its region or credentials there, set the pool's podsUseNodeRole to true");
  }
  return { role, policies, podsUseNodeRole: isNeeded || undefined };
}

/** EKS's images no longer fit on less. */
const LEAST_DISK_GIB = 20;

function diskOf(size: Setting) {
  const gib = size.scalar() ?? 80;
  if (!(Number(gib) < LEAST_DISK_GIB)) return gib === DEFAULT_DISK_GIB ? undefined : gib;
  size.differs(`disks have at least ${LEAST_DISK_GIB} GiB, which EKS's images need`, "edit the pool's diskGiB");
  return LEAST_DISK_GIB;
}

function rolloutOf(update: Setting): Draft {
  const [count, share] = [update.get("maxUnavailable"), update.get("maxUnavailablePercentage")];
  if (!update.exists) return {};
  const message = "updateConfig becomes rollout.surge, since Slipway adds new nodes before it drains old ones";
  update.note(message, "remove it for faster rolls, which are paced by workload");
  return { surge: share.exists ? share.as(`${share.text()}%`) : count };
}

export function poolOf(group: Setting, index: number, context: Context): Draft {
  const isManaged = /^managed/i.test(group.path);
  const types = group.either("instanceTypes", "instancesDistribution.instanceTypes");
  const machines = types.exists ? types.texts() : selectedMachines(group.get("instanceSelector"));
  if (machines.length > 0) group.skip("instanceType");
  else machines.push(group.get("instanceType").unless("mixed")?.text() ?? "m5.large");
  if (machines.some((name) => ec2Machine(name)?.accelerator)) {
    const message = "pods get GPUs only once their maker's device plugin runs, which eksctl installs unasked";
    group.note(message, "list the plugin's chart under addons");
  }
  // Slipway's nodes are always so, and it tags groups for the autoscaler itself.
  group.skipIf({
    volumeEncrypted: [true, false],
    disableIMDSv1: true,
    propagateASGTags: [true, false],
  });
  const version1 = group.get("disableIMDSv1");
  if (version1.isUnread && version1.flag() === false) {
    version1.differs("nodes take only version 2 of the metadata service", "update SDKs from before 2020");
  }
  skipRebalancing(group.get("asgSuspendProcesses"));
  group
    .get("containerRuntime")
    .unless("containerd")
    ?.differs("nodes run containerd", "move builds off Docker's socket");
  group.skipIf({ "bottlerocket.enableAdminContainer": false });
  group.skipIf({ "securityGroups.withShared": true, "securityGroups.withLocal": [true, false] });
  const { spot, aws } = passedThrough(group, isManaged, context.isUpgraded);
  if (index === 0) {
    const message = "nodes have the label slipway/pool, and none of eksctl's own labels";
    group
      .get("name")
      .note(message, "change selectors that name alpha.eksctl.io/nodegroup-name, or add it to the pool's labels");
  }
  const [zones, os] = [group.get("availabilityZones"), systemOf(group.get("amiFamily"), isManaged)];
  const { maxPods, kubelet, ...ofFlags } = kubeletOf(group);
  const labels = { ...textsBy(group.get("labels")), ...ofFlags.labels };
  const taints = distinct([...taintsOf(group.get("taints")), ...ofFlags.taints]);
  for (const key of ["instancePrefix", "instanceName"]) {
    group.get(key).differs("instances are named after their cluster and pool", "tell them apart by the pool's tags");
  }
  return {
    name: nameOf(group.get("name"), `pool-${index + 1}`),
    managed: isManaged && undefined,
    machine: machines.length > 1 ? machines : machines[0],
    ...sizesOf(group.get("minSize"), group.get("maxSize"), group.get("desiredCapacity")),
    spot: group.get("spot").flag() || spot || undefined,
    os,
    image: imageOf(group, context),
    diskGiB: diskOf(group.get("volumeSize")),
    maxPods,
    zones: context.privateIds && group.get("subnets").exists ? zones.skip() : zones,
    subnets: subnetsOf(group, context),
    labels,
    taints,
    tags: poolTagsOf(group.get("tags"), labels, taints, context.name),
    ...rightsOf(group, context),
    securityGroups: [context.sharedGroup, ...group.get("securityGroups.attachIDs").items()],
    ingress: sshIngressOf(group),
    kubelet,
    rollout: rolloutOf(group.get("updateConfig")),
    preBootstrap: scriptOf(group, os === "windows"),
    aws,
  };
}
