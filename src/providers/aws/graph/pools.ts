import { type Ref, type Resource, ref } from "../../../core/engine/resource.ts";
import type { Access } from "../../../core/spec/spec.ts";
import { shortHash } from "../../../core/util/names.ts";
import { DISK_KEY_TAG, type Tags } from "../client/tags.ts";
import type { AwsPool } from "../fields.ts";
import { generationIn } from "../kinds/autoscaling/machines.ts";
import { EVERY_PORT, type Ports } from "../kinds/ec2/ingress-rule.ts";
import { keyPair } from "../kinds/ec2/key-pair.ts";
import type { LaunchTemplateOutputs } from "../kinds/ec2/launch-template.ts";
import { passedTag } from "../passed/edits.ts";
import { hasEfa } from "../passed/launch-template.ts";
import { SCALING_GROUP } from "../passed/requests.ts";
import { passedBalancers } from "../passed/scaling-group.ts";
import type { AwsSpec } from "../spec.ts";
import type { Builder } from "./builder.ts";
import { CHOICE_TAG, type Network, type PoolFacts, subnetsFor, writeChoice } from "./facts.ts";
import { addFirewall, addRules } from "./security.ts";

/** The name of the key pair, if there is a key. */
export function addSshKey({ add, named, tags }: Builder, publicKey: string | undefined): Ref<string> | undefined {
  if (!publicKey) return undefined;
  return ref(add(keyPair, named(`ssh-${shortHash(publicKey, 8)}`), { publicKey, tags }), "name");
}

export const sshRules = (ssh: Access["ssh"]) => (ssh ? [{ port: 22, from: ssh.allow }] : []);

function portsOf({ protocol = "tcp", port = 0, toPort = port }: AwsPool["ingress"][number]): Ports {
  if (protocol === "all") return EVERY_PORT;
  if (protocol === "icmp") return { ...EVERY_PORT, protocol };
  return protocol === "tcp" && toPort === port ? port : { protocol, first: port, last: toPort };
}

/** Every pool has a group, so that a port can be opened later without new nodes. Returns it with the user's own. */
export function addPoolFirewall(graph: Builder, { vpcId }: Network, pool: AwsPool, ssh: Access["ssh"]) {
  const { group, groupId } = addFirewall(graph, `pool-${pool.name}`, {
    vpcId,
    description: `Ports opened on the pool ${pool.name}`,
    open: [...sshRules(ssh), ...pool.ingress.map((opening) => ({ port: portsOf(opening), from: opening.from }))],
    tags: pool.tags,
  });
  // EFA's traffic has no IP addresses, so only rules that name the group itself let it in and out.
  if (hasEfa(pool.aws?.launchTemplate)) {
    addRules(
      graph,
      group,
      [false, true].map((isOut) => ({ port: EVERY_PORT, from: [group], isOut })),
    );
  }
  return [groupId, ...new Set(pool.securityGroups)];
}

/** Only a pool that has been rolled has these in its launch template, which is the roll's first write. */
export const rolledSettings = ({ nodeSettings }: PoolFacts) => generationIn(nodeSettings) > 0 && { nodeSettings };

/** A launch template's key for disks and its tags, which say that the key is the file's. */
export const withDiskKey = ({ encryption: { disks } }: AwsSpec, tags: Tags) =>
  disks ? { diskKey: disks, tags: { ...tags, [DISK_KEY_TAG]: "true" } } : { tags };

export const launchingFrom = (template: Resource<LaunchTemplateOutputs>) => ({
  templateId: ref(template, "id"),
  templateVersion: ref(template, "version"),
});

/** What every kind of group is told of its pool. */
export function groupProps(pool: AwsPool, { choice, sizes }: PoolFacts, network: Network, tags: Tags) {
  const { machines, spot, subnets: wanted, aws: { scalingGroup: passed } = {} } = pool;
  const subnets = subnetsFor(pool, network).filter(({ zone }) => Array.isArray(wanted) || choice.zones.includes(zone));
  const isPublic = wanted === "public" || subnets.some((subnet) => subnet.isPublic);
  return {
    ...sizes,
    machines,
    spot,
    subnetIds: subnets.map(({ id }) => id),
    ...(isPublic && { isPublic }),
    ...(passed && { passed }),
    tags: { ...tags, ...passedTag(SCALING_GROUP, passed, passedBalancers(passed)), [CHOICE_TAG]: writeChoice(choice) },
  };
}
