import { coming } from "../../../../core/checks/account.ts";
import { get, groupAddress, resourcesIn } from "../../client/arm.ts";
import { cluster } from "../../kinds/cluster.ts";
import { alike, valueAt } from "../../kinds/fields.ts";
import { AZURE_KINDS } from "../../kinds/index.ts";
import { ownerOf } from "../../kinds/kind.ts";
import { allPools, pool } from "../../kinds/pool.ts";
import { apiReach, kubernetesToken, permissions, principalHasRole, providers, secretIsSet } from "./access.ts";
import { coreQuota, sizeOffered, systemPoolSurge, versionOffered } from "./capacity.ts";
import { managementLocks } from "./locks.ts";
import { ownIdentityRoles } from "./own-identity.ts";
import { policies } from "./policy.ts";
import type { AzureRule } from "./rule.ts";
import { existingSubnet } from "./subnet.ts";

const nameClash: AzureRule = {
  id: "name-clash",
  isGuard: true,
  description: "Something that is not this cluster's has the name of a resource, a pool or the node resource group",
  looksAt: "the names in the resource group",
  async *check({ client, spec, diff }) {
    const created = diff.intents.filter(({ action }) => action === "create").map(({ resource }) => resource);
    if (created.length === 0) return;
    const nodeGroup = created.some(({ kind }) => kind === cluster.name)
      ? coming(diff, cluster)[0]?.props.nodeResourceGroup
      : undefined;
    const [inGroup, pools, taken] = await Promise.all([
      resourcesIn(client, client.group),
      nodeGroup ? [] : allPools(client),
      nodeGroup && get(client, groupAddress(client, nodeGroup)),
    ]);
    const others = [
      ...inGroup.filter((each) => !ownerOf(client, each)),
      ...pools.filter(({ owner }) => !owner).map((each) => ({ ...each, type: pool.type })),
    ];
    for (const { kind, name, sources } of created) {
      const { type } = AZURE_KINDS.find((each) => each.name === kind) ?? {};
      if (!others.some((other) => alike(other.type, type) && alike(other.name, name))) continue;
      yield {
        path: kind === pool.name ? sources.mode?.replace(/mode$/, "name") : "name",
        message: `${client.group} already has the ${kind} ${name}, which Slipway did not make for this cluster`,
        fix: "choose another name, or delete that one",
      };
    }
    // With its cluster, which is then named above, or which a list is slow to show.
    if (taken && !("managedBy" in taken && taken.managedBy)) {
      yield {
        path: valueAt(spec.azure.cluster ?? {}, "nodeResourceGroup")
          ? "azure.cluster.properties.nodeResourceGroup"
          : "name",
        message: `the group ${nodeGroup} exists, and AKS has to make it for the nodes`,
        fix: "choose another name, or delete that group",
      };
    }
  },
};

export const AZURE_RULES: AzureRule[] = [
  kubernetesToken,
  providers,
  permissions,
  managementLocks,
  policies,
  nameClash,
  versionOffered,
  sizeOffered,
  coreQuota,
  systemPoolSurge,
  existingSubnet,
  ownIdentityRoles,
  secretIsSet,
  principalHasRole,
  apiReach,
];
