import { type Command, Option } from "commander";
import { type ClusterFile, type NamedCluster, TARGETS } from "../index.ts";
import type { Invocation } from "./command.ts";

export type NameFlags = Partial<NamedCluster>;

const withoutFile = (flag: string, meaning: string) => new Option(flag, meaning).conflicts(["file", "local"]);

export const byName = (command: Command): Command =>
  command.addOption(withoutFile("--name <name>", "choose the cluster by its name, without a cluster file"));

export const inPlace = (command: Command): Command =>
  command
    .addOption(withoutFile("--target <target>", `where to look (default: ${TARGETS[0]})`).choices(TARGETS))
    .addOption(withoutFile("--region <region>", "the cloud's region (default: your AWS region, or every Azure region)"))
    .addOption(withoutFile("--resource-group <group>", "on aks, the only resource group to look in"));

/** The cluster that the flags name, or else the file's. */
export async function clusterOf({
  flags,
  clusterFile,
  misuse,
}: Invocation<NameFlags>): Promise<ClusterFile | NamedCluster> {
  const { name, target, region, resourceGroup } = flags;
  if (name !== undefined) return { name, target, region, resourceGroup };
  if ((target ?? region ?? resourceGroup) === undefined) return clusterFile();
  return misuse("--target, --region and --resource-group need --name");
}
