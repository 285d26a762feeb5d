import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { PEOPLE, SCENARIO_PRINCIPAL, SUBSCRIPTION, WORKSPACE } from "../../emulator/azure/account.ts";

/** All that means something to HCL, Fn::Sub, CloudFormation or ARM. */
export const TRICKY = ["echo", "$", "{HOME} $", "$", "{x} %{ if a }%%{ $", "{!b} [c] {{resolve:ssm:d}} \\n \"e\" 'f' $"]
  .join("")
  .replace("echo", "echo ");

const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g";
const OTHER_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBQ1Zm6vS2Vo8qgP0bqH0mC9J1mYq7c5n3y1cX0kq0aB";
const GUID = "ABCDEF00-3333-3333-3333-333333333333";
const SCOPE = `/subscriptions/${SUBSCRIPTION}`;
const fixture = (name) => fileURLToPath(new URL(`../../fixtures/released/${name}`, import.meta.url));
const azureSubnet = (name) =>
  `${SCOPE}/resourceGroups/net/providers/Microsoft.Network/virtualNetworks/net/subnets/${name}`;
const inLogs = (type, name) => `${SCOPE}/resourceGroups/logs/providers/Microsoft.${type}/${name}`;
const awsPolicy = (name) => `arn:aws:iam::aws:policy/${name}`;

/** What an account has to have. A test on an emulator makes each, and puts the real id in its place. */
export const THEIRS = {
  vpc: "vpc-0aaaaaaaaaaaaaaa1",
  subnets: ["subnet-0aaaaaaaaaaaaaaa1", "subnet-0aaaaaaaaaaaaaaa2", "subnet-0aaaaaaaaaaaaaaa3"],
  controlPlaneSubnets: ["subnet-0ccccccccccccccc1", "subnet-0ccccccccccccccc2"],
  otherVpc: "vpc-0bbbbbbbbbbbbbbb1",
  otherSubnets: ["subnet-0bbbbbbbbbbbbbbb1", "subnet-0bbbbbbbbbbbbbbb2"],
  securityGroup: "sg-0aaaaaaaaaaaaaaa1",
  image: "ami-0aaaaaaaaaaaaaaa1",
  boundary: "arn:aws:iam::123456789012:policy/boundary",
  admin: "arn:aws:iam::123456789012:user/ada",
  clusterRole: "arn:aws:iam::123456789012:role/their-eks",
  podRole: "arn:aws:iam::123456789012:role/team/their-pods",
  nodeRoles: ["arn:aws:iam::123456789012:role/team/their-nodes", "arn:aws:iam::123456789012:role/other-nodes"],
  keys: [1, 2].map((last) => `arn:aws:kms:eu-central-1:123456789012:key/00000000-0000-0000-0000-00000000000${last}`),
  strangers: ["arn:aws:iam::210987654321:role/developers", "arn:aws:iam::210987654321:role/auditors"],
  zones: ["example.com", "example.org"],
  azureSubnets: [azureSubnet("a"), azureSubnet("b")],
  azureIdentities: ["cluster", "kubelet"].map((name) => inLogs("ManagedIdentity/userAssignedIdentities", name)),
  vault: inLogs("KeyVault/vaults", "theirs"),
  vaultKey: `https://theirs.vault.azure.net/keys/etcd/${"ab".repeat(16)}`,
  diskEncryptionSet: inLogs("Compute/diskEncryptionSets", "disks"),
  people: Object.keys(PEOPLE),
  principal: { clientId: "44444444-4444-4444-4444-444444444444", objectId: "55555555-5555-5555-5555-555555555555" },
};

const ODD_ZONES = fc.constantFrom("1", "4", "eu-central-1a", "eu-central-1b", "x");
const ODD_MACHINES = fc.constantFrom("t2.nano", "mac2.metal", "p5.48xlarge", "constructor", "Standard_B1ls", "a.b.c");

const POOL = { name: "web", min: 1, max: 3 };
const COMMON = { apiVersion: "slipway/v1", name: "shop", id: "7kq2m9xw4d" };
const ON_AWS = { ...COMMON, region: "eu-central-1", network: { zones: 2 }, pools: [POOL] };

/** The small files that every edit starts from. */
export const BASES = {
  local: { ...COMMON, target: "local", pools: [POOL] },
  ec2: { ...ON_AWS, target: "ec2", controlPlane: { count: 1 } },
  eks: { ...ON_AWS, target: "eks" },
  aks: { ...COMMON, target: "aks", region: "westeurope", pools: [{ name: "system", min: 1 }, POOL] },
};

const VPC = { vpcId: THEIRS.vpc, subnetIds: THEIRS.subnets.slice(0, 2) };
const NO_ZONES = { "network.zones": undefined };
/** The user's VPC has no public subnet. */
const PRIVATE_API = { "access.api.public": false };
const IN_VPC = { ...NO_ZONES, ...PRIVATE_API, "network.existing": VPC };
const SSH = { "access.ssh": { publicKey: KEY } };
const DNS = { dns: { zone: THEIRS.zones[0] } };
const OPENING = { "pools[].ingress": [{ port: 8080, from: ["10.1.0.0/16"] }] };
const FARGATE = { "aws.fargate": [{ namespace: "jobs" }] };
const MANIFEST = { addons: [{ name: "extras", manifest: fixture("manifest.yaml") }] };
const CHART = { addons: [{ name: "extras", chart: fixture("chart") }] };
const REMOTE_CHART = { addons: [{ name: "extras", chart: "app", repo: "https://charts.example.com" }] };
const IDENTITY = {
  eks: { identities: [{ serviceAccount: "shop/api", policies: [awsPolicy("AmazonS3ReadOnlyAccess")] }] },
  aks: { identities: [{ serviceAccount: "shop/api", policies: ["Reader"] }] },
};
const USER = { "access.users": [{ principal: THEIRS.strangers[0], role: "view" }] };
const STATEMENT = { Effect: "Allow", Action: "sqs:SendMessage", Resource: "arn:aws:sqs:*:*:orders" };

/** The rows for the members of a statement, in the list of policies at `path`. */
function statementIn(path, beside) {
  const values = {
    Sid: ["Orders"],
    Effect: ["Deny"],
    Action: [["sqs:ReceiveMessage", "sqs:DeleteMessage"]],
    NotAction: ["sqs:PurgeQueue"],
    Resource: ["arn:aws:sqs:*:*:returns"],
    NotResource: ["arn:aws:sqs:*:*:payroll"],
    Condition: [{ StringLike: { "aws:SourceVpc": "vpc-0c*" } }],
  };
  const along = (member) => (member.startsWith("Not") ? { [`${path}[].${member.slice(3)}`]: undefined } : {});
  return Object.fromEntries(
    Object.entries(values).map(([member, values]) => [`${path}[].${member}`, { beside, values, along: along(member) }]),
  );
}

const ON_AZURE = { "access.users": [{ principal: THEIRS.people[0], role: "view" }] };
const WINDOW = { "azure.maintenance": [{ for: "nodeOS", day: "Sunday", start: "02:00" }] };
const inWindow = (values, along) => ({ beside: WINDOW, along, ...(values && { values }) });
const PRINCIPAL = { "azure.servicePrincipal": { ...SCENARIO_PRINCIPAL, secretEnv: "AKS_SP_SECRET" } };

/**
 * Values other than the default, by field. A flag or a choice needs no row, since its declaration lists its values.
 * - `values` are walked. `more` are only combined into random files, and `odd` texts into files that need not be valid.
 * - `beside` is what the file has before the edit and after it, and `along` is what has to change with the field.
 * - `unmanaged` takes the place of `values` for a pool that EKS does not manage.
 * - Under a target's name, or `aws` for both of those, is what differs there.
 */
export const SAMPLES = {
  name: { values: ["mall"], more: ["a", "9-lives", "pool", "x".repeat(63)] },
  id: { values: ["another-id"] },
  "local.ports": { values: [["8080:30080"]], more: [["0.0.0.0:80:80", "443:443"]] },
  "local.mounts": { values: [["./src:/src:ro"]] },
  "local.registry": { values: [5001] },
  "local.apiPort": { values: [6443] },
  region: {
    odd: fc.constantFrom("eu-central-1", "ukwest", "constructor"),
    aws: { values: ["eu-west-1"], more: ["cn-north-1", "us-gov-west-1", "us-isob-east-1"] },
    aks: { values: ["northeurope"], more: ["usgovvirginia"] },
  },
  version: {
    odd: fc.constantFrom("1.0", "1.34.1", "1.999"),
    beside: { version: "1.35" },
    values: ["1.36"],
    local: { beside: { version: "1.33" }, values: ["1.34"] },
    aks: { more: ["1.36.1"] },
  },
  tags: {
    values: [{ team: "payments" }],
    more: [{ team: "a b", "cost:centre": "1" }],
    aks: {
      more: [
        { note: TRICKY, "[a]": "[b]" },
        { empty: "", wide: "grüße 👩‍👩‍👧 日本" },
      ],
    },
  },

  logs: { values: [{ retentionDays: 400 }], aks: { values: [{ retentionDays: 60 }] } },
  "logs.types": {
    local: { choices: undefined, values: [[]] },
    ec2: { choices: undefined, values: [[]] },
    eks: { values: [["api", "scheduler"], []] },
    aks: { choices: undefined, values: [["kube-audit-admin", "guard"]] },
  },
  "logs.retentionDays": { values: [90], aks: { beside: { "logs.types": ["audit"] } } },
  "encryption.secrets": { aws: { values: [THEIRS.keys[0]] }, aks: { values: [THEIRS.vaultKey] } },
  "encryption.disks": { aws: { values: [THEIRS.keys[1]] }, aks: { values: [THEIRS.diskEncryptionSet] } },

  "network.policy": { aks: { choices: undefined, beside: { "network.policy": false }, values: [true] } },
  "network.cni": { beside: MANIFEST },
  "network.cidr": { values: ["10.1.0.0/16"], more: ["192.168.0.0/18"] },
  "network.zones": {
    odd: ODD_ZONES,
    aws: { values: [3, ["eu-central-1b", "eu-central-1c"]] },
    aks: { values: [2, ["2", "3"]] },
  },
  "network.nat": { ec2: { beside: { "artifacts.source": "https://mirror.example.com" } } },
  "network.podCidr": { values: ["10.200.0.0/16"] },
  "network.serviceCidr": { values: ["10.96.0.0/20"] },
  "network.existing": {
    along: NO_ZONES,
    aws: { beside: PRIVATE_API, values: [VPC] },
    aks: { values: [{ subnetIds: [THEIRS.azureSubnets[0]] }] },
  },
  "network.existing.vpcId": {
    beside: IN_VPC,
    along: { "network.existing.subnetIds": THEIRS.otherSubnets },
    values: [THEIRS.otherVpc],
  },
  "network.existing.subnetIds": {
    aws: { beside: IN_VPC, values: [[THEIRS.subnets[0], THEIRS.subnets[2]]] },
    aks: { beside: { "network.existing.subnetIds": [THEIRS.azureSubnets[0]] }, values: [[THEIRS.azureSubnets[1]]] },
  },
  "network.existing.controlPlaneSubnetIds": { beside: IN_VPC, values: [THEIRS.controlPlaneSubnets] },

  "access.api.allow": { values: [["8.8.8.0/24"]], more: [["8.8.8.8", "9.9.0.0/16"]] },
  "access.api.certificate": { values: ["arn:aws:acm:eu-central-1:123456789012:certificate/0a1b2c3d"] },
  "access.ssh": { values: [{ publicKey: KEY }] },
  "access.ssh.publicKey": { odd: fc.base64String().map((body) => `ssh-rsa ${body}`), beside: SSH, values: [OTHER_KEY] },
  "access.ssh.allow": { beside: SSH, values: [["10.0.0.0/8"]] },
  "access.admins": { eks: { values: [[THEIRS.admin]] }, aks: { values: [[GUID]] } },
  "access.users": { values: [USER["access.users"]], aks: { values: [ON_AZURE["access.users"]] } },
  "access.users[].principal": {
    beside: USER,
    values: [THEIRS.strangers[1]],
    aks: { beside: ON_AZURE, values: [THEIRS.people[1]] },
  },
  "access.users[].role": { beside: USER, aks: { beside: ON_AZURE } },
  "access.users[].namespaces": { beside: USER, values: [["mall", "till"]], aks: { beside: ON_AZURE } },
  "access.users[].groups": { beside: USER, values: [["on-call"]] },
  dns: { values: [DNS.dns] },
  "dns.zone": { beside: DNS, values: [THEIRS.zones[1]] },
  "dns.private": { beside: DNS },

  "controlPlane.role": { values: [THEIRS.clusterRole], aks: { values: [THEIRS.azureIdentities[0]] } },
  "controlPlane.policies": { values: [[awsPolicy("CloudWatchAgentServerPolicy"), STATEMENT]] },
  ...statementIn("controlPlane.policies", { "controlPlane.policies": [STATEMENT] }),
  "controlPlane.count": { values: [3], more: [5] },
  "controlPlane.machine": { odd: ODD_MACHINES, values: ["m5.large"] },
  "controlPlane.diskGiB": { values: [77] },

  "controlPlane.tags": { values: [{ "cost-centre": "platform" }] },
  "controlPlane.securityGroups": { beside: IN_VPC, values: [[THEIRS.securityGroup]] },
  "controlPlane.preBootstrap": { values: ["echo ready"], more: [TRICKY] },
  "controlPlane.maxPods": { values: [47] },
  "controlPlane.kubelet": { values: [{ containerLogMaxFiles: 7 }] },
  "controlPlane.labels": { values: [{ "ingress-ready": "yes" }] },
  kubernetes: { values: [{ apiServer: { "event-ttl": "2h" } }] },
  "kubernetes.featureGates": { values: [{ ImageVolume: true }] },
  "kubernetes.apiServer": { values: [{ "event-ttl": "3h" }], more: [{ "oidc-username-prefix": TRICKY }] },
  "kubernetes.controllerManager": { values: [{ "node-monitor-grace-period": "1m" }] },
  "kubernetes.scheduler": { values: [{ "kube-api-qps": "77" }] },
  "kubernetes.files": {
    values: [{ "/etc/kubernetes/extra/a.yaml": fixture("claim.yaml") }, { "/srv/a/b.yaml": { content: "kind: A\n" } }],
  },
  "kubernetes.kubeProxy": { values: [{ metricsBindAddress: "0.0.0.0:10249" }] },
  registries: { values: [{ "docker.io": "https://mirror.example.com" }] },

  "rollout.surge": { values: [2], more: [0, "50%"] },
  "rollout.maxUnavailable": { values: ["50%"], more: [2] },
  "rollout.drainTimeout": { values: ["45m"] },
  "pools[].rollout.surge": { values: ["50%"], more: [3] },
  "pools[].rollout.maxUnavailable": { values: [2] },
  "pools[].rollout.drainTimeout": { values: ["1h30m"] },

  "pools[].name": { values: ["batch"] },
  "pools[].machine": {
    odd: ODD_MACHINES,
    aws: { values: ["m5.large", ["t3.medium", "t3a.medium"]], more: ["m7g.large"] },
    aks: { values: ["Standard_E4s_v5"], more: ["standard_d8s_v5"] },
  },
  "pools[].min": { values: [2], more: [0] },
  "pools[].max": { values: [4], more: [1, 6] },
  "pools[].desired": { values: [2] },
  "pools[].os": {
    eks: { beside: { pools: [{ name: "system", min: 1 }, POOL] } },
    aks: { beside: { "network.policy": false } },
  },
  "pools[].image": { values: [THEIRS.image] },
  "pools[].diskGiB": { values: [177], more: [64, 512] },
  "pools[].maxPods": { values: [15], aks: { values: [47], more: [30, 250] } },
  "pools[].kubelet": { values: [{ containerLogMaxFiles: 7 }], more: [{ podPidsLimit: 4096 }] },
  "pools[].zones": {
    odd: ODD_ZONES,
    aws: { values: [["eu-central-1b"]] },
    aks: { values: [["2"]], more: [["3", "1"]] },
  },
  "pools[].labels": {
    values: [{ tier: "front" }],
    more: [
      { for: "true", "a.b/c": "007" },
      { a: "", b: true, c: 7 },
    ],
  },
  "pools[].taints": { values: [["dedicated=front:PreferNoSchedule"]], more: [["a=b:NoSchedule", "c:NoExecute"]] },
  "pools[].tags": { values: [{ "cost-centre": "front" }] },
  "pools[].role": { values: [THEIRS.nodeRoles[0]], unmanaged: [THEIRS.nodeRoles[1]] },
  "pools[].policies": {
    values: [[awsPolicy("AmazonSSMManagedInstanceCore")], [STATEMENT, "cert-manager"]],
    aks: { values: [[`AcrPull on ${SCOPE}/resourceGroups/logs`]] },
  },
  "pools[].subnets": {
    values: ["public"],
    aks: { choices: undefined, values: ["public"] },
  },
  ...statementIn("pools[].policies", { "pools[].policies": [STATEMENT] }),
  "pools[].preBootstrap": { odd: fc.constantFrom("yum\n", "é".repeat(2000)), values: ["echo hello"], more: [TRICKY] },
  "pools[].ingress": { values: [OPENING["pools[].ingress"]] },
  "pools[].ingress[].port": { beside: OPENING, values: [9090] },
  "pools[].ingress[].from": { beside: OPENING, values: [["10.1.0.0/16", "10.11.0.0/16"]] },
  "pools[].ingress[].toPort": { beside: OPENING, values: [8090] },
  "pools[].ingress[].protocol": { beside: OPENING, values: ["udp"] },
  "pools[].aws.launchTemplate": {
    values: [{ Monitoring: { Enabled: true } }],
    more: [{ BlockDeviceMappings: [{ DeviceName: "/dev/sdf", Ebs: { VolumeSize: 100, Iops: 4000 } }] }],
  },
  "pools[].aws.nodeGroup": { values: [{ nodeRepairConfig: { enabled: true } }], unmanaged: [] },
  "pools[].aws.scalingGroup": {
    ec2: { values: [{ MaxInstanceLifetime: 604_800 }] },
    unmanaged: [{ TerminationPolicies: ["OldestInstance"] }],
  },
  "pools[].securityGroups": { beside: IN_VPC, values: [[THEIRS.securityGroup]] },

  addons: {
    eks: {
      more: [
        ["storage", "autoscaler", "metrics-server", "external-dns"],
        ["adot", "cert-manager", { name: "coredns", values: { corefile: TRICKY } }],
      ],
    },
    ec2: { more: [["storage", "autoscaler", "load-balancer-controller"]] },
    aks: { beside: { "pools[].max": 1 }, more: [["ingress", "storage", "autoscaler", "metrics-server"]] },
  },
  "addons[].name": { beside: MANIFEST, values: ["others"] },
  "addons[].manifest": { beside: MANIFEST, values: [fixture("claim.yaml")] },
  "addons[].namespace": { beside: MANIFEST, values: ["shop"] },
  "addons[].chart": { beside: REMOTE_CHART, values: ["other"] },
  "addons[].repo": { beside: REMOTE_CHART, values: ["https://charts.example.org"] },
  "addons[].chartVersion": { beside: REMOTE_CHART, values: ["1.2.3"] },
  "addons[].values": {
    beside: CHART,
    values: [{ replicas: 2 }],
    eks: { beside: { addons: [{ name: "aws-efs-csi-driver" }] }, values: [{ controller: { timeout: "45s" } }] },
  },
  "addons[].version": {
    beside: { addons: [{ name: "dashboard" }] },
    values: ["0.44.0"],
    eks: { beside: { addons: [{ name: "aws-efs-csi-driver" }] }, values: ["v3.3.0-eksbuild.1"] },
  },
  "addons[].domains": { beside: { addons: [{ name: "external-dns" }] }, values: [[THEIRS.zones[1]]] },

  identities: { eks: { values: [IDENTITY.eks.identities] }, aks: { values: [IDENTITY.aks.identities] } },
  "identities[].serviceAccount": {
    values: ["mall/api.v2"],
    eks: { beside: IDENTITY.eks },
    aks: { beside: IDENTITY.aks },
  },
  "identities[].labels": { beside: IDENTITY.eks, values: [{ team: "shop" }] },
  "identities[].tags": { beside: IDENTITY.eks, values: [{ owner: "checkout" }] },
  "identities[].method": { beside: IDENTITY.eks },
  "identities[].role": {
    beside: { identities: [{ serviceAccount: "shop/api", role: `${THEIRS.podRole}-before` }] },
    values: [THEIRS.podRole],
  },
  ...statementIn("identities[].policies", { identities: [{ serviceAccount: "shop/api", policies: [STATEMENT] }] }),
  "identities[].policies": {
    eks: { beside: IDENTITY.eks, values: [[awsPolicy("AmazonSQSFullAccess")]] },
    aks: {
      beside: IDENTITY.aks,
      values: [["Reader", `Contributor on ${SCOPE}/resourceGroups/logs`, `Network Contributor on ${SCOPE}`]],
    },
  },

  "artifacts.source": { values: ["https://mirror.example.com"] },
  "aws.cluster": { values: [{ upgradePolicy: { supportType: "STANDARD" } }] },
  "aws.account": { values: ["111122223333"] },
  "aws.fargate": { values: [[{ namespace: "jobs" }]] },
  "aws.fargate[].namespace": { beside: FARGATE, values: ["batch-*"] },
  "aws.fargate[].tags": { beside: FARGATE, values: [{ owner: "checkout" }] },
  "aws.fargate[].labels": { beside: FARGATE, values: [{ size: "small" }] },
  "aws.nodePolicies": { beside: FARGATE, values: [[awsPolicy("CloudWatchAgentServerPolicy"), STATEMENT]] },
  ...statementIn("aws.nodePolicies", { ...FARGATE, "aws.nodePolicies": [STATEMENT] }),
  "aws.permissionsBoundary": { values: [THEIRS.boundary] },
  "azure.tier": { choices: undefined, values: ["standard", "premium"] },
  "azure.kubeletIdentity": { values: [THEIRS.azureIdentities[1]] },
  "azure.cluster": { values: [{ properties: { autoScalerProfile: { "scan-interval": "30s" } } }] },
  "pools[].azure.agentPool": { values: [{ properties: { kubeletDiskType: "Temporary" } }] },
  "pools[].version": { beside: { version: "1.35", "pools[].version": "1.34" }, values: ["1.35"] },
  "azure.maintenance": { values: [WINDOW["azure.maintenance"]] },
  "azure.maintenance[].for": inWindow(),
  "azure.maintenance[].day": inWindow(["Saturday"]),
  "azure.maintenance[].week": inWindow(["Last"]),
  "azure.maintenance[].dayOfMonth": inWindow([15], { "azure.maintenance[].day": undefined }),
  "azure.maintenance[].interval": inWindow([2]),
  "azure.maintenance[].start": inWindow(["23:30"]),
  "azure.maintenance[].hours": inWindow([8]),
  "azure.maintenance[].utcOffset": inWindow(["-05:00"]),
  "azure.maintenance[].except": inWindow([["2027-12-20/2028-01-03"]]),
  "azure.subscription": { values: ["99999999-9999-9999-9999-999999999999"] },
  "azure.resourceGroup": { values: ["mall-rg"], more: ["My_(group).1", "grüße", "g".repeat(90)] },
  "azure.dnsPrefix": { values: ["mall"] },
  "azure.logAnalyticsWorkspace": { values: [WORKSPACE] },
  "azure.servicePrincipal": { values: [PRINCIPAL["azure.servicePrincipal"]] },
  "azure.servicePrincipal.clientId": { beside: PRINCIPAL, values: [THEIRS.principal.clientId] },
  "azure.servicePrincipal.objectId": { beside: PRINCIPAL, values: [THEIRS.principal.objectId] },
  "azure.servicePrincipal.secretEnv": { beside: PRINCIPAL, values: ["OTHER_SP_SECRET"] },
};
