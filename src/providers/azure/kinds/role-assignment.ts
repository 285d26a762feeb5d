import { atCreation, DISRUPTS_IF_REMOVED, IN_THE_NAME } from "../../../core/engine/kind.ts";
import { FREE } from "../../../core/plan/meters.ts";
import { gather } from "../../../core/util/concurrency.ts";
import { shortHash } from "../../../core/util/names.ts";
import { type ArmResource, list } from "../client/arm.ts";
import type { Azure } from "../client/azure.ts";
import { readRecords, writeRecord } from "../client/records.ts";
import { always } from "./fields.ts";
import { armKind, idKey, parentOf } from "./kind.ts";

export const AUTHORIZATION_API = "2022-04-01";
const type = "Microsoft.Authorization/roleAssignments";

export type PrincipalType = "User" | "ServicePrincipal";

interface Grant {
  roleDefinitionId: string;
  principalId: string;
  /** Absent: Entra is asked what it is. */
  principalType?: PrincipalType;
}

interface Props extends Omit<Grant, "roleDefinitionId"> {
  /** The scope. Absent: the cluster's resource group. */
  parent?: string;
  /** Absent only offline, for a role that has to be looked up by its name. */
  roleDefinitionId?: string;
  roleName: string;
  /** Narrows a role on the cluster to one of its namespaces. */
  namespace?: string;
}

export type Assignment = ArmResource<Grant & { description?: string | null }>;

/** A role's id comes back under the subscription, however it was sent. */
export const roleGuid = (roleDefinitionId = ""): string => idKey(roleDefinitionId).replace(/.*\//, "");

/** A second id for every assignment on a part of a network, by which a cluster uses them all. */
export const NETWORK_GRANTS = "network grants";
/** The same for those on its keys and on its kubelet's identity. */
export const KEY_GRANTS = "key grants";

function familyOf(id: string): string | undefined {
  if (/\/Microsoft\.Network\/(?!dnsZones)/i.test(id)) return NETWORK_GRANTS;
  return /\/(vaults|diskEncryptionSets|userAssignedIdentities)\//i.test(id) ? KEY_GRANTS : undefined;
}

const IN_NAMESPACE = /(?<=\/managedClusters\/[^/]+)\/namespaces\/[^/]+$/i;

const assignmentsAt = (azure: Azure, scope: string, filter?: string) =>
  list<Assignment>(azure, { id: `${scope}/providers/${type}`, apiVersion: AUTHORIZATION_API, filter });

const isWithin = (id: string, scope: string) => `${idKey(id)}/`.startsWith(`${idKey(scope)}/`);

/** The assignments that hold for a principal at a scope: also those from above, and those of its groups. */
export const grantsAt = (azure: Azure, scope: string, principalId: string): Promise<Assignment[]> =>
  assignmentsAt(azure, scope, `atScope() and assignedTo('${principalId}')`);

/** Assignments have no tags, so their description starts with this and ends with their name. */
export const markOf = ({ groupId, cluster }: Pick<Azure, "groupId" | "cluster">) =>
  `slipway-cluster=${idKey(groupId)}/${cluster} slipway-resource=`;

export function nameOf(azure: Azure, { properties: { description } }: Assignment): string | undefined {
  return description?.startsWith(markOf(azure)) ? description.slice(markOf(azure).length) : undefined;
}

const SCOPE_RECORD = "scope-";

export const roleAssignment = armKind<Props, object, Assignment["properties"]>({
  name: "azure.role-assignment",
  type,
  apiVersion: AUTHORIZATION_API,
  seconds: 10,
  untagged: true,
  fields: {
    parent: { effect: "replace", same: (wanted, live) => wanted === undefined || idKey(wanted) === live },
    roleDefinitionId: { effect: "replace", same: (wanted, live) => roleGuid(wanted) === roleGuid(live) },
    principalId: always("replace"),
    namespace: IN_THE_NAME,
    principalType: atCreation("it follows from the principal"),
    roleName: atCreation("it only stands for `roleDefinitionId`"),
  },
  usage: FREE,
  risks: DISRUPTS_IF_REMOVED,
  // Few callers may list a whole subscription's, so each scope outside the group is noted before it is used.
  // So is a namespace, which Microsoft's documentation lists only by its own scope.
  async before(azure, id) {
    const scope = parentOf(id);
    if (!isWithin(scope, azure.groupId) || IN_NAMESPACE.test(scope))
      await writeRecord(azure, SCOPE_RECORD + shortHash(idKey(scope), 16), scope);
  },
  async find(azure) {
    const outside = async () =>
      gather(await readRecords(azure, SCOPE_RECORD), (scope) => assignmentsAt(azure, scope, "atScope()"));
    const all = (await Promise.all([assignmentsAt(azure, azure.groupId), outside()])).flat();
    return [...new Map(all.map((each) => [idKey(each.id), each])).values()].map((each) => {
      const name = nameOf(azure, each);
      return { ...each, owner: name === undefined ? undefined : { name } };
    });
  },
  idOf(azure, name, { parent: outer = azure.groupId, namespace, roleDefinitionId, principalId }) {
    const parent = namespace ? `${outer}/namespaces/${namespace}` : outer;
    const hash = shortHash([markOf(azure), name, idKey(parent), roleGuid(roleDefinitionId), principalId].join(), 32);
    return `${parent}/providers/${type}/${hash.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")}`;
  },
  read({ id, properties: { principalId, principalType } }) {
    const parent = idKey(parentOf(id).replace(IN_NAMESPACE, ""));
    return { props: { parent, principalType }, uses: [principalId, parent], partOf: familyOf(id) };
  },
  finish: (azure, name) => ({ description: markOf(azure) + name }),
});
