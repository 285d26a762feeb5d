import type { V1Pod } from "@kubernetes/client-node";
import { filesIn, inWords } from "../changes.ts";
import type { Diagnosis } from "../diagnosis.ts";
import { insideEach } from "../inside.ts";
import { systemPods } from "../pod-logs.ts";

// A wrong setting may leave no trace in any log, and may harm only what no probe tries.

const MOST_LINES = 8;

export const nodeEdited: Diagnosis = {
  id: "node-edited",
  link: "upkeep",
  needs: "a shell",
  description:
    "A static pod's manifest, or a file of the kubelet, containerd or the network plugin, has changed since its node booted (a warning)",
  look: ({ running }) =>
    insideEach(running, (inside, machine) => {
      const edits = inside("edits.files");
      const files = filesIn(edits);
      if (files.length === 0) return undefined;
      return {
        severity: "warning",
        standsAlone: true,
        message: `has been changed since it booted, in ${files.slice(0, 3).join(", ")}${files.length > 3 ? " and more" : ""}`,
        evidence: inWords(edits.slice(0, MOST_LINES)),
        fix: `if the trouble began with this change, undo it (\`${machine.inspect}\`); if it is meant, write it in the cluster file, since a new node will not have it`,
      };
    }),
};

/** Clusters do without these by design: another program has their job, or nothing needs it. */
const DISPENSABLE =
  /ipam|route|cloud|^service(-lb)?(-controller)?$|^ttl(-controller)?$|bootstrap|cleaner|attach|approv/;

function controllersOff({ spec }: V1Pod): string | undefined {
  const words = spec?.containers.flatMap(({ command = [], args = [] }) => [...command, ...args]) ?? [];
  const names = words.flatMap((word) => /^--controllers=(.*)/.exec(word)?.[1]?.split(",") ?? []);
  if (names.length > 0 && !names.includes("*")) return `only with the controllers ${names.join(", ")}`;
  const off = names.flatMap((name) => /^-(.+)/.exec(name)?.[1] ?? []).filter((name) => !DISPENSABLE.test(name));
  return off.length > 0 ? `without the controller${off.length > 1 ? "s" : ""} ${off.join(", ")}` : undefined;
}

export const controllerOff: Diagnosis = {
  id: "controller-off",
  link: "upkeep",
  needs: "kubeadm",
  description: "The controller manager's --controllers flag leaves out one that workloads rely on (a warning)",
  async look(evidence) {
    // The flags of a cluster of Slipway's are those that its file asks for.
    if (evidence.observed.length > 0) return [];
    const pods = await systemPods(evidence, "component=kube-controller-manager");
    return pods.flatMap((pod) => {
      const how = controllersOff(pod);
      if (!how) return [];
      const fix = "unless another program does that work, correct its --controllers flag";
      return { severity: "warning" as const, message: `kube-controller-manager runs ${how}`, fix };
    });
  },
};
