import { changesNothing, coming } from "../../../../core/checks/account.ts";
import { invert } from "../../../../core/engine/graph.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { SlipwayError } from "../../../../core/util/error.ts";
import { missingProviders } from "../../aks/resolve/providers.ts";
import { allows, permissionsAt } from "../../client/permissions.ts";
import { ZONE_TYPE } from "../../client/records.ts";
import { KUBERNETES_SCOPE } from "../../client/sign-in.ts";
import { cluster, secretMissing } from "../../kinds/cluster.ts";
import { AZURE_KINDS } from "../../kinds/index.ts";
import { pool } from "../../kinds/pool.ts";
import { getGroup, resourceGroup } from "../../kinds/resource-group.ts";
import { roleAssignment } from "../../kinds/role-assignment.ts";
import type { AzureRule } from "./rule.ts";

export const providers: AzureRule = {
  id: "azure-provider",
  description:
    "The subscription is not registered for a resource provider that the cluster needs. A warning if `apply` may register it",
  looksAt: "the resource providers",
  async *check({ client, spec, diff }) {
    const missing = (await missingProviders(client, spec, diff.intents)).filter(({ state }) => state !== "Registering");
    if (missing.length === 0) return;
    const held = await permissionsAt(client, `/subscriptions/${client.subscription}`);
    for (const { path, namespace } of missing) {
      const command = `\`az provider register --wait --namespace ${namespace} --subscription ${client.subscription}\``;
      const message = `the subscription is not registered for ${namespace}`;
      yield held?.length && !allows(held, `${namespace}/register/action`)
        ? {
            path,
            message: `${message}, and you may not register it`,
            fix: `have one of its Contributors run ${command}`,
          }
        : {
            path,
            severity: "warning",
            message,
            fix: `let \`apply\` register it, as its plan will say, or run ${command}`,
          };
    }
  },
};

const actionOn = (kind: string, verb: string) =>
  `${kind === resourceGroup.name ? "Microsoft.Resources/subscriptions/resourceGroups" : AZURE_KINDS.find(({ name }) => name === kind)?.type}/${verb}`;

export const permissions: AzureRule = {
  id: "azure-permission",
  description: "The caller's roles do not allow a change that `apply` would make, or its scope does not exist",
  looksAt: "the caller's permissions",
  needsLookUps: true,
  async *check({ client, spec, diff }) {
    if (changesNothing(diff)) return;
    const home = (await getGroup(client)) ? client.groupId : `/subscriptions/${client.subscription}`;
    const needs = new Map<string, string[]>();
    const need = (action: string, scope: unknown) =>
      needs.set(action, [...(needs.get(action) ?? []), typeof scope === "string" ? scope : home]);
    need(`${ZONE_TYPE}/TXT/write`, home);
    for (const { action, resource } of diff.intents)
      if (action !== "keep") need(actionOn(resource.kind, "write"), resource.props.parent);
    for (const { kind } of diff.surplus) if (kind !== roleAssignment.name) need(actionOn(kind, "delete"), home);
    for (const { props } of coming(diff, pool))
      need("Microsoft.Network/virtualNetworks/subnets/join/action", props.vnetSubnetID);
    for (const id of coming(diff, cluster).length > 0
      ? [spec.managedControlPlane.role, spec.azure.kubeletIdentity]
      : [])
      if (id) need("Microsoft.ManagedIdentity/userAssignedIdentities/assign/action", id);

    const scopes = [...invert(needs)];
    const allHeld = await Promise.all(scopes.map(([scope]) => permissionsAt(client, scope)));
    for (const [index, [scope, needed]] of scopes.entries()) {
      const held = allHeld[index];
      const actions = [...new Set(needed)].filter((action) => !allows(held ?? [], action));
      if (actions.length === 0) continue;
      const roles = [
        ...(actions.some((action) => !action.startsWith(roleAssignment.type)) ? ["Contributor"] : []),
        ...(actions.some((action) => action.startsWith(roleAssignment.type))
          ? ["Role Based Access Control Administrator"]
          : []),
      ];
      const isOnlyRoles =
        actions.every((action) => action.startsWith(roleAssignment.type)) && coming(diff, cluster).length > 0;
      const orOwn = isOnlyRoles ? "; or bring an identity and a group, in controlPlane.role and access.admins" : "";
      yield {
        message: `${client.caller.objectId} may not ${listOf(actions, "or")} on ${scope}`,
        fix: `ask for ${listOf(roles, "and")} there${scope === home ? orOwn : ", and check that it exists"}`,
        // The caller has read here, so a list without even that leaves something out, such as delegated access.
        ...(scope === home && held?.length === 0 && { severity: "warning" }),
      };
    }
  },
};

/** Asking now also leaves the token in the Azure CLI's cache, while a pipeline's assertion is still good. */
export const kubernetesToken: AzureRule = {
  id: "azure-kubernetes-token",
  description: "Entra gives these credentials no token for the cluster's API",
  looksAt: "the sign-in to Kubernetes",
  async *check({ client }) {
    try {
      await client.token(KUBERNETES_SCOPE);
    } catch (error) {
      if (!(error instanceof SlipwayError)) throw error;
      const message =
        "Entra ID issues these credentials no token for the Kubernetes API, so you could not use the cluster once it is created";
      for (const { fix, evidence } of error.findings) yield { message, fix, evidence };
    }
  },
};

export const secretIsSet: AzureRule = {
  id: "secret-missing",
  isGuard: true,
  description:
    "The variable that should hold the service principal's secret is not set, and the cluster is still to be made",
  looksAt: "the environment",
  async *check({ spec, diff }) {
    const variable = spec.azure.servicePrincipal?.secretEnv;
    if (variable && coming(diff, cluster).length > 0 && !process.env[variable]) yield secretMissing(variable);
  },
};

export const principalHasRole: AzureRule = {
  id: "object-id-missing",
  description: "Warns that a service principal has no `objectId` to give its role on the network to",
  looksAt: "the service principal",
  async *check({ spec, diff }) {
    const principal = spec.azure.servicePrincipal;
    if (!principal || principal.objectId || coming(diff, cluster).length === 0) return;
    yield {
      path: "azure.servicePrincipal",
      message:
        "the service principal needs Network Contributor on the subnet, which Slipway cannot give without its objectId",
      fix: `add the objectId that \`az ad sp show --id ${principal.clientId} --query id\` prints`,
      // It may have that role from the subscription.
      severity: "warning",
    };
  },
};

export const apiReach: AzureRule = {
  id: "api-reach",
  description: "Warns that a private or restricted API may be out of reach for this machine, or for the nodes",
  looksAt: "the API's endpoint",
  async *check({ spec: { access }, diff }) {
    const intent = diff.intents.find(({ resource }) => resource.kind === cluster.name);
    if (
      !intent ||
      (intent.action !== "create" && !intent.differences.some(({ field }) => field.startsWith("apiServer")))
    )
      return;
    const severity = "warning";
    if (!access.api.public) {
      const fix = "run `apply` from the cluster's network or one joined to it, or with --no-wait";
      yield {
        severity,
        path: "access.api.public",
        message: "the API will answer only inside the cluster's network",
        fix,
      };
    } else if (!access.api.allow.includes("0.0.0.0/0")) {
      // AKS adds the nodes' address by itself only where they leave through its load balancer.
      const who =
        intent.resource.props["networkProfile.outboundType"] === "loadBalancer"
          ? "this machine's"
          : "this machine's, and that of the subnet's firewall or NAT gateway";
      yield {
        severity,
        path: "access.api.allow",
        message: "the API will answer only these addresses",
        fix: `check that they include ${who}`,
      };
    }
  },
};
