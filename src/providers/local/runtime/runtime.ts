import { machine } from "node:os";
import which from "which";
import { fileLeases } from "../../../core/engine/file-leases.ts";
import type { LeaseStore } from "../../../core/engine/lock.ts";
import { CLUSTER_TAG } from "../../../core/engine/tags.ts";
import { failure, messageOf } from "../../../core/util/error.ts";
import { type ProgramOptions, runProgram } from "../../../core/util/program.ts";
import { ARCHITECTURE } from "../../../kubeadm/artifacts/release.ts";

export const KIND_LABEL = "slipway-kind";

export type Labels = Record<string, string>;

// Docker first: where its daemon runs, its firewall rules get in the way of Podman's networks.
const RUNTIMES = ["docker", "podman"] as const;

/** Any other command counts as a write. */
const READS = /^(info|ps|logs|(container|network|volume|image) (ls|inspect)|exec \S+ (cat|journalctl)) /;

/** The container runtime's command line, on behalf of one cluster. */
export interface Runtime {
  program: (typeof RUNTIMES)[number];
  cluster: string;
  /** Of the machine that runs the containers, as images name it. Node itself may be emulated, or elsewhere. */
  architecture: string;
  /** Of Docker's daemon. */
  majorVersion?: number;
  run(args: string[], options?: ProgramOptions): Promise<string>;
}

export const ownedBy = ({ cluster }: Runtime): string[] => ["--filter", `label=${CLUSTER_TAG}=${cluster}`];

/** A cluster's last lease stays until it is destroyed, and so also tells which runtime has it. */
export const leasesOf = ({ program, cluster }: Runtime): LeaseStore => fileLeases(`${program}-${cluster}`);

/** Never empty. */
export async function usableRuntimes(cluster: string): Promise<Runtime[]> {
  const candidates = await Promise.all(
    installedRuntimes(cluster).map(async (runtime) => {
      const { obstacle, ...daemon } = await INSPECTIONS[runtime.program](runtime);
      return { runtime: { ...runtime, ...daemon }, obstacle };
    }),
  );
  const usable = candidates.filter(({ obstacle }) => !obstacle).map(({ runtime }) => runtime);
  const [first] = usable;
  const unusable = candidates.flatMap(({ runtime, obstacle }) => (obstacle ? [{ runtime, ...obstacle }] : []));
  if (!first) {
    const message = unusable.map((each) => each.message).join("; ");
    const fix = unusable.map((each) => each.fix).join("; or ");
    throw failure({ rule: "runtime-unusable", message, fix });
  }
  for (const { runtime, message, fix } of unusable) {
    if ((await leasesOf(runtime).list()).length === 0) continue;
    throw failure({
      rule: "runtime-unusable",
      message: `the cluster ${cluster} was made with ${runtime.program}, but ${message}`,
      fix: `${fix}; or set SLIPWAY_RUNTIME=${first.program} if that cluster is gone`,
    });
  }
  return usable;
}

/** The one that `SLIPWAY_RUNTIME` names, else the one that has the cluster, else the first that works. */
export async function findRuntime(cluster: string): Promise<Runtime> {
  const [first, second] = (await usableRuntimes(cluster)) as [Runtime, Runtime?];
  return second && (await second.run(["volume", "ls", "--quiet", ...ownedBy(second)])) ? second : first;
}

function installedRuntimes(cluster: string): Runtime[] {
  const named = process.env.SLIPWAY_RUNTIME;
  const programs = RUNTIMES.filter((program) => !named || program === named);
  if (programs.length === 0) {
    const message = `SLIPWAY_RUNTIME is ${JSON.stringify(named)}`;
    throw failure({ rule: "runtime-unknown", message, fix: "set it to podman or docker, or unset it" });
  }
  const installed = programs.filter((program) => which.sync(program, { nothrow: true }));
  if (installed.length === 0) {
    throw failure({
      rule: "runtime-missing",
      message: `a local cluster needs ${programs.join(" or ")}, which is not on the PATH`,
      fix: "install Docker, or Podman (on Debian and Ubuntu: sudo apt-get install podman netavark iptables)",
    });
  }
  return installed.map((program) => ({
    program,
    cluster,
    architecture: architectureIn(machine()),
    run: (args, options) => runProgram(program, args, { readOnly: READS.test(args.join(" ")), ...options }),
  }));
}

type Inspection = { obstacle?: { message: string; fix: string } } & Partial<
  Pick<Runtime, "architecture" | "majorVersion">
>;

function architectureIn(text: string): string {
  if (/\b(aarch64|arm64)\b/.test(text)) return "arm64";
  return /\b(x86_64|amd64)\b/.test(text) ? "amd64" : ARCHITECTURE;
}

const obstacle = (message: string, fix: string): Inspection => ({ obstacle: { message, fix } });

const INSPECTIONS: Record<Runtime["program"], (runtime: Runtime) => Promise<Inspection>> = {
  async docker(runtime) {
    const format = "{{.ServerVersion}} {{.OSType}} {{.Architecture}} {{.SecurityOptions}}";
    const info = await runtime.run(["info", "--format", format]).catch(messageOf);
    if (/^\d.*rootless/.test(info)) return obstacle("Docker is rootless", "use the system's Docker daemon");
    if (/^\d.*name=userns/.test(info)) {
      return obstacle("Docker remaps users, so a node would not be root", "use a daemon without userns-remap");
    }
    if (/^\d\S* windows /.test(info))
      return obstacle("Docker runs Windows containers", "switch it to Linux containers");
    if (/^\d/.test(info)) return { architecture: architectureIn(info), majorVersion: Number.parseInt(info, 10) };
    if (/permission denied/i.test(info)) {
      return obstacle("you may not use Docker's socket", "join the group `docker` and log in again");
    }
    return obstacle("Docker's daemon does not answer", "start Docker");
  },
  async podman(runtime) {
    if (process.platform === "linux") {
      const fix = 'run it as `sudo env "PATH=$PATH" "HOME=$HOME" slipway ...`';
      return process.getuid?.() === 0 ? {} : obstacle("Podman can run nodes only as root", fix);
    }
    const info = await runtime.run(["info", "--format", "{{.Host.Security.Rootless}} {{.Host.Arch}}"]).catch(messageOf);
    if (info.startsWith("false ")) return { architecture: architectureIn(info) };
    const fix = "run `podman machine set --rootful` and `podman machine start`";
    return obstacle("Podman's machine is stopped or rootless", fix);
  },
};
