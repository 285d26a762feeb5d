import { CONSTANT, risksWhere } from "../../../core/engine/kind.ts";
import { contains } from "../../../core/util/cidr.ts";
import { failure } from "../../../core/util/error.ts";
import type { Work } from "../../../core/util/events.ts";
import { NotYet, waitUntil } from "../../../core/util/wait.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { type ContainerProps, containerKind, startContainer } from "./container.ts";
import script from "./port.sh?raw";

interface Props extends ContainerProps {
  hostAddress: string;
  hostPort: number;
  /** Absent: whichever node serves the port. */
  target?: string;
  targetPort: number;
  /**
   * On the host's own network: its address on the cluster's. That address goes when the cluster stops, so nothing
   * follows the host's default route.
   */
  source?: string;
}

const container = containerKind<Props>(
  "container.port",
  { hostAddress: "replace", hostPort: "replace", target: "replace", targetPort: "replace", source: CONSTANT },
  (_, { hostAddress, hostPort, target = "", targetPort, source = "" }) => {
    const bind = source ? `${hostAddress}:${hostPort}` : `:${hostPort}`;
    const values = { BIND: bind, SOURCE: source, TARGET: target, PORT: targetPort };
    return {
      flags: [
        ...["--entrypoint=bash", "--cap-drop=ALL", "--cap-add=NET_BIND_SERVICE", "--tmpfs=/run"],
        ...Object.entries(values).map(([name, value]) => `--env=${name}=${value}`),
        ...(source ? [] : [`--publish=${hostAddress}:${hostPort}:${hostPort}`]),
      ],
      command: ["-c", script],
    };
  },
);

function awaitListening(runtime: Runtime, name: string, work: Work) {
  return waitUntil(work, 60, async () => {
    const state = await runtime.run(["container", "inspect", "--format", "{{.State.Status}}", name]);
    if (state !== "running") {
      const fix = `\`${runtime.program} logs ${name}\` says why; another program may have taken the port`;
      throw failure({ rule: "port-in-use", message: `${name} could not listen`, fix });
    }
    const started = runtime.run(["exec", name, "cat", "/run/haproxy.pid"]).catch(() => "");
    return (await started) ? true : new NotYet("it does not listen yet");
  });
}

/** One port of this machine. Each has a container of its own, so that adding one touches nothing that runs. */
export const port: typeof container = {
  ...container,
  risks: ({ action, wanted: { hostAddress }, changed, observed }) =>
    risksWhere({
      disruption: action === "replace" || action === "delete",
      exposure:
        hostAddress &&
        !contains("127.0.0.0/8", hostAddress) &&
        (action === "create" ? observed.length > 0 : changed.some((field) => /^(hostAddress|target)/.test(field))),
    }),
  create: async (runtime, name, props, work) => ({
    ...(await container.create(runtime, name, props, work)),
    pending: true,
  }),
  update: async (runtime, found, { isolated }) => ({
    ...(await startContainer(runtime, found, isolated)),
    pending: true,
  }),
  async ready(runtime, found, work) {
    await awaitListening(runtime, found.name, work);
    return { ...found, pending: false };
  },
};
