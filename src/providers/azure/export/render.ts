import { keyOf, type Resource } from "../../../core/engine/resource.ts";
import { placeholder } from "../../../core/export/deferred-value.ts";
import { entriesOf, withNotes, withPlaceholders } from "../../../core/export/entries.ts";
import type { Format, ManualStep, Rendering } from "../../../core/export/exporter.ts";
import type { RunningCluster } from "../../../core/export/running.ts";
import { block } from "../../../core/export/terraform/hcl.ts";
import { terraformFiles } from "../../../core/export/terraform/write.ts";
import { desiredSteps } from "../../../core/export/undeployed-edits.ts";
import { snakeCase } from "../../../core/export/words.ts";
import { publicKeyOf } from "../../../core/spec/public-key.ts";
import { failure } from "../../../core/util/error.ts";
import { shellWord } from "../../../kubeadm/bootstrap/shell.ts";
import type { AksSpec } from "../aks/fields.ts";
import { autoscales, type Facts, groupIn, mayGoByGroup, nodeGroupOf } from "../aks/graph/facts.ts";
import { aksGraph } from "../aks/graph/index.ts";
import { guessedFacts, type Unknowns } from "../aks/resolve/offline.ts";
import { cloudOf, LEAST_RSA_BITS } from "../catalog/index.ts";
import { clusterExporters } from "../kinds/cluster.export.ts";
import { identityExporters } from "../kinds/identity.export.ts";
import { AZURE } from "../kinds/index.ts";
import { logExporters } from "../kinds/logs.export.ts";
import { maintenanceExporters } from "../kinds/maintenance.export.ts";
import { monitoringExporters } from "../kinds/monitoring.export.ts";
import { networkExporters } from "../kinds/network.export.ts";
import { poolExporters } from "../kinds/pool.export.ts";
import { clusterLock, lockSteps } from "./arm/lock.ts";
import { withRouteTable } from "./arm/route-table.ts";
import { armFiles, armLiteral } from "./arm/write.ts";
import { type AzureExporters, azurePlaceholder, type GroupScope } from "./exporter.ts";

/** A new kind fails to compile here until the .export.ts file of its service has an exporter for it. */
const AZURE_EXPORTERS: AzureExporters = {
  ...clusterExporters,
  ...poolExporters,
  ...networkExporters,
  ...identityExporters,
  ...monitoringExporters,
  ...logExporters,
  ...maintenanceExporters,
};

const current = (name: string, attribute: string, arm: string) =>
  azurePlaceholder({
    name,
    description: name,
    arm,
    terraform: {
      expression: `data.azurerm_client_config.current.${attribute}`,
      data: [block({}, "azurerm_client_config", "current")],
    },
  });

const CALLER = current("caller", "object_id", "deployer().objectId");
const SUBSCRIPTION = current("subscription", "subscription_id", "subscription().subscriptionId");

function identityIds(id: string, label: string) {
  const source = ["azurerm_user_assigned_identity", label];
  const data = [block({ name: id.replace(/.*\//, ""), resource_group_name: groupIn(id) }, ...source)];
  const lookUp = (property: string) =>
    azurePlaceholder({
      name: `${label}_${snakeCase(property)}`,
      description: `Of ${id}`,
      arm: `reference(${armLiteral(id)}, '${AZURE.identity.apiVersion}').${property}`,
      terraform: { expression: `data.${source.join(".")}.${snakeCase(property)}`, data },
    });
  return { clientId: lookUp("clientId"), principalId: lookUp("principalId") };
}

const unknownsOf = ({ azure }: AksSpec): Unknowns => ({
  caller: CALLER,
  identity: identityIds,
  groupOf(what) {
    const group = placeholder({ name: `${snakeCase(what)}_group`, description: `The resource group of the ${what}` });
    return `/subscriptions/${azure.subscription?.toLowerCase() ?? SUBSCRIPTION}/resourceGroups/${group}`;
  },
});

/** The graph of a new cluster, with look-ups and parameters for what `apply` asks the subscription. */
async function openGraph(spec: AksSpec): Promise<Resource[]> {
  const outboundType = placeholder({
    name: "outbound_type",
    default: "loadBalancer",
    description:
      "userDefinedRouting if the subnet has a default route of its own, and userAssignedNATGateway if a NAT gateway",
  }) as Facts["outboundType"];
  return aksGraph(spec, {
    ...guessedFacts(spec, unknownsOf(spec)),
    publicKey: await publicKeyOf(spec.access, LEAST_RSA_BITS),
    workspaceLocation: placeholder({
      name: "workspace_location",
      default: spec.region,
      description: "The region of the Log Analytics workspace",
    }),
    ...(spec.network.existing && { outboundType }),
  });
}

function azureSteps(spec: AksSpec, format: Format, { flags }: GroupScope): ManualStep[] {
  const { network, azure, name } = spec;
  const manualSteps: (ManualStep | false | undefined)[] = [
    azure.networkPlugin === "kubenet" &&
      network.existing && {
        when: "before",
        text: "If the subnet has a route table, kubenet needs the role Network Contributor on that too, and the export does not know of it.",
      },
    mayGoByGroup(spec) && {
      when: "before",
      text: "Whoever deploys gets no role in the cluster. The groups in `access.admins` are its administrators.",
    },
    format === "arm" && {
      when: "change",
      text: "AKS takes a pool's new version and its new size only one after the other, so deploy one edit and then the next. Before a `max` goes below a pool's size, shrink that pool.",
    },
    ...desiredSteps(spec.pools, (pool) => autoscales(spec, pool)),
    {
      when: "removal",
      text: `Azure deletes the claims' volumes with the cluster. To keep them, move them out of ${nodeGroupOf(spec)} first.`,
    },
    format === "arm"
      ? {
          when: "removal",
          text: "Lift the guard. Then, if the resource group holds nothing else:",
          command: `az group delete ${flags}`,
        }
      : { when: "removal", text: "Lift the guard, and then:", command: "tofu destroy" },
    format === "arm" &&
      network.existing && {
        when: "removal",
        text: "The cluster's role assignment on your network stays. Delete it before you deploy this cluster again.",
      },
    ...(format === "arm" ? lockSteps(name, flags) : []),
  ];
  return manualSteps.flatMap((step) => step || []);
}

export async function renderAzure(spec: AksSpec, format: Format, found?: RunningCluster): Promise<Rendering> {
  const { name: cluster, target, region, azure } = spec;
  // Azure takes any letter in a group's name, and azurerm only those of ASCII.
  if (format === "terraform" && !/^[-\w.()]+$/.test(azure.resourceGroup)) {
    throw failure({
      rule: "export-format",
      path: "azure.resourceGroup",
      message: `Terraform's azurerm provider does not take the name "${azure.resourceGroup}"`,
      fix: "export arm, or name the group with A to Z, digits, dashes, underscores, periods and parentheses",
    });
  }
  const graph = withPlaceholders(found?.graph ?? (await openGraph(spec)));
  const group = graph.find(({ kind }) => kind === AZURE.resourceGroup.name);
  const subscription = azure.subscription?.toLowerCase() ?? SUBSCRIPTION;
  const scope: GroupScope = {
    subscription,
    groupId: `/subscriptions/${subscription}/resourceGroups/${azure.resourceGroup}`,
    group: group ? placeholder({ resource: keyOf(group), output: "name" }) : azure.resourceGroup,
    flags: `${azure.subscription ? `--subscription ${azure.subscription} ` : ""}--resource-group ${shellWord(azure.resourceGroup)}`,
  };
  const exported = { cluster, target, region, format, graph, running: found?.running ?? new Map(), ...scope };
  const entries = entriesOf(exported, AZURE, AZURE_EXPORTERS);
  const settings = {
    subscription_id: azure.subscription,
    environment: cloudOf(region).names.terraform,
    features: block({}),
  };
  const fixed = { subscription, network: spec.network.existing ? "existing" : spec.network.cidr };
  const rendering =
    format === "arm"
      ? armFiles([...withRouteTable(spec, entries, scope.flags), clusterLock(cluster)], exported)
      : terraformFiles(exported, entries, { name: "azurerm", version: "~> 4.74", settings }, spec.tags, { fixed });
  return withNotes(rendering, entries, azureSteps(spec, format, scope));
}
