import { Option } from "commander";
import { type AnyCluster, type Check, type DoctorOptions, doctor, LINKS } from "../../index.ts";
import { askToProbe } from "../ask.ts";
import { action, command, type Invocation } from "../command.ts";
import { renderFindings } from "../report.ts";
import { table } from "../style.ts";

/** A link reads as the worst of its checks. */
const WORST_FIRST: [Check["outcome"], string][] = [
  ["problem", "no, see below"],
  ["consequence", "no, as a consequence"],
  ["could not look", "could not look"],
  ["fine", "yes"],
];

const chainOf = (checks: Check[]) =>
  Object.entries(LINKS).flatMap(([name, question]) => {
    const worst = WORST_FIRST.find(([wanted]) =>
      checks.some(({ link, outcome }) => link === name && outcome === wanted),
    );
    return worst ? [[question, worst[1]]] : [];
  });

type Flags = Pick<DoctorOptions, "readOnly" | "probeImage" | "bundle"> &
  Partial<Record<"context" | "target" | "name" | "region" | "resourceGroup", string>> & { yes?: boolean };

/** Undefined if it is the cluster file's. */
function clusterNamedIn({ flags, misuse }: Invocation<Flags>): AnyCluster | undefined {
  const { context, target, name, region, resourceGroup } = flags;
  if (context !== undefined) return { context };
  if (target && name) return { target, name, region, resourceGroup };
  if ([target, name, region, resourceGroup].every((flag) => flag === undefined)) return undefined;
  return misuse("a cluster in a cloud needs both --target and --name");
}

const OF_A_FILE = ["file", "local"];
const inCloud = (flag: string, meaning: string) => new Option(flag, meaning).conflicts([...OF_A_FILE, "context"]);

export const doctorCommand = command("doctor", "say why a cluster is unhealthy: cause, evidence and fix", [
  "slipway doctor",
  "slipway doctor --context prod --yes",
  "slipway doctor --target eks --name shop --region eu-central-1",
  "slipway doctor --read-only --bundle report.json",
  "slipway doctor --json | jq '.findings[0]'",
])
  .addOption(
    new Option("--context <name>", "examine this kubeconfig context, without a cluster file").conflicts(OF_A_FILE),
  )
  .addOption(
    inCloud("--target <target>", "examine an eks or aks cluster by its name, without a cluster file or a kubeconfig"),
  )
  .addOption(inCloud("--name <name>", "with --target, the cluster's name"))
  .addOption(inCloud("--region <region>", "with --target, the cluster's region"))
  .addOption(inCloud("--resource-group <group>", "on aks, its resource group"))
  .option("-y, --yes", "do not ask before starting probe pods in a cluster that has no cluster file")
  .option("--read-only", "start no probe pod, and say what is therefore not tested")
  .option("--probe-image <image>", "the probe pods' image (default: the cluster's own CoreDNS)")
  .option("--bundle <file>", "save findings, events, logs and versions for a bug report, with secrets hidden")
  .action(
    action<Flags>(async (invocation) => {
      const {
        flags: { readOnly, probeImage, bundle },
        options,
        paint,
      } = invocation;
      const report = await doctor(clusterNamedIn(invocation) ?? (await invocation.clusterFile()), {
        ...{ ...options, readOnly, probeImage, bundle },
        confirm: askToProbe(invocation),
        interactive: process.stdin.isTTY && process.stderr.isTTY,
      });
      const { findings, checks } = report;
      const sections = [
        ...(checks.length > 0 ? [table(chainOf(checks))] : []),
        findings.length > 0 ? renderFindings(findings, paint) : "No problems found.",
        ...(bundle
          ? [
              paint.wrap(
                `Saved ${bundle}. Secrets are hidden, but read it before you share it: it has logs and host names.`,
              ),
            ]
          : []),
      ];
      return {
        json: report,
        text: sections.join("\n\n"),
        exitCode: findings.some(({ severity }) => severity === "error") ? 1 : 0,
      };
    }),
  );
