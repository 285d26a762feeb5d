import { type ClusterFile, type Finding, loadClusterFile, rehearsalOf } from "../index.ts";

/** The file that the flags name, or its rehearsal. The fixes of its findings go through `spelt`. */
export async function clusterFileFor(
  flags: { file: string; local?: boolean },
  spelt: (text: string) => string,
): Promise<ClusterFile> {
  const loaded = await loadClusterFile(flags.file);
  const file = flags.local ? rehearsalOf(loaded) : loaded;
  const withFlags = (finding: Finding) => ({ ...finding, fix: spelt(finding.fix) });
  return { ...file, locate: (finding, underline) => withFlags(file.locate(finding, underline)) };
}
