import { addonsInside } from "../addons/declared.ts";
import type { Spec } from "../spec/spec.ts";
import { listOf } from "../spec/words.ts";
import type { Format, ManualStep, Rendering } from "./exporter.ts";

/** What goes in through the Kubernetes API, which no format reaches. */
function addonSteps(spec: Spec): ManualStep[] {
  const names = addonsInside(spec).map(({ name }) => name);
  const text = `Install the Kubernetes objects of the add-on${names.length > 1 ? "s" : ""} ${listOf(names, "and")}, which no export carries:`;
  return names.length > 0 ? [{ when: "after", text, command: "slipway addons" }] : [];
}

function rolloutSteps({ rollout, pools }: Spec): ManualStep[] {
  const text =
    "The file's `rollout` says how `slipway apply` replaces nodes, and this format has no way to pace evictions by workload. Only a surge and a drain time-out that the cloud itself takes for a pool are carried. Give each workload that must stay up a PodDisruptionBudget.";
  return [rollout, ...pools.map((pool) => pool.rollout)].some(Boolean) ? [{ when: "change", text }] : [];
}

/** In their order: those of the format, of the add-ons, and of the cluster's resources and cloud. */
export const withManualSteps = (rendering: Rendering, spec: Spec): Rendering => ({
  ...rendering,
  manualSteps: [
    ...rendering.manualSteps,
    ...addonSteps(spec),
    ...(rendering.clusterSteps ?? []),
    ...rolloutSteps(spec),
  ],
});

const code = (command: string, indent = "") => `\`\`\`sh\n${command}\n\`\`\``.replace(/^/gm, indent);

const item = ({ text, command }: ManualStep) => `- ${text}${command ? `\n\n${code(command, "  ")}` : ""}`;

export function readmeOf({ name, target }: Spec, format: Format, { title, manualSteps, deploy }: Rendering): string {
  const section = (heading: string, when: ManualStep["when"]) => {
    const due = manualSteps.filter((step) => step.when === when);
    return due.length > 0 ? [`## ${heading}`, ...due.map(item)] : [];
  };
  return `${[
    `# The ${target} cluster ${name}, for ${title}`,
    `Written by \`slipway export ${format}\`, and yours to keep and edit. Run \`slipway\` commands beside the cluster file.`,
    ...section("First", "before"),
    "## Deploy",
    code(deploy),
    "`slipway kubeconfig`, `status`, `doctor` and `plan` then find the cluster by its tags. `apply`, `restore` and `destroy` refuse it.",
    ...section("Then", "after"),
    ...section("Changing it", "change"),
    ...section("The guard", "guard"),
    ...section("Removing it", "removal"),
  ].join("\n\n")}\n`;
}
