import { setTimeout as sleep } from "node:timers/promises";
import { type BootState, bootStateIn, consoleReader } from "../../../kubeadm/bootstrap/console.ts";
import type { Runtime } from "./runtime.ts";

// A failure's report is shorter than this, and a node says little after it.
const LINES = "100";

export const consoleLinesOf = async (runtime: Runtime, node: string): Promise<string[]> =>
  (await runtime.run(["logs", "--tail", LINES, node]).catch(() => "")).split("\n");

export const bootStateOf = async (runtime: Runtime, node: string): Promise<BootState> =>
  bootStateIn(await consoleLinesOf(runtime, node));

const FOLLOW_MS = 30_000;

const isRunning = async (runtime: Runtime, node: string) =>
  (await runtime.run(["container", "inspect", "--format", "{{.State.Running}}", node])).trim() === "true";

/**
 * Reports the boot that began at `startedAt`, until the container stops or `signal` aborts. `logs --follow` can end or
 * stall while its container runs, as when a log is rotated, so the boot is then read again from its start.
 */
export async function followBoot(
  runtime: Runtime,
  node: { name: string; startedAt: number },
  signal: AbortSignal,
  onState: (state: BootState) => void,
): Promise<void> {
  const follow = ["logs", "--follow", "--since", new Date(node.startedAt).toISOString(), node.name];
  do {
    const read = consoleReader();
    const onLine = (line: string) => onState(read(line));
    const stale = new AbortController();
    const timer = setTimeout(() => stale.abort(), FOLLOW_MS);
    await runtime.run(follow, { signal: AbortSignal.any([signal, stale.signal]), onLine }).catch(() => {});
    clearTimeout(timer);
    await sleep(200, undefined, { signal });
  } while (await isRunning(runtime, node.name));
}

/** The node's own account of itself, for when it did not fail outright. */
export async function lastWordsOf(runtime: Runtime, node: string): Promise<string[]> {
  const journal = ["journalctl", "--no-pager", "--output=cat", "--lines=8", "--unit=kubelet", "--unit=containerd"];
  const text = await runtime
    .run(["exec", node, ...journal])
    .catch(() => runtime.run(["logs", "--tail", "15", node]))
    .catch(() => "");
  return text
    .split(/\r?\n/)
    .filter(Boolean)
    .map((line) => line.slice(0, 400));
}
