import { GUARDED } from "../../../core/export/exporter.ts";
import { block } from "../../../core/export/terraform/hcl.ts";
import { type AzureExporters, armPart, importId } from "../export/exporter.ts";
import { categoriesOf, diagnosticSetting, workspace } from "./logs.ts";

export const logExporters = {
  workspace(props, it) {
    const tags = it.stamp(props.tags);
    return {
      topic: "logs",
      terraform: {
        type: "azurerm_log_analytics_workspace",
        body: {
          name: it.name,
          resource_group_name: it.group,
          location: props.location,
          sku: props["properties.sku.name"],
          retention_in_days: props.retentionInDays,
          tags,
        },
        id: importId(it.live),
        lifecycle: { keep: GUARDED },
      },
      arm: armPart(workspace, [it.name], { ...props, tags }),
    };
  },

  diagnosticSetting: (props, { name, live }) => ({
    topic: "logs",
    label: "control_plane",
    terraform: {
      type: "azurerm_monitor_diagnostic_setting",
      body: {
        name,
        target_resource_id: props.parent,
        log_analytics_workspace_id: props.workspaceId,
        log_analytics_destination_type: props.logAnalyticsDestinationType,
        enabled_log: categoriesOf(props.logs).map((category) => block({ category })),
      },
      id: importId(live)?.replace(/\/providers\/[^/]+\/diagnosticSettings\//i, "|"),
    },
    arm: { ...armPart(diagnosticSetting, [name], props), scope: props.parent },
  }),
} satisfies Partial<AzureExporters>;
