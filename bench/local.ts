import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { loadClusterFile } from "../src/index.ts";
import type { LocalSpec } from "../src/providers/local/fields.ts";
import { against, BIN, median, seconds, table, timed } from "./measure.ts";
import { serialKubeadm } from "./serial-kubeadm.ts";

const SHAPES = [
  { controlPlanes: 1, workers: 2 },
  { controlPlanes: 3, workers: 3 },
];

/** `slipway apply` until all nodes are Ready and DNS answers, in turns with serial kubeadm. */
export async function benchLocal({ rounds = 3 }): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), "slipway-bench-"));
  const file = join(folder, "cluster.yaml");
  const env = { KUBECONFIG: join(folder, "kubeconfig"), SLIPWAY_ARTIFACTS: "packages" };
  const slipway = (command: string) => execa("node", [BIN, command, "--yes", "-f", file], { env });
  const thenDestroy = (work: () => Promise<unknown>) => timed(work).finally(() => slipway("destroy"));

  const rows: string[][] = [];
  for (const { controlPlanes, workers } of SHAPES) {
    const cluster = {
      apiVersion: "slipway/v1",
      name: "slipway-bench",
      target: "local",
      artifacts: { source: "packages" },
    };
    const shape = { controlPlane: { count: controlPlanes }, pools: [{ name: "general", min: workers }] };
    await writeFile(file, JSON.stringify({ ...cluster, ...shape }));
    const spec = (await loadClusterFile(file)).spec as LocalSpec;
    // Builds the node image, if need be, and warms the page cache for both.
    await slipway("destroy");
    await thenDestroy(() => slipway("apply"));

    const ours: number[] = [];
    const peers: number[] = [];
    for (let round = 0; round < rounds; round++) {
      ours.push(await thenDestroy(() => slipway("apply")));
      peers.push(await thenDestroy(() => serialKubeadm(spec)));
    }
    const times = (all: number[]) =>
      `${seconds(median(all))} (${Math.min(...all).toFixed(1)} to ${Math.max(...all).toFixed(1)})`;
    const ratio = median(peers) / median(ours);
    const verdict = against(`${ratio.toFixed(1)}x`, "3x", ratio >= 3);
    rows.push([`${controlPlanes} + ${workers}`, times(ours), times(peers), ...verdict]);
  }
  table("local", ["Control planes + workers", "`slipway apply`", "Serial kubeadm", "Ratio", "Goal"], rows);
  await rm(folder, { recursive: true });
}
