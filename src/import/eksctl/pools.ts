import { type Draft, distinct } from "../draft.ts";
import { awsPolicy, nameOf, sizesOf, taintOf } from "../importer.ts";
import type { Setting } from "../setting.ts";
import { sshIngressOf } from "./access.ts";
import { selectedMachines } from "./instance-selector.ts";
import type { Placing } from "./network.ts";
import { otherWindowsOf, passedThrough } from "./pass-through.ts";
import { policiesOf } from "./policies.ts";

type Context = Placing & { region?: string };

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

/** The older form is a map from each key to `value:Effect`. */
const taintsOf = (taints: Setting) => [
  ...taints.items().map(taintOf),
  ...taints.entries().map(([key, rest]) => rest.as(`${key}=${rest.text()}`.replace(/=:|=(?=[^:]*$)/, ":"))),
];

function subnetsOf(group: Setting, { subnetIds, existing }: Context): unknown {
  const [setting, named] = [group.get("privateNetworking"), group.get("subnets")];
  const isPrivate = setting.flag() ?? setting.exists;
  if (existing && named.exists) return named.as(named.texts().map((name) => subnetIds.get(name) ?? name));
  // Subnets that eksctl was to make are told apart only by their zones.
  for (const name of named.items())
    if (!subnetIds.has(name.peek() ?? ""))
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
  const policies = distinct([
    ...policiesOf(keys, region, NODE_POLICIES),
    ...(sessions.flag() && !role.exists ? [sessions.as(awsPolicy("AmazonSSMManagedInstanceCore", region))] : []),
  ]);
  const guard = group.get("disablePodIMDS");
  const isNeeded = role.exists || policies.length > Number(sessions.flag() ?? false);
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

function scriptOf(group: Setting) {
  const [commands, override] = [group.get("preBootstrapCommands"), group.get("overrideBootstrapCommand")];
  // With nothing but the cluster's name and eksctl's own labels, it does what every node does.
  const usual =
    /^\s*(#.*|set -\w+|source \/var\/lib\/cloud\/scripts\/eksctl\/\S+|\/etc\/eks\/bootstrap\.sh \S+( --container-runtime containerd)?( --kubelet-extra-args "--node-labels=\$\{NODE_LABELS\}")?)?\s*$/;
  if (
    override
      .peek()
      ?.split("\n")
      .every((line) => usual.test(line))
  )
    override.skip();
  const lines = commands.texts().map((command) => `${command.trimEnd()}\n`);
  return lines.length > 0 ? commands.as(lines.join("")) : undefined;
}

/** EKS's images no longer fit on less. */
const LEAST_DISK_GIB = 20;

function diskOf(size: Setting) {
  const gib = size.scalar() ?? 80;
  if (!(Number(gib) < LEAST_DISK_GIB)) return gib;
  size.note(`disks have at least ${LEAST_DISK_GIB} GiB, which EKS's images need`, "edit the pool's diskGiB");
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
  const ami = group.get("ami");
  ami.skipIf({ "": ["auto", "auto-ssm", "static"] });
  // Slipway's nodes are always so, and it tags groups for the autoscaler itself.
  group.skipIf({
    volumeEncrypted: [true, false],
    disableIMDSv1: true,
    containerRuntime: "containerd",
    propagateASGTags: [true, false],
  });
  const version1 = group.get("disableIMDSv1");
  if (version1.isUnread && version1.flag() === false) {
    version1.note("nodes take only version 2 of the metadata service", "update SDKs from before 2020");
  }
  const suspended = group.get("asgSuspendProcesses").items();
  for (const process of suspended.filter((each) => each.peek() === "AZRebalance")) {
    const message = "AZRebalance is suspended only while Slipway replaces or removes nodes";
    process.differs(message, "to rule it out, give the pool one zone, or run `aws autoscaling suspend-processes`");
  }
  group.skipIf({ "bottlerocket.enableAdminContainer": false });
  group.skipIf({ "securityGroups.withShared": true, "securityGroups.withLocal": [true, false] });
  const { spot, aws } = passedThrough(group, isManaged);
  if (index === 0) {
    const message = "nodes have the label slipway/pool, and none of eksctl's own labels";
    group
      .get("name")
      .note(message, "change selectors that name alpha.eksctl.io/nodegroup-name, or add it to the pool's labels");
  }
  const zones = group.get("availabilityZones");
  return {
    name: nameOf(group.get("name"), `pool-${index + 1}`),
    managed: isManaged && undefined,
    machine: machines.length > 1 ? machines : (machines[0] ?? group.get("instanceType").text() ?? "m5.large"),
    ...sizesOf(group.get("minSize"), group.get("maxSize"), group.get("desiredCapacity")),
    spot: group.get("spot").flag() || spot || undefined,
    os: systemOf(group.get("amiFamily"), isManaged),
    image: /^(auto|auto-ssm|static)$/i.test(ami.peek() ?? "") ? undefined : ami,
    diskGiB: diskOf(group.get("volumeSize")),
    maxPods: group.get("maxPodsPerNode"),
    zones: group.get("subnets").exists ? zones.skip() : zones,
    subnets: subnetsOf(group, context),
    labels: group.get("labels"),
    taints: taintsOf(group.get("taints")),
    tags: tagsOf(group),
    ...rightsOf(group, context),
    securityGroups: [context.sharedGroup, ...group.get("securityGroups.attachIDs").items()],
    ingress: sshIngressOf(group.get("ssh")),
    kubelet: group.get("kubeletExtraConfig"),
    rollout: rolloutOf(group.get("updateConfig")),
    preBootstrap: scriptOf(group),
    aws,
  };
}

function tagsOf(group: Setting): Draft {
  const [prefix, name] = [group.get("instancePrefix"), group.get("instanceName")];
  for (const setting of [prefix, name].filter(({ exists }) => exists)) {
    setting.differs("instances are named after their cluster and pool", "tell them apart by the pool's tags");
  }
  // Slipway writes the autoscaler's tags itself, from the pool's labels and taints.
  const isOurs = (key: string) =>
    /^(k8s\.io\/cluster-autoscaler|kubernetes\.io\/cluster)\/(?!node-template\/(resources|autoscaling))/.test(key);
  return Object.fromEntries(
    group
      .get("tags")
      .entries()
      .map(([key, value]) => [key, isOurs(key) ? value.skip() : value]),
  );
}
