import { bringsOwnCni } from "../../../../core/addons/cni.ts";
import { clusterName } from "../../../../core/adoption/name.ts";
import { KUBELET_MAX_PODS } from "../../../../core/catalog/versions.ts";
import { allowedRanges } from "../../../../core/checks/cloud.ts";
import type { Fault, Quota } from "../../../../core/checks/limits.ts";
import { domainOf } from "../../../../core/checks/pools.ts";
import { type Checks, errorIf, poolsOf, type RuleFinding, rule } from "../../../../core/checks/rule.ts";
import { childPath } from "../../../../core/spec/path.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { contains, PRIVATE_RANGES } from "../../../../core/util/cidr.ts";
import { preBootstrap } from "../../../pre-bootstrap.ts";
import { BARRED_ZONES, EKS_VERSIONS, ec2Machine, podsOn } from "../../catalog/index.ts";
import { BUILT_IN_RULES } from "../../checks/addons.ts";
import { IAM_RULES, policyQuotas } from "../../checks/iam.ts";
import { AWS_DOCTOR, AWS_LIMITS, addressNeeds, LARGEST_VPC, poolQuotas } from "../../checks/limits.ts";
import { EKS_LOOK_UP_RULES } from "../../checks/look-ups.ts";
import { DAEMON_PODS, knownMachinesOf, MACHINE_RULES, userDataSize } from "../../checks/machines.ts";
import { addonReach, NETWORK_RULES, zoneCount } from "../../checks/network.ts";
import { PASSED_RULES } from "../../checks/passed.ts";
import { SECURITY_RULES } from "../../checks/security.ts";
import { controllerTagKeys, groupTags } from "../../checks/tags.ts";
import { EKS_ADDONS } from "../../graph/addon-settings.ts";
import { hasDnsOnFargate } from "../compute.ts";
import { type EksSpec, mayAdopt } from "../fields.ts";
import type { EksPool } from "../graph/facts.ts";
import { leastUserDataBytes } from "../graph/user-data.ts";
import { mayLaunchNodes } from "../karpenter.ts";
import { ACCESS_RULES } from "./access.ts";
import { ADDON_RULES } from "./addons.ts";
import { COMPUTE_RULES } from "./compute.ts";
import { kubeletOfSystem } from "./kubelet.ts";
import { networkPolicy } from "./network-policy.ts";
import { ownCni } from "./own-cni.ts";
import { podSlots } from "./pod-slots.ts";

const MOST_TAINTS = 50;

/** What EKS would refuse, or pass over, only after it has spent nine minutes on the control plane. */
const eksPools = rule(
  {
    "managed-pool":
      "A managed node group is given a key over 63 characters, an empty label, more than 50 taints, or `maxPods` on Windows",
  },
  function* (spec: EksSpec) {
    for (const [pool, at] of poolsOf(spec)) {
      if (!pool.managed) continue;
      const finding = { rule: "managed-pool", uses: [`${at}.managed`] } as const;
      if (pool.os === "windows" && pool.maxPods !== undefined && !pool.image) {
        const message = "EKS starts the kubelet of a managed Windows node itself, and takes no maxPods for it";
        yield { ...finding, path: `${at}.maxPods`, message, fix: 'remove it, or write "managed: false"' };
      }
      if (pool.taints.length > MOST_TAINTS) {
        const message = `a managed pool takes ${MOST_TAINTS} taints, and this one has ${pool.taints.length}`;
        yield { ...finding, path: `${at}.taints`, message, fix: 'remove some, or write "managed: false"' };
      }
      for (const key of Object.keys(pool.labels).filter((key) => pool.labels[key] === "")) {
        const message = `a managed pool takes no empty label, and ${key} has no value`;
        yield { ...finding, path: childPath(`${at}.labels`, key), message, fix: 'give it one, such as "true"' };
      }
      const keys = [
        ...Object.keys(pool.labels).map((key) => [key, childPath(`${at}.labels`, key)] as const),
        ...pool.taints.map(({ key }, index) => [key, `${at}.taints[${index}]`] as const),
      ];
      for (const [key, path] of keys.filter(([key]) => key.length > 63)) {
        const message = `a managed pool takes keys of 63 characters with their prefix, and this has ${key.length}`;
        yield { ...finding, path, message, fix: 'shorten it, or write "managed: false"' };
      }
    }
  },
);

const poolSizes = rule({ "pool-size": "A managed pool has a `max` of 0" }, function* (spec: EksSpec) {
  for (const [{ managed, min, max, desired }, at] of poolsOf(spec)) {
    // With a size above 0, the common rule speaks.
    if (!managed || max > 0 || min > 0 || desired) continue;
    const message = "EKS needs a max of at least 1 for a managed pool";
    yield {
      rule: "pool-size",
      path: `${at}.max`,
      uses: [`${at}.managed`],
      message,
      fix: 'write "min: 0" and "max: 1"',
    };
  }
});

const ADDRESSES_IN_A_PREFIX = 16;

function* podsOfPool(pool: EksPool, at: string): Iterable<RuleFinding<"too-many-pods" | "too-few-pods">> {
  const { maxPods, os } = pool;
  for (const [machine, path] of knownMachinesOf(pool, at)) {
    const { name, xen } = machine;
    const finding = { uses: [path, `${at}.os`, `${at}.maxPods`] };
    const most = podsOn(machine, os, xen || maxPods === undefined ? 1 : ADDRESSES_IN_A_PREFIX);
    if (maxPods === undefined && most <= DAEMON_PODS && os !== "windows") {
      const message = `${name} has addresses for ${most} pods, which system pods use up`;
      const fix = `use a larger machine${xen ? "" : ", or set maxPods, which gives nodes address prefixes"}`;
      yield { ...finding, rule: "too-few-pods", severity: "warning", path, message, fix };
    } else if (maxPods !== undefined && maxPods > most) {
      yield {
        ...finding,
        rule: "too-many-pods",
        ...errorIf(xen),
        path: `${at}.maxPods`,
        message: `${name} has addresses for ${most} pods${xen ? ", and only Nitro machines can be given more" : `, not ${maxPods}`}`,
        fix: `set maxPods to ${most} or less, or use a ${xen ? "newer machine such as t3 or m5" : "larger machine"}`,
      };
      return;
    }
  }
}

const maxPods = rule(
  {
    "too-many-pods": "`maxPods` is more than a machine has addresses for. On Nitro machines that is a warning",
    "too-few-pods": "Warning: system pods would fill the node",
  },
  function* (spec: EksSpec) {
    // Another CNI has limits of its own.
    for (const [pool, at] of bringsOwnCni(spec) ? [] : poolsOf(spec)) {
      if (pool.maxPods === undefined || pool.maxPods > DAEMON_PODS) yield* podsOfPool(pool, at);
    }
  },
);

const serviceRange = rule(
  { "service-range": "The service range is not private" },
  function* ({ network: { serviceCidr } }: EksSpec) {
    if (PRIVATE_RANGES.some((range) => contains(range, serviceCidr))) return;
    const message = `EKS takes only a private service range, and ${serviceCidr} is not one`;
    yield {
      rule: "service-range",
      path: "network.serviceCidr",
      message,
      fix: `use a range within ${listOf(PRIVATE_RANGES, "or")}, or remove the field`,
    };
  },
);

/** What EKS merges into a managed node's user data, beyond what a node that joins by itself is given. */
const MERGED_BY_EKS = 1024;

/** EKS reads user data to merge its own in, so it is not compressed. */
function userDataBytes(spec: EksSpec, pool: EksPool): number {
  // The file's own range may be too small for the address of DNS, which another rule reports.
  const network = { ...spec.network, serviceCidr: "172.20.0.0/16" };
  return (
    leastUserDataBytes({ ...spec, network }, { ...pool, managed: false }) +
    (pool.managed && !pool.image ? MERGED_BY_EKS : 0)
  );
}

function podsOf({ machines, os, max, maxPods }: EksPool): number {
  const pods = machines
    .flatMap((name) => ec2Machine(name) ?? [])
    .map((each) => Math.min(podsOn(each, os), KUBELET_MAX_PODS));
  return max * (maxPods ?? Math.max(1, ...pods));
}

function* quotasOf(spec: EksSpec): Iterable<Quota> {
  for (const [pool, at] of poolsOf(spec)) {
    yield* poolQuotas(spec, pool, at);
    if (pool.managed) yield { path: `${at}.max`, count: pool.max, of: "nodes in a managed pool", quota: 450 };
  }
  yield { ...allowedRanges(spec), most: 40 };
  yield { path: "pools", count: spec.pools.filter(({ managed }) => managed).length, of: "managed pools", quota: 30 };
  yield { path: "aws.fargate", count: spec.aws.fargate.length, of: "Fargate profiles", quota: 10 };
  yield* policyQuotas(spec);
}

function zoneFault(zone: string, region: string): Fault | undefined {
  const barred = BARRED_ZONES.find(({ usualName }) => usualName === zone && zone.slice(0, -1) === region);
  if (!barred) return AWS_LIMITS.zones.fault(zone, region);
  const message = `in most accounts ${zone} is ${barred.id}, where EKS runs no control plane`;
  return { severity: "warning", message, fix: "use another zone, or a count" };
}

const KEPT_DOMAINS = ["kubernetes.io", "k8s.io", "eks.amazonaws.com"];

export const checks: Checks<EksSpec> = {
  limits: {
    ...AWS_LIMITS,
    versions: {
      table: EKS_VERSIONS,
      service: "EKS",
      takesPatch: false,
      afterSupport: "and extended support costs six times as much for the control plane",
    },
    nodeRange: { shortestPrefix: LARGEST_VPC, needs: (spec, cidr) => addressNeeds(spec, cidr, podsOf) },
    tunesDns: true,
    podRangeUses: () => undefined,
    runsPodsWithoutPools: (spec) => spec.aws.autoMode || hasDnsOnFargate(spec) || mayLaunchNodes(spec),
    servicePrefixes: [12, 24],
    keptLabel: (key, { managed }) =>
      managed && KEPT_DOMAINS.includes(domainOf(key))
        ? [`EKS takes no label in ${domainOf(key)} for a managed pool`, true]
        : undefined,
    zones: { ...AWS_LIMITS.zones, fault: zoneFault },
    quotas: { setBy: "AWS", of: quotasOf },
    // Bottlerocket's `diskGiB` is a second disk.
    imageGiB: { al2023: 20, windows: 50 },
    reservedRanges: { refused: true, except: [] },
  },
  rules: [
    MACHINE_RULES,
    NETWORK_RULES,
    PASSED_RULES,
    IAM_RULES,
    SECURITY_RULES,
    BUILT_IN_RULES,
    ACCESS_RULES,
    ADDON_RULES,
    COMPUTE_RULES,
    { eksPools, kubeletOfSystem, maxPods, networkPolicy, ownCni, podSlots, poolSizes, serviceRange },
    {
      addonReach: addonReach((name) => !EKS_ADDONS[name]),
      clusterName: clusterName(mayAdopt),
      controllerTagKeys,
      groupTags: groupTags<EksSpec>((pool) => !pool.managed, "warning"),
      preBootstrap,
      userDataSize: userDataSize(userDataBytes),
      zones: zoneCount("EKS needs subnets in two zones or more"),
    },
  ],
  accountRules: async () => (await import("../../checks/account/index.ts")).AWS_RULES,
  lookUpRules: EKS_LOOK_UP_RULES,
  doctor: {
    ...AWS_DOCTOR,
    shows: ["machines"],
    diagnoses: async () => (await import("../diagnoses/index.ts")).EKS_DIAGNOSES,
    networkPlugin: "aws-node",
    cures: {
      coreAddon: "delete what is left of it and run `slipway apply`",
      networkPlugin: "`slipway apply` restores the vpc-cni add-on",
    },
  },
};
