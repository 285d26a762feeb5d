import type { Arm } from "../arm.ts";
import { fail } from "../error.ts";
import { newIdentity } from "../kinds/identities.ts";
import { may } from "../kinds/role-assignments.ts";
import type { Subnet } from "../kinds/subnets.ts";
import {
  type Fields,
  isFields,
  isWithin,
  parentOf,
  type Resource,
  same,
  subscriptionOf,
  TYPES,
  touch,
} from "../resource.ts";
import type { Cluster, Pool } from "./shapes.ts";

export const nodeGroupOf = ({ id, properties }: Resource<Cluster>) =>
  `${subscriptionOf(id)}/resourceGroups/${properties.nodeResourceGroup}`;

/** Makes what AKS keeps beside a cluster. With kubenet it also ties its route table to the user's subnet. */
export function fillNodeGroup(arm: Arm, cluster: Resource<Cluster>, subnetId: string | undefined): void {
  const { location, tags, properties } = cluster;
  const group = nodeGroupOf(cluster);
  const add = <P extends object>(type: string, name: string, own: P) =>
    arm.save({ id: `${group}/providers/${type}/${name}`, name, type, location, tags, properties: own });
  const name = properties.nodeResourceGroup ?? "";
  arm.save({
    id: group,
    name,
    type: TYPES.group,
    location,
    tags,
    managedBy: cluster.id,
    properties: { provisioningState: "Succeeded" },
  });
  add("Microsoft.Network/loadBalancers", "kubernetes", {});
  if (cluster.identity && !properties.identityProfile) {
    const { id, properties: kubelet } = add(TYPES.identity, `${cluster.name}-agentpool`, newIdentity(arm));
    properties.identityProfile = {
      kubeletidentity: { resourceId: id, clientId: kubelet.clientId, objectId: kubelet.principalId },
    };
  }
  const subnet = arm.find<Subnet>(subnetId);
  if (properties.networkProfile?.networkPlugin === "kubenet" && subnet && !subnet.properties.routeTable) {
    subnet.properties.routeTable = { id: add(TYPES.routeTable, "aks-agentpool-routetable", {}).id };
    touch(arm.find(parentOf(subnet.id)) ?? subnet);
  }
}

/** The node group goes too, with whatever else was put in it, such as the disks of volumes. */
export function removeCluster(arm: Arm, id: string): void {
  const cluster = arm.find<Cluster>(id);
  if (!cluster) return;
  const group = nodeGroupOf(cluster);
  for (const { properties } of arm.all<Subnet>(TYPES.subnet)) {
    if (isWithin(properties.routeTable?.id ?? "", group)) properties.routeTable = undefined;
  }
  arm.remove(group);
  arm.remove(id);
}

export function principalOf(arm: Arm, { identity, properties }: Resource<Cluster>): string | undefined {
  if (!isFields(identity)) {
    return arm.servicePrincipals.find((each) => same(each.clientId, properties.servicePrincipalProfile?.clientId))
      ?.objectId;
  }
  const [assigned = identity] = Object.values((identity.userAssignedIdentities ?? {}) as Record<string, Fields>);
  return `${assigned.principalId}`;
}

/** Fails work that AKS has accepted, when the pool's machines cannot start. */
export function launch(arm: Arm, cluster: Resource<Cluster>, { vnetSubnetID: subnet }: Pool): void {
  const planted = arm.conditions.faults.failing?.launch;
  if (planted) fail(planted.code, planted.message);
  const action = "Microsoft.Network/virtualNetworks/subnets/join/action";
  const principal = principalOf(arm, cluster);
  if (subnet && !may(arm, principal, action, subnet)) {
    fail(
      "LinkedAuthorizationFailed",
      `The client with object id '${principal}' does not have permission to perform action '${action}' on the linked scope '${subnet}'.`,
    );
  }
}
