import { BOTTLEROCKET_SETTINGS } from "../../providers/aws/eks/graph/bottlerocket-kubelet.ts";
import { documentsIn } from "../documents.ts";
import { addKubeletField, addKubeletFlag, type NodeFields, noFields, splitFlag } from "../kubelet-flags.ts";
import type { Setting } from "../setting.ts";

// How a node group's machines start: the settings of their kubelet, and their script.

/** Where EKS has CoreDNS unless the file names a range. Slipway works it out from its own. */
const USUAL_DNS = ["10.100.0.10", "172.20.0.10"];

/** What eksctl's helper fills in from the group's own labels and taints, and what EKS sets. */
const GROUPS_OWN = /\$\{?NODE_(LABELS|TAINTS)\}?|(eks\.amazonaws\.com|alpha\.eksctl\.io)\/[^,]*/g;

const wordsIn = (text: string) =>
  (text.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));

function addFlags(fields: NodeFields, flags: string[], from: Setting): void {
  for (const flag of flags) addKubeletFlag(fields, ...splitFlag(flag.replace(GROUPS_OWN, ""), from));
}

const NO_EFFECT = /^\s*(#.*|set -[\w -]+|(source|\.) \/var\/lib\/cloud\/scripts\/eksctl\/\S+)?$/;
const OF_EVERY_NODE = /^--(container-runtime|b64-cluster-ca|apiserver-endpoint|use-max-pods)$/;

/** The kubelet's flags in a script that does nothing but call Amazon Linux 2's bootstrap.sh. */
function flagsOfScript(script: string): string[] | undefined {
  const lines = script.replaceAll("\\\n", " ").split("\n");
  const [call, ...others] = lines.filter((line) => !NO_EFFECT.test(line.trim()));
  const [program, _cluster, ...options] = wordsIn(call?.replace(/^\s*sudo /, "") ?? "");
  if (program !== "/etc/eks/bootstrap.sh" || others.length > 0) return undefined;
  const flags: string[] = [];
  for (let at = 0; at < options.length; at += 2) {
    const [option = "", value = ""] = options.slice(at, at + 2);
    if (option === "--kubelet-extra-args") flags.push(...wordsIn(value));
    else if (!OF_EVERY_NODE.test(option) && !(option === "--dns-cluster-ip" && USUAL_DNS.includes(value)))
      return undefined;
  }
  return flags.every((flag) => /^--[\w-]+=/.test(flag)) ? flags : undefined;
}

/** A command that does more than to set up the kubelet stays unread. */
function addOverride(fields: NodeFields, override: Setting): void {
  const text = override.peek() ?? "";
  const flags = flagsOfScript(text);
  if (flags) addFlags(fields, flags, override);
  if (flags) override.skip();
  if (!/^kind: *NodeConfig/m.test(text) || /^(MIME-Version|Content-Type):/im.test(text)) return;
  for (const config of documentsIn(override)) {
    config.skip("apiVersion", "kind", "spec.cluster");
    for (const [key, value] of config.get("spec.kubelet.config").entries()) addKubeletField(fields, key, value);
    for (const flag of config.get("spec.kubelet.flags").items()) addFlags(fields, wordsIn(flag.text() ?? ""), flag);
  }
}

/** Bottlerocket has the kubelet's fields by other names. Its other settings stay unread. */
function addBottlerocket(fields: NodeFields, settings: Setting): void {
  for (const [field, name] of Object.entries(BOTTLEROCKET_SETTINGS)) {
    const setting = settings.get(`kubernetes.${name}`);
    if (setting.exists) (field === "clusterDNS" ? addKubeletFlag : addKubeletField)(fields, field, setting);
  }
}

export function kubeletOf(group: Setting): NodeFields {
  const fields = { ...noFields(), maxPods: group.get("maxPodsPerNode").unless(0) };
  const dns = group.get("clusterDNS").unless(...USUAL_DNS);
  if (dns) addKubeletFlag(fields, "clusterDNS", dns);
  for (const [key, value] of group.get("kubeletExtraConfig").entries()) addKubeletField(fields, key, value);
  addOverride(fields, group.get("overrideBootstrapCommand"));
  addBottlerocket(fields, group.get("bottlerocket.settings"));
  return fields;
}

export function scriptOf(group: Setting, isWindows: boolean): unknown {
  const commands = group.get("preBootstrapCommands");
  const script = commands
    .texts()
    .map((command) => `${command.trimEnd()}\n`)
    .join("");
  // eksctl goes on after a command that fails, and a script without a first line of its own would stop.
  const needsShell = !isWindows && !script.startsWith("#!") && script.trimEnd().includes("\n");
  return commands.as(needsShell ? `#!/bin/bash\n${script}` : script || undefined);
}
