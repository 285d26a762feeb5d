import { type Resource, ref } from "../../../../core/engine/resource.ts";
import { POOL_LABEL } from "../../../../core/kube/nodes.ts";
import { kubernetesTag } from "../../client/tags.ts";
import { autoscalerTagFaults, autoscalerTags, discoveryTags } from "../../graph/addon-settings.ts";
import type { Builder } from "../../graph/builder.ts";
import { groupName, type Network, type PoolFacts } from "../../graph/facts.ts";
import {
  addPoolFirewall,
  addSshKey,
  groupProps,
  launchingFrom,
  rolledSettings,
  withDiskKey,
} from "../../graph/pools.ts";
import { versionIn } from "../../kinds/autoscaling/machines.ts";
import { scalingGroup } from "../../kinds/autoscaling/scaling-group.ts";
import type { Disk } from "../../kinds/ec2/launch-data.ts";
import { launchTemplate } from "../../kinds/ec2/launch-template.ts";
import type { ClusterOutputs } from "../../kinds/eks/cluster.ts";
import { nodeGroup } from "../../kinds/eks/node-group.ts";
import { passedTag } from "../../passed/edits.ts";
import { passedToNodeGroup } from "../../passed/node-group.ts";
import { NODE_GROUP } from "../../passed/requests.ts";
import type { EksSpec } from "../fields.ts";
import { PAUSE_BEFORE_THE_END } from "./drain.ts";
import { type EksPool, type Facts, joinsClusterGroup, nodeSettingsOf, takesSsh } from "./facts.ts";
import { nodeRoles, partOf } from "./node-roles.ts";
import { type BootHook, drainsItself, nodeUserData } from "./user-data.ts";

interface Setting {
  graph: Builder;
  spec: EksSpec;
  facts: Facts;
  network: Network;
  cluster: Resource<ClusterOutputs>;
  addons: Resource[];
  bootHook?: BootHook;
}

export const EFFECTS = {
  NoSchedule: "NO_SCHEDULE",
  PreferNoSchedule: "PREFER_NO_SCHEDULE",
  NoExecute: "NO_EXECUTE",
} as const;

/** A token's reply that may make only one hop does not reach a pod off the host's network. */
const metadataOf = ({ podsUseNodeRole }: EksPool) => ({ tokens: "required" as const, hops: podsUseNodeRole ? 2 : 1 });

/** Bottlerocket keeps its system on a small disk, and all else on a second one. */
const disksOf = ({ os, diskGiB }: EksPool, rootDevice: string): Disk[] =>
  os === "bottlerocket"
    ? [
        { device: rootDevice, encrypted: true },
        { device: "/dev/xvdb", sizeGiB: diskGiB, encrypted: true },
      ]
    : [{ device: rootDevice, sizeGiB: diskGiB, encrypted: true }];

/** An adopted group has none of Slipway's security groups, so it also takes new nodes to open a port. */
function adoptedTemplate({ adopted }: Facts, name: string, pool: EksPool, subnetIds: unknown[]) {
  const { templateId, subnetIds: running = [] } = adopted?.groups.get(name) ?? {};
  const stays = pool.ingress.length === 0 && `${running.toSorted()}` === `${subnetIds.toSorted()}`;
  return templateId !== undefined && stays ? { templateId, templateVersion: "" } : undefined;
}

export function addPools(setting: Setting): Resource[] {
  const { graph, spec, facts, network, cluster } = setting;
  const { add } = graph;
  const { publicKey } = facts;
  const key = addSshKey(graph, publicKey);
  const roleOf = nodeRoles(graph, spec, facts, cluster);
  const endpoint = { server: ref(cluster, "server"), certificateAuthority: ref(cluster, "certificateAuthority") };

  return spec.pools.map((pool) => {
    const name = groupName(spec.name, pool.name);
    const poolFacts = facts.pools.get(pool.name) as PoolFacts;
    const { choice } = poolFacts;
    const role = roleOf(pool, partOf(pool));
    const tags = { ...graph.tags, ...pool.tags };

    const machineTags = pool.managed ? tags : { ...tags, [kubernetesTag(spec.name)]: "owned" };
    const addTemplate = () => {
      const groupIds = addPoolFirewall(graph, network, pool, takesSsh(pool) ? spec.access.ssh : undefined);
      const template = add(launchTemplate, name, {
        imageId: choice.image,
        ...rolledSettings(poolFacts),
        instanceProfile: role.profile,
        keyName: takesSsh(pool) ? key : undefined,
        groupIds: [...(joinsClusterGroup(pool, facts.adopted) ? [ref(cluster, "groupId")] : []), ...groupIds],
        disks: disksOf(pool, choice.rootDevice),
        metadata: metadataOf(pool),
        userData: nodeUserData(spec, pool, endpoint, pool.managed ? undefined : setting.bootHook?.(name, role.name)),
        ...(pool.aws?.nodeGroup?.capacityType === "CAPACITY_BLOCK" && { machine: pool.machines[0] }),
        passed: pool.aws?.launchTemplate,
        machineTags,
        ...withDiskKey(spec, tags),
      });
      return launchingFrom(template);
    };

    const placed = groupProps(pool, poolFacts, network, tags);
    const launched = adoptedTemplate(facts, name, pool, placed.subnetIds) ?? addTemplate();
    const nodeSettings = poolFacts.nodeSettings ?? nodeSettingsOf(pool, publicKey, spec.encryption.disks);
    const group = { ...placed, ...launched, nodeSettings, machineTags };
    const after = [...setting.addons, ...network.wayOut, ...role.ready];
    if (pool.managed) {
      const labels = { ...pool.labels, [POOL_LABEL]: pool.name };
      const taints = pool.taints.map(({ key, value, effect }) => ({
        key,
        value: value || undefined,
        effect: EFFECTS[effect],
      }));
      const own = { cluster: ref(cluster, "name"), roleArn: role.arn, amiType: choice.amiType, labels, taints };
      const given = passedToNodeGroup(pool.aws?.nodeGroup, versionIn(nodeSettings));
      const noted = { ...group.tags, ...passedTag(NODE_GROUP, given.passed) };
      return add(nodeGroup, name, { ...group, ...own, ...given, tags: noted }, { after });
    }
    const { over, long } = autoscalerTagFaults(spec, pool);
    const own = {
      joins: ref(cluster, "uniqueId"),
      drainHook: drainsItself(spec, pool) ? PAUSE_BEFORE_THE_END : undefined,
      tags: { ...group.tags, ...(over > 0 || long ? discoveryTags(spec.name) : autoscalerTags(spec.name, pool)) },
    };
    return add(scalingGroup, name, { ...group, ...own }, { after });
  });
}
