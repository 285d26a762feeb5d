import { failure } from "../../core/util/error.ts";
import { TLS_POLICY } from "../../providers/aws/ec2/fields.ts";
import { documentsIn } from "../documents.ts";
import { type Draft, textsBy } from "../draft.ts";
import { type Importer, nameOf, statementsOf, versionOf } from "../importer.ts";
import { isDiscoveryTag } from "../machines.ts";
import { agreed, type Setting } from "../setting.ts";
import { addonsOf, NEEDS_EKS, NO_KARPENTER } from "./addons.ts";
import { componentsOf } from "./components.ts";
import { groupsOf, OWN_UPDATES } from "./groups.ts";
import { networkOf } from "./network.ts";
import { registriesOf } from "./runtime.ts";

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

const ETCD_GIB = 20;

/** Slipway runs one etcd on the control planes, on encrypted volumes of its own, and backs it up. */
function skipEtcd(clusters: Setting): void {
  for (const etcd of clusters.items()) {
    etcd.skip("name", "version", "provider", "enableEtcdTLS", "enableTLSAuth", "cpuRequest", "memoryRequest");
    etcd.get("image").differs("etcd has the image that kubeadm chooses", "name a mirror in artifacts.source");
    for (const member of etcd.either("etcdMembers", "members").items()) {
      member.skip("name", "instanceGroup", "zone", "encryptedVolume");
      member.skipIf({ volumeType: ["gp2", "gp3"], volumeIops: 3000, volumeThroughput: 125 });
      if (Number(member.get("volumeSize").peek()) <= ETCD_GIB) member.skip("volumeSize");
    }
    for (const key of ["backups", "manager"]) {
      const message = "etcd runs without etcd-manager, and Slipway keeps its backups in a bucket of the cluster's own";
      etcd.get(key).differs(message, "`slipway backup` takes one by hand");
    }
  }
}

/** One key encrypts every disk here, where kOps has one for each group and for each member of etcd. */
function diskKeyOf(spec: Setting, ofGroups: Setting[]): Setting | undefined {
  const ofEtcd = spec
    .get("etcdClusters")
    .items()
    .flatMap((etcd) => etcd.either("etcdMembers", "members").items())
    .map((member) => member.get("kmsKeyId"));
  const key = agreed([...ofGroups, ...ofEtcd], "encryption.disks");
  const message = "this key encrypts all of the cluster's disks: those of nodes, of etcd and of volumes";
  key?.note(message, "let Auto Scaling's service-linked role use it");
  return key;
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

function certificateOf(balancer: Setting): Setting | undefined {
  const certificate = balancer.get("sslCertificate").unless();
  balancer.skipIf({ sslPolicy: TLS_POLICY });
  certificate?.note(
    "the certificate serves port 443 for clients with a token, and Slipway's own kubeconfig uses port 6443",
    "see that it covers the API's new name, or point a name that it covers at the load balancer",
  );
  return certificate;
}

function accessOf(spec: Setting, others: Setting[], hasOnlyPrivatePlanes: boolean): Draft {
  const balancer = spec.get("api.loadBalancer");
  // Without a load balancer, the API's name leads to the control planes' own addresses.
  const isDirect = !balancer.form && spec.get("api.dns").form === "map";
  const isPublic = isDirect ? !hasOnlyPrivatePlanes : balancer.get("type").choice({ Public: true, Internal: false });
  balancer.skip("class", "crossZoneLoadBalancing", "useForInternalApi");
  const isIdle = "the API's load balancer ends a connection that is idle for 350 seconds";
  balancer.get("idleTimeoutSeconds").differs(isIdle, "kubectl and client-go keep theirs alive");
  spec.skipEmpty("api.dns");
  // One range in place of a list still counts, since without it the API would be open to all.
  const ranges = (list: Setting) =>
    [...list.texts(), ...(list.text()?.split(",") ?? [])].filter((range) => range !== "::/0");
  const access = spec.either("kubernetesApiAccess", "api.access");
  const allow = ranges(access);
  if (allow.length === 0 && isPublic !== false) {
    const message = "any address may reach the API, where kOps admits none that the file does not list";
    access.note(message, "list yours in access.api.allow");
  }
  const credential = others.find((other) => other.get("kind").peek() === "SSHCredential");
  credential?.skip("apiVersion", "kind", "metadata");
  const ssh = spec.get("sshAccess");
  const sshRanges = ranges(ssh);
  if (!credential && sshRanges.length > 0) {
    const message = "port 22 of the nodes stays closed, since kOps keeps the public key apart from this file";
    ssh.differs(message, "to open it, set access.ssh.publicKey and access.ssh.allow");
  }
  return {
    api: {
      public: isPublic === false ? false : undefined,
      allow: allow.includes("0.0.0.0/0") ? [] : allow,
      certificate: certificateOf(balancer),
    },
    ssh: credential && { publicKey: credential.get("spec.publicKey").text()?.trim(), allow: sshRanges },
  };
}

function dnsOf(cluster: Setting, spec: Setting): { zone: string; private?: true } | undefined {
  const labels = cluster.get("metadata.name").peek()?.split(".") ?? [];
  // A name such as example.com is the zone itself.
  const domain = labels.length > 2 ? labels.slice(1) : labels;
  const [topology, named] = [spec.either("topology.dns", "networking.topology.dns"), spec.get("dnsZone")];
  const type = (topology.form === "map" ? topology.get("type") : topology).text();
  spec.skip("masterPublicName", "masterInternalName", "api.publicName");
  // A zone's id says nothing that its name does not.
  const zone = named.text()?.includes(".") ? named.text()?.replace(/\.$/, "") : domain.join(".");
  if (type === "None" || !zone?.includes(".") || zone.endsWith("k8s.local")) return undefined;
  named.note(
    `the API's name is the cluster's within the hosted zone ${zone}, and does not start with "api."`,
    "edit dns.zone if your zone is another, and run `slipway kubeconfig` for the name",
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
    "target",
    "encryptionConfig",
    "gossipConfig",
    "dnsControllerGossipConfig",
  );
  spec.get("updatePolicy").differs(...OWN_UPDATES);
  spec.skipEmpty("authorization.rbac");
  spec.skip("iam.allowContainerRegistry", "additionalPolicies.bastion", "externalPolicies.bastion");
  spec.skipIf({ clusterDNSDomain: "cluster.local", "cloudControllerManager.cloudProvider": "aws" });
  spec
    .get("authorization.alwaysAllow")
    .differs("the cluster has RBAC", "give your workloads' service accounts their roles");
  spec
    .get("iam.legacy")
    .unless(false)
    ?.differs("roles have only the rights that the cluster needs", "list what workloads need in a pool's policies");
  skipEtcd(spec.get("etcdClusters"));
  skipOwnIdentities(spec);
  const { region, network, ...placing } = networkOf(spec);
  const policies = policiesOf(spec, "node");
  if (policies.length > 0) {
    const message =
      "only pods on the host's network can use the node's role, where older versions of kOps let all pods";
    spec
      .either("additionalPolicies", "externalPolicies")
      .note(message, "give pods that need those rights hostNetwork, or credentials of their own");
  }
  const { controlPlane, pools, workers, files, diskKeys, hasOnlyPrivatePlanes } = groupsOf(cluster, others, {
    ...placing,
    policies,
  });
  const dns = dnsOf(cluster, spec);
  return {
    name: nameOf(name, "cluster", name.peek()?.split(".")[0]),
    target: "ec2",
    region,
    version: versionOf(spec.get("kubernetesVersion"), "ec2", true),
    tags: textsBy(spec.get("cloudLabels"), isDiscoveryTag),
    encryption: { disks: diskKeyOf(spec, diskKeys) },
    network,
    access: accessOf(spec, others, hasOnlyPrivatePlanes),
    dns,
    controlPlane: { ...controlPlane, policies: policiesOf(spec, "master", "control-plane") },
    kubernetes: { ...componentsOf(spec), files },
    registries: registriesOf(spec),
    pools,
    addons: addonsOf(spec, workers, dns?.zone),
    aws: { permissionsBoundary: spec.get("iam.permissionsBoundary") },
  };
}

export const kops: Importer = {
  kinds: ["Cluster"],
  draft,
  ways: [
    [
      /\.(hooks|fileAssets|additionalUserData|sysctlParameters|packages)/,
      "do it in the preBootstrap of a pool or of controlPlane, or name a control plane's files in kubernetes.files",
    ],
    [
      /\.(docker|containerd)\b/,
      "name mirrors in registries, and edit containerd's other settings in a pool's preBootstrap",
    ],
    [/\.authentication/, "give the API server's oidc flags in kubernetes.apiServer"],
    [/\.(serviceAccountIssuerDiscovery|iam\.serviceAccount)/, NEEDS_EKS],
    [/\.iam\b/, "list rights in a pool's policies, or name a role of your own in its role"],
    [/ipv6|nonMasquerade/i, "Slipway makes IPv4 clusters only"],
    [/\.masterKubelet/, "control planes keep kubeadm's settings for the kubelet"],
    [/\.externalDns/, "list external-dns under addons, with your domains"],
    [
      /\.certManager\.hostedZoneIDs/,
      "ec2 has no IRSA: give the Issuer's route53 solver an IAM user's key in secretAccessKeySecretRef, or solve by HTTP-01",
    ],
    [/\.installDefaultClass/, "list a manifest with a VolumeSnapshotClass for ebs.csi.aws.com under addons"],
    [/\bspec\.manager$/, NO_KARPENTER],
    [
      /\.nodeLocalDNS\.(additionalConfig|externalCoreFile)/,
      "put its server blocks in node-local-dns's config.extraServerBlocks or config.customConfig, and have each bind both config.localDns and config.dnsServer",
    ],
    [/\.kubeDNS/, "edit CoreDNS's ConfigMap or Deployment once the cluster is up"],
    [/\.api\.loadBalancer\.\w*[sS]ecurityGroup/, "list who may reach the API in access.api.allow"],
    [
      /\.(subnets|additionalNetworkCIDRs|egressProxy)/,
      "make the VPC yourself, and name it and its subnets in network.existing",
    ],
    [/\.sslPolicy/, `the listener with your certificate has the policy ${TLS_POLICY}`],
    [/\.api\b/, "the API is behind a Network Load Balancer, of which access.api has all the settings"],
    [/\.addons\b/, "list each chart or manifest under addons"],
    [/\.etcdClusters.*\.volume/, `each member of etcd has a gp3 volume of ${ETCD_GIB} GiB`],
    [/\.etcdClusters/, "etcd runs on the control planes, with kubeadm's settings"],
  ],
  otherwise:
    "check its spelling and place, since kOps ignores a key that it does not know; else list a component's chart under addons, or pass EC2's own member through a pool's aws.launchTemplate or aws.scalingGroup",
};
