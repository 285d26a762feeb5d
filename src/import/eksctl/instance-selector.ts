import { keysOf } from "../../core/catalog/table.ts";
import { EC2_MACHINES, ec2Machine } from "../../providers/aws/catalog/index.ts";
import type { Setting } from "../setting.ts";

const MOST_TYPES = 10;

/** General-purpose, compute and memory families of the generations that every region has. */
const COMMON = /^([cmr][5-7][agi]?|t3a?|t4g)\./;

/** The instance types of the catalogue that an `instanceSelector` describes. One that asks for more stays unread. */
export function selectedMachines(selector: Setting): string[] {
  const isPlain = !["allow", "deny", "neuron_devices"].some((key) => selector.get(key).exists);
  if (!selector.exists || !isPlain || Number(selector.get("gpus").peek() ?? 0) > 0) return [];
  const cpus = Number(selector.get("vCPUs").peek());
  const memoryGiB = Number(/^([\d.]+) ?(GiB)?$/i.exec(selector.get("memory").peek() ?? "")?.[1]);
  const arch = selector.get("cpuArchitecture").peek() === "arm64" ? "arm64" : "x86_64";
  const types = keysOf(EC2_MACHINES).filter((name) => {
    const machine = COMMON.test(name) && ec2Machine(name);
    if (!machine || machine.architecture !== arch || !(cpus || memoryGiB)) return false;
    return (!cpus || machine.vcpus === cpus) && (!memoryGiB || machine.memoryMiB === memoryGiB * 1024);
  });
  if (types.length > 0) {
    selector.skip("vCPUs", "memory", "gpus", "cpuArchitecture");
    selector.note(
      "instanceSelector becomes a list of the common instance types that fit it",
      "edit the pool's machine",
    );
  }
  return types.slice(0, MOST_TYPES);
}
