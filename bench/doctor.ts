import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { freePort, withApiServer } from "./api-server.ts";
import { largeCluster } from "./large-cluster.ts";
import { against, BIN, inCheckout, median, seconds, table } from "./measure.ts";
import type { Choices, Usage } from "./site.ts";

const PODS = 20_000;
const CASES = { "All pods run": 0, "Half of them crash": 0.5 };
const GOALS = { ratio: 10, megabytes: 250 };

/** In kubectl's output, or in that of `doctor`. */
const READ = '"kind": "Pod"|"id": "api-unreachable",[^}]*"fine"';

async function measured(folder: string, command: string[], rounds: number) {
  const all: Usage[] = [];
  for (let round = 0; round < rounds; round++) {
    const result = await execa(inCheckout(".tools/moto/bin/python"), ["-I", inCheckout("bench/usage.py"), ...command], {
      env: { HOME: folder, KUBECONFIG: join(folder, "kubeconfig") },
      extendEnv: false,
      reject: false,
      stdio: ["ignore", { file: join(folder, "output") }, "pipe", "pipe"],
      buffer: { stdout: false },
    });
    // An API that was not reached would make for a very good time.
    const hasRead = await execa("grep", ["-qzE", READ, join(folder, "output")], { reject: false });
    if (hasRead.failed) throw new Error(`${command.join(" ")} did not read the cluster: ${result.stderr}`);
    all.push(JSON.parse(result.stdio[3] as string));
  }
  const of = (what: keyof Usage) => median(all.map((each) => each[what]));
  return { wall: of("wall"), cpu: of("cpu"), megabytes: of("megabytes") };
}

const cellOf = ({ wall, cpu, megabytes }: Omit<Usage, "requests">) =>
  `${seconds(wall)} / ${seconds(cpu)} / ${megabytes.toFixed(0)} MB`;

/** `doctor --read-only` on a real API server with 20,000 pods, beside kubectl's listing of them. */
export async function benchDoctor({ rounds = 3 }: Choices): Promise<void> {
  const rows: string[][] = [];
  for (const [title, crashing] of Object.entries(CASES)) {
    const folder = await mkdtemp(join(tmpdir(), "slipway-bench-"));
    await withApiServer(folder, largeCluster({ nodes: 200, pods: PODS, crashing }, await freePort()), async () => {
      const ours = await measured(
        folder,
        [process.execPath, BIN, "doctor", "--context=bench", "--read-only", "--json"],
        rounds,
      );
      const peer = await measured(
        folder,
        [join(folder, "kubectl"), "--context=bench", "get", "pods", "-A", "-o", "json"],
        rounds,
      );
      const ratio = peer.wall / ours.wall;
      const isMet = ratio >= GOALS.ratio && ours.megabytes < GOALS.megabytes;
      rows.push([
        title,
        cellOf(ours),
        cellOf(peer),
        ...against(`${ratio.toFixed(0)}x`, `${GOALS.ratio}x, ${GOALS.megabytes} MB`, isMet),
      ]);
    }).finally(() => rm(folder, { recursive: true }));
  }
  table(
    "20,000 pods: time / CPU / memory",
    ["Cluster", "`doctor --read-only`", "`kubectl get pods -A -o json`", "Ratio", "Goal"],
    rows,
  );
}
