import { declare } from "../../../../core/engine/kind.ts";
import { type Resource, ref } from "../../../../core/engine/resource.ts";
import { identity } from "../../kinds/identity.ts";
import { pool } from "../../kinds/pool.ts";
import { resourceGroup } from "../../kinds/resource-group.ts";
import type { AksSpec } from "../fields.ts";
import { clusterOf } from "./cluster.ts";
import { adminPrefix, type Facts, pinsOf } from "./facts.ts";
import { grant, kubeletGrants, rolesOnOwnThings, userGrants } from "./grants.ts";
import { ADMIN_ROLE, NETWORK_ROLE, workloadIdentities } from "./identities.ts";
import { controlPlaneLogs, logCollection } from "./logs.ts";
import { maintenanceWindows } from "./maintenance.ts";
import { networkOf } from "./network.ts";
import { hasNoSurge, poolSettings, poolSources, versionOf } from "./pools.ts";

/** `armBody` makes ARM's body of a resource's props, and its kind has the type and the API version. */
export function aksGraph(spec: AksSpec, facts: Facts): Resource[] {
  const { name, region: location, tags, azure } = spec;
  const group = facts.ownsGroup ? [declare(resourceGroup, azure.resourceGroup, { location, tags })] : [];
  const network = networkOf(spec, facts, group);

  // One that AKS made could be given its role only after the cluster, which needs the role to be built.
  const { role: users } = spec.managedControlPlane;
  const own =
    azure.servicePrincipal || users || facts.kept?.adopted?.hasSystemIdentity
      ? undefined
      : declare(identity, `${name}-cluster`, { location, tags }, { after: group, sources: { location: "region" } });
  const principal = own ? ref(own, "principalId") : (azure.servicePrincipal?.objectId ?? facts.ownPrincipal);
  const needs = [
    ...network.scopes.map(([label, scope]) => ({ label, role: NETWORK_ROLE, scope })),
    ...(users ? [] : rolesOnOwnThings(spec, facts.vaultId)),
  ];
  const grants = principal
    ? needs.map(({ label, role, scope }) => grant(`${name}-${label}`, role, scope, principal, "ServicePrincipal"))
    : [];

  const cluster = clusterOf(spec, facts, {
    subnetId: network.subnetId,
    identityId: own ? ref(own, "id") : users,
    after: [...group, ...grants],
  });
  const clusterId = ref(cluster, "id");
  const admins = facts.callers.map(({ objectId, type }) => ({
    ...grant(adminPrefix(name) + objectId, ADMIN_ROLE, clusterId, objectId, type),
    forCaller: true,
  }));

  const poolsOf = (mode: string, after: Resource[]) =>
    spec.pools
      .filter((each) => each.mode === mode)
      .map((each) =>
        declare(
          pool,
          each.name,
          {
            parent: clusterId,
            ...poolSettings(spec, each, facts, network.subnetId),
            pinned: pinsOf(spec, each),
            desiredOnRecord: facts.pools.get(each.name)?.desiredOnRecord,
            generation: facts.pools.get(each.name)?.generation,
            setsSize: facts.pools.get(each.name)?.setsSize,
            nodeVersion: hasNoSurge(spec, each.name)
              ? (versionOf(each, facts) ?? facts.pools.get(each.name)?.version)
              : undefined,
            inherited: facts.pools.get(each.name)?.inherited,
          },
          { after: facts.pools.get(each.name)?.isSystem === false ? [] : after, sources: poolSources(spec, each) },
        ),
      );
  const systemPools = poolsOf("system", []);

  return [
    ...group,
    ...network.resources,
    ...(own ? [own] : []),
    ...grants,
    cluster,
    ...admins,
    ...userGrants(spec, clusterId),
    ...kubeletGrants(spec, facts, ref(cluster, "kubeletId")),
    ...systemPools,
    // A pool may stop being a system pool only once another is one.
    ...poolsOf("user", systemPools),
    ...workloadIdentities(spec, facts, ref(cluster, "issuerUrl"), group),
    ...logCollection(spec, facts, clusterId, group),
    ...controlPlaneLogs(spec, facts, clusterId, group),
    ...maintenanceWindows(spec, clusterId),
  ];
}
