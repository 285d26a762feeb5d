import { machinesOf, POOL_SIZES, poolsOf, type RuleFinding, rule } from "../../../core/checks/rule.ts";
import { thousands } from "../../../core/spec/limits.ts";
import type { Spec } from "../../../core/spec/spec.ts";
import { hasAddon, initialSize } from "../../../core/spec/spec.ts";
import { type Ec2Machine, ec2Machine } from "../catalog/index.ts";
import type { AwsPool } from "../fields.ts";
import type { AwsSpec } from "../spec.ts";

/** The EKS User Guide's list. */
const NOT_FOR_WINDOWS = /^(?:c3|c4|d2|i2|r3|m4(?!\.16xlarge))\./;

export function* checkImage(machine: Ec2Machine, os: string, path: string): Iterable<RuleFinding<"no-image">> {
  const { name, bootsLinux, architecture, accelerator } = machine;
  const refuse = (message: string, fix: string) => ({ rule: "no-image" as const, path, message, fix });
  if (!bootsLinux) yield refuse(`${name} boots neither Linux nor Windows`, "use another machine, such as m7g.large");
  else if (os === "al2023" && name.startsWith("a1.")) {
    yield refuse(`Amazon Linux 2023 does not run on ${name}`, "use Graviton 2 or later, such as m7g.large");
  } else if (os === "windows" && (architecture === "arm64" || accelerator === "neuron" || NOT_FOR_WINDOWS.test(name))) {
    yield refuse(`EKS has no Windows image for ${name}`, "use a current x86 machine, such as m6i.xlarge");
  }
}

/** Those of a pool's machines that the catalogue has, each with its path. */
export const knownMachinesOf = (pool: AwsPool, at: string): [Ec2Machine, string][] =>
  machinesOf(pool, at).flatMap(([name, path]) => {
    const machine = ec2Machine(name);
    return machine ? [[machine, path]] : [];
  });

const ec2Workers = rule(
  {
    "no-image":
      "A pool's system does not run on its machine: Windows on Arm or on some old types, AL2023 on A1, anything on a Mac",
    "no-spot": "A spot pool has an instance type that is not sold as spot",
    "machine-too-small": "Warning: a worker's instance type has less than 1 GiB of memory",
    "no-drivers": "Warning: the machine has an accelerator, and the pool's image has no drivers for it",
  },
  function* (spec: AwsSpec) {
    for (const [pool, at] of poolsOf(spec)) {
      for (const [machine, path] of knownMachinesOf(pool, at)) {
        const { name, spot, memoryMiB, gpu, accelerator } = machine;
        for (const finding of checkImage(machine, pool.os, path)) yield { ...finding, uses: [`${at}.os`] };
        if (pool.spot && !spot) {
          const fix = 'use another machine, or remove "spot: true"';
          yield { rule: "no-spot", path, message: `${name} is not sold as spot`, fix, seeAlso: `${at}.spot` };
        }
        if (memoryMiB < 1024) {
          const message = `${name} has ${memoryMiB} MiB, which the system and the kubelet use up`;
          yield { rule: "machine-too-small", severity: "warning", path, message, fix: "use 2 GiB or more" };
        }
        // Only EKS's Linux images have drivers.
        const driven = "managed" in pool && pool.os !== "windows" && accelerator;
        if ((gpu || accelerator) && !driven && !pool.image && !pool.preBootstrap) {
          yield {
            rule: "no-drivers",
            severity: "warning",
            path,
            uses: [`${at}.image`, `${at}.os`],
            message: `the ${pool.os} image has no drivers for the accelerator of ${name}, so pods cannot use it`,
            fix: "name an image that has them, or install them in preBootstrap or with an operator",
          };
        }
      }
    }
  },
);

const MOST_MACHINES = { managed: 20, own: 40 };

/** Generations of one size differ by a few percent in memory. */
const sizeOf = ({ vcpus, memoryMiB }: Ec2Machine) => `${vcpus} ${Math.round(Math.log2(memoryMiB))}`;

/** Also asked of what the account says, which knows machines that are newer than the catalogue. */
export function mixedArchitectures(machines: Pick<Ec2Machine, "name" | "architecture">[]) {
  const [arm, x86] = ["arm64", "x86_64"].map((wanted) => machines.find(({ architecture }) => architecture === wanted));
  if (!arm || !x86) return undefined;
  const message = `a pool boots one image, and ${arm.name} is Arm while ${x86.name} is x86`;
  return { rule: "mixed-architectures" as const, message, fix: "make a pool for each architecture" };
}

const machineLists = rule(
  {
    "mixed-architectures": "A pool lists both Arm and x86 machines",
    "mixed-machines": "Warning: a pool's machines differ in accelerator, or in size where the autoscaler runs",
    "too-many-machines": "A pool lists more than 20 machines, or 40 in a group of its own",
  },
  function* (spec: AwsSpec) {
    const scaled = hasAddon(spec, "autoscaler");
    for (const [pool, at] of poolsOf(spec)) {
      const path = `${at}.machine`;
      const most = MOST_MACHINES["managed" in pool && pool.managed ? "managed" : "own"];
      if (pool.machines.length > most) {
        const message = `a pool takes ${most} machine types, and this one lists ${pool.machines.length}`;
        yield { rule: "too-many-machines", path, uses: [`${at}.managed`], message, fix: "make two pools of it" };
      }
      const known = knownMachinesOf(pool, at).map(([machine]) => machine);
      const [first, ...others] = known;
      if (!first) continue;
      const unlike = (trait: (machine: Ec2Machine) => unknown) => others.find((other) => trait(other) !== trait(first));
      const finding = { path, uses: ["pools[].machine[]"] };
      const mixed = mixedArchitectures(known);
      const accelerated = unlike(({ accelerator }) => accelerator);
      const sized = scaled ? unlike(sizeOf) : undefined;
      if (mixed) yield { ...finding, ...mixed };
      else if (accelerated || sized) {
        const message = accelerated
          ? `${first.name} and ${accelerated.name} differ in accelerator, so pods cannot count on one in this pool`
          : `the autoscaler takes every node of this pool for a ${first.name}, and ${sized?.name} has another size`;
        yield { ...finding, rule: "mixed-machines", severity: "warning", message, fix: "make a pool for each" };
      }
    }
  },
);

/** A node runs up to this many pods of DaemonSets: kube-proxy, the CNI, and agents. */
export const DAEMON_PODS = 4;

const maxPods = rule({ "too-few-pods": "Warning: system pods would fill the node" }, function* (spec: AwsSpec) {
  for (const [{ maxPods }, at] of poolsOf(spec)) {
    if (maxPods === undefined || maxPods > DAEMON_PODS) continue;
    const path = `${at}.maxPods`;
    const message = `system pods would use up a node's ${maxPods} places`;
    yield { rule: "too-few-pods", severity: "warning", path, message, fix: "raise it, or remove it" };
  }
});

const roomForSystemPods = rule(
  {
    "no-linux-pool": "Every pool is Windows, and system pods need Linux",
    "no-workers": "Warning: no Linux pool starts with a node",
  },
  function* (spec: AwsSpec, { runsPodsWithoutPools }) {
    if (runsPodsWithoutPools?.(spec)) return;
    const running = poolsOf(spec).filter(([{ max }]) => max > 0);
    const linux = running.filter(([{ os }]) => os !== "windows");
    const [first] = linux;
    if (first) {
      if (linux.some(([pool]) => initialSize(pool) > 0)) return;
      const message = "no Linux pool starts with a node, so add-ons, an autoscaler among them, have nowhere to run";
      const path = `${first[1]}.min`;
      yield { rule: "no-workers", severity: "warning", path, uses: POOL_SIZES, message, fix: "use 1 or more" };
      return;
    }
    const windows = running[0];
    const fix = "add a Linux pool, such as { name: general, min: 2 }";
    if (windows) {
      const message = "CoreDNS and other system pods run only on Linux, and every pool is Windows";
      yield { rule: "no-linux-pool", path: `${windows[1]}.os`, uses: POOL_SIZES, message, fix };
    } else {
      const message = "the cluster has no workers, so its pods will stay pending";
      yield { rule: "no-workers", severity: "warning", path: "pools", uses: POOL_SIZES, message, fix };
    }
  },
);

export const MOST_USER_DATA_BYTES = 16 * 1024;

/** Slipway's own part leaves room for this much of the file's, so most checks need not make any user data. */
const SURELY_FITS = 1024;

export const userDataSize = <S extends AwsSpec>(
  bytesOf: (spec: S, pool: S["pools"][number]) => number,
  measured = "",
) =>
  rule(
    {
      "user-data-too-large":
        "A node's user data, with `preBootstrap`, labels and taints, is over EC2's 16 KB. On ec2 it is measured compressed",
    },
    function* (spec: S) {
      for (const [pool, at] of poolsOf(spec)) {
        const { preBootstrap, labels, taints } = pool;
        if (
          JSON.stringify([preBootstrap, labels, taints, pool.kubelet, (spec as Spec).registries]).length < SURELY_FITS
        )
          continue;
        const bytes = bytesOf(spec, pool);
        if (bytes <= MOST_USER_DATA_BYTES) continue;
        yield {
          rule: "user-data-too-large",
          path: `${at}.${preBootstrap ? "preBootstrap" : "labels"}`,
          message: `EC2 takes ${thousands(MOST_USER_DATA_BYTES)} bytes of user data, and this pool's has about ${thousands(bytes)}${measured}`,
          fix: preBootstrap
            ? "keep the script's bulk in the image or in a bucket, and fetch it from there"
            : "use fewer labels and taints",
        };
      }
    },
  );

export const MACHINE_RULES = { ec2Workers, machineLists, maxPods, roomForSystemPods };
