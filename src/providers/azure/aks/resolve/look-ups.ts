import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import { ID_TAG } from "../../../../core/engine/tags.ts";
import { quote } from "../../../../core/spec/words.ts";
import { problem } from "../../../../core/util/error.ts";
import { get, list } from "../../client/arm.ts";
import type { Azure } from "../../client/azure.ts";
import { unlessStatus } from "../../client/errors.ts";
import { allows, permissionsAt } from "../../client/permissions.ts";
import { AKS_API, cluster, clusterId, runningCluster } from "../../kinds/cluster.ts";
import { alike, regionName } from "../../kinds/fields.ts";
import { WORKSPACE_API } from "../../kinds/logs.ts";
import { RULE_PREFIX, securityGroup, virtualNetwork } from "../../kinds/network.ts";
import { AUTHORIZATION_API, grantsAt, nameOf, roleAssignment, roleGuid } from "../../kinds/role-assignment.ts";
import { defaultRouteIn, getSubnet, routesOf } from "../../kinds/subnet.ts";
import type { AksSpec } from "../fields.ts";
import {
  adminPrefix,
  type Facts,
  hasAzureRoles,
  mayGoByGroup,
  networkScopesOf,
  nodeGroupOf,
  SUBNET_PATH,
  subnetOf,
} from "../graph/facts.ts";
import { ADMIN_ROLE, knownRoleId, NETWORK_ROLE, readPolicy } from "../graph/identities.ts";
import { policiesOf } from "../graph/identity-names.ts";
import { LEFT_TO_AKS } from "../graph/network.ts";
import { adoptedForm } from "./kept.ts";
import { identityIds } from "./own-things.ts";

/** Whether someone else has given this principal the role there. Azure refuses a second such assignment. */
async function isGranted(azure: Azure, scope: string, role: string, principalId: string): Promise<boolean> {
  return (await grantsAt(azure, scope, principalId)).some(
    (each) =>
      nameOf(azure, each) === undefined && roleGuid(each.properties.roleDefinitionId) === roleGuid(knownRoleId(role)),
  );
}

async function requireSubnet(azure: Azure, id: string | undefined, path: string) {
  const subnet = await getSubnet(azure, id);
  if (subnet) return subnet;
  throw problem(
    "existing-network",
    path,
    `there is no subnet ${id}`,
    "use the id that `az network vnet subnet show` prints",
  );
}

/** An identity of the user's own is given a role only on Slipway's network, and only if it has none from above. */
export async function ownPrincipal(azure: Azure, { managedControlPlane, network }: AksSpec) {
  const principalId = (await identityIds(azure, managedControlPlane.role, "controlPlane.role"))?.principalId;
  if (!principalId || network.existing) return undefined;
  const held = await Promise.all(
    [NETWORK_ROLE, "Contributor"].map((role) => isGranted(azure, azure.groupId, role, principalId)),
  );
  return held.includes(true) ? undefined : principalId;
}

export async function networkFacts(
  azure: Azure,
  spec: AksSpec,
  observed: readonly Live[],
): Promise<Pick<Facts, "outboundType" | "networkScopes" | "keepsAllPortsOpen" | "networkName">> {
  const [id] = spec.network.existing?.subnetIds ?? [];
  if (!id) {
    const rules = liveOf(observed, securityGroup)[0]?.props.securityRules;
    const open = rules?.find(({ name }) => name === RULE_PREFIX + LEFT_TO_AKS);
    return {
      outboundType: "loadBalancer",
      networkScopes: [],
      keepsAllPortsOpen: open?.properties.destinationPortRange === "*",
      networkName: liveOf(observed, virtualNetwork)[0]?.name,
    };
  }
  const [subnet] = await Promise.all([
    requireSubnet(azure, id, SUBNET_PATH),
    ...spec.pools.map(
      (pool, index) => subnetOf(pool) && requireSubnet(azure, subnetOf(pool), `pools[${index}].subnets[0]`),
    ),
  ]);
  // A platform team may keep its table out of sight. The check of the subnet says so.
  const defaultRoute = defaultRouteIn(await routesOf(azure, subnet).catch(unlessStatus(403)));
  const { routeTable, natGateway } = subnet.properties;
  // Kubenet writes a route for each node: into the subnet's table, or into one that AKS makes in its own group.
  const nodeGroup = `/${runningCluster(observed)?.outputs.nodeResourceGroup ?? nodeGroupOf(spec)}/`.toLowerCase();
  const usersTable =
    spec.azure.networkPlugin === "kubenet" && routeTable && !routeTable.id.toLowerCase().includes(nodeGroup);
  const scopes = [...networkScopesOf(spec), ...(usersTable ? [routeTable.id] : [])];
  const objectId = spec.azure.servicePrincipal?.objectId;
  const granted = await Promise.all(scopes.map((scope) => objectId && isGranted(azure, scope, NETWORK_ROLE, objectId)));
  const viaAppliance = /^Virtual(Appliance|NetworkGateway)$/i.test(defaultRoute?.properties.nextHopType ?? "");
  return {
    outboundType: viaAppliance ? "userDefinedRouting" : natGateway ? "userAssignedNATGateway" : "loadBalancer",
    networkScopes: scopes.filter((_, index) => !granted[index]),
  };
}

async function mayAssignRoles(azure: Azure): Promise<boolean> {
  const held =
    (await permissionsAt(azure, azure.groupId)) ?? (await permissionsAt(azure, `/subscriptions/${azure.subscription}`));
  return allows(held ?? [], `${roleAssignment.type}/write`);
}

/** Earlier callers stay, or two people who take turns would lock each other out. */
export async function callersOf(azure: Azure, spec: AksSpec, observed: readonly Live[]): Promise<Facts["callers"]> {
  const running = runningCluster(observed);
  const earlier = liveOf(observed, roleAssignment)
    .filter(({ name, props }) => name === adminPrefix(azure.cluster) + props.principalId)
    .map(({ props }) => ({ objectId: props.principalId ?? "", type: props.principalType ?? "User" }));
  const { caller } = azure;
  const adopted = adoptedForm(observed);
  if (!hasAzureRoles(adopted)) return [];
  const isAdmin =
    earlier.some(({ objectId }) => objectId === caller.objectId) ||
    (await isGranted(azure, running ? clusterId(azure) : azure.groupId, ADMIN_ROLE, caller.objectId));
  const hasOtherWay = adopted !== undefined || mayGoByGroup(spec);
  const goesByGroup = !isAdmin && hasOtherWay && (running?.managedBy || !(await mayAssignRoles(azure)));
  return isAdmin || goesByGroup ? earlier : [...earlier, caller];
}

export const placeOf = ({ subscription, group, region }: Pick<Azure, "subscription" | "group" | "region">) =>
  `subscription ${subscription}, group ${group}, ${region}`;

/** In the subscription, or in the group for a caller who may see no more. */
export async function clustersWithId(azure: Azure, fileId: string): Promise<{ name: string; place: string }[]> {
  const within = (scope: string) =>
    list(azure, { id: `${scope}/providers/${cluster.type}`, apiVersion: AKS_API }).catch(unlessStatus(403));
  const all = (await within(`/subscriptions/${azure.subscription}`)) ?? (await within(azure.groupId)) ?? [];
  return all
    .filter(({ id, tags }) => tags?.[ID_TAG] === fileId && !alike(id, clusterId(azure)))
    .map(({ id, name, location }) => ({
      name,
      place: placeOf({ ...azure, group: id.split("/")[4] ?? "", region: regionName(location) }),
    }));
}

export async function workspaceLocation(
  azure: Azure,
  { azure: { logAnalyticsWorkspace: id } }: AksSpec,
): Promise<string | undefined> {
  if (!id) return undefined;
  const workspace = await get(azure, { id, apiVersion: WORKSPACE_API });
  if (workspace) return regionName(workspace.location);
  const fix = "use the id that `az monitor log-analytics workspace show` prints";
  throw problem("unknown-workspace", "azure.logAnalyticsWorkspace", `there is no workspace ${id}`, fix);
}

/** The ids of the roles that the file names, and that only Azure knows. */
export async function roleIds(azure: Azure, spec: AksSpec): Promise<Facts["roleIds"]> {
  const named = policiesOf(spec).map(([policy, path]) => ({ ...readPolicy(policy), path }));
  const unknown = new Map(named.filter(({ role }) => !knownRoleId(role)).map((each) => [each.role, each]));
  const pairs = [...unknown.values()].map(async ({ role, scope = `/subscriptions/${azure.subscription}`, path }) => {
    const id = `${scope}/providers/Microsoft.Authorization/roleDefinitions`;
    const [found] = await list(azure, {
      id,
      apiVersion: AUTHORIZATION_API,
      filter: `roleName eq '${role.replaceAll("'", "''")}'`,
    });
    if (found) return [role, found.id] as const;
    const fix = 'write "ROLE" or "ROLE on /subscriptions/...", with a name that `az role definition list` prints';
    throw problem("unknown-role", path, `Azure has no role ${quote(role)}`, fix);
  });
  return new Map(await Promise.all(pairs));
}
