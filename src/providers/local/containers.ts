import { execa } from "execa";
import type { Containers } from "../../core/driver.ts";
import type { Live } from "../../core/engine/observe.ts";
import { liveOf } from "../../core/engine/observe.ts";
import { listOf, quote } from "../../core/spec/words.ts";
import { gather } from "../../core/util/concurrency.ts";
import { failure, SlipwayError } from "../../core/util/error.ts";
import { task } from "../../core/util/events.ts";
import { resourceName } from "./graph/machines.ts";
import { apiProxy } from "./kinds/api-proxy.ts";
import { startContainer } from "./kinds/container.ts";
import { RUNNING_KINDS } from "./kinds/index.ts";
import { network } from "./kinds/network.ts";
import { node } from "./kinds/node.ts";
import { port } from "./kinds/port.ts";
import { loadImage } from "./load-image.ts";
import { isControlPlane, isDown, isUp, recordedFacts } from "./observed.ts";
import { portFindings, takenAddresses } from "./resolve/host.ts";
import { findGuests } from "./runtime/guests.ts";
import { hostFiles } from "./runtime/host-settings.ts";
import type { Runtime } from "./runtime/runtime.ts";

export const containersIn = (observed: readonly Live[]) =>
  RUNNING_KINDS.flatMap((kind) => liveOf(observed, kind as typeof node));

export const localContainers = (runtime: Runtime): Containers => ({
  load: (...args) => loadImage(runtime, ...args),

  async stop(observed, run) {
    const running = containersIn(observed).filter((live) => !isDown(live));
    const stopAll = (some: typeof running) =>
      gather(some, ({ name, kind, props }) =>
        task(run, { id: `stop ${name}`, title: `stop ${name}` }, async () => {
          if (props.state === "paused") await runtime.run(["unpause", name]);
          // The proxy holds nothing, and an earlier release's ignores the signal.
          await runtime.run(["stop", ...(kind === apiProxy.name ? ["-t", "0"] : []), name]);
          return name;
        }),
      );
    // A kubelet that shuts its pods down reports to the API.
    const workers = running.filter((live) => live.kind === node.name && !isControlPlane(live));
    const stopped = await stopAll(workers);
    return [...stopped, ...(await stopAll(running.filter((live) => !workers.includes(live))))].sort();
  },

  async start(observed, run) {
    const all = containersIn(observed);
    const facts = recordedFacts(observed);
    // `network prune` takes the network of a cluster that is stopped.
    const parts = [all.filter(isControlPlane), liveOf(observed, apiProxy), liveOf(observed, network)];
    if (!facts || parts.some((found) => found.length === 0)) {
      const message = `the cluster ${runtime.cluster} lacks its network, its control planes or the container in front of its API`;
      throw failure({ rule: "incomplete", message, fix: "run `slipway apply`, which makes what is missing" });
    }
    const down = all.filter(({ props }) => props.state !== "running");
    const ports = liveOf(down, port).map(({ props }) => props);
    const obstacles = [
      ...takenAddresses(runtime, down, await findGuests(runtime, observed)),
      ...(await portFindings(ports, observed)),
    ];
    if (obstacles.length > 0) throw new SlipwayError(obstacles);

    // The machine may have moved to another network since the stop.
    const files = () => hostFiles(runtime, facts);
    const started = await gather(down, (live) =>
      task(run, { id: `start ${live.name}`, title: `start ${live.name}` }, async () => ({
        ...live,
        outputs: (await startContainer(runtime, live, facts.isolated, live.kind === node.name ? files : undefined))
          .outputs,
        props: { ...live.props, state: "running" },
      })),
    );
    return observed.map((live) => started.find(({ id }) => id === live.id) ?? live);
  },

  async shell(observed, asked, { command = [], tty = false }, { signal }) {
    const nodes = liveOf(observed, node);
    const found =
      nodes.find(({ name }) => name === asked) ??
      nodes.find(({ name }) => name === resourceName(runtime.cluster, asked));
    if (!found) {
      const fix =
        nodes.length > 0 ? `name ${listOf(nodes.map(({ name }) => name).sort(), "or")}` : "run `slipway apply`";
      throw failure({
        rule: "no-such-node",
        message: `the cluster ${runtime.cluster} has no node ${quote(asked)}`,
        fix,
      });
    }
    if (!isUp(found)) {
      throw failure({ rule: "not-running", message: `${found.name} is not running`, fix: "run `slipway start`" });
    }
    const flags = ["--interactive", ...(tty ? ["--tty"] : []), "--env=CONTAINERD_NAMESPACE=k8s.io"];
    if (isControlPlane(found)) flags.push("--env=KUBECONFIG=/etc/kubernetes/admin.conf");
    const args = ["exec", ...flags, found.name, ...(command.length > 0 ? command : ["bash"])];
    const { exitCode = 1 } = await execa(runtime.program, args, {
      stdio: "inherit",
      reject: false,
      cancelSignal: signal,
    });
    return exitCode;
  },
});
