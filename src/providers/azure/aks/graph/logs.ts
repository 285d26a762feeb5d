import { declare } from "../../../../core/engine/kind.ts";
import { type Ref, type Resource, ref } from "../../../../core/engine/resource.ts";
import { DEFAULT_RETENTION_DAYS } from "../../../../core/spec/fields/security.ts";
import { fit } from "../../../../core/util/names.ts";
import { diagnosticSetting, SETTING_NAME, workspace } from "../../kinds/logs.ts";
import { ASSOCIATION_NAME, collectionLink, collectionRule } from "../../kinds/monitoring.ts";
import type { AksSpec } from "../fields.ts";
import type { Facts } from "./facts.ts";

/** An adopted cluster's name may have underscores, which neither a workspace's nor a rule's can. */
const nameFor = ({ name }: AksSpec, longest: number) => fit(`${name.replaceAll("_", "-")}-logs`, longest);

const streams = ["Microsoft-ContainerInsights-Group-Default"];

/** With a managed identity, the monitoring add-on collects nothing until a rule is linked to the cluster. */
export function logCollection(spec: AksSpec, facts: Facts, clusterId: Ref<string>, after: Resource[]): Resource[] {
  const { logAnalyticsWorkspace: workspaceResourceId, servicePrincipal } = spec.azure;
  if (!workspaceResourceId || servicePrincipal) return [];
  const extensionSettings = { dataCollectionSettings: { enableContainerLogV2: true } };
  const rule = declare(
    collectionRule,
    nameFor(spec, 64),
    {
      location: facts.workspaceLocation ?? spec.region,
      tags: spec.tags,
      kind: "Linux",
      "dataSources.extensions": [
        { name: ASSOCIATION_NAME, extensionName: "ContainerInsights", streams, extensionSettings },
      ],
      "destinations.logAnalytics": [{ name: "workspace", workspaceResourceId }],
      dataFlows: [{ streams, destinations: ["workspace"] }],
      inherited: facts.inheritedByRule,
    },
    { after, sources: { "destinations.logAnalytics": "azure.logAnalyticsWorkspace" } },
  );
  return [
    rule,
    declare(collectionLink, ASSOCIATION_NAME, { parent: clusterId, dataCollectionRuleId: ref(rule, "id") }),
  ];
}

const AUDIT = "kube-audit";

/** The categories to keep. Where the file is silent, a running cluster keeps its own, if it still has a workspace. */
export function logTypesOf(
  { logs, azure }: AksSpec,
  { kept, earlierFeatures }: Pick<Facts, "kept" | "earlierFeatures">,
): string[] {
  if (logs?.types) return [...new Set(logs.types.map((type) => (type === "audit" ? AUDIT : type)))];
  const hasWorkspace = azure.logAnalyticsWorkspace !== undefined || kept?.retentionDays !== undefined;
  if (!logs && !hasWorkspace) return [];
  // The tag goes on with the cluster, so a run that dies before the setting is made does not lose the default.
  return kept?.logTypes ?? (logs || !kept || earlierFeatures.includes("audit") ? [AUDIT] : []);
}

export function controlPlaneLogs(spec: AksSpec, facts: Facts, clusterId: Ref<string>, after: Resource[]): Resource[] {
  const types = logTypesOf(spec, facts);
  if (types.length === 0) return [];
  const own = declare(
    workspace,
    nameFor(spec, 63),
    {
      location: spec.region,
      tags: spec.tags,
      "properties.sku.name": "PerGB2018",
      retentionInDays: spec.logs?.retentionDays ?? facts.kept?.retentionDays ?? DEFAULT_RETENTION_DAYS,
    },
    { after, sources: { location: "region", retentionInDays: "logs.retentionDays" } },
  );
  const { logAnalyticsWorkspace: users } = spec.azure;
  const setting = declare(
    diagnosticSetting,
    SETTING_NAME,
    {
      parent: clusterId,
      workspaceId: users ?? ref(own, "id"),
      logAnalyticsDestinationType: "Dedicated",
      logs: types.map((category) => ({ category, enabled: true })),
    },
    { sources: { logs: "logs.types", workspaceId: "azure.logAnalyticsWorkspace" } },
  );
  return users ? [setting] : [own, setting];
}
