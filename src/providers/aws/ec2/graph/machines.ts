import { bringsOwnCni } from "../../../../core/addons/cni.ts";
import { type Input, type Ref, type Resource, ref } from "../../../../core/engine/resource.ts";
import { CONTROL_PLANE } from "../../../../core/kube/nodes.ts";
import { DEFAULT_RETENTION_DAYS } from "../../../../core/spec/fields/security.ts";
import { ownSettingsOf } from "../../../../kubeadm/bootstrap/own-settings.ts";
import { enforcesPolicy } from "../../../../kubeadm/security.ts";
import { ec2Principals, partitionOf } from "../../client/partition.ts";
import { kubernetesTag, type Tags } from "../../client/tags.ts";
import { type Builder, roleName } from "../../graph/builder.ts";
import type { Choice, Network } from "../../graph/facts.ts";
import { withDiskKey } from "../../graph/pools.ts";
import { addFirewall, addRoleWith, addRules, awsPolicy } from "../../graph/security.ts";
import type { NamedOrStatement } from "../../iam-fields.ts";
import { instanceProfile } from "../../kinds/iam/instance-profile.ts";
import type { Policy } from "../../kinds/iam/policy.ts";
import { logGroupName } from "../../kinds/logs/names.ts";
import { bootFile } from "../../kinds/ssm/boot-file.ts";
import { type Ec2Cluster, nodesPath } from "../bootstrap/contract.ts";
import type { Boot } from "../bootstrap/stored-files.ts";
import {
  controlPlaneSettings,
  ec2ControlPlaneBoot,
  ec2WorkerBoot,
  type MoreFiles,
  workerSettings,
} from "../bootstrap/user-data.ts";
import type { Ec2Spec } from "../fields.ts";
import type { Ec2Pool, Facts } from "./facts.ts";
import { newSecurity, type Security, sendsAudit } from "./security.ts";

// What control planes and workers have in common.

export interface Setting {
  graph: Builder;
  spec: Ec2Spec;
  facts: Facts;
  moreFiles?: MoreFiles;
  network: Network;
  keyArn: Input<string>;
  sshKey: Ref<string> | undefined;
  /** The security group of every machine. */
  nodes: { groupId: Ref<string>; ready: Resource[] };
}

export const ETCD_PORTS = { protocol: "tcp", first: 2379, last: 2381 };

/** Nodes reach each other on all but etcd's ports: for the API, kubelets, VXLAN and pods on the host's network. */
const BETWEEN_NODES = [
  { protocol: "tcp", first: 0, last: ETCD_PORTS.first - 1 },
  { protocol: "tcp", first: ETCD_PORTS.last + 1, last: 65_535 },
  { protocol: "udp", first: 0, last: 65_535 },
  { protocol: "icmp", first: -1, last: -1 },
];

/** IP-in-IP, which is Calico's default, and IPsec's ESP. */
const TUNNELS = ["4", "50"].map((protocol) => ({ protocol, first: -1, last: -1 }));

/** The one group of an instance that is tagged for the cloud controller, which admits load balancers to it. */
export function addNodeFirewall(graph: Builder, spec: Ec2Spec, { vpcId }: Network): Setting["nodes"] {
  const tags = { [kubernetesTag(graph.cluster)]: "owned" };
  const { group, groupId } = addFirewall(graph, "nodes", { vpcId, description: "Every node", open: [], tags });
  const open = [...BETWEEN_NODES, ...(bringsOwnCni(spec) ? TUNNELS : [])].map((port) => ({ port, from: [group] }));
  return { groupId, ready: addRules(graph, group, open) };
}

/** An instance profile for the user's own role, or else for one with these policies, by name, and those of the file. */
export function addIdentity(
  { graph, spec }: Setting,
  part: string,
  inline: Record<string, Policy["Statement"]>,
  { role: theirs, policies }: { role?: string; policies: NamedOrStatement[] },
) {
  const profileFor = (role: Input<string>) =>
    ref(graph.add(instanceProfile, roleName(spec.name, spec.region, part), { role, tags: graph.tags }), "name");
  if (theirs) return { roleArn: theirs, profile: profileFor(theirs.replace(/.*\//, "")), ready: [] };
  const pull = awsPolicy(graph, "AmazonEC2ContainerRegistryPullOnly");
  const trust = { for: ec2Principals(spec.region) };
  const { resource, arn, ready } = addRoleWith(graph, spec, part, trust, [pull, ...policies], inline);
  return { roleArn: arn, profile: profileFor(ref(resource, "name")), ready };
}

/** What user data names in the store. Machines that boot the same script share its pieces. */
export const addPieces = ({ graph, keyArn }: Setting, { pieces }: Boot): Resource[] =>
  pieces.map(({ name: part, text, isPrivate }) => {
    const name = graph.named(`${isPrivate ? "file" : "boot"}-${part.slice(-12)}`);
    const props = {
      path: `${nodesPath(graph.cluster)}/${part}`,
      userData: text,
      keyArn: isPrivate ? keyArn : undefined,
    };
    const added = graph.resources.find((each) => each.kind === bootFile.name && each.name === name);
    return added ?? graph.add(bootFile, name, { ...props, tags: graph.tags });
  });

/** `own` are the tags of a pool, or of the control planes. */
export const machineTagsOf = ({ tags, cluster }: Builder, own: Tags) => ({
  ...tags,
  [kubernetesTag(cluster)]: "owned",
  ...own,
});

export const templateProps = (
  { graph, spec, sshKey }: Setting,
  choice: Choice,
  { diskGiB, tags }: Pick<Ec2Pool, "diskGiB" | "tags">,
  userData: string,
) => ({
  imageId: choice.image,
  keyName: sshKey,
  tenancy: spec.network.tenancy === "dedicated" ? ("dedicated" as const) : undefined,
  // A node is named after its instance, so that a replacement at the same address is another Node.
  hostnames: "resource-name" as const,
  disks: [{ device: choice.rootDevice, sizeGiB: diskGiB, encrypted: true }],
  // One hop, so that only the host's network reaches the instance's role.
  metadata: { tokens: "required" as const, hops: 1 },
  userData: [userData],
  packed: true,
  machineTags: machineTagsOf(graph, tags),
  ...withDiskKey(spec, { ...graph.tags, ...tags }),
});

export const clusterOf = ({ name, region, network, artifacts, ...rest }: Ec2Spec, version: string): Ec2Cluster => ({
  name,
  region,
  version,
  source: artifacts.source,
  podCidr: network.podCidr,
  serviceCidr: network.serviceCidr,
  hasOwnCni: bringsOwnCni({ network }),
  dnsSuffix: partitionOf(region).dnsSuffix,
  parameters: nodesPath(name),
  own: ownSettingsOf(rest),
});

/** As control planes know it. One that has no record of an audit log keeps it on its disk, which costs nothing. */
export const securedClusterOf = (spec: Ec2Spec, version: string, security: Security): Ec2Cluster => ({
  ...clusterOf(spec, version),
  auditDays: security.audit === "off" ? undefined : DEFAULT_RETENTION_DAYS,
  logGroup: sendsAudit(security) ? logGroupName({ cluster: spec.name, target: spec.target }) : undefined,
  networkPolicy: enforcesPolicy({ ...spec, network: { ...spec.network, policy: security.networkPolicy ?? false } }),
});

export const controlPlaneBoot = (spec: Ec2Spec, version: string, security: Security, more?: MoreFiles): Boot =>
  ec2ControlPlaneBoot(securedClusterOf(spec, version, security), controlPlaneSettings(spec.controlPlane), more);

export const poolBoot = (spec: Ec2Spec, pool: Ec2Pool, version: string, more?: MoreFiles): Boot =>
  ec2WorkerBoot(clusterOf(spec, version), workerSettings(pool), more);

/** What the control planes and each pool boot. */
export const ec2UserData = (spec: Ec2Spec, version: string): Map<string, string> =>
  new Map([
    [CONTROL_PLANE, controlPlaneBoot(spec, version, newSecurity(spec)).text],
    ...spec.pools.map((pool) => [pool.name, poolBoot(spec, pool, version).text] as const),
  ]);
