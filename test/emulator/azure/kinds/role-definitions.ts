import { fail, notModelled } from "../error.ts";
import type { Handler } from "../kind.ts";
import { page } from "../request.ts";
import { nameOf, same, subscriptionOf } from "../resource.ts";

const AKS = "Microsoft.ContainerService/managedClusters";
const role = (roleName: string, name: string, actions: string[] = [], notActions: string[] = []) => ({
  roleName,
  name,
  actions,
  notActions,
});

/** Built-in roles, with the actions that matter here. Data actions are left out, but for those on keys. */
export const ROLES = [
  role("Owner", "8e3af657-a8ff-443c-a75c-2fe8c4bcb635", ["*"]),
  role(
    "Contributor",
    "b24988ac-6180-42a0-ab88-20f7382dd24c",
    ["*"],
    [
      "Microsoft.Authorization/*/Delete",
      "Microsoft.Authorization/*/Write",
      "Microsoft.Authorization/elevateAccess/Action",
    ],
  ),
  role("Reader", "acdd72a7-3385-48ef-bd42-f606fba81ae7", ["*/read"]),
  role("User Access Administrator", "18d7d88d-d35e-4fb5-a5c3-7773c20a72d9", ["*/read", "Microsoft.Authorization/*"]),
  role("Network Contributor", "4d97b98b-1d4f-4787-a291-c67834d212e7", ["Microsoft.Network/*"]),
  role("Managed Identity Operator", "f1a07417-d97a-45cb-824c-7a7467783830", [
    "Microsoft.ManagedIdentity/userAssignedIdentities/*/read",
    "Microsoft.ManagedIdentity/userAssignedIdentities/*/assign/action",
  ]),
  role("Azure Kubernetes Service Cluster Admin Role", "0ab0b1a8-8aac-4efd-b8c2-3ee1fb270be8", [
    `${AKS}/read`,
    `${AKS}/listClusterAdminCredential/action`,
  ]),
  role("Azure Kubernetes Service Cluster User Role", "4abbcc35-e782-43d8-92c5-2d3f1bd2253f", [
    `${AKS}/read`,
    `${AKS}/listClusterUserCredential/action`,
  ]),
  role("Azure Kubernetes Service RBAC Cluster Admin", "b1ff04bb-8a4e-4dc4-8eb5-8693973ce19b", [
    `${AKS}/listClusterUserCredential/action`,
  ]),
  role("Azure Kubernetes Service RBAC Reader", "7f6c6a51-bcf8-42ba-9220-52d62157d7db"),
  role("Azure Kubernetes Service RBAC Writer", "a7ffa36f-339b-4b5c-8bdf-e2c188b2c0eb"),
  role("Azure Kubernetes Service RBAC Admin", "3498e952-d568-435e-9b2c-8d77e338d7f7"),
  role("Key Vault Crypto User", "12338af0-0e69-4776-bea7-57ae8d297424", ["Microsoft.KeyVault/vaults/keys/*"]),
  role("Key Vault Contributor", "f25e0fa2-a7c8-4377-a976-54943a77a395"),
  role("Private DNS Zone Contributor", "b12aa53e-6015-4669-85d0-8515ebb3ae7f", ["Microsoft.Network/privateDnsZones/*"]),
  role("AcrPull", "7f951dda-4ed3-4680-a7ca-43fe172d538d", ["Microsoft.ContainerRegistry/registries/pull/read"]),
  role("DNS Zone Contributor", "befefa01-2a29-4197-83a8-272ff33ce314", ["Microsoft.Network/dnsZones/*"]),
  role("Monitoring Metrics Publisher", "3913510d-42f4-4e42-8a64-420c390055eb"),
  role("Key Vault Secrets User", "4633458b-17de-408a-b874-0445c86b69e6"),
  role("Storage Blob Data Reader", "2a2b9908-6ea1-4ae2-8e65-a410df84e7d1"),
  role("Storage Blob Data Contributor", "ba92f5b4-2d11-453d-a403-e96b0029c9fe"),
];

export type Role = (typeof ROLES)[number];

export function roleOf(id: string, status?: number): Role {
  const found = ROLES.find(({ name }) => same(name, nameOf(id)));
  return found ?? fail("RoleDefinitionDoesNotExist", `The role definition '${nameOf(id)}' does not exist.`, status);
}

/** Whatever scope it was asked by, a definition's id reads back under the subscription. */
export const definitionId = (scope: string, { name }: Role) =>
  `${subscriptionOf(scope)}/providers/Microsoft.Authorization/roleDefinitions/${name}`;

export const permissionsOf = ({ actions, notActions }: Role) => ({
  actions,
  notActions,
  dataActions: [],
  notDataActions: [],
});

export const roleDefinitions: Handler = (arm, request) => {
  const show = (each: Role) => ({
    id: definitionId(request.scope, each),
    name: each.name,
    type: "Microsoft.Authorization/roleDefinitions",
    properties: {
      roleName: each.roleName,
      type: "BuiltInRole",
      assignableScopes: ["/"],
      permissions: [permissionsOf(each)],
    },
  });
  if (request.isNamed) return { status: 200, body: show(roleOf(request.id, 404)) };
  const filter = request.url.searchParams.get("$filter");
  const wanted = filter && (/^roleName eq '(.+)'$/i.exec(filter)?.[1] ?? notModelled(`the filter ${filter}`));
  return page(arm, request, ROLES.filter(({ roleName }) => !wanted || same(roleName, wanted)).map(show));
};
