import { type Ref, type Resource, ref } from "../../../core/engine/resource.ts";
import type { Access } from "../../../core/spec/spec.ts";
import { shortHash } from "../../../core/util/names.ts";
import { DISK_KEY_TAG, type Tags } from "../client/tags.ts";
import type { AwsPool } from "../fields.ts";
import { generationIn } from "../kinds/autoscaling/machines.ts";
import { keyPair } from "../kinds/ec2/key-pair.ts";
import type { LaunchTemplateOutputs } from "../kinds/ec2/launch-template.ts";
import type { AwsSpec } from "../spec.ts";
import type { Builder } from "./builder.ts";
import { CHOICE_TAG, type Network, type PoolFacts, writeChoice } from "./facts.ts";
import { addFirewall } from "./security.ts";

/** The name of the key pair, if there is a key. */
export function addSshKey({ add, named, tags }: Builder, publicKey: string | undefined): Ref<string> | undefined {
  if (!publicKey) return undefined;
  return ref(add(keyPair, named(`ssh-${shortHash(publicKey, 8)}`), { publicKey, tags }), "name");
}

export const sshRules = (ssh: Access["ssh"]) => (ssh ? [{ port: 22, from: ssh.allow }] : []);

/** Every pool has a group, so that a port can be opened later without new nodes. Returns it with the user's own. */
export function addPoolFirewall(graph: Builder, { vpcId }: Network, pool: AwsPool, ssh: Access["ssh"]) {
  const { groupId } = addFirewall(graph, `pool-${pool.name}`, {
    vpcId,
    description: `Ports opened on the pool ${pool.name}`,
    open: [...sshRules(ssh), ...pool.ingress],
    tags: pool.tags,
  });
  return [groupId, ...new Set(pool.securityGroups)];
}

/** Only a pool that has been rolled has these in its launch template, which is the roll's first write. */
export const rolledSettings = ({ nodeSettings }: PoolFacts) => generationIn(nodeSettings) > 0 && { nodeSettings };

/** A launch template's key for disks and its tags, which say that the key is the file's. */
export const withDiskKey = ({ encryption: { disks } }: AwsSpec, tags: Tags) =>
  disks ? { diskKey: disks, tags: { ...tags, [DISK_KEY_TAG]: "true" } } : { tags };

/** What every kind of group is told of its pool. */
export const groupProps = (
  { machines, spot }: AwsPool,
  { choice, sizes }: PoolFacts,
  { subnets }: Network,
  template: Resource<LaunchTemplateOutputs>,
  tags: Tags,
) => ({
  ...sizes,
  machines,
  spot,
  templateId: ref(template, "id"),
  templateVersion: ref(template, "version"),
  subnetIds: subnets.filter(({ zone }) => choice.zones.includes(zone)).map(({ id }) => id),
  tags: { ...tags, [CHOICE_TAG]: writeChoice(choice) },
});
