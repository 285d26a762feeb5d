import { failure } from "../../core/util/error.ts";
import { documentsIn } from "../documents.ts";
import type { Draft } from "../draft.ts";
import { type Importer, nameOf, statementsOf, versionOf } from "../importer.ts";
import type { Setting } from "../setting.ts";
import { addonsOf } from "./addons.ts";
import { componentsOf } from "./components.ts";
import { groupsOf } from "./groups.ts";
import { networkOf } from "./network.ts";

// The keys and defaults are those of kOps's API, v1alpha2, with the later names of v1alpha3 where they differ.

function refuseOtherCloud(provider: Setting): void {
  const name = provider.peek() ?? provider.entries()[0]?.[0] ?? "aws";
  if (provider.form === "scalar") provider.skip();
  provider.skip("aws");
  if (name === "aws") return;
  throw failure({
    rule: "not-importable",
    line: provider.line,
    message: `this cluster of kOps runs on ${name}, and Slipway runs kubeadm only on AWS`,
    fix: "start a file for another target with `slipway init`",
  });
}

/** Slipway runs one etcd on the control planes, on encrypted volumes of its own, and backs it up. */
function skipEtcd(clusters: Setting): void {
  for (const etcd of clusters.items()) {
    etcd.skip("name", "version", "provider", "enableEtcdTLS", "enableTLSAuth", "cpuRequest", "memoryRequest", "image");
    for (const member of etcd.either("etcdMembers", "members").items()) {
      member.skip("name", "instanceGroup", "zone", "encryptedVolume", "volumeType", "volumeSize");
    }
    for (const key of ["backups", "manager"].filter((each) => etcd.get(each).exists)) {
      const message = "etcd runs without etcd-manager, and Slipway keeps its backups in a bucket of the cluster's own";
      etcd.get(key).differs(message, "`slipway backup` takes one by hand");
    }
  }
}

/** Each role's statements, which kOps holds as JSON in a text, and the ARNs of its managed policies. */
function policiesOf(spec: Setting, ...roles: [string, ...string[]]): unknown[] {
  const documents = documentsIn(spec.get("additionalPolicies").either(...roles));
  return [
    ...spec
      .get("externalPolicies")
      .either(...roles)
      .items(),
    ...documents.flatMap((each) => (each.form === "list" ? each.items() : statementsOf(each))),
  ];
}

/** kOps publishes an OIDC issuer for its own add-ons. That is a loss only where the file gives workloads roles too. */
function skipOwnIdentities(spec: Setting): void {
  spec.skip("iam.useServiceAccountExternalPermissions");
  const issuer = spec.get("serviceAccountIssuerDiscovery");
  const isForWorkloads =
    spec.get("iam.serviceAccountExternalPermissions").exists ||
    spec.get("podIdentityWebhook.enabled").peek() === "true";
  if (issuer.exists && !isForWorkloads) {
    const message = "the cluster publishes no OIDC issuer, since Slipway's add-ons need none on ec2";
    issuer.differs(message, "if roles of your own trust that issuer (IRSA), use the target eks");
  }
}

function accessOf(spec: Setting, others: Setting[]): Draft {
  const balancer = spec.get("api.loadBalancer");
  const isPublic = balancer.get("type").choice({ Public: true, Internal: false });
  balancer.skip("class", "crossZoneLoadBalancing", "idleTimeoutSeconds");
  spec.skip("api.dns");
  const ranges = (list: Setting) => list.texts().filter((range) => range !== "::/0");
  const allow = ranges(spec.either("kubernetesApiAccess", "api.access"));
  const credential = others.find((other) => other.get("kind").peek() === "SSHCredential");
  credential?.skip("apiVersion", "kind", "metadata");
  const ssh = spec.get("sshAccess");
  const sshRanges = ranges(ssh);
  if (!credential && sshRanges.length > 0) {
    const message = "port 22 of the nodes stays closed, since kOps keeps the public key apart from this file";
    ssh.note(message, "to open it, set access.ssh.publicKey and access.ssh.allow");
  }
  return {
    api: {
      public: isPublic === false ? false : undefined,
      allow: isPublic === false || allow.includes("0.0.0.0/0") ? [] : allow,
    },
    ssh: credential && { publicKey: credential.get("spec.publicKey").text()?.trim(), allow: sshRanges },
  };
}

function dnsOf(cluster: Setting, spec: Setting): Draft | undefined {
  const [, ...domain] = cluster.get("metadata.name").peek()?.split(".") ?? [];
  const [topology, named] = [spec.either("topology.dns", "networking.topology.dns"), spec.get("dnsZone")];
  const type = (topology.form === "map" ? topology.get("type") : topology).text();
  spec.skip("masterPublicName", "masterInternalName", "api.publicName");
  // A zone's id says nothing that its name does not.
  const zone = named.text()?.includes(".") ? named.text()?.replace(/\.$/, "") : domain.join(".");
  if (type === "None" || !zone?.includes(".") || zone.endsWith("k8s.local")) return undefined;
  named.note(
    `the API's name is the cluster's within ${zone}, and does not start with "api."`,
    "run `slipway kubeconfig` for it",
  );
  return { zone, private: type === "Private" || undefined };
}

function draft(cluster: Setting, others: Setting[]): Draft {
  const [spec, name] = [cluster.get("spec"), cluster.get("metadata.name")];
  refuseOtherCloud(spec.get("cloudProvider"));
  cluster.get("metadata").skip("creationTimestamp", "generation", "labels", "annotations");
  // These say where kOps keeps its state, and how it updates itself.
  spec.skip(
    "configBase",
    "configStore",
    "secretStore",
    "keyStore",
    "channel",
    "updatePolicy",
    "target",
    "encryptionConfig",
  );
  spec.skip("authorization.rbac", "iam.legacy", "iam.allowContainerRegistry");
  spec.skipIf({ clusterDNSDomain: "cluster.local", containerRuntime: ["containerd", "docker"] });
  if (spec.get("authorization.alwaysAllow").form) {
    spec
      .get("authorization.alwaysAllow")
      .note("the cluster has RBAC", "give your workloads' service accounts their roles");
  }
  skipEtcd(spec.get("etcdClusters"));
  skipOwnIdentities(spec);
  spec.skipEmpty("cloudControllerManager", "containerd", "docker", "cloudConfig");
  const { region, network, ...placing } = networkOf(spec);
  const policies = policiesOf(spec, "node");
  if (policies.length > 0) {
    const message = "only pods on the host's network can use the node's role, where kOps lets all pods";
    spec
      .either("additionalPolicies", "externalPolicies")
      .note(message, "give pods that need those rights hostNetwork, or credentials of their own");
  }
  const { controlPlane, pools } = groupsOf(cluster, others, { ...placing, policies });
  return {
    name: nameOf(name, "cluster", name.peek()?.split(".")[0]),
    target: "ec2",
    region,
    version: versionOf(spec.get("kubernetesVersion"), "ec2", true),
    tags: spec.get("cloudLabels"),
    network,
    access: accessOf(spec, others),
    dns: dnsOf(cluster, spec),
    controlPlane: { ...controlPlane, policies: policiesOf(spec, "master", "control-plane") },
    kubernetes: componentsOf(spec),
    pools,
    addons: addonsOf(spec),
    aws: { permissionsBoundary: spec.get("iam.permissionsBoundary") },
  };
}

export const kops: Importer = {
  kinds: ["Cluster"],
  draft,
  ways: [
    [
      /\.(hooks|fileAssets|additionalUserData|sysctlParameters|packages)/,
      "do it in a pool's preBootstrap, or name a control plane's files in kubernetes.files",
    ],
    [
      /\.(docker|containerd)\b/,
      "name mirrors in registries, and edit containerd's other settings in a pool's preBootstrap",
    ],
    [/\.authentication/, "give the API server's oidc flags in kubernetes.apiServer"],
    [
      /\.(serviceAccountIssuerDiscovery|iam)\b/,
      "IRSA needs the target eks; on ec2, pods on the host's network can use their pool's policies",
    ],
    [
      /\.(subnets|additionalNetworkCIDRs|egressProxy)/,
      "make the VPC yourself, and name it and its subnets in network.existing",
    ],
    [/\.api\b/, "the API is behind a Network Load Balancer with the cluster's own certificate"],
    [/\.etcdClusters/, "etcd runs on the control planes, with kubeadm's settings"],
  ],
  otherwise:
    "list a component's chart under addons, or pass EC2's own member through a pool's aws.launchTemplate or aws.scalingGroup",
};
