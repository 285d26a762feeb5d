import type { ExportedCluster } from "../../../core/export/exporter.ts";
import { type Body, block } from "../../../core/export/terraform/hcl.ts";
import { pascalCase, unlessEmpty } from "../../../core/export/words.ts";
import { problem } from "../../../core/util/error.ts";
import { type AzureExporters, armPart } from "../export/exporter.ts";
import { maintenanceWindow, WINDOW_NAMES, type Window, type WindowProps } from "./maintenance.ts";

function scheduled({ schedule, startTime, durationHours, utcOffset, notAllowedDates }: Window) {
  const [frequency = "", every] = Object.entries(schedule)[0] ?? [];
  const when: Record<string, unknown> = { ...every };
  return block({
    frequency: pascalCase(frequency),
    interval: when.intervalDays ?? when.intervalWeeks ?? when.intervalMonths,
    day_of_week: when.dayOfWeek,
    day_of_month: when.dayOfMonth,
    week_index: when.weekIndex,
    start_time: startTime,
    duration: durationHours,
    utc_offset: utcOffset,
    not_allowed: unlessEmpty(
      notAllowedDates.map(({ start, end }) => block({ start: `${start}T00:00:00Z`, end: `${end}T00:00:00Z` })),
    ),
  });
}

/** The provider has only the older form for AKS's own releases: whole hours of one day, in UTC. */
function inHours({ schedule: { weekly }, startTime, durationHours, utcOffset, notAllowedDates }: Window, path: string) {
  const first = Number.parseInt(startTime, 10);
  const isPlain = startTime.endsWith(":00") && utcOffset === "+00:00" && notAllowedDates.length === 0;
  if (!isPlain || weekly?.intervalWeeks !== 1 || first + durationHours > 24) {
    const message = "for releases, Terraform's azurerm provider takes only whole hours of one day each week, in UTC";
    throw problem("export-format", path, message, "export arm, or write such a window");
  }
  const hours = Array.from({ length: durationHours }, (_, index) => first + index);
  return block({ allowed: block({ day: weekly.dayOfWeek, hours }) });
}

/** To Terraform's provider, windows are blocks of the cluster. */
export function windowBlocks({ graph, format }: ExportedCluster): Body {
  const blockOf = (name: string, write: typeof inHours) => {
    const found = graph.find((each) => each.kind === maintenanceWindow.name && each.name === name);
    if (!found || format !== "terraform") return undefined;
    return write((found.props as unknown as WindowProps).maintenanceWindow, found.sources.maintenanceWindow ?? "");
  };
  return {
    maintenance_window: blockOf(WINDOW_NAMES.releases, inHours),
    maintenance_window_auto_upgrade: blockOf(WINDOW_NAMES.upgrades, scheduled),
    maintenance_window_node_os: blockOf(WINDOW_NAMES.nodeOS, scheduled),
  };
}

export const maintenanceExporters = {
  maintenanceWindow: (props, it) => ({
    topic: "cluster",
    leftOut: { parent: it.format === "terraform" && "It is a block of the cluster." },
    terraform: [],
    arm: armPart(maintenanceWindow, [it.cluster, it.name], props),
  }),
} satisfies Partial<AzureExporters>;
