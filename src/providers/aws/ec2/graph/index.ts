import { type Resource, ref } from "../../../../core/engine/resource.ts";
import { autoscalerTags } from "../../graph/addon-settings.ts";
import { type Builder, builder, principalPart } from "../../graph/builder.ts";
import { groupName } from "../../graph/facts.ts";
import { networkOf } from "../../graph/network.ts";
import { addPoolFirewall, addSshKey, groupProps, launchingFrom, rolledSettings } from "../../graph/pools.ts";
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
import { type Ec2Pool, type Ec2PoolFacts, type Facts, nodeSettingsOf } from "./facts.ts";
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
  const { keyArn, settled } = addKey(graph, spec);
  const sshKey = addSshKey(graph, facts.publicKey);
  const setting: Setting = {
    graph,
    spec,
    facts,
    moreFiles,
    network,
    keyArn,
    sshKey,
    nodes: addNodeFirewall(graph, spec, network),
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
    { after: settled },
  );
  return graph.resources;
}

function addKey({ add, tags }: Builder, { name, encryption }: Ec2Spec) {
  if (encryption.secrets) return { keyArn: encryption.secrets, settled: [] };
  const description = `The keys and join tokens of the cluster ${name}`;
  const keyArn = ref(add(key, name, { description, state: "Enabled", tags }), "arn");
  return { keyArn, settled: [add(keyAlias, aliasName(name), { keyArn })] };
}

/** Pools share a role, but for those with rights that the others are not to have. */
function identityPart({ name, role, policies }: Ec2Pool): string {
  if (role) return `node-${principalPart(role)}`;
  return policies.length > 0 ? `node.${name}` : "node";
}

function addPools(setting: Setting): void {
  const { graph, spec, facts, network, nodes } = setting;
  const worker = { node: nodeStatements(graph, "worker", setting.keyArn) };
  const identities = new Map<string, ReturnType<typeof addIdentity>>();
  for (const pool of spec.pools) {
    const part = identityPart(pool);
    const identity = identities.get(part) ?? addIdentity(setting, part, worker, pool);
    identities.set(part, identity);
    const tags = { ...graph.tags, ...pool.tags };
    const name = groupName(spec.name, pool.name);
    const poolFacts = facts.pools.get(pool.name) as Ec2PoolFacts;
    const { version = facts.version, nodeSettings = `${nodeSettingsOf(spec, pool, facts.publicKey)}@${version}` } =
      poolFacts;
    const boot = poolBoot(spec, pool, version, setting.moreFiles);
    const template = graph.add(
      launchTemplate,
      name,
      {
        ...templateProps(setting, poolFacts.choice, pool, boot.text),
        ...rolledSettings(poolFacts),
        passed: pool.aws?.launchTemplate,
        instanceProfile: identity.profile,
        groupIds: [nodes.groupId, ...addPoolFirewall(graph, network, pool, spec.access.ssh)],
      },
      { after: addPieces(setting, boot) },
    );
    const props = {
      ...launchingFrom(template),
      ...groupProps(pool, poolFacts, network, { ...tags, ...autoscalerTags(spec.name, pool) }),
      nodeSettings,
      machineTags: machineTagsOf(graph, pool.tags),
      rebalance: (pool.aws?.scalingGroup?.CapacityRebalance as boolean | undefined) ?? pool.spot,
      drainHook: DRAIN_HOOK,
    };
    graph.add(scalingGroup, name, props, { after: [...network.wayOut, ...identity.ready, ...nodes.ready] });
  }
}
