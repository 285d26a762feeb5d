import type { ExportedCluster, Rendering } from "../../../core/export/exporter.ts";
import { shellAssignments, shellWord } from "../../../kubeadm/bootstrap/shell.ts";
import { addon } from "../kinds/eks/addon.ts";
import functions from "./scripts/upgrade.sh?raw";

export const UPGRADE_FILE = "upgrade.sh";

/** It is moved last, so that its version tells whether an upgrade has been finished. */
export const LAST_ADDON = "kube-proxy";

/** A script that the export writes: what it is for, its values, the functions of a file of ours, and their calls. */
export const scriptOf = (about: string, values: Record<string, string>, body: string, calls: string[]): string =>
  `#!/bin/sh\n# ${about}\nset -e\n${shellAssignments(values)}\n${body.replace(/^# shellcheck .*\n/, "")}\n${calls.join("\n")}\n`;

/** Terraform cannot move the VPC CNI in steps, and an import leaves every version as it is. */
export const terraformMoves = (name: string, isImported: boolean): boolean => name !== "vpc-cni" && !isImported;

/** Adds the script that brings to the control plane's version what the format leaves behind. */
export function withUpgradeScript(rendering: Rendering, exported: ExportedCluster): Rendering {
  const { cluster, region, format, graph, running } = exported;
  const isStack = format === "cloudformation";
  const names = graph
    .filter(({ kind, props }) => kind === addon.name && !props.version)
    .filter(({ name }) => isStack || !terraformMoves(name, running.size > 0))
    .map(({ name }) => name)
    .sort((a, b) => Number(a === LAST_ADDON) - Number(b === LAST_ADDON));
  if (names.length === 0 && !(isStack && exported.target === "eks")) return rendering;
  const what = isStack
    ? "the managed node groups and EKS's add-ons"
    : running.size > 0
      ? "EKS's add-ons"
      : "the VPC CNI";
  const calls = [...(isStack ? ["upgrade_groups"] : []), ...names.map((name) => `upgrade_addon ${shellWord(name)}`)];
  const script = scriptOf(`Brings ${what} to the control plane's version.`, { region, cluster }, functions, calls);
  const text = isStack
    ? `Another \`version\` in the template upgrades only the control plane. The update above then runs this for ${what}:`
    : `After another \`version\` has been applied, upgrade ${what} to it:`;
  return {
    ...rendering,
    files: new Map([...rendering.files, [UPGRADE_FILE, script]]),
    manualSteps: [...rendering.manualSteps, { when: "change", text, command: `sh ${UPGRADE_FILE}` }],
  };
}
