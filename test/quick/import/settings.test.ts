// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These are variables that a shell was to fill in.
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { importFile } from "../../../src/index.ts";
import { eksctl, errorsOf, kops, masters, useImport } from "./support.ts";

const { imported, space } = useImport();

const group = (fields, more = {}) => eksctl({ managedNodeGroups: [{ name: "a", ...fields }], ...more });
const old = { metadata: { name: "a", region: "eu-central-1", version: "1.24" } };
const kind = (more) => ({ apiVersion: "kind.x-k8s.io/v1alpha4", kind: "Cluster", ...more });
const patched = (patch, more = {}) => ({ role: "control-plane", kubeadmConfigPatches: [stringify(patch)], ...more });
const k3d = (more) => ({ apiVersion: "k3d.io/v1alpha5", kind: "Simple", ...more });

const userData = (content) => ({ additionalUserData: [{ type: "text/x-shellscript", content }] });

const pool = (fields) => ({ pools: [fields] });
const ebs = { name: "aws-ebs-csi-driver" };
const ebsAccount = { metadata: { name: "ebs-csi-controller-sa", namespace: "kube-system" } };
const S3 = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess";

test.each([
  [
    "an instanceSelector",
    group({ instanceSelector: { vCPUs: 2, memory: "4GiB" } }),
    pool({ machine: expect.arrayContaining(["c5.large"]) }),
  ],
  [
    "a key pair of EC2's",
    group({ ssh: { allow: true, publicKeyName: "ops", sourceSecurityGroupIds: ["sg-0123456789abcdef0"] } }),
    pool({ aws: { launchTemplate: { KeyName: "ops" } }, ingress: [{ port: 22, from: ["sg-0123456789abcdef0"] }] }),
  ],
  [
    "an empty key name",
    group({ ssh: { allow: true, publicKeyName: "" } }),
    { access: { ssh: { publicKey: "~/.ssh/id_rsa.pub" } } },
  ],
  [
    "SSH before v1alpha5",
    group({ allowSSH: true, sshPublicKeyPath: "~/k.pub" }),
    { access: { ssh: { publicKey: "~/k.pub" } } },
  ],
  ["a small disk", group({ volumeSize: 8 }), pool({ diskGiB: 20 })],
  ["an updateConfig", group({ updateConfig: { maxUnavailablePercentage: 50 } }), pool({ rollout: { surge: "50%" } })],
  ["a label with no value", eksctl({ nodeGroups: [{ labels: { gpu: null } }] }), pool({ labels: { gpu: "" } })],
  [
    "rights for ExternalDNS",
    group({ iam: { withAddonPolicies: { externalDNS: true } } }),
    pool({ policies: ["external-dns on *"] }),
  ],
  [
    "the flags of bootstrap.sh",
    group({
      overrideBootstrapCommand:
        '#!/bin/bash\n/etc/eks/bootstrap.sh a --kubelet-extra-args "--node-labels=${NODE_LABELS},a=b --max-pods=20"',
    }),
    pool({ labels: { a: "b" }, maxPods: 20 }),
  ],
  [
    "a NodeConfig",
    group({
      overrideBootstrapCommand: stringify({ kind: "NodeConfig", spec: { kubelet: { config: { podPidsLimit: 99 } } } }),
    }),
    pool({ kubelet: { podPidsLimit: 99 } }),
  ],
  [
    "commands that may fail",
    group({ preBootstrapCommands: ["false", "true"] }),
    pool({ preBootstrap: "#!/bin/bash\nfalse\ntrue\n" }),
  ],
  [
    "the release of an old version",
    group({ releaseVersion: "1.24.7-20221222" }, old),
    pool(expect.not.objectContaining({ aws: expect.anything() })),
  ],
  [
    "the autoscaler's hints",
    group({
      labels: { a: "b" },
      tags: Object.fromEntries(
        ["a", "gpu"].map((key) => [`k8s.io/cluster-autoscaler/node-template/label/${key}`, "b"]),
      ),
    }),
    pool(expect.objectContaining({ tags: { "k8s.io/cluster-autoscaler/node-template/label/gpu": "b" } })),
  ],
  [
    "values that take a default away",
    eksctl({ addons: [{ name: "coredns", configurationValues: '{"tolerations": [], "affinity": null}' }] }),
    { addons: [{ values: { tolerations: [], affinity: null } }, "metrics-server"] },
  ],
  [
    "the EBS driver's usual role",
    eksctl({
      addons: [ebs],
      iam: { serviceAccounts: [{ ...ebsAccount, wellKnownPolicies: { ebsCSIController: true } }] },
    }),
    { addons: ["storage", "metrics-server"] },
  ],
  [
    "an add-on's other rights",
    eksctl({ addons: [{ name: "aws-mountpoint-s3-csi-driver", attachPolicyARNs: [S3] }] }),
    { identities: [{ serviceAccount: "kube-system/s3-csi-driver-sa", policies: [S3] }] },
  ],
  [
    "a cluster on Fargate alone",
    eksctl({ addons: [ebs], fargateProfiles: [{ selectors: [{ namespace: "kube-system" }] }] }),
    { pools: [], identities: [{ method: "irsa", policies: ["ebs-csi"] }] },
  ],
  [
    "the kubelet of kind's only node",
    kind({
      nodes: [
        patched({
          kind: "InitConfiguration",
          nodeRegistration: { kubeletExtraArgs: { "max-pods": "200", "system-reserved": "memory=1Gi" } },
        }),
      ],
    }),
    { controlPlane: { maxPods: 200, kubelet: { systemReserved: { memory: "1Gi" } } } },
  ],
  [
    "the first node's KubeletConfiguration",
    kind({ nodes: [patched({ kind: "KubeletConfiguration", maxPods: 50 }), { role: "worker" }] }),
    { controlPlane: { maxPods: 50 }, ...pool({ maxPods: 50 }) },
  ],
  [
    "a gate that has graduated",
    kind({ featureGates: { EphemeralContainers: true, ImageVolume: true } }),
    { kubernetes: expect.objectContaining({ featureGates: { ImageVolume: true } }) },
  ],
  [
    "a file for the API server",
    kind({
      nodes: [
        patched(
          {
            kind: "ClusterConfiguration",
            apiServer: {
              extraArgs: { "audit-policy-file": "/mnt/policy.yaml", "audit-log-path": "/var/log/k/audit.log" },
              extraVolumes: ["/mnt", "/var/log/k"].map((path) => ({ name: "a", hostPath: path, mountPath: path })),
            },
          },
          { extraMounts: [{ hostPath: "mine.yaml", containerPath: "/mnt/policy.yaml" }] },
        ),
      ],
    }),
    {
      kubernetes: {
        apiServer: { "audit-policy-file": "/etc/kubernetes/extra/audit-policy-file.yaml" },
        files: { "/etc/kubernetes/extra/audit-policy-file.yaml": "./mine.yaml" },
      },
    },
  ],
  [
    "k3d's range of ports",
    k3d({ ports: [{ port: "8080-8081:30080-30081" }] }),
    { local: { ports: ["8080:30080", "8081:30081"] } },
  ],
  [
    "kOps's flags",
    kops({
      kubeAPIServer: {
        enableAdmissionPlugins: ["AlwaysPullImages"],
        appendAdmissionPlugins: ["PersistentVolumeLabel", "Priority"],
      },
      kubeControllerManager: { kubeAPIQPS: 50 },
    }),
    {
      kubernetes: {
        apiServer: { "enable-admission-plugins": "AlwaysPullImages,Priority" },
        controllerManager: { "kube-api-qps": 50 },
      },
    },
  ],
  [
    "kOps's kubelet",
    kops(
      { kubelet: { featureGates: { ImageVolume: "true" }, nodeLabels: { a: "b" } } },
      { kubelet: { evictionHard: "memory.available<1Gi" } },
    ),
    pool({
      labels: { a: "b" },
      kubelet: { featureGates: { ImageVolume: true }, evictionHard: { "memory.available": "1Gi" } },
    }),
  ],
  [
    "kOps's scripts",
    kops(
      { sysctlParameters: ["a='$(b)"] },
      { additionalUserData: [{ type: "text/x-shellscript", content: "#!/bin/sh\nc" }] },
    ),
    pool({ preBootstrap: expect.stringMatching(/ 'a='\\''\$\(b\)' >.*'#!\/bin\/sh\nc'/s) }),
  ],
  [
    "a group's lifetime and balancers",
    kops({}, { maxInstanceLifetime: "48h0m0s", externalLoadBalancers: [{ loadBalancerName: "web" }] }),
    pool({ aws: { scalingGroup: { MaxInstanceLifetime: 172_800, LoadBalancerNames: ["web"] } } }),
  ],
  [
    "a mix of machines, in the place of the group's own",
    kops({}, { machineType: "t3.small", mixedInstancesPolicy: { instances: ["m5.large", "m5a.large"] } }),
    pool({ machine: ["m5.large", "m5a.large"] }),
  ],
  [
    "what kOps's cluster and its group both say of the kubelet",
    kops(
      { kubelet: { featureGates: { ImageVolume: "true" }, kubeReserved: { cpu: "1", memory: "1Gi" } } },
      { kubelet: { featureGates: { ContainerStopSignals: "true" }, kubeReserved: { memory: "2Gi" } } },
    ),
    pool({
      kubelet: {
        featureGates: { ImageVolume: true, ContainerStopSignals: true },
        kubeReserved: { cpu: "1", memory: "2Gi" },
      },
    }),
  ],
  ["deletion protection", eksctl({ deletionProtection: true }), { protect: true }],
  [
    "Bottlerocket's kubelet",
    group({ amiFamily: "Bottlerocket", bottlerocket: { settings: { kubernetes: { "kube-api-qps": 20 } } } }),
    pool({ os: "bottlerocket", kubelet: { kubeAPIQPS: 20 } }),
  ],
  [
    "ExternalDNS in a zone that has the cluster's name",
    [{ ...kops({ externalDns: { provider: "external-dns" } })[0], metadata: { name: "example.com" } }],
    { dns: { zone: "example.com" }, addons: ["storage", { name: "external-dns", domains: ["example.com"] }] },
  ],
  [
    "kOps's load balancer controller",
    kops({ awsLoadBalancerController: { enabled: true, enableWAFv2: true, enableShield: false, cpuRequest: "50m" } }),
    {
      addons: [
        "storage",
        { name: "load-balancer-controller", values: { enableShield: false, resources: { requests: { cpu: "50m" } } } },
      ],
    },
  ],
  [
    "what kOps's control planes share",
    masters(
      { sysctlParameters: ["vm.swappiness=1"] },
      ...Array(3).fill({ cloudLabels: { role: "api" }, additionalSecurityGroups: ["sg-0a"], ...userData("echo hi") }),
    ),
    {
      controlPlane: {
        tags: { role: "api" },
        securityGroups: ["sg-0a"],
        preBootstrap: expect.stringMatching(/vm\.swappiness=1.*echo hi/s),
      },
    },
  ],
  [
    "a control plane for each member of etcd",
    kops({ etcdClusters: [{ etcdMembers: [{ name: "a" }] }] }, { role: "Master", minSize: 3 }),
    { controlPlane: { count: 1 } },
  ],
])("%s comes over", async (_, theirs, ours) => {
  const { text, file, of } = await imported(theirs);
  expect([...of("not-imported"), ...errorsOf(text)]).toEqual([]);
  expect(file).toMatchObject(ours);
});

const admin = { policyARN: "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy" };
const entry = (accessScope) => ({
  principalARN: "arn:aws:iam::123456789012:role/a",
  accessPolicies: [{ ...admin, accessScope }],
});

test.each([
  ["an image with an old kubelet", group({ ami: "ami-0123456789abcdef0" }, old), "managedNodeGroups[0].ami", "ami-0"],
  [
    "a role whose namespaces are unknown",
    eksctl({ accessConfig: { accessEntries: [entry({ type: "namespace" })] } }),
    "accessConfig.accessEntries[0].accessPolicies[0]",
    "role/a",
  ],
  [
    "more rights for the CNI",
    eksctl({ addons: [{ name: "vpc-cni", attachPolicyARNs: [S3] }] }),
    "addons[0].attachPolicyARNs",
    S3,
  ],
  [
    "a gate that is gone",
    kind({ featureGates: { ServiceTopology: true } }),
    "featureGates.ServiceTopology",
    "featureGates:",
  ],
  [
    "an admission plugin that is gone",
    kops({ kubeAPIServer: { enableAdmissionPlugins: ["PodSecurityPolicy"] } }),
    "[0].spec.kubeAPIServer.enableAdmissionPlugins",
    "apiServer:",
  ],
  [
    "the kubelet of kOps's control planes",
    kops({ masterKubelet: { podPidsLimit: 99 } }),
    "[0].spec.masterKubelet.podPidsLimit",
    "kubelet:",
  ],
  [
    "a folder that only k3s reads",
    k3d({ volumes: [{ volume: "/a:/var/lib/rancher/k3s/server/manifests" }] }),
    "volumes[0].volume",
    "mounts:",
  ],
  [
    "a label in which control planes differ",
    kind({ nodes: ["one", "one", "two"].map((rack) => ({ role: "control-plane", labels: { rack } })) }),
    "nodes[2].labels.rack",
    "rack: two",
  ],
  [
    "a tag of one control plane",
    masters({}, {}, {}, { cloudLabels: { rack: "c" } }),
    "[3].spec.cloudLabels.rack",
    "rack: c",
  ],
  [
    "a security group of one control plane",
    masters({}, { additionalSecurityGroups: ["sg-0a"] }, {}, {}),
    "[1].spec.additionalSecurityGroups[0]",
    "sg-0a",
  ],
  ["a script of one control plane", masters({}, userData("echo hi"), {}, {}), "[1].spec.additionalUserData", "echo hi"],
  [
    "a control plane's script for Debian",
    masters({}, userData("dpkg -i a.deb")),
    "[1].spec.additionalUserData",
    "a.deb",
  ],
  ["a second group of one name", [...kops({}), kops({}, { machineType: "c5.large" })[1]], "[2].metadata.name", "c5."],
])("%s is reported, and not written", async (_, theirs, path, unwanted) => {
  const { text, of } = await imported(theirs);
  expect(of("not-imported")).toMatchObject([{ path }]);
  expect(text).not.toContain(unwanted);
  expect(errorsOf(text)).toEqual([]);
});

test.each([
  [
    "a subnet that eksctl looks up",
    eksctl({
      vpc: { id: "vpc-0abc", subnets: { private: { one: { id: "subnet-0a" }, two: { cidr: "10.0.0.0/24" } } } },
    }),
    "network.existing.subnetIds[1]",
  ],
  [
    "the VPC of kOps's subnets",
    kops({ subnets: [{ name: "a", zone: "eu-central-1a", id: "subnet-0a" }] }),
    "network.existing.vpcId",
  ],
  [
    "a faulty statement that denies",
    group({ iam: { attachPolicy: { Statement: [{ Effect: "Deny", Action: "s3", Resource: "*" }] } } }),
    "pools[0].policies[0].Action",
  ],
  [
    "a variable for whether the API is public",
    eksctl({ vpc: { clusterEndpoints: { publicAccess: "${PUBLIC}" } } }),
    "access.api.public",
  ],
  [
    "a subnet of kOps's without a zone",
    kops({ subnets: [{ name: "eu-central-1a" }, { name: "second" }] }),
    "network.zones[1]",
  ],
])("%s is a line to edit", async (_, theirs, path) => {
  const { of } = await imported(theirs);
  expect([...of("not-imported"), ...of("needs-value")]).toMatchObject([{ rule: "needs-value", path }]);
});

test("a script's variable is a line to edit only if the file has it elsewhere too", async () => {
  const groups = ["echo $TEAM", "echo ${HOME}"].map((line, at) => ({ name: `p${at}`, preBootstrapCommands: [line] }));
  const metadata = { name: "a", region: "eu-central-1", tags: { team: "${TEAM}" } };
  const { of } = await imported(eksctl({ metadata, managedNodeGroups: groups }));
  expect(of("needs-value").map(({ path }) => path)).toEqual(["tags.team", "pools[0].preBootstrap"]);
});

test("a switch that is a variable is to be filled in first", async () => {
  const { of } = await imported(group({ spot: "${SPOT}" }));
  expect(of("not-imported")).toMatchObject([{ fix: expect.stringContaining("in the place of ${SPOT}") }]);
});

test("a tag by which another autoscaler finds groups is left out aloud", async () => {
  const tags = Object.fromEntries(
    ["enabled", "a", "team"].map((name) => [`k8s.io/cluster-autoscaler/${name}`, "true"]),
  );
  const { file, of } = await imported(group({ tags }));
  expect(file.pools[0].tags).toBeUndefined();
  expect(of("import-choice").filter(({ path }) => path.includes(".tags"))).toMatchObject([
    { path: expect.stringContaining("/team") },
  ]);
});

test("a file that a flag of kind's names is a line to edit while it is missing", async () => {
  const path = "/etc/kubernetes/extra/audit.yaml";
  const apiServer = {
    extraArgs: { "audit-policy-file": path },
    extraVolumes: [{ name: "a", hostPath: path, mountPath: path }],
  };
  const extraMounts = [{ hostPath: "audit.yaml", containerPath: path }];
  space.write(kind({ nodes: [patched({ kind: "ClusterConfiguration", apiServer }, { extraMounts })] }), "kind.yaml");
  const into = (name) => importFile(join(space.folder, "kind.yaml"), { output: join(space.folder, name) });

  const { text, findings } = await into("without.yaml");
  const [todo, ...others] = findings.filter(({ rule }) => rule === "needs-value");
  expect([todo.message, others]).toEqual([expect.stringContaining("cannot read ./audit.yaml"), []]);
  expect(text.split("\n")[todo.line - 1]).toContain("./audit.yaml # TODO");

  space.write("kind: Policy\n", "audit.yaml");
  expect((await into("with.yaml")).text).not.toContain("TODO");
});

test("a mount of one node is said to reach all", async () => {
  const extraMounts = [{ hostPath: "/tmp", containerPath: "/data" }];
  const { of } = await imported(kind({ nodes: [{ role: "control-plane" }, { role: "worker", extraMounts }] }));
  expect(of("import-choice")).toMatchObject([{ path: "nodes[1].extraMounts[0]" }]);
});

const ownSubnets = ["a", "b"].map((name) => ({ name, zone: "eu-central-1a", type: "Private", id: `subnet-0${name}` }));

test.each([
  ["[0].spec.iam.legacy", kops({ iam: { legacy: true } })],
  ["[0].spec.etcdClusters[0].image", kops({ etcdClusters: [{ image: "example.com/etcd" }] })],
  ["[0].spec.cloudConfig.manageStorageClasses", kops({ cloudConfig: { manageStorageClasses: false } })],
  ["[0].spec.nonMasqueradeCIDR", kops({ nonMasqueradeCIDR: "172.24.0.0/14" })],
  ["[1].spec.subnets", kops({ subnets: ownSubnets }, { role: "Master", subnets: ["a"] })],
])("kOps's %s is said to be done differently", async (path, theirs) => {
  const { text } = await imported(theirs);
  expect(text.split("# Done differently:")[1]).toContain(`# - ${path} (line`);
});
