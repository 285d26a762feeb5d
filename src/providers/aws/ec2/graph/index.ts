import { type Resource, ref } from "../../../../core/engine/resource.ts";
import { autoscalerTags } from "../../graph/addon-settings.ts";
import { builder } from "../../graph/builder.ts";
import { groupName } from "../../graph/facts.ts";
import { networkOf } from "../../graph/network.ts";
import { addPoolFirewall, addSshKey, groupProps, rolledSettings } from "../../graph/pools.ts";
import { scalingGroup } from "../../kinds/autoscaling/scaling-group.ts";
import { launchTemplate } from "../../kinds/ec2/launch-template.ts";
import { keyAlias } from "../../kinds/kms/alias.ts";
import { aliasName, key } from "../../kinds/kms/key.ts";
import { BUCKET, bucket } from "../../kinds/s3/bucket.ts";
import { parameter } from "../../kinds/ssm/parameter.ts";
import { DRAIN_HOOK, nodeParameters, nodesPath } from "../bootstrap/contract.ts";
import type { MoreFiles } from "../bootstrap/user-data.ts";
import type { Ec2Spec } from "../fields.ts";
import { addApi, addApiFirewall } from "./api.ts";
import { addControlPlanes } from "./control-plane.ts";
import { type Ec2PoolFacts, type Facts, nodeSettingsOf } from "./facts.ts";
import {
  addIdentity,
  addNodeFirewall,
  addPieces,
  machineTagsOf,
  poolBoot,
  type Setting,
  templateProps,
} from "./machines.ts";
import { nodeStatements } from "./policies.ts";

export function ec2Graph(spec: Ec2Spec, facts: Facts, moreFiles?: MoreFiles): Resource[] {
  const graph = builder(spec);
  const { add, named, tags } = graph;
  const network = networkOf(graph, spec, facts.network);
  const description = `The keys and join tokens of the cluster ${spec.name}`;
  const keyArn = ref(add(key, spec.name, { description, state: "Enabled", tags }), "arn");
  const alias = add(keyAlias, aliasName(spec.name), { keyArn });
  const sshKey = addSshKey(graph, facts.publicKey);
  const setting: Setting = {
    graph,
    spec,
    facts,
    moreFiles,
    network,
    keyArn,
    sshKey,
    nodes: addNodeFirewall(graph, network),
  };

  const apiGroup = addApiFirewall(setting);
  const backups = add(bucket, BUCKET, { guarded: true, tags });
  const controlPlanes = addControlPlanes(setting, apiGroup, ref(backups, "objects"));
  const apiNames = addApi(
    setting,
    ref(apiGroup, "id"),
    controlPlanes.map(({ address }) => address),
  );
  addPools(setting);

  // Machines start without it, and wait. None uses the key before its alias has settled which of two it is.
  const path = nodeParameters(nodesPath(spec.name)).settings;
  add(
    parameter,
    named("node-settings"),
    { path, value: { keyArn, apiNames, controlPlanes, bucket: ref(backups, "name") }, tags },
    { after: [alias] },
  );
  return graph.resources;
}

function addPools(setting: Setting): void {
  const { graph, spec, facts, network, nodes } = setting;
  const worker = { node: nodeStatements(graph, "worker", setting.keyArn) };
  // Pools share a role, but for those with rights that the others are not to have.
  const sharers = spec.pools.filter(({ policies }) => policies.length === 0);
  const shared = sharers.length > 0 && addIdentity(setting, "node", worker);
  for (const pool of spec.pools) {
    const identity =
      (sharers.includes(pool) && shared) || addIdentity(setting, `node.${pool.name}`, worker, pool.policies);
    const tags = { ...graph.tags, ...pool.tags };
    const machineTags = { ...machineTagsOf(graph), ...pool.tags };
    const name = groupName(spec.name, pool.name);
    const poolFacts = facts.pools.get(pool.name) as Ec2PoolFacts;
    const { version = facts.version, nodeSettings = `${nodeSettingsOf(pool, facts.publicKey)}@${version}` } = poolFacts;
    const boot = poolBoot(spec, pool, version, setting.moreFiles);
    const template = graph.add(
      launchTemplate,
      name,
      {
        ...templateProps(setting, poolFacts.choice, pool.diskGiB, boot.text),
        ...rolledSettings(poolFacts),
        tags,
        machineTags,
        instanceProfile: identity.profile,
        groupIds: [nodes.groupId, ...addPoolFirewall(graph, network, pool, spec.access.ssh)],
      },
      { after: addPieces(setting, boot) },
    );
    const props = {
      ...groupProps(pool, poolFacts, network, template, { ...tags, ...autoscalerTags(spec.name, pool) }),
      nodeSettings,
      machineTags,
      rebalance: pool.spot,
      drainHook: DRAIN_HOOK,
    };
    graph.add(scalingGroup, name, props, { after: [...network.wayOut, ...identity.ready, ...nodes.ready] });
  }
}
