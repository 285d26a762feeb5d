import { createHash, generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { rulesOf } from "../../../src/core/checks/index.ts";
import { packUserData } from "../../../src/providers/aws/ec2/bootstrap/stored-files.ts";
import { poolBoot } from "../../../src/providers/aws/ec2/graph/machines.ts";
import { DEFINITIONS } from "../../../src/providers/index.ts";
import { check, fileFor, specOf, useCatalogueDay } from "../spec/support.ts";

useCatalogueDay();

const pool = (fields) => `pools: [{ name: a, ${fields} }]`;
/** Beside a plain first pool. */
const second = (fields) => `pools: [{ name: a }, { name: b, ${fields} }]`;
const many = (count, item) => Array.from({ length: count }, (_, index) => item(index)).join(", ");
const allow = (ranges) => `access: { api: { allow: [${ranges}] } }`;
const admin = (arn) => `access: { admins: ["${arn}"] }`;
const identity = (policies, account = "a/b") => `identities: [{ serviceAccount: ${account}, policies: [${policies}] }]`;
const script = (text, more = "min: 1") => second(`${more}, preBootstrap: ${JSON.stringify(text)}`);
const key = (text) => `access: { ssh: { publicKey: "${text}" } }`;
const subnet = (subscription, name) =>
  `network: { existing: { subnetIds: [/subscriptions/${subscription}/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/v/subnets/${name}] } }`;

const AUTO = "aws: { autoMode: true }";
const fargate = (selectors) => `aws: { fargate: [${selectors}] }`;
const FOR_KARPENTER = "{ namespace: kube-system, labels: { app.kubernetes.io/name: karpenter } }";
const NO_NAT = "network: { nat: none }\nartifacts: { source: https://mirror.example.com }";
const [ZEROS, ONES] = ["00000000-0000-0000-0000-000000000000", "11111111-1111-1111-1111-111111111111"];
const ED25519 = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g";

function rsa(modulusLength) {
  const { e, n } = generateKeyPairSync("rsa", { modulusLength }).publicKey.export({ format: "jwk" });
  const fields = [
    Buffer.from("ssh-rsa"),
    Buffer.from(e, "base64url"),
    Buffer.from([0, ...Buffer.from(n, "base64url")]),
  ];
  const body = Buffer.concat(fields.flatMap((field) => [Buffer.from([0, 0, field.length >> 8, field.length]), field]));
  return `ssh-rsa ${body.toString("base64")} me@host`;
}

/** `target@region` names another region than the usual one. */
function findings(where, lines) {
  const [target, region] = where.split("@");
  const text = fileFor(target, lines).replace(/(?<=region: ).*/, (usual) => region ?? usual);
  return check(lines.startsWith("name: ") ? text.replace("name: shop\n", "") : text);
}

const DEVELOPERS = "arn:aws:iam::111122223333:role/developers";
const user = (fields, more = "") => `access: { users: [{ principal: "${DEVELOPERS}", ${fields} }]${more} }`;
const statement = (fields) => `{ Effect: Allow, Action: "s3:GetObject", ${fields} }`;

const kubelet = (settings, more = "min: 1") => second(`${more}, kubelet: { ${settings} }`);
const BAD_KUBELET = "invalid-kubelet-setting pools[1].kubelet";

const addons = (...entries) => `addons: [${entries.join(", ")}]`;
const TAINTED = pool("taints: [team=a:NoSchedule]");
const tolerant = (name, key = "team") =>
  `{ name: ${name}, values: { tolerations: [{ key: ${key}, operator: Exists }] } }`;

const flag = (component, flags) => `kubernetes: { ${component}: { ${flags} } }`;
const launch = (members, more = "min: 1") => second(`${more}, aws: { launchTemplate: { ${members} } }`);
const LAUNCH = "pools[1].aws.launchTemplate";
const disk = (device, ebs, more?) => launch(`BlockDeviceMappings: [{ DeviceName: ${device}, Ebs: { ${ebs} } }]`, more);
const DISK = `${LAUNCH}.BlockDeviceMappings[0].Ebs`;
const spotMix = (members, more = "spot: true") =>
  second(`${more}, aws: { scalingGroup: { MixedInstancesPolicy: { InstancesDistribution: { ${members} } } } }`);
const MIX = "pools[1].aws.scalingGroup.MixedInstancesPolicy.InstancesDistribution";
const nodeGroup = (members, more = "min: 1") => second(`${more}, aws: { nodeGroup: { ${members} } }`);
const NODE_GROUP = "pools[1].aws.nodeGroup";
const IN_VPC =
  "network: { existing: { vpcId: vpc-1, subnetIds: [subnet-a, subnet-b], controlPlaneSubnetIds: [subnet-c, subnet-d] } }";

const ownCni = (...more) => `network: { cni: none, policy: false }\n${addons(...more, "{ name: cni, chart: a/b }")}`;

const AKS_CLUSTER = "azure.cluster.properties";
const aksCluster = (members) => `azure: { cluster: { properties: { ${members} } } }`;

const ERRORS = [
  ["local", "network: { cni: none }", "no-cni network.cni"],
  ["eks", ownCni("vpc-cni"), "needs-vpc-cni addons[0]"],
  ["eks", `${ownCni()}\n${second("os: windows")}`, "needs-vpc-cni pools[1].os"],
  ["eks", `${pool("taints: [a:NoSchedule]")}\naddons: [karpenter]`, "karpenter-needs-pool addons[0]"],
  ["eks", 'version: "1.36"\naddons: [{ name: karpenter, version: 1.12.2 }]', "karpenter-version addons[0].version"],
  [
    "eks",
    "tags: { karpenter.sh/discovery: shop }\naddons: [karpenter]",
    'karpenter-tag tags["karpenter.sh/discovery"]',
  ],
  [
    "eks",
    `${AUTO}\nnetwork: { existing: { vpcId: vpc-0a, subnetIds: [subnet-0a, subnet-0b], controlPlaneSubnetIds: [subnet-0c, subnet-0d] } }`,
    "auto-mode-network network.existing.controlPlaneSubnetIds",
  ],
  ["eks", launch("DisableApiStop: true", "spot: true"), `member-refused ${LAUNCH}.DisableApiStop`],
  ["eks", "aws: { nodePolicies: [xray] }", "no-such-nodes aws.nodePolicies"],
  ["eks", `${AUTO}\naddons: [karpenter]`, "two-autoscalers addons[0]"],
  ["eks", fargate("{ namespace: a }, { namespace: a, labels: {} }"), "fargate-selector aws.fargate[1]"],
  ["eks", `${fargate('{ namespace: "?" }')}\n${identity("cert-manager")}`, "fargate-identity identities[0]"],
  ["eks", `${fargate('{ namespace: "kube-*" }')}\naddons: [autoscaler]`, "fargate-identity addons[0]"],
  ["eks", `${fargate(FOR_KARPENTER)}\naddons: [karpenter]`, "fargate-identity addons[0]"],
  ["eks", `${fargate("{ namespace: kube-system }")}\naddons: [aws-efs-csi-driver]`, "fargate-identity addons[0]"],
  ["eks", "identities: [{ serviceAccount: kube-system/karpenter, method: irsa }]", "empty-identity identities[0]"],
  ["eks", `${fargate("{ namespace: jobs }")}\npools: []`, "fargate-without-dns aws.fargate"],
  [
    "eks",
    addons("{ name: load-balancer-controller, values: { clusterName: a } }"),
    "reserved-addon-value addons[0].values.clusterName",
  ],
  [
    "ec2",
    addons("{ name: external-dns, domains: [a.b], values: { domainFilters: [c.d] } }"),
    "reserved-addon-value addons[0].values.domainFilters",
  ],
  ["aks", addons("load-balancer-controller"), "not-for-target addons[0]"],
  ["ec2", addons("{ name: ingress, domains: [a.b] }"), "conflicting-fields addons[0].domains"],
  ["local", addons("{ name: storage, values: { a: 1 } }"), "addon-takes-no-settings addons[0].values"],
  ["eks", addons("storage", "aws-ebs-csi-driver"), "duplicate-add-on addons[1]"],
  ["eks", addons("{ name: coredns, values: { a: { $ref: {} } } }"), "reserved-key addons[0].values"],
  ["local", "network: { policy: true }\nartifacts: { source: packages }", "network-policy-unavailable network.policy"],
  ["local", flag("apiServer", "secure-port: 443"), "reserved-flag kubernetes.apiServer.secure-port"],
  ["local", flag("apiServer", "anonymous-auth: false"), "reserved-flag kubernetes.apiServer.anonymous-auth"],
  ["ec2", flag("apiServer", "authorization-mode: Webhook"), "reserved-flag kubernetes.apiServer.authorization-mode"],
  ["ec2", flag("apiServer", "runtime-config: api/all=false"), "reserved-flag kubernetes.apiServer.runtime-config"],
  ["ec2", flag("scheduler", "leader-elect: false"), "reserved-flag kubernetes.scheduler.leader-elect"],
  ["ec2", flag("scheduler", "feature-gates: A=true"), "reserved-flag kubernetes.scheduler.feature-gates"],
  ["local", flag("scheduler", "config: /etc/a/b.yaml"), "flag-file-missing kubernetes.scheduler.config"],
  ["local", flag("kubeProxy", "mode: none"), "invalid-kube-proxy-setting kubernetes.kubeProxy.mode"],
  [
    "local",
    flag("kubeProxy", "conntrack: { min: 1 }"),
    "invalid-kube-proxy-setting kubernetes.kubeProxy.conntrack.min",
  ],
  ["ec2", "controlPlane: { labels: { slipway/pool: a } }", 'reserved-label controlPlane.labels["slipway/pool"]'],
  ["eks", "aws: { cluster: { logging: { clusterLogging: [] } } }", "member-has-field aws.cluster.logging"],
  [
    "eks",
    "aws: { cluster: { upgradePolicy: { supportTyp: STANDARD } } }",
    "unknown-key aws.cluster.upgradePolicy.supportTyp",
  ],
  [
    "eks",
    "aws: { cluster: { kubernetesNetworkConfig: { ipFamily: ipv6 } } }",
    "member-refused aws.cluster.kubernetesNetworkConfig.ipFamily",
  ],
  ["ec2", "aws: { cluster: { upgradePolicy: { supportType: STANDARD } } }", "not-for-target aws.cluster"],
  ["ec2", launch("ImageId: ami-1"), `member-has-field ${LAUNCH}.ImageId`],
  ["eks", launch("MetadataOptions: { HttpTokens: optional }"), `member-refused ${LAUNCH}.MetadataOptions.HttpTokens`],
  ["eks", launch("HibernationOptions: { Configured: true }"), `member-refused ${LAUNCH}.HibernationOptions`],
  [
    "eks",
    launch("InstanceMarketOptions: { MarketType: capacity-block }"),
    `member-misfit ${LAUNCH}.InstanceMarketOptions`,
  ],
  [
    "eks",
    launch("NetworkInterfaces: [{ DeviceIndex: 1 }]", "subnets: public"),
    `member-misfit ${LAUNCH}.NetworkInterfaces`,
  ],
  ["eks", disk("/dev/xvda", "VolumeSize: 80"), `member-has-field ${DISK}.VolumeSize`],
  ["eks", disk("/dev/xvdb", "VolumeSize: 80", "os: bottlerocket"), `member-has-field ${DISK}.VolumeSize`],
  ["ec2", disk("/dev/sdf", "VolumeSize: 80, Encrypted: false"), `member-refused ${DISK}.Encrypted`],
  ["ec2", disk("/dev/xvda", "Iops: 4000", "os: ubuntu"), `member-misfit ${DISK}`],
  ["ec2", disk("/dev/xvda", "VolumeType: io2"), `member-misfit ${DISK}`],
  ["ec2", spotMix("SpotMaxPrice: 0.10", "min: 1"), `member-refused ${MIX}.SpotMaxPrice`],
  ["ec2", spotMix("SpotInstancePools: 2"), `member-misfit ${MIX}.SpotInstancePools`],
  ["eks", spotMix("OnDemandBaseCapacity: 1"), "member-misfit pools[1].aws.scalingGroup"],
  ["eks", nodeGroup("nodeRepairConfig: { enabled: true }", "managed: false"), `member-misfit ${NODE_GROUP}`],
  ["eks", nodeGroup("amiType: BOTTLEROCKET_x86_64_FIPS"), `member-has-field ${NODE_GROUP}.amiType`],
  [
    "eks",
    `version: "1.35"\n${nodeGroup("releaseVersion: 1.34.2-20260101")}`,
    `member-misfit ${NODE_GROUP}.releaseVersion`,
  ],
  ["eks", pool("subnets: [subnet-a]"), "pool-subnets pools[0].subnets"],
  ["ec2", `${IN_VPC}\n${pool("subnets: [subnet-a, subnet-c]")}`, "pool-subnets pools[0].subnets[1]"],
  ["eks", IN_VPC.replace("subnet-c, ", ""), "too-few-zones network.existing.controlPlaneSubnetIds"],
  ["eks", pool("ingress: [{ from: [10.0.0.0/8] }]"), "ingress-ports pools[0].ingress[0]"],
  ["ec2", pool("ingress: [{ protocol: icmp, port: 8, from: [sg-1] }]"), "ingress-ports pools[0].ingress[0].port"],
  ["ec2", pool("ingress: [{ port: 90, toPort: 80, from: [pl-1] }]"), "ingress-ports pools[0].ingress[0].toPort"],
  ["local", kubelet("evictionHard: { memory.availble: 1Gi }"), `${BAD_KUBELET}.evictionHard["memory.availble"]`],
  ["local", kubelet("evictionHard: { memory.available: 1GB }"), `${BAD_KUBELET}.evictionHard["memory.available"]`],
  ["local", kubelet("evictionSoft: { memory.available: 1Gi }"), `${BAD_KUBELET}.evictionSoft["memory.available"]`],
  ["ec2", kubelet("imageMaximumGCAge: 7d"), `${BAD_KUBELET}.imageMaximumGCAge`],
  ["ec2", kubelet("imageGCHighThresholdPercent: 70"), `${BAD_KUBELET}.imageGCHighThresholdPercent`],
  ["ec2", kubelet("constructor: 1"), `${BAD_KUBELET}.constructor`],
  ["eks", kubelet("allowedUnsafeSysctls: net.*"), `${BAD_KUBELET}.allowedUnsafeSysctls`],
  ["local", `version: "1.32"\n${kubelet("userNamespaces: { idsPerPod: 65536 }")}`, `${BAD_KUBELET}.userNamespaces`],
  ["eks", kubelet("maxPods: 20"), "reserved-kubelet-setting pools[1].kubelet.maxPods"],
  [
    "ec2",
    kubelet("authorization: { mode: AlwaysAllow }"),
    "reserved-kubelet-setting pools[1].kubelet.authorization.mode",
  ],
  ["eks", kubelet("podsPerCore: 4", "os: bottlerocket"), "kubelet-setting-not-for-os pools[1].kubelet.podsPerCore"],
  ["eks", kubelet("podPidsLimit: 99", "os: windows"), "kubelet-setting-not-for-os pools[1].kubelet.podPidsLimit"],
  ["eks", user("groups: [system:masters]"), "invalid-user access.users[0].groups[0]"],
  ["eks", user("groups: [a], namespaces: [shop]"), "invalid-user access.users[0].namespaces"],
  ["eks", user("role: view", `, admins: ["${DEVELOPERS}"]`), "invalid-user access.users[0].principal"],
  ["eks", pool(`role: "${DEVELOPERS}", policies: [cert-manager]`), "own-role pools[0].policies"],
  ["ec2", `controlPlane: { role: "${DEVELOPERS}", policies: [cert-manager] }`, "own-role controlPlane.policies"],
  ["ec2", `controlPlane: { role: "${DEVELOPERS}" }\n${pool(`role: "${DEVELOPERS}"`)}`, "own-role pools[0].role"],
  ["ec2", "encryption: { secrets: alias/mine }", "invalid-key encryption.secrets"],
  ["eks", "encryption: { disks: 'arn:aws:kms:us-east-1:111122223333:key/1' }", "invalid-key encryption.disks"],
  ["eks", "logs: { retentionDays: 45 }", "log-retention logs.retentionDays"],
  [
    "eks",
    "network: { policy: true }\naddons: [{ name: vpc-cni, values: { enableNetworkPolicy: 'false' } }]",
    "network-policy network.policy",
  ],
  ["eks", `${user("role: view")}\n${pool(`role: "${DEVELOPERS}"`)}`, "node-role pools[0].role"],
  ["eks", "controlPlane: { role: eks }", "invalid-arn controlPlane.role"],
  ["eks", identity("certmanager"), "invalid-arn identities[0].policies[0]"],
  ["eks", identity(statement("Sid: A")), "invalid-statement identities[0].policies[0]"],
  ["ec2", pool(`policies: [${statement('Resource: "arn:aws-cn:s3:::a"')}]`), "invalid-statement pools[0].policies[0]"],
  ["eks", pool("tags: { slipway-pool: a }"), "invalid-tag pools[0].tags.slipway-pool"],
  ["ec2", `tags: { team: a }\n${pool("tags: { Team: b }")}`, "duplicate-tag pools[0].tags.Team"],
  ["ec2", "tags: { team: a }\ncontrolPlane: { tags: { Team: b } }", "duplicate-tag controlPlane.tags.Team"],
  ["ec2", "controlPlane: { tags: { slipway-version: a } }", "invalid-tag controlPlane.tags.slipway-version"],
  ["ec2", "controlPlane: { tags: { KubernetesCluster: old } }", "controller-tag controlPlane.tags.KubernetesCluster"],
  [
    "ec2",
    `controlPlane: { preBootstrap: "${createHash("shake256", { outputLength: 14_000 }).digest("base64")}" }`,
    "user-data-too-large controlPlane.preBootstrap",
  ],
  ["ec2", "pools: [{ name: control-plane }]", "reserved-pool-name pools[0].name"],
  ["ec2", pool(`labels: { ${many(38, (n) => `l${n}: a`)} }`), "too-many-tags pools[0].labels"],
  ["ec2", second(`taints: [${"a".repeat(30)}.com/${"b".repeat(60)}:NoSchedule]`), "invalid-tag pools[1].taints"],
  ["local", "pools: [{ name: a }, { name: a }]", "duplicate-pool pools[1].name"],
  ["local", "pools: [{ name: control-plane }]", "reserved-pool-name pools[0].name"],
  ["local", 'local: { registry: 5001, ports: ["5001:80"] }', "repeated-port local.ports[0]"],
  ["local", 'local: { mounts: ["./a:/src", "./b:/src/"] }', "repeated-mount local.mounts[1]"],
  ["local", "pools: [{ name: api }]", "reserved-pool-name pools[0].name"],
  ["local", "addons: [{ name: a, manifest: 'https://me:pw@host/a.yaml' }]", "credentials-in-url addons[0].manifest"],
  [
    "eks",
    "network: { nat: none }\naccess: { api: { public: false } }\naddons: [storage, ingress]",
    "addon-needs-internet addons[1]",
  ],
  [
    "eks",
    `addons: [storage]\n${identity("arn:aws:iam::aws:policy/A", "kube-system/ebs-csi-controller-sa")}`,
    "addon-identity-clash identities[0].serviceAccount",
  ],
  ["local", "addons: [storage, storage]", "duplicate-add-on addons[1].name"],
  ["local", pool("max: 2, desired: 3"), "pool-size pools[0].desired"],
  ["local", pool("min: 100"), "too-many-nodes pools"],
  ["local", pool("maxPods: 254"), "max-pods pools[0].maxPods"],
  ["local", pool("labels: { a.k8s.io/b: c }"), 'reserved-label pools[0].labels["a.k8s.io/b"]'],
  ["local", pool("taints: [a=1:PreferNoSchedule, a=2:PreferNoSchedule]"), "duplicate-taint pools[0].taints[1]"],
  ["local", `network: { cidr: 10.1.0.0/28 }\n${pool("min: 5")}`, "node-range-size network.cidr"],
  ["local", "network: { cidr: 10.244.1.0/24 }", "range-overlap network.cidr"],
  ["local", "network: { serviceCidr: 10.244.0.0/24 }", "range-overlap network.serviceCidr"],
  ["local", "network: { podCidr: 127.1.0.0/16 }", "reserved-range network.podCidr"],
  ["local", "network: { podCidr: 10.244.0.0/23 }", "pod-range-size network.podCidr"],
  ["local", "network: { serviceCidr: 10.96.0.0/11 }", "service-range network.serviceCidr"],
  ["local", "version: 1.30", "version-too-old version"],
  ["local", "tags: { '': a }", 'invalid-tag tags[""]'],
  ["local", "tags: { a=b: c }", 'invalid-tag tags["a=b"]'],
  ["local", "tags: { slipway-cluster: c }", "invalid-tag tags.slipway-cluster"],
  ["ec2", "version: 1.30.9", "version-too-old version"],
  ["ec2", "network: { nat: none }", "mirror-needed network.nat"],
  ["ec2", `${NO_NAT}\n${pool("os: ubuntu")}`, "packages-out-of-reach pools[0].os"],
  ["ec2", "network: { cidr: 172.16.0.0/12 }", "node-range-size network.cidr"],
  [
    "ec2",
    `network: { zones: [eu-central-1a] }\n${pool("zones: [eu-central-1c]")}`,
    "zone-outside-network pools[0].zones[0]",
  ],
  ["eks", "access: { api: { public: false, allow: [1.2.3.4] } }", "conflicting-fields access.api.allow"],
  ["ec2", "access: { api: { certificate: example.com } }", "invalid-certificate access.api.certificate"],
  [
    "ec2",
    "access: { api: { certificate: 'arn:aws:acm:us-east-1:123456789012:certificate/a' } }",
    "invalid-certificate access.api.certificate",
  ],
  ["ec2", "aws: { permissionsBoundary: boundary }", "invalid-arn aws.permissionsBoundary"],
  ["ec2", "tags: { team: R&D }", "invalid-tag tags.team"],
  ["eks", "network: { zones: 1 }", "too-few-zones network.zones"],
  ["aks", aksCluster("dnsPrefix: a"), `member-has-field ${AKS_CLUSTER}.dnsPrefix`],
  ["aks", aksCluster("enableRBAC: false"), `member-refused ${AKS_CLUSTER}.enableRBAC`],
  [
    "aks",
    `version: "1.35"\n${aksCluster("autoUpgradeProfile: { upgradeChannel: stable }")}`,
    `member-refused ${AKS_CLUSTER}.autoUpgradeProfile.upgradeChannel`,
  ],
  [
    "aks",
    aksCluster(`addonProfiles: { ${many(52, (index) => `a${index}: { enabled: true }`)} }`),
    "too-many-members azure.cluster",
  ],
  ["aks", kubelet("maxParallelImagePulls: 2"), "aks-kubelet-setting pools[1].kubelet.maxParallelImagePulls"],
  ["aks", `network: { policy: true }\n${second("os: windows")}`, "policy-not-enforced network.policy"],
  ["aks", "controlPlane: { role: mine }", "invalid-identity controlPlane.role"],
  ["aks", "encryption: { secrets: mine }", "invalid-key encryption.secrets"],
  ["aks", "logs: { retentionDays: 7 }", "log-retention logs.retentionDays"],
  ["aks", pool("subnets: [/subscriptions/a]"), "pool-subnets pools[0].subnets"],
  ["aks", `version: "1.35"\n${pool('version: "1.36"')}`, "pool-version pools[0].version"],
  ["aks", 'azure: { maintenance: [{ for: releases, start: "02:00" }] }', "maintenance-window azure.maintenance[0]"],
  ["aks", `addons: [karpenter]\n${pool("min: 1, max: 3")}`, "aks-karpenter pools[0].max"],
  [
    "aks",
    `addons: [karpenter]\n${aksCluster("networkProfile: { networkPolicy: calico }")}`,
    `aks-karpenter ${AKS_CLUSTER}.networkProfile.networkPolicy`,
  ],
  [
    "aks",
    `addons: [karpenter]\n${subnet(ZEROS, "a")}\n${aksCluster("networkProfile: { ipFamilies: [IPv4, IPv6] }")}`,
    `aks-karpenter ${AKS_CLUSTER}.networkProfile.ipFamilies`,
  ],
  ...[
    ["outboundType: managedNATGateway", "outboundType"],
    ["outboundType: userDefinedRouting", "outboundType"],
    ["natGatewayProfile: { managedOutboundIPProfile: { count: 2 } }", "natGatewayProfile.managedOutboundIPProfile"],
    [
      "loadBalancerProfile: { managedOutboundIPs: { count: 2 }, outboundIPs: { publicIPs: [{ id: a }] } }",
      "loadBalancerProfile.outboundIPs",
    ],
  ].map(([members, at]) => [
    "aks",
    aksCluster(`networkProfile: { ${members} }`),
    `member-refused ${AKS_CLUSTER}.networkProfile.${at}`,
  ]),
  ["aks", pool("mode: user"), "aks-system-pool pools"],
  ["aks", "name: my_shop", "invalid-name name"],
  ["aks", "access: { users: [{ principal: ada, role: view }] }", "invalid-group-id access.users[0].principal"],
  ["aks", "pools: [{ name: a }, { name: windows, os: windows }]", "aks-pool-name pools[1].name"],
  ["aks", "network: { serviceCidr: 172.30.0.0/16 }", "reserved-range network.serviceCidr"],
  ["aks", "network: { podCidr: 10.1.0.0/16 }\nazure: { networkPlugin: azure }", "conflicting-fields network.podCidr"],
  ["aks", "network: { existing: { subnetIds: [subnet-0a] } }", "existing-subnet network.existing.subnetIds[0]"],
  ["aks", "access: { admins: [operators] }", "invalid-group-id access.admins[0]"],
  ["eks@westeurope", "", "unknown-region region"],
  ["ec2@us-east-1a", "", "unknown-region region"],
  ["aks@us-east-1", "", "unknown-region region"],
  ["ec2", "network: { zones: [eu-west-1a] }", "unknown-zone network.zones[0]"],
  ["ec2", "network: { zones: [euc1-az1] }", "unknown-zone network.zones[0]"],
  ["eks@us-west-2", pool("zones: [us-west-2-lax-1a]"), "unknown-zone pools[0].zones[0]"],
  ["aks", pool("zones: [westeurope-1]"), "unknown-zone pools[0].zones[0]"],
  ["aks@ukwest", "network: { zones: 3 }", "unknown-zone network.zones"],
  ["ec2", `network: { zones: 1 }\n${pool("zones: [eu-central-1a, eu-central-1b]")}`, "too-few-zones network.zones"],
  ["ec2", pool("zones: [eu-central-1a, eu-central-1a]"), "duplicate-zone pools[0].zones[1]"],
  [
    "eks",
    "network: { existing: { vpcId: vpc-1, subnetIds: [subnet-1, subnet-1] } }",
    "duplicate-subnet network.existing.subnetIds[1]",
  ],
  ["eks", "version: 1.29", "version-too-old version"],
  ["eks", "version: 1.35.1", "version-patch version"],
  ["aks", "version: 1.28.5", "version-too-old version"],
  ["eks", pool("machine: Standard_D4s_v5"), "unknown-machine pools[0].machine"],
  ["eks", pool("machine: [m5.large, m5.larg]"), "unknown-machine pools[0].machine[1]"],
  ["aks", pool("machine: m5.large"), "unknown-machine pools[0].machine"],
  ["ec2", pool("machine: [m5.large, m5.large]"), "duplicate-machine pools[0].machine[1]"],
  ["ec2", pool("machine: [m5.large, m6g.large]"), "mixed-architectures pools[0].machine"],
  [
    "eks",
    pool(
      `machine: [${many(21, (n) => `${["m5", "m5a", "m5d", "r5", "r5a", "r5d", "m6i"][n % 7]}.${2 ** (1 + (n % 3))}xlarge`)}]`,
    ),
    "too-many-machines pools[0].machine",
  ],
  ["ec2", "controlPlane: { machine: m7g.medium }", "machine-too-small controlPlane.machine"],
  ["ec2", pool("machine: mac2.metal"), "no-image pools[0].machine"],
  ["eks", pool("machine: a1.large"), "no-image pools[0].machine"],
  ["eks", second("machine: m7g.large, os: windows"), "no-image pools[1].machine"],
  ["eks", second("machine: m4.xlarge, os: windows"), "no-image pools[1].machine"],
  ["eks", pool("machine: hpc6a.48xlarge, spot: true"), "no-spot pools[0].machine"],
  [
    "ec2",
    "network: { tenancy: dedicated }\ncontrolPlane: { machine: t3a.large }",
    "dedicated-tenancy-machine controlPlane.machine",
  ],
  [
    "ec2",
    `network: { tenancy: dedicated }\n${pool("machine: m5.large, spot: true")}`,
    "dedicated-tenancy-spot pools[0].spot",
  ],
  ["aks", pool("machine: Standard_F1s"), "machine-too-small pools[0].machine"],
  ["aks", second("machine: Standard_B1s"), "machine-too-small pools[1].machine"],
  ["aks", second("machine: Standard_D4ps_v5, os: windows"), "no-image pools[1].machine"],
  ["aks", second("machine: Standard_EC4ads_v5, os: windows"), "no-image pools[1].machine"],
  ["aks", second("machine: Standard_ND96isr_MI300X_v5, os: azurelinux"), "no-image pools[1].machine"],
  ["aks", `azure: { resourceGroup: ${"g".repeat(64)} }`, "aks-overlay-name azure.resourceGroup"],
  ["aks", subnet(ZEROS, "s".repeat(64)), "aks-overlay-name network.existing.subnetIds[0]"],
  ["aks", second("machine: Standard_B4ms, spot: true"), "no-spot pools[1].machine"],
  ["aks", `azure: { networkPlugin: kubenet }\n${second("os: windows")}`, "conflicting-fields pools[1].os"],
  ["aks", "pools: [{ name: a, taints: [a:NoSchedule] }, { name: b }]", "aks-system-pool pools[0].taints[0]"],
  ["aks", second("min: 2, maxPods: 10"), "max-pods pools[1].maxPods"],
  ["aks", pool("maxPods: 251"), "max-pods pools[0].maxPods"],
  ["eks", pool("machine: t2.small, maxPods: 110"), "too-many-pods pools[0].maxPods"],
  ["ec2", "controlPlane: { diskGiB: 4 }", "disk-too-small controlPlane.diskGiB"],
  ["eks", second("os: windows, diskGiB: 30"), "disk-too-small pools[1].diskGiB"],
  [
    "aks",
    `${subnet(ZEROS, "a")}\naccess: { ssh: { publicKey: a.pub, allow: [10.0.0.0/8] } }`,
    "aks-ssh-allow access.ssh.allow",
  ],
  ["aks", pool("diskGiB: 20"), "disk-too-small pools[0].diskGiB"],
  ["aks", pool("diskGiB: 4096"), "disk-too-large pools[0].diskGiB"],
  ["eks", `network: { cidr: 10.0.0.0/25 }\n${pool("max: 34")}`, "node-range-size network.cidr"],
  ["ec2", `network: { cidr: 10.0.0.0/24 }\n${pool("max: 60, zones: [eu-central-1a]")}`, "node-range-size network.cidr"],
  ["aks", "network: { cidr: 10.0.0.0/30 }", "node-range-size network.cidr"],
  ["aks", `network: { podCidr: 10.128.0.0/12 }\n${pool("max: 1001")}`, "over-limit pools[0].max"],
  [
    "aks",
    `azure: { networkPlugin: kubenet }\nnetwork: { podCidr: 10.128.0.0/12 }\n${pool("max: 401")}`,
    "over-limit pools[0].max",
  ],
  ["eks", allow(many(41, (n) => `8.8.8.${n}`)), "over-limit access.api.allow"],
  ["aks", allow(many(201, (n) => `8.8.8.${n}`)), "over-limit access.api.allow"],
  ["eks", allow("100.64.0.0/16"), "allow-reserved-range access.api.allow[0]"],
  ["aks", allow("8.8.8.8, 192.168.0.0/16"), "allow-reserved-range access.api.allow[1]"],
  [
    "eks",
    pool("labels: { eks.amazonaws.com/capacityType: SPOT }"),
    'reserved-label pools[0].labels["eks.amazonaws.com/capacityType"]',
  ],
  ["eks", pool("labels: { kubernetes.io/os: linux }"), 'reserved-label pools[0].labels["kubernetes.io/os"]'],
  [
    "aks",
    pool("labels: { topology.kubernetes.io/zone: a }"),
    'reserved-label pools[0].labels["topology.kubernetes.io/zone"]',
  ],
  ["local", pool("labels: { slipway/pool: b }"), 'reserved-label pools[0].labels["slipway/pool"]'],
  ["eks", pool('labels: { a: "" }'), "managed-pool pools[0].labels.a"],
  ["eks", second(`taints: [${many(51, (n) => `t${n}:NoSchedule`)}]`), "managed-pool pools[1].taints"],
  ["eks", pool("os: windows"), "no-linux-pool pools[0].os"],
  ["eks", "tags: { kubernetes.io/a: b }\naddons: [storage]", 'invalid-tag tags["kubernetes.io/a"]'],
  ["eks", "tags: { a: 'aws:b' }", "invalid-tag tags.a"],
  ["eks", "tags: { kubernetes.io/cluster/shop: owned }", 'invalid-tag tags["kubernetes.io/cluster/shop"]'],
  ["aks", "tags: { a: b, A: b }", "duplicate-tag tags.A"],
  ["aks", `tags: { ${many(39, (n) => `t${n}: a`)} }`, "too-many-tags tags"],
  ["eks", admin("arn:aws:iam::111122223333:group/admins"), "invalid-arn access.admins[0]"],
  ["eks", admin("arn:aws:iam::111122223333:role/*"), "invalid-arn access.admins[0]"],
  ["eks", admin("arn:aws:iam::111122223333:role/aws-service-role/eks.amazonaws.com/A"), "invalid-arn access.admins[0]"],
  ["eks@cn-north-1", admin("arn:aws:iam::111122223333:role/a"), "arn-partition access.admins[0]"],
  [
    "ec2",
    "aws: { account: 111122223333, permissionsBoundary: 'arn:aws:iam::444455556666:policy/a' }",
    "arn-account aws.permissionsBoundary",
  ],
  [
    "eks",
    identity("'arn:aws:iam::aws:policy/A'", "kube-system/aws-node"),
    "reserved-identity identities[0].serviceAccount",
  ],
  ["aks", identity("'arn:aws:iam::aws:policy/A'"), "invalid-role identities[0].policies[0]"],
  [
    "aks",
    `identities: [${many(2, () => "{ serviceAccount: a/b, policies: [Reader] }")}]`,
    "duplicate-service-account identities[1].serviceAccount",
  ],
  ["aks", subnet(ZEROS, "GatewaySubnet"), "existing-subnet network.existing.subnetIds[0]"],
  ["aks", `azure: { subscription: ${ONES} }\n${subnet(ZEROS, "a")}`, "existing-subnet network.existing.subnetIds[0]"],
  [
    "aks",
    `azure: { logAnalyticsWorkspace: /subscriptions/${ZEROS}/resourceGroups/g/providers/Microsoft.Monitor/workspaces/a }`,
    "invalid-workspace azure.logAnalyticsWorkspace",
  ],
  [
    "aks",
    `azure: { servicePrincipal: { clientId: ${ONES}, objectId: ${ONES}, secretEnv: A } }`,
    "service-principal azure.servicePrincipal.objectId",
  ],
  [
    "aks",
    `azure: { servicePrincipal: { clientId: ${ONES}, objectId: ${ZEROS}, secretEnv: A } }\naddons: [ingress]`,
    "aks-ingress-identity addons[0]",
  ],
  ["ec2", key(ED25519.slice(0, -8)), "ssh-key access.ssh.publicKey"],
  ["ec2", key(ED25519.split(" ")[1]), "ssh-key access.ssh.publicKey"],
  ["eks", key("ecdsa-sha2-nistp256 AAAAE2VjZHNh"), "ssh-key access.ssh.publicKey"],
  ["aks", key(rsa(1024)), "ssh-key access.ssh.publicKey"],
  ["eks", script("echo", "os: bottlerocket"), "script-not-run pools[1].preBootstrap"],
  ["eks", script("set -e\n/etc/eks/bootstrap.sh shop"), "script-unfit pools[1].preBootstrap"],
  ["eks", script("#!/bin/bash\necho", "os: windows"), "script-unfit pools[1].preBootstrap"],
  ["ec2", script("#cloud-config\npackages: [jq]"), "script-unfit pools[1].preBootstrap"],
  ["eks", script("echo\n".repeat(3000)), "user-data-too-large pools[1].preBootstrap"],
  ["ec2", `dns: { zone: ${many(4, () => "a".repeat(62)).replaceAll(", ", ".")} }`, "name-too-long dns.zone"],
  ["local", `addons: [{ name: ${"a".repeat(54)}, chart: ./chart }]`, "name-too-long addons[0].name"],
];

const WARNINGS = [
  ["aks", pool("policies: [AcrPull, Contributor]"), "pods-use-node-role pools[0].policies[1]"],
  ["eks", ownCni("metrics-server"), "overlay-unreachable addons[0]"],
  ["local", "version: 1.31", "anonymous-requests version"],
  ["ec2", flag("apiServer", "oidc-client-id: shop"), "anonymous-requests kubernetes.apiServer.oidc-client-id"],
  ["ec2", flag("apiServer", "audit-log-path: '-'"), "audit-log-not-sent kubernetes.apiServer.audit-log-path"],
  ["eks", "addons: [karpenter, autoscaler]", "two-autoscalers addons[1]"],
  ["eks", `${AUTO}\npools: []\naddons: [autoscaler]`, "needless-on-auto-mode addons[0]"],
  ["eks", `${AUTO}\ntags: { team: a }`, "auto-mode-limit tags"],
  ["ec2", addons("external-dns"), "no-domains addons[0]"],
  ["eks", identity("external-dns"), "no-domains identities[0].policies[0]"],
  ["eks", addons("extras"), "unknown-add-on addons[0]"],
  ["eks", addons("adot"), "addon-needs-another addons[0]"],
  ["eks", addons("aws-mountpoint-s3-csi-driver"), "broad-addon-role addons[0]"],
  ["eks", `${TAINTED}\n${addons(tolerant("coredns", "other"))}`, "every-pool-tainted pools[0].taints"],
  ["eks", `${TAINTED}\n${addons(tolerant("coredns"), "metrics-server")}`, "every-pool-tainted pools[0].taints"],
  ["eks", second("os: windows"), "unenforced-pods pools[1].os"],
  ["eks", "addons: [{ name: policy, chart: ./tigera-operator }]", "network-policy addons[0]"],
  ["local", "registries: { quay.io: 'http://localhost:5000' }", 'mirror-on-loopback registries["quay.io"]'],
  ["eks", "tags: { kubernetes.io/role/elb: a }", 'controller-tag tags["kubernetes.io/role/elb"]'],
  ["ec2", "tags: { karpenter.sh/nodepool: a }", 'controller-tag tags["karpenter.sh/nodepool"]'],
  ["eks", `${pool("min: 1, maxPods: 6")}\naddons: [ingress]`, "too-few-pods pools[0].machine"],
  ["eks", script("sed -i s/a/b/ /etc/eks/bootstrap.sh"), "script-unfit pools[1].preBootstrap"],
  ["eks", script("CONTAINER_RUNTIME=containerd"), "script-unfit pools[1].preBootstrap"],
  ["aks", "azure: { networkPlugin: kubenet }\nnetwork: { policy: false }", "kubenet-retires azure.networkPlugin"],
  ["aks", pool("max: 11"), "aks-free-tier pools"],
  ["aks", second("os: windows"), "policy-not-enforced pools[1].os"],
  ["aks", "azure: { resourceGroup: shop(old) }", "aks-overlay-name azure.resourceGroup"],
  ["aks", second("machine: Standard_NC6s_v3"), "machine-retired pools[1].machine"],
  ["aks", second("machine: Standard_NV12s_v3"), "machine-retired pools[1].machine"],
  [
    "aks",
    "pools: [{ name: a, taints: [CriticalAddonsOnly:NoSchedule] }, { name: b, spot: true }]",
    "every-pool-tainted pools[1].spot",
  ],
  [
    "aks",
    "azure: { networkPlugin: kubenet }",
    "policy-not-enforced azure.networkPlugin",
    "kubenet-retires azure.networkPlugin",
  ],
  [
    "aks",
    `azure:
  logAnalyticsWorkspace: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/a/providers/Microsoft.OperationalInsights/workspaces/b
  servicePrincipal: { clientId: 11111111-1111-1111-1111-111111111111, secretEnv: SECRET }`,
    "aks-legacy-logs azure.logAnalyticsWorkspace",
  ],
  ["aks", `access: { api: { public: false } }\ntags: { ${many(10, (n) => `t${n}: a`)} }`, "aks-private-tags tags"],
  ["local", "addons: [{ name: a, chart: ./a, chartVersion: 1.0.0 }]", "chart-version-unused addons[0].chartVersion"],
  ["local", "pools: [{ name: a, taints: [a:NoExecute] }, { name: b, max: 0 }]", "every-pool-tainted pools[0].taints"],
  ["eks", "pools: []", "no-workers pools"],
  ["aks", pool("maxPods: 20"), "max-pods pools[0].maxPods"],
  ["eks@eu-central-9", "", "unknown-region region"],
  ["aks@atlantiscentral", "", "unknown-region region"],
  ["eks@us-west-1", "network: { zones: 3 }", "too-many-zones network.zones"],
  ["ec2", "network: { zones: [eu-central-1f] }", "unknown-zone network.zones[0]"],
  ["eks@us-east-1", "network: { zones: [us-east-1a, us-east-1e] }", "unknown-zone network.zones[1]"],
  ["aks@northcentralus", "network: { zones: 3 }", "unknown-zone network.zones"],
  ["eks", "version: 1.34", "version-unsupported version"],
  ["ec2", "version: 1.33.2", "version-unsupported version"],
  ["aks", "version: 1.33", "version-unsupported version"],
  ["eks", "version: 1.99", "unknown-version version"],
  ["ec2", `${pool("os: debian")}\nversion: 1.99`, "runtime-too-old pools[0].os", "unknown-version version"],
  [
    "ec2",
    `network: { tenancy: dedicated }\n${pool("machine: t12g.large, spot: true")}`,
    "unknown-machine pools[0].machine",
  ],
  ["aks", pool("machine: Standard_D4s_v12"), "unknown-machine pools[0].machine"],
  ["ec2", pool("machine: t3.nano"), "machine-too-small pools[0].machine"],
  ["aks", second("machine: Standard_DS1_v2"), "machine-too-small pools[1].machine"],
  ["ec2", pool("machine: g5.xlarge"), "no-drivers pools[0].machine"],
  ["eks", pool("machine: [g5.xlarge, m5.xlarge]"), "mixed-machines pools[0].machine"],
  ["eks", `${pool("machine: [m5.large, m5.xlarge], max: 3")}\naddons: [autoscaler]`, "mixed-machines pools[0].machine"],
  ["eks", pool("machine: t3.micro"), "too-few-pods pools[0].machine"],
  ["ec2", pool("maxPods: 3"), "too-few-pods pools[0].maxPods"],
  ["eks", pool("machine: t3.micro, maxPods: 110"), "too-many-pods pools[0].maxPods"],
  ["eks", `network: { cidr: 10.0.0.0/24 }\n${pool("machine: m5.large, max: 10")}`, "node-range-size network.cidr"],
  [
    "aks",
    `network: { cidr: 10.0.0.0/24 }\nazure: { networkPlugin: azure }\n${pool("max: 8")}`,
    "node-range-size network.cidr",
  ],
  ["aks", "network: { podCidr: 10.244.0.0/23 }", "pod-range-size network.podCidr"],
  ["ec2", "network: { cidr: 172.32.0.0/16 }", "public-range network.cidr"],
  ["eks", pool("min: 0, max: 3"), "no-workers pools[0].min"],

  ["aks", `network: { podCidr: 10.128.0.0/12 }\n${second("max: 1000")}`, "over-limit pools", "aks-free-tier pools"],
  ["eks", pool("max: 451"), "over-limit pools[0].max"],
  ["eks", pool("securityGroups: [sg-1, sg-2, sg-3, sg-4]"), "over-limit pools[0].securityGroups"],
  [
    "ec2",
    pool(`ingress: [${many(61, (n) => `{ port: ${n + 1}, from: [10.0.0.0/8] }`)}]`),
    "over-limit pools[0].ingress",
  ],
  ["eks", identity(many(11, (n) => `'arn:aws:iam::aws:policy/P${n}'`)), "over-limit identities[0].policies"],
  ["ec2", allow("192.168.1.0/24"), "allow-reserved-range access.api.allow[0]"],
  ["eks", allow("8.8.8.8, 0.0.0.0/0"), "allow-everyone access.api.allow[1]"],
  ["ec2", pool("ingress: [{ port: 80, from: [0.0.0.0] }]"), "allow-everyone pools[0].ingress[0].from[0]"],
  ["aks", pool("labels: { accelerator: a }"), "reserved-label pools[0].labels.accelerator"],
  ["eks", admin("arn:aws:iam::111122223333:role/AWSReservedSSO_Admin_0a"), "invalid-arn access.admins[0]"],
  ["eks", key("~/.ssh/id_rsa"), "ssh-key access.ssh.publicKey"],
  ["ec2", "controlPlane: { preBootstrap: apt-get install jq }", "script-unfit controlPlane.preBootstrap"],
  ["ec2", "controlPlane: { securityGroups: [sg-1, sg-2, sg-3, sg-4] }", "over-limit controlPlane.securityGroups"],
  ["ec2", `network: { zones: 1 }\n${addons("load-balancer-controller")}`, "ingress-needs-zones network.zones"],
  ["ec2", script("sudo apt-get install jq"), "script-unfit pools[1].preBootstrap"],
];

const FINE = [
  [
    "eks",
    `${pool("taints: [CriticalAddonsOnly:NoSchedule]")}\n${addons("karpenter", "ingress", "{ name: a, chart: a/b }")}`,
  ],
  [
    "eks",
    `pools: []\nnetwork: { policy: false }\n${fargate("{ namespace: kube-system }")}\naddons: [karpenter]\nidentities: [{ serviceAccount: kube-system/karpenter, method: irsa }]`,
  ],
  ["eks", ownCni("{ name: load-balancer-controller, values: { hostNetwork: true } }")],
  ["eks", `${AUTO}\npools: []\naddons: [storage, ingress]`],
  [
    "eks",
    `${fargate("{ namespace: kube-system, labels: { k8s-app: kube-dns } }")}\nnetwork: { policy: false }\naddons: [karpenter]`,
  ],
  ["eks", identity("external-dns on example.com, load-balancer-controller")],
  ["ec2", `dns: { zone: example.com }\n${addons("external-dns")}`],
  [
    "eks",
    addons("vpc-cni", "adot", "cert-manager", "kubecost_kubecost", "{ name: storage, version: v1.64.0-eksbuild.1 }"),
  ],
  ["eks", `${TAINTED}\n${addons(tolerant("coredns"), tolerant("metrics-server"))}`],
  ["eks", "tags: { KubernetesCluster: other, karpenter.sh/discovery: shop }"],
  ["ec2", script("KUBELET_EXTRA_ARGS=-v2\necho $KUBELET_EXTRA_ARGS >/etc/note")],
  ["eks", `${pool("machine: t3.small, min: 1, max: 3")}\naddons: [storage, metrics-server, ingress, autoscaler]`],
  ["local", "pools: []"],
  ["local", pool("min: 0, taints: [a:NoSchedule]")],
  ["local", pool("min: 99, maxPods: 253")],
  ["local", pool("min: 1, max: 500")],
  ["local", pool("labels: { topology.kubernetes.io/zone: a, a.node.kubernetes.io/b: c, notk8s.io/d: e }")],
  ["local", `network: { cidr: 10.1.0.0/28, nat: none }\n${pool("min: 4")}`],
  ["local", "version: 1.32\ntags: { a: R&D, A: b }"],
  ["ec2", "pools: [{ name: api }]"],
  ["ec2", "network: { nat: none }\nartifacts: { source: https://mirror.example.com }"],
  ["ec2@us-west-1", "network: { zones: [us-west-1a, us-west-1c] }"],
  ["eks@eusc-de-east-1", admin("arn:aws-eusc:iam::111122223333:role/team/a")],
  ["eks", admin("arn:aws:iam::111122223333:root")],
  ["eks", `aws: { account: 444455556666 }\n${admin("arn:aws:iam::111122223333:user/a@b.c")}`],
  ["aks@usgovvirginia", pool("zones: [1, 2], machine: standard_d2s_v3")],
  ["aks@ukwest", ""],
  ["eks", "tags: { kubernetes.io/a: b }"],
  ["aks", "version: 1.35.2"],
  ["aks", allow("0.0.0.0/32")],
  ["aks", `${subnet(ZEROS, "a")}\n${aksCluster("networkProfile: { outboundType: userDefinedRouting }")}`],
  ["aks", `network: { cidr: 10.224.0.0/16 }\n${aksCluster("networkProfile: { outboundType: managedNATGateway }")}`],
  ["ec2", allow("10.0.0.0/8, 8.8.8.8")],
  ["aks", "pools: [{ name: a, taints: [CriticalAddonsOnly=true:NoSchedule, a:PreferNoSchedule] }, { name: b }]"],
  ["aks", second("spot: true, labels: { kubernetes.azure.com/scalesetpriority: spot }")],
  ["aks", second("min: 3, maxPods: 10")],
  ["aks", `azure: { subscription: ${ZEROS} }\n${subnet(ZEROS, "nodes")}`],
  ["aks", key(rsa(2048))],
  ["ec2", key(`${ED25519} me@host`)],
  ["ec2", "network: { podCidr: 100.64.0.0/16 }\ncontrolPlane: { machine: t4g.small }"],
  ["ec2", `network: { tenancy: dedicated }\n${pool("machine: [c5.metal, m5.24xlarge], spot: true")}`],
  ["ec2", pool("machine: a1.large, os: ubuntu")],
  ["ec2", `${NO_NAT}\npools: [{ name: a }, { name: b, os: ubuntu, image: ami-0123456789abcdef0 }]`],
  ["ec2", `${pool("os: debian")}\nversion: 1.36`],
  ["eks", pool("machine: g5.xlarge, labels: { node.kubernetes.io/lifecycle: spot }")],
  ["eks", pool("machine: t3.medium, maxPods: 110")],
  ["eks", pool('managed: false, labels: { a: "", eks.amazonaws.com/a: b }')],
  ["eks", `${pool("machine: [c5.large, c4.large], max: 3")}\naddons: [autoscaler]`],
  ["eks", script("# not /etc/eks/bootstrap.sh\nif which apt-get; then\n  apt-get update\nfi")],
  ["ec2", script("echo\n".repeat(4000))],
];

const summary = (where, lines) =>
  findings(where, lines).map(({ severity, rule, path }) => `${severity} ${rule} ${path}`);

test.each(ERRORS)("on %s, %j is refused", (where, lines, expected) => {
  expect(
    summary(where, lines).filter(
      (line) =>
        !/kubenet-retires|unenforced-pods|no-workers|every-pool-tainted|warning (policy-not-enforced|aks-free-tier)/.test(
          line,
        ),
    ),
  ).toEqual([`error ${expected}`]);
});

test.each(WARNINGS)("on %s, %j is a warning", (where, lines, ...expected) => {
  expect(summary(where, lines)).toEqual(expected.map((each) => `warning ${each}`));
});

test.each(FINE)("on %s, %j is fine", (where, lines) => {
  expect(findings(where, lines)).toEqual([]);
});

test("on ec2, a script is refused about where its pool's real user data stops fitting", () => {
  const noise = (bytes) => createHash("shake256", { outputLength: bytes }).digest("base64");
  const verdicts = Array.from({ length: 40 }, (_, step) => {
    const lines = script(noise(6000 + step * 200));
    const spec = specOf("ec2", lines);
    const spare = 16 * 1024 - packUserData(poolBoot(spec, spec.pools[1], "1.35.10").text).length;
    const refused = findings("ec2", lines).length > 0;
    if (spare < 0 || spare > 64) expect(refused).toBe(spare < 0);
    return refused;
  });
  expect(new Set(verdicts).size).toBe(2);
});

test("every finding that a rule describes is shown above", () => {
  const shown = [...ERRORS, ...WARNINGS].map(([, , expected]) => expected.split(" ")[0]);
  const rules = DEFINITIONS.flatMap(({ checks }) => rulesOf(checks));
  expect(rules.flatMap(({ finds }) => Object.keys(finds)).filter((id) => !shown.includes(id))).toEqual([]);
});

test.each([
  ["eks@eu-centrall-1", "", "eu-central-1"],
  ["eks@useast1", "", "us-east-1"],
  ["eks", addons("vpc-cin"), "vpc-cni"],
  ["eks", addons("{ name: aws-efs-csi-drivr, values: {} }"), "aws-efs-csi-driver"],
  ["eks", addons("cluster-autoscaler"), "autoscaler"],
  ["local", addons("{ name: ingres, values: { a: 1 } }"), "ingress"],
  ["ec2", addons("{ name: a, chart: a/a, version: 1.0.0 }"), "chartVersion"],
  ["aks@west-europe", "", "westeurope"],
  ["ec2", kubelet("eviction-hard: {}"), "evictionHard"],
  ["eks", kubelet("cpuManagerPolicy: Static"), "static"],
  ["eks", pool("machine: t3.meduim"), "t3.medium"],
  ["eks", pool("machine: M5.Large"), "m5.large"],
  ["aks", pool("machine: D4s_v5"), "Standard_D4s_v5"],
  ["aks", pool("machine: Standard_D4sv5"), "Standard_D4s_v5"],
])("on %s, %j is taken for a slip", (where, lines, meant) => {
  expect(findings(where, lines)).toMatchObject([{ fix: expect.stringContaining(`did you mean "${meant}"?`) }]);
});

test("a region that is newer than the catalogue is in its neighbours' partition", () => {
  const found = summary("eks@us-isob-north-7", admin("arn:aws-iso-b:iam::111122223333:role/a"));
  expect(found).toEqual(["warning unknown-region region"]);
});

test("a new cloud is judged by its own limits, and hears of no other", () => {
  const { checks } = DEFINITIONS.find(({ name }) => name === "aks");
  const regions = { ...checks.limits.regions, what: "a region of Nimbus", has: (name) => name === "high-1" };
  const limits = { ...checks.limits, regions };
  const messagesIn = (region) =>
    rulesOf({ limits, rules: [] })
      .flatMap((rule) => [...rule.check({ ...specOf("aks"), target: "nimbus", region }, limits)])
      .map(({ message }) => message);
  expect(messagesIn("high-1")).toEqual([]);
  expect(messagesIn("eu-central-1")).toEqual(['"eu-central-1" is not a region of Nimbus']);
});
