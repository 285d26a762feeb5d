import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import pLimit from "p-limit";
import { atCreation, IN_THE_NAME } from "../../../core/engine/kind.ts";
import { failure } from "../../../core/util/error.ts";
import type { NodeFile } from "../../../kubeadm/bootstrap/cloud-config.ts";
import type { Mount } from "../../local-fields.ts";
import { workerAddresses } from "../graph/addresses.ts";
import { FACTS_LABEL, type LocalFacts } from "../graph/facts.ts";
import { findGuests } from "../runtime/guests.ts";
import { hasProxy, hostFiles } from "../runtime/host-settings.ts";
import { bootStateOf } from "../runtime/node-console.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { balancer } from "./balancer.ts";
import { type ContainerProps, containerKind } from "./container.ts";
import { port } from "./port.ts";

export interface NodeProps extends ContainerProps {
  userData: string;
  /** What may hold a secret, which user data never does. */
  secretFiles?: NodeFile[];
  /** It pulls from somewhere, even if it is isolated. */
  hasMirrors?: boolean;
  /** Goes first when the host's processors are all busy. */
  favoured: boolean;
  mounts: Mount[];
}

/** Hosts that are sandboxes themselves withhold this one. Before 23 Docker fails unless told so, and since then if told. */
function withheldCapabilities({ majorVersion = 0 }: Runtime): string[] {
  if (majorVersion >= 23) return [];
  const SYS_RESOURCE = 1n << 24n;
  const bounds = process.platform === "linux" && /^CapBnd:\s*(\w+)/m.exec(readFileSync("/proc/self/status", "utf8"));
  return bounds && !(BigInt(`0x${bounds[1]}`) & SYS_RESOURCE) ? ["--cap-drop=SYS_RESOURCE"] : [];
}

/** Enough to run containers inside. Unlike --privileged, it does not hand over the host's disks and terminals. */
export function nestingFlags(runtime: Runtime): string[] {
  const unmasked = runtime.program === "podman" ? "unmask=ALL" : "systempaths=unconfined";
  const options = ["seccomp=unconfined", "apparmor=unconfined", unmasked];
  return ["--cap-add=ALL", ...withheldCapabilities(runtime), ...options.map((option) => `--security-opt=${option}`)];
}

const machineFlags = (runtime: Runtime) => [
  ...nestingFlags(runtime),
  ...["--device-cgroup-rule=a *:* rwm", "--device=/dev/kmsg:/dev/kmsg:r", "--cgroupns=private", "--pids-limit=-1"],
  ...["--tmpfs=/run:exec", "--tmpfs=/tmp:exec,mode=1777", "--stop-signal=37", "--tty"],
  // systemd must be the first process, whatever the daemon's default.
  "--init=false",
  ...(runtime.program === "podman" ? ["--systemd=false"] : []),
];

const container = containerKind<NodeProps>(
  "container.node",
  {
    userData: atCreation("what only a new node can take is in its name"),
    secretFiles: atCreation("control planes are replaced one by one for another digest of them"),
    hasMirrors: atCreation("it follows from the user data"),
    favoured: IN_THE_NAME,
    mounts: atCreation("they are in a worker's name, and control planes are replaced one by one"),
  },
  (runtime, { userData, favoured, isolated, labels, mounts, secretFiles = [], hasMirrors }) => ({
    files: (isNew) => [
      ...(isNew ? secretFiles : []),
      ...(!isolated || hasMirrors || hasProxy() ? hostFiles(runtime, JSON.parse(labels[FACTS_LABEL] as string)) : []),
    ],
    flags: [
      ...machineFlags(runtime),
      `--env=SLIPWAY_USER_DATA=${gzipSync(userData).toString("base64")}`,
      ...mounts.map(({ hostPath, nodePath, readOnly }) => `--volume=${hostPath}:${nodePath}${readOnly ? ":ro" : ""}`),
      ...(favoured ? ["--cpu-shares=4096"] : []),
      ...(isolated ? ["--env=SLIPWAY_ISOLATED=1"] : []),
    ],
  }),
);

const inTurn = pLimit(1);

const withFreeAddress: typeof container.create = (runtime, name, props, work) =>
  inTurn(async () => {
    const { subnet }: LocalFacts = JSON.parse(props.labels[FACTS_LABEL] as string);
    const ours = (await Promise.all([container.find(runtime), port.find(runtime), balancer.find(runtime)])).flat();
    const others = await findGuests(runtime, ours);
    const taken = [...ours.map((found) => found.props), ...others].flatMap((each) => each.address ?? []);
    const [address] = workerAddresses(subnet, taken, 1) ?? [];
    if (address) return container.create(runtime, name, { ...props, address }, work);
    const fix = "write a lower rollout.surge, or use fewer nodes";
    throw failure({
      rule: "node-range-full",
      path: "network.cidr",
      message: `${subnet} has no address for ${name}`,
      fix,
    });
  });

/** A container that boots like a machine, from user data. One whose boot has failed is not in the state wanted. */
export const node: typeof container = {
  ...container,
  bootSeconds: 12,
  isOneNode: true,
  create: (runtime, name, props, work) =>
    (props.address ? container.create : withFreeAddress)(runtime, name, props, work),
  async find(runtime) {
    const nodes = await container.find(runtime);
    return Promise.all(
      nodes.map(async (found) => {
        const boot = found.props.state === "running" ? await bootStateOf(runtime, found.name) : undefined;
        if (boot?.stage !== "failed") return found;
        return { ...found, props: { ...found.props, state: "failed" }, remark: `it failed while ${boot.step}` };
      }),
    );
  },
};
