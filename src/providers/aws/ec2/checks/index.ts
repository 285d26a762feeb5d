import { KUBERNETES_VERSIONS, minorOf } from "../../../../core/catalog/versions.ts";
import { NOBODY } from "../../../../core/checks/access.ts";
import { allowedRanges } from "../../../../core/checks/cloud.ts";
import { diskTooSmall } from "../../../../core/checks/pools.ts";
import { KUBEADM_SERVICE_PREFIXES } from "../../../../core/checks/ranges.ts";
import { type Checks, poolsOf, rule } from "../../../../core/checks/rule.ts";
import { hasAddon } from "../../../../core/spec/spec.ts";
import { DOCUMENTATION_RANGES } from "../../../../core/util/cidr.ts";
import { KUBEADM_RULES } from "../../../../kubeadm/checks.ts";
import { preBootstrap } from "../../../pre-bootstrap.ts";
import { ec2Machine } from "../../catalog/index.ts";
import { BUILT_IN_RULES } from "../../checks/addons.ts";
import { IAM_RULES, policyQuotas } from "../../checks/iam.ts";
import { AWS_DOCTOR, AWS_LIMITS, addressNeeds, groupQuota, LARGEST_VPC, poolQuotas } from "../../checks/limits.ts";
import { LOOK_UP_RULES } from "../../checks/look-ups.ts";
import { checkImage, MACHINE_RULES } from "../../checks/machines.ts";
import { addonReach, NETWORK_RULES, zoneCount } from "../../checks/network.ts";
import { PASSED_RULES } from "../../checks/passed.ts";
import { SECURITY_RULES } from "../../checks/security.ts";
import { controllerTagKeys, groupTags } from "../../checks/tags.ts";
import { reservedOn } from "../bootstrap/reserved.ts";
import type { Ec2Spec } from "../fields.ts";
import { apiCertificate } from "./certificate.ts";
import { dedicatedTenancy } from "./tenancy.ts";
import { controlPlaneScriptSize, poolUserDataSize } from "./user-data.ts";

/** What kubeadm's preflight asks of a control plane. */
const KUBEADM = { vcpus: 2, memoryMiB: 1700 };

const ec2ControlPlane = rule(
  {
    "machine-too-small": "A control plane has less than kubeadm's 2 vCPUs and 1700 MiB",
    "no-image": "A control plane's machine cannot boot Amazon Linux 2023",
  },
  function* (spec: Ec2Spec) {
    const machine = ec2Machine(spec.controlPlane.machine);
    if (!machine) return;
    const path = "controlPlane.machine";
    const { name, vcpus, memoryMiB, architecture } = machine;
    yield* checkImage(machine, "al2023", path);
    if (vcpus >= KUBEADM.vcpus && memoryMiB >= KUBEADM.memoryMiB) return;
    yield {
      rule: "machine-too-small",
      path,
      message: `a control plane needs ${KUBEADM.vcpus} vCPUs and ${KUBEADM.memoryMiB} MiB, and ${name} has ${vcpus} and ${memoryMiB}`,
      fix: `use ${architecture === "arm64" ? "t4g" : "t3"}.medium or a larger machine`,
    };
  },
);

const IMAGE_GIB = { al2023: 8, ubuntu: 8, debian: 8 };

const diskSize = rule({ "disk-too-small": "A disk is smaller than the image that it is made from" }, (spec: Ec2Spec) =>
  diskTooSmall(spec, { ...spec.controlPlane, os: "al2023" }, "controlPlane", IMAGE_GIB.al2023),
);

const LONGEST_DOMAIN = 253;

const longNames = rule(
  { "name-too-long": "The API's name in `dns.zone` is over 253 characters" },
  function* (spec: Ec2Spec) {
    const length = spec.dns ? `${spec.name}.${spec.dns.zone}`.length : 0;
    if (length > LONGEST_DOMAIN) {
      const message = `a name in DNS has ${LONGEST_DOMAIN} characters at most, and the API's would have ${length}`;
      yield { rule: "name-too-long", path: "dns.zone", uses: ["name"], message, fix: "use a shorter zone or name" };
    }
  },
);

const mirrorNeeded = rule(
  { "mirror-needed": "An ec2 cluster without NAT has nowhere to download Kubernetes from" },
  function* (spec: Ec2Spec) {
    if (spec.network.nat !== "none" || spec.artifacts.source !== "upstream") return;
    yield {
      rule: "mirror-needed",
      path: "network.nat",
      uses: ["artifacts.source"],
      message: "without NAT, nodes cannot download Kubernetes from upstream",
      fix: 'set artifacts.source to the URL of a mirror that they can reach, or use "nat: single"',
    };
  },
);

/** By KEP-4033, its kubelet no longer runs on a runtime that cannot name its cgroup driver. */
const FIRST_MINOR_WITHOUT_CONTAINERD_1 = 38;

/** A node on ec2 gets containerd from its distribution, unless the pool's image or script has seen to it. */
const nodePackages = rule(
  {
    "packages-out-of-reach":
      "An Ubuntu or Debian pool of an ec2 cluster without NAT has nowhere to get containerd from",
    "runtime-too-old": "Warning: a Debian pool on ec2 gets containerd 1.7, which Kubernetes drops in 1.38",
  },
  function* (spec: Ec2Spec) {
    for (const [{ os, image, preBootstrap }, at] of poolsOf(spec)) {
      // AL2023's packages are in S3, for which there is an endpoint.
      if (os === "al2023" || image || preBootstrap) continue;
      const about = { path: `${at}.os`, uses: ["network.nat", "version", `${at}.image`, `${at}.preBootstrap`] };
      if (spec.network.nat === "none") {
        yield {
          ...about,
          rule: "packages-out-of-reach",
          message: `without NAT, ${os} nodes cannot reach their package servers to install containerd`,
          fix: 'use "os: al2023", an image that has containerd, jq, iptables and conntrack, or a preBootstrap that points apt at a mirror',
        };
      } else if (os === "debian" && spec.version && minorOf(spec.version) >= FIRST_MINOR_WITHOUT_CONTAINERD_1) {
        yield {
          ...about,
          rule: "runtime-too-old",
          severity: "warning",
          message: `Debian 13 has containerd 1.7, and the kubelet of ${spec.version} is announced to need containerd 2`,
          fix: 'use "os: al2023", or install containerd 2 in preBootstrap',
        };
      }
    }
  },
);

const auditPath = rule(
  {
    "audit-log-not-sent":
      "Warning: `audit-log-path` names a place from which a control plane on ec2 cannot send the log",
  },
  function* ({ logs, kubernetes }: Ec2Spec) {
    const file = kubernetes?.apiServer?.["audit-log-path"];
    if (file === undefined || logs?.types?.length === 0 || /^\/var\/log\/.+\/./.test(file)) return;
    yield {
      rule: "audit-log-not-sent",
      severity: "warning",
      path: "kubernetes.apiServer.audit-log-path",
      uses: ["logs.types"],
      message: "the audit log reaches CloudWatch Logs only from a folder below /var/log",
      fix: "remove this flag, or add `logs: { types: [] }` if you collect the log yourself",
    };
  },
);

const balancerZones = rule(
  {
    "ingress-needs-zones":
      "Warning: `load-balancer-controller` is in a network of one zone, where it serves no Ingress",
  },
  function* (spec: Ec2Spec) {
    const { zones, existing } = spec.network;
    const count = Array.isArray(zones) ? zones.length : zones;
    if (existing || count !== 1 || !hasAddon(spec, "load-balancer-controller")) return;
    yield {
      rule: "ingress-needs-zones",
      severity: "warning",
      path: "network.zones",
      uses: ["addons"],
      message:
        "an Application Load Balancer needs two zones, so load-balancer-controller can serve Services and no Ingress",
      fix: "use two zones, or the add-on ingress",
    };
  },
);

const poolNames = rule(
  { "reserved-pool-name": "A pool has the name of another part of the cluster" },
  function* (spec: Ec2Spec) {
    for (const [, at] of poolsOf(spec).filter(([{ name }]) => name === "control-plane")) {
      const path = `${at}.name`;
      const message = "this name is reserved for the control planes, in their nodes' labels and in `slipway userdata`";
      yield { rule: "reserved-pool-name", path, message, fix: "use another name, such as system" };
    }
  },
);

export const checks: Checks<Ec2Spec> = {
  limits: {
    ...AWS_LIMITS,
    versions: {
      table: KUBERNETES_VERSIONS,
      service: undefined,
      takesPatch: true,
      afterSupport: "so it gets no more security fixes",
    },
    nodeRange: { shortestPrefix: LARGEST_VPC, needs: addressNeeds },
    podRangeUses: () => [],
    servicePrefixes: KUBEADM_SERVICE_PREFIXES,
    keptLabel: () => undefined,
    quotas: {
      setBy: "AWS",
      *of(spec) {
        for (const [pool, at] of poolsOf(spec)) yield* poolQuotas(spec, pool, at);
        yield groupQuota(spec.controlPlane, "controlPlane");
        yield* policyQuotas(spec);
        // Each range takes a rule for each port.
        const ports = spec.access.api.certificate ? 2 : 1;
        yield { ...allowedRanges(spec), quota: 60 / ports, most: 1000 / ports };
      },
    },
    imageGiB: IMAGE_GIB,
    reserved: reservedOn,
    reservedRanges: { refused: false, except: [NOBODY, ...DOCUMENTATION_RANGES] },
    limitsPrivateApi: true,
  },
  rules: [
    MACHINE_RULES,
    NETWORK_RULES,
    PASSED_RULES,
    IAM_RULES,
    SECURITY_RULES,
    KUBEADM_RULES,
    BUILT_IN_RULES,
    {
      apiCertificate,
      auditPath,
      balancerZones,
      dedicatedTenancy,
      diskSize,
      ec2ControlPlane,
      groupTags: groupTags<Ec2Spec>(() => true),
      longNames,
      mirrorNeeded,
      nodePackages,
      poolNames,
    },
    {
      addonReach: addonReach(() => false),
      controllerTagKeys,
      controlPlaneScriptSize,
      preBootstrap,
      userDataSize: poolUserDataSize,
      zones: zoneCount(),
    },
  ],
  accountRules: async () => (await import("../../checks/account/index.ts")).AWS_RULES,
  lookUpRules: LOOK_UP_RULES,
  doctor: {
    ...AWS_DOCTOR,
    shows: ["machines", "kubeadm"],
    diagnoses: async () => (await import("../diagnoses/index.ts")).EC2_DIAGNOSES,
  },
};
