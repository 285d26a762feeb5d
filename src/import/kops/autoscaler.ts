import { groupBy } from "../../core/util/collections.ts";
import { asLabel } from "../../core/util/names.ts";
import { type Draft, textsBy } from "../draft.ts";
import type { Setting } from "../setting.ts";
import { amountsOf } from "./charts.ts";
import { flagOf } from "./components.ts";

const IS_FLAG =
  /^(expander|balanceSimilarNodeGroups|scaleDown|skipNodesWith|newPodScaleUpDelay|maxNodeProvisionTime|cordonNodeBeforeTerminating|awsUseStaticInstanceList|emitPerNodegroupMetrics)/;

/** A group that has taken another's place has a hash after its name. */
const patternFor = (group: Setting) =>
  `-pool-${asLabel(group.get("metadata.name").peek() ?? "") || "nodes"}(-[0-9a-f]{5})?$`;

/** By priority, the patterns for the names of Auto Scaling groups. */
function prioritiesOf(autoscaler: Setting, groups: Setting[]): [string, string[]][] {
  const priorityOf = (group: Setting) => group.get("spec.autoscalePriority").text() ?? "0";
  const ofGroups = [...groupBy(groups, priorityOf)];
  const custom = autoscaler.get("customPriorityExpanderConfig");
  if (!custom.exists) return ofGroups.map(([priority, some]) => [priority, some.map(patternFor)]);
  const message = "the priority expander's patterns are now held against groups named CLUSTER-pool-NAME";
  custom.note(message, "check them in the add-on's expanderPriorities", true);
  return custom.entries().map(([priority, patterns]) => [priority, patterns.texts()]);
}

/** As text, since the chart would quote a map's keys, and the autoscaler takes only numbers. */
function priorityConfigOf(autoscaler: Setting, groups: Setting[]): string | undefined {
  if (autoscaler.get("expander").peek() !== "priority") return undefined;
  if (autoscaler.get("createPriorityExpanderConfig").flag() === false) return undefined;
  const lines = prioritiesOf(autoscaler, groups).map(
    ([priority, patterns]) => `${priority}: ${JSON.stringify(patterns)}\n`,
  );
  return lines.join("") || undefined;
}

/** The values of the add-on, whose flags are kOps's keys with hyphens. `groups` are those of nodes. */
export function autoscalerValuesOf(autoscaler: Setting, groups: Setting[]): Draft {
  const flags = autoscaler.entries().filter(([key]) => IS_FLAG.test(key));
  const message = "the autoscaler has the image that suits the cluster's version";
  autoscaler.get("image").differs(message, "name another in the add-on's values");
  return {
    extraArgs: {
      ...Object.fromEntries(flags.map(([key, value]) => [flagOf(key), value])),
      "ignore-daemonsets-utilization": autoscaler.get("ignoreDaemonSetsUtilization"),
    },
    expanderPriorities: priorityConfigOf(autoscaler, groups),
    resources: { requests: amountsOf(autoscaler, "Request") },
    podAnnotations: textsBy(autoscaler.get("podAnnotations")),
  };
}
