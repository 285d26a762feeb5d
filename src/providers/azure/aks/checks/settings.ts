import { clusterName } from "../../../../core/adoption/name.ts";
import { errorIf, mostWorkers, POOL_SIZES, poolsOf, rule, withPaths } from "../../../../core/checks/rule.ts";
import { tagKeysOf } from "../../../../core/checks/tags.ts";
import { quote } from "../../../../core/spec/words.ts";
import { alike } from "../../kinds/fields.ts";
import { type AksSpec, GUID } from "../fields.ts";
import { policiesOf } from "../graph/identity-names.ts";
import { isFree } from "./limits.ts";

const aksIngress = rule(
  {
    "aks-ingress-identity":
      "The ingress add-on is listed for an AKS cluster that has a service principal, and it needs a managed identity",
  },
  function* (spec: AksSpec) {
    if (!spec.azure.servicePrincipal) return;
    for (const [{ kind, name }, path] of withPaths(spec.addons, "addons")) {
      if (kind !== "builtIn" || name !== "ingress") continue;
      yield {
        rule: "aks-ingress-identity",
        path,
        message: "the ingress add-on works only on a cluster with a managed identity",
        fix: "remove the add-on, or remove azure.servicePrincipal",
        seeAlso: "azure.servicePrincipal",
      };
    }
  },
);

const WORKSPACE =
  /^\/subscriptions\/[\da-f-]{36}\/resourceGroups\/[^/]+\/providers\/Microsoft\.OperationalInsights\/workspaces\/[^/]+$/i;

/** AKS copies a cluster's tags to its private DNS zone, which takes 15. AKS adds one, and Slipway up to six. */
const MOST_PRIVATE_TAGS = 8;

const aksSettings = rule(
  {
    "invalid-workspace": "`logAnalyticsWorkspace` is not the resource id of a Log Analytics workspace",
    "service-principal": "A service principal's `objectId` is its `clientId`",
    "kubenet-retires": "Warns that AKS retires kubenet",
    "aks-legacy-logs": "Warns that a cluster with a service principal sends its logs in a way that Azure has retired",
    "aks-private-tags": "Warns that a private cluster has more tags than its DNS zone takes",
    "aks-ssh-allow": "`access.ssh.allow` is set for an existing subnet, which Slipway never changes",
  },
  function* (spec: AksSpec) {
    const { logAnalyticsWorkspace: workspace, servicePrincipal: principal } = spec.azure;
    if (workspace && !WORKSPACE.test(workspace)) {
      yield {
        rule: "invalid-workspace",
        path: "azure.logAnalyticsWorkspace",
        message: "this is not the resource id of a Log Analytics workspace",
        fix: 'use the id that "az monitor log-analytics workspace show" prints',
      };
    }
    if (principal && alike(principal.objectId, principal.clientId)) {
      yield {
        rule: "service-principal",
        path: "azure.servicePrincipal.objectId",
        uses: ["azure.servicePrincipal.clientId"],
        message:
          "objectId repeats the application's clientId, and roles are assigned to the service principal's own object id",
        fix: `use the id that "az ad sp show --id ${principal.clientId} --query id" prints`,
      };
    }
    if (spec.azure.networkPlugin === "kubenet") {
      yield {
        rule: "kubenet-retires",
        severity: "warning",
        path: "azure.networkPlugin",
        message: "AKS retires kubenet on 2028-03-31",
        fix: 'use "networkPlugin: overlay" for a new cluster',
      };
    }
    if (workspace && principal) {
      yield {
        rule: "aks-legacy-logs",
        severity: "warning",
        path: "azure.logAnalyticsWorkspace",
        message:
          "logs may not arrive: with a service principal they use legacy authentication, which Azure retired on 2026-09-30",
        fix: "for a new cluster, remove azure.servicePrincipal, so that it gets a managed identity",
        seeAlso: "azure.servicePrincipal",
      };
    }
    const mostTags = MOST_PRIVATE_TAGS - (spec.azure.cluster ? 1 : 0);
    if (!spec.access.api.public && tagKeysOf(spec).length > mostTags) {
      yield {
        rule: "aks-private-tags",
        severity: "warning",
        path: "tags",
        underline: "key",
        message:
          "AKS may fail to tag this private cluster's DNS zone, which takes 15 tags, its own and Slipway's included",
        fix: `use at most ${mostTags - (spec.id ? 1 : 0)}`,
        seeAlso: "access.api.public",
      };
    }
    if (spec.network.existing && spec.access.ssh?.allow.length) {
      yield {
        rule: "aks-ssh-allow",
        path: "access.ssh.allow",
        message: "on an existing subnet, its own security group decides who reaches port 22",
        fix: "remove this, and put the rule in that group",
        seeAlso: "network.existing",
      };
    }
  },
);

const AZURE_SUBNET =
  /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+\/providers\/Microsoft\.Network\/virtualNetworks\/[^/]+\/subnets\/[^/]+$/i;
const KEPT_BY_AZURE = /\/(?:Gateway|AzureFirewall(?:Management)?|AzureBastion|RouteServer)Subnet$/i;

const existingNetwork = rule(
  {
    "existing-subnet":
      "A subnet's id is not one of Azure's, or it is a second subnet, one that Azure keeps for a service, or one in another subscription",
  },
  function* (spec: AksSpec) {
    const subnets = withPaths(spec.network.existing?.subnetIds ?? [], "network.existing.subnetIds");
    for (const [index, [id, path]] of subnets.entries()) {
      if (index > 0) {
        yield {
          rule: "existing-subnet",
          path,
          message: "a cluster on aks uses one subnet",
          fix: "keep only the first",
        };
      } else if (!AZURE_SUBNET.test(id)) {
        yield {
          rule: "existing-subnet",
          path,
          message: `${quote(id)} is not the id of a subnet on Azure`,
          fix: 'use the id that "az network vnet subnet show" prints',
        };
      } else if (KEPT_BY_AZURE.test(id)) {
        const message = `Azure keeps ${id.split("/").at(-1)} for the service that it is named after`;
        yield { rule: "existing-subnet", path, message, fix: "use a subnet of the cluster's own" };
      } else if (spec.azure.subscription && !alike(id.split("/")[2], spec.azure.subscription)) {
        const message = "this subnet is in another subscription than the cluster, which AKS does not allow";
        const fix = "use a subnet of the cluster's subscription, or change azure.subscription";
        yield { rule: "existing-subnet", path, message, fix, seeAlso: "azure.subscription" };
      }
    }
  },
);

const poolSubnets = rule(
  { "pool-subnets": "A pool's `subnets` is not one subnet of the network that `network.existing` is in" },
  function* (spec: AksSpec) {
    const networkOf = (id = "") => id.replace(/\/subnets\/[^/]+$/i, "");
    const [main] = spec.network.existing?.subnetIds ?? [];
    for (const [{ subnets }, at] of poolsOf(spec)) {
      if (!Array.isArray(subnets)) continue;
      const [id = "", second] = subnets;
      const finding = { rule: "pool-subnets", path: `${at}.subnets`, uses: ["network.existing"] } as const;
      if (!main) {
        const message = "Slipway's own network has one subnet, which all pools share";
        yield { ...finding, message, fix: "remove this, or use a network of your own in network.existing" };
      } else if (second) {
        yield { ...finding, message: "a pool on aks runs in one subnet", fix: "keep only one" };
      } else if (!AZURE_SUBNET.test(id) || KEPT_BY_AZURE.test(id) || !alike(networkOf(id), networkOf(main))) {
        const message = "AKS needs all pools in one virtual network, and this is none of its subnets for nodes";
        yield { ...finding, message, fix: `use a subnet of ${networkOf(main)}` };
      }
    }
  },
);

const MOST_NODES_WHEN_FREE = 10;

const freeTier = rule(
  { "aks-free-tier": "Warns of more than ten nodes on AKS's Free tier" },
  function* (spec: AksSpec) {
    const nodes = mostWorkers(spec);
    if (!isFree(spec) || nodes <= MOST_NODES_WHEN_FREE) return;
    yield {
      rule: "aks-free-tier",
      severity: "warning",
      path: spec.azure.tier ? "azure.tier" : "pools",
      uses: [...POOL_SIZES, "azure.tier"],
      underline: spec.azure.tier ? undefined : "key",
      message: `the pools may reach ${nodes} nodes, and the Free tier has no SLA and is meant for up to ${MOST_NODES_WHEN_FREE}`,
      fix: 'write "azure: { tier: standard }"',
    };
  },
);

const LONGEST_LABEL = 63;

const overlayNames = rule(
  {
    "aks-overlay-name":
      "With the overlay plugin, the name of the subnet, its network or their group is over 63 characters. A name that is invalid as a label value for another reason is a warning",
  },
  function* ({ azure, network }: AksSpec) {
    if (azure.networkPlugin !== "overlay" || network.cni === "none") return;
    const [subnetId] = network.existing?.subnetIds ?? [];
    const [, , , , group, , , , vnet, , subnet] = subnetId && AZURE_SUBNET.test(subnetId) ? subnetId.split("/") : [];
    const names = subnetId
      ? { "resource group": group, network: vnet, subnet }
      : { "resource group": azure.resourceGroup };
    for (const [what, name = "none"] of Object.entries(names)) {
      const isTooLong = name.length > LONGEST_LABEL;
      if (!isTooLong && /^[a-z\d]([\w.-]*[a-z\d])?$/i.test(name)) continue;
      const fault = isTooLong ? `has ${name.length} characters` : "has a character that a label cannot have there";
      yield {
        rule: "aks-overlay-name",
        ...errorIf(isTooLong),
        path: subnetId ? "network.existing.subnetIds[0]" : "azure.resourceGroup",
        uses: ["name", "azure.networkPlugin", "network.existing"],
        message: `with the overlay plugin the name of the ${what} becomes a node label, and ${name} ${fault}`,
        fix: `${subnetId ? `use a ${what} whose name has` : "set azure.resourceGroup to"} at most ${LONGEST_LABEL} letters, digits and inner "-_.", or use "networkPlugin: azure"`,
      };
    }
  },
);

const podRange = rule(
  { "conflicting-fields": "`podCidr` is set, and the azure plugin does not use it" },
  function* (spec: AksSpec) {
    if (!spec.network.podCidr || spec.azure.networkPlugin !== "azure") return;
    yield {
      rule: "conflicting-fields",
      path: "network.podCidr",
      message: "with the azure plugin pods take addresses from the nodes' subnet, so podCidr would not be used",
      fix: 'remove it, or use "networkPlugin: overlay"',
      seeAlso: "azure.networkPlugin",
    };
  },
);

const principals = rule(
  {
    "invalid-group-id": "An admin or a user is not given by an object id of Entra",
    "invalid-role": "An identity or a pool has an AWS policy in place of an Azure role",
  },
  function* (spec: AksSpec) {
    for (const [admin, path] of withPaths(spec.access.admins, "access.admins")) {
      if (GUID.test(admin)) continue;
      const fix = 'use the id that "az ad group show --group NAME" prints';
      yield { rule: "invalid-group-id", path, message: `${quote(admin)} is not the id of an Entra group`, fix };
    }
    for (const [{ principal }, at] of withPaths(spec.access.users, "access.users")) {
      if (GUID.test(principal)) continue;
      const [message, fix] = [
        `${quote(principal)} is not an object id`,
        'use the id that "az ad user show --id NAME" prints',
      ];
      yield { rule: "invalid-group-id", path: `${at}.principal`, message, fix };
    }
    for (const [, path] of policiesOf(spec).filter(([policy]) => policy.startsWith("arn:"))) {
      yield {
        rule: "invalid-role",
        path,
        message: "this is a policy of AWS",
        fix: "name an Azure role, such as Reader",
      };
    }
  },
);

export const SETTING_RULES = {
  aksIngress,
  aksSettings,
  clusterName: clusterName<AksSpec>(({ azure }) => azure.subscription !== undefined),
  existingNetwork,
  freeTier,
  overlayNames,
  poolSubnets,
  podRange,
  principals,
};
