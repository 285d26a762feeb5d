import { quantity } from "../../../../core/kube/requests.ts";
import type { Pool } from "../../../../core/spec/spec.ts";

const MIB = 2 ** 20;

type Given = Record<string, Record<string, string | number> | undefined>;

/** What a new node of this size withholds from pods. `fit_kubelet` of `scripts/machine.sh` is what sets it. */
export function reservedOn({ maxPods = 110, kubelet = {} }: Pool, size: { cpu: number; memory: number }) {
  const { kubeReserved, systemReserved, evictionHard } = kubelet as Given;
  const usual = {
    cpu: Math.floor(Math.min(50 + 10 * size.cpu, 60 + 5 * size.cpu, 70 + 2.5 * size.cpu)) / 1000,
    memory: Math.floor(Math.min(255 + 11 * maxPods, size.memory / 4 / MIB)) * MIB,
  };
  const of = (resource: keyof typeof usual) =>
    quantity(String(kubeReserved?.[resource] ?? usual[resource])) + quantity(String(systemReserved?.[resource] ?? 0));
  const threshold = String(evictionHard?.["memory.available"] ?? "100Mi");
  const margin = threshold.endsWith("%") ? (Number.parseFloat(threshold) / 100) * size.memory : quantity(threshold);
  return { cpu: of("cpu"), memory: of("memory") + margin };
}
