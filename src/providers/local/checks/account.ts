import { readFile, statfs } from "node:fs/promises";
import { freemem, release } from "node:os";
import { type AccountRule, coming, orLessSurge, type Situation } from "../../../core/checks/account.ts";
import { liveOf } from "../../../core/engine/observe.ts";
import { keyOf } from "../../../core/engine/resource.ts";
import { CONTROL_PLANE } from "../../../core/kube/nodes.ts";
import { peakOf, type Replacement } from "../../../core/surge/replacement.ts";
import { remembered, sum } from "../../../core/util/collections.ts";
import { failure, messageOf } from "../../../core/util/error.ts";
import { MIB } from "../../../core/util/files.ts";
import type { LocalSpec } from "../fields.ts";
import { mostWorkers } from "../graph/addresses.ts";
import type { LocalFacts } from "../graph/facts.ts";
import { machinesOf } from "../graph/machines.ts";
import { node } from "../kinds/node.ts";
import { port } from "../kinds/port.ts";
import { poolOf, recordedFacts } from "../observed.ts";
import type { Runtime } from "../runtime/runtime.ts";

export type LocalRule = AccountRule<Runtime, LocalSpec>;

const gib = (bytes: number): string => `${(bytes / 2 ** 30).toFixed(1)} GiB`;

/** From what an idle node takes: the need of all of the cluster's nodes, and of those that are not running yet. */
function needOf({ spec, diff }: Situation<Runtime, LocalSpec>, idle: { controlPlane: number; worker: number }) {
  const kept = new Set(diff.intents.flatMap(({ action, resource }) => (action === "keep" ? keyOf(resource) : [])));
  const need = { all: 0, more: 0 };
  for (const { name, pool } of machinesOf(spec)) {
    const share = pool === CONTROL_PLANE ? idle.controlPlane : idle.worker;
    need.all += share;
    if (!kept.has(keyOf({ kind: node.name, name }))) need.more += share;
  }
  return need;
}

const FORMATS = {
  docker: "{{.MemTotal}}\n{{.KernelVersion}}\n{{.DockerRootDir}}",
  podman: "{{.Host.MemTotal}}\n{{.Host.Kernel}}\n{{.Store.GraphRoot}}",
};

/** The machine that runs the containers: this one, or a virtual one of the runtime's. */
const hostOf = remembered(async (runtime: Runtime) => {
  const answer = await runtime.run(["info", "--format", FORMATS[runtime.program]]);
  const [memory, kernel, storage = ""] = answer.trim().split("\n");
  return { memory: Number(memory), isThisMachine: process.platform === "linux" && kernel === release(), storage };
});

/** The node image, and its builder's copy. */
const IMAGE_BUILD = 2400 * MIB;

const disk: LocalRule = {
  id: "host-disk",
  description: "On Linux, the runtime's disk has no room for etcd. No room to build a node image is a warning",
  looksAt: "the runtime's disk",
  async *check(situation) {
    const { all, more } = needOf(situation, { controlPlane: 130 * MIB, worker: 10 * MIB });
    if (more === 0) return;
    const { isThisMachine, storage } = await hostOf(situation.client);
    if (!isThisMachine) return;
    const { bavail, bsize } = await statfs(storage).catch((error) => {
      throw failure({ rule: "host-disk", message: messageOf(error), fix: `see that ${storage} has 3 GiB free` });
    });
    const free = bavail * bsize;
    const fix = `free some of that disk: \`${situation.client.program} system df\` shows what takes it`;
    if (free < more) {
      yield { message: `the new nodes need ${gib(more)} in ${storage}, which has ${gib(free)} free`, fix };
    } else if (more === all && free < more + IMAGE_BUILD) {
      const message = `${storage} has ${gib(free)} free, and building a node image takes about ${gib(IMAGE_BUILD)}`;
      yield { severity: "warning", message, fix };
    }
  },
};

const SETTING = "fs.inotify.max_user_instances";

/** A guess at what root's other programs hold, which only root could count. */
const OTHERS = 24;

const inotify: LocalRule = {
  id: "host-inotify",
  description: "On Linux, the nodes take more inotify instances than the kernel allows. Nearly as many is a warning",
  looksAt: SETTING,
  async *check(situation) {
    const { all, more } = needOf(situation, { controlPlane: 30, worker: 16 });
    if (more === 0 || !(await hostOf(situation.client)).isThisMachine) return;
    const fix = `sudo sysctl ${SETTING}=${Math.max(512, 2 * all)}`;
    const text = await readFile(`/proc/sys/${SETTING.replaceAll(".", "/")}`, "utf8").catch((error) => {
      throw failure({ rule: "host-inotify", message: messageOf(error), fix });
    });
    const limit = Number(text);
    if (all + OTHERS <= limit) return;
    const message = `these nodes take about ${all} inotify instances, and root may have ${limit} in all on this machine`;
    yield { ...(all <= limit && { severity: "warning" }), path: "pools", message, fix: `${fix}, or use fewer nodes` };
  },
};

/** Less than kubeadm lets a control plane start with. */
const KUBEADM_MINIMUM = 1700 * MIB;

const memory: LocalRule = {
  id: "host-memory",
  description: "The runtime has less memory than idle nodes take. Too little of it free is a warning",
  looksAt: "the runtime's memory",
  async *check(situation) {
    const { all, more } = needOf(situation, { controlPlane: 500 * MIB, worker: 70 * MIB });
    if (more === 0) return;
    const { program } = situation.client;
    const host = await hostOf(situation.client);
    const least = Math.max(all, KUBEADM_MINIMUM);
    if (host.memory < least) {
      const place = host.isThisMachine ? "this machine" : `${program}'s virtual machine`;
      const fewer = all > KUBEADM_MINIMUM ? ", or use fewer nodes" : "";
      const message = `these nodes need at least ${gib(least)} of memory, and ${place} has ${gib(host.memory)}`;
      yield { path: "pools", message, fix: `give ${place} more memory${fewer}` };
    } else if (host.isThisMachine && freemem() < more) {
      const message = `the new nodes need at least ${gib(more)} of memory, and ${gib(freemem())} is available`;
      yield { severity: "warning", path: "pools", message, fix: "stop other programs or clusters, or use fewer nodes" };
    }
  },
};

/** By how many addresses the cluster's subnet is too small for its workers, at the peak of `apply`. */
function addressesLacking(
  { resources, observed, diff }: Situation<Runtime, LocalSpec>,
  replacements: Replacement[] = [],
) {
  const { subnet } = recordedFacts(resources) as LocalFacts;
  const present = liveOf(observed, node).filter((live) => poolOf(live) !== CONTROL_PLANE);
  const rolled = replacements.flatMap(({ successors }) => successors);
  const added = coming(diff, node).filter(
    (each) =>
      poolOf(each) !== CONTROL_PLANE && !rolled.includes(each) && !present.some(({ name }) => name === each.name),
  );
  const ports = resources.filter(({ kind, props }) => kind === port.name && props.address !== undefined);
  return (
    present.length +
    added.length +
    ports.length +
    sum(replacements.map((each) => peakOf(each, 1, 1))) -
    mostWorkers(subnet)
  );
}

const addresses: LocalRule = {
  id: "node-range-full",
  description: "The cluster's subnet has too few addresses for the workers and a roll's surge",
  looksAt: "the subnet",
  rooms: async (situation) => [
    { what: "the subnet", lack: (replacements) => addressesLacking(situation, replacements) },
  ],
  async *check(situation) {
    const lack = addressesLacking(situation, situation.replacements);
    if (lack <= 0) return;
    const message = `the new nodes need ${lack} more addresses than the cluster's subnet has`;
    yield { path: "network.cidr", message, fix: orLessSurge("use fewer nodes", situation.replacements ?? []) };
  },
};

export const LOCAL_RULES: LocalRule[] = [addresses, disk, inotify, memory];
