import { remembered } from "../util/collections.ts";
import { type Answer, type Evidence, type Machine, ofEach, type Problem } from "./diagnosis.ts";
import script from "./inside.sh?raw";

export type Component = "etcd" | `kube-${"apiserver" | "controller-manager" | "scheduler"}`;

type Topic =
  | `${"containerd" | "kubelet"}.${"unit" | "log"}`
  | `${Component | "containerd" | "kubelet"}.${"health" | "log"}`
  | `edits.${"files" | "keys" | "network"}`
  | ("cgroups" | "plugins" | "certificates" | "manifests" | "unread" | "members" | "disks")
  | ("cni" | "knock" | "firewall" | "hostports" | "listeners");

/** The lines that `inside.sh` printed on a topic. */
export type Inside = (topic: Topic) => string[];

export const insideOf = remembered(async (machine: Machine): Promise<Inside | undefined> => {
  const lines = (await machine.run?.(script, [machine.controlPlane ? "control-plane" : "worker"]))?.split(/\r?\n/);
  return (
    lines && ((topic) => lines.flatMap((line) => (line.startsWith(`${topic} `) && line.slice(topic.length + 1)) || []))
  );
});

/** Asks the same of each machine that can be looked into. */
export const insideEach = (
  machines: Evidence["running"],
  ask: (inside: Inside, machine: Machine) => Promise<Answer> | Answer,
): Promise<Problem[]> =>
  ofEach(machines, async (machine) => {
    const inside = await insideOf(machine);
    return inside && ask(inside, machine);
  });

/** What curl made of a request. `status` is 0 if there was no answer, and `exit` is curl's own. */
export function replyIn(lines: string[]) {
  const [, status = 0, exit = 0] = /^status (\d+) (\d+)$/m.exec(lines.join("\n")) ?? [];
  return { status: Number(status), exit: Number(exit), said: lines.filter((line) => !line.startsWith("status ")) };
}

export function unitIn(lines: string[]) {
  const { ActiveState = "unknown", NRestarts } = Object.fromEntries(lines.map((line) => line.split("=")));
  return { state: ActiveState, stopped: ["inactive", "failed"].includes(ActiveState), restarts: Number(NRestarts) };
}
