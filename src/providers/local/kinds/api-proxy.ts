import { atCreation } from "../../../core/engine/kind.ts";
import { removeObject } from "../runtime/objects.ts";
import { type ContainerProps, containerKind } from "./container.ts";

interface Props extends ContainerProps {
  backends: string[];
  /** Also answer on this port of the host's loopback. */
  loopbackPort?: number;
}

const CA = "/slipway/shared/ca.crt";

const CHECK = `check check-ssl verify required ca-file ${CA} inter 1s downinter 250ms fall 3 rise 1 on-marked-down shutdown-sessions`;

// The unchecked backups serve while none is ready: on a busy machine a slow API is better than none.
const servers = (backends: string[]) => [
  ...(backends.length > 1 ? backends.map((address) => `server ${address} ${address}:6443 ${CHECK}`) : []),
  ...backends.map((address) => `server any-${address} ${address}:6443 backup`),
];

const configuration = (backends: string[]) => `global
  maxconn 4096
  nbthread 1
listen api
  bind :6443
  mode tcp
  timeout connect 1s
  timeout check 10s
  timeout client 4h
  timeout server 4h
  retries 3
  option redispatch 1
  option allbackups
  option httpchk GET /readyz
  ${servers(backends).join("\n  ")}
`;

// As a container's first process, neither the shell nor a lone HAProxy would end on SIGTERM. A master process does.
const START = `trap exit TERM; until [ -e ${CA} ]; do sleep 0.2; done; printf %s "$CONFIGURATION" >/etc/haproxy/haproxy.cfg; exec haproxy -W -db -f /etc/haproxy/haproxy.cfg`;

/** Where an earlier release kept them. */
const BACKENDS_LABEL = "slipway-backends";

const container = containerKind<Props>(
  "container.api-proxy",
  { backends: "replace", loopbackPort: atCreation("it is chosen once, since kubeconfigs name it") },
  (_, { backends, loopbackPort }) => ({
    flags: [
      ...["--entrypoint=sh", "--cap-drop=ALL", `--env=CONFIGURATION=${configuration(backends)}`],
      ...(loopbackPort ? [`--publish=127.0.0.1:${loopbackPort}:6443`] : []),
    ],
    command: ["-c", START],
  }),
);

/** HAProxy, as the one address of all control planes. */
export const apiProxy: typeof container = {
  ...container,
  // A replacement waits for the new control planes, and only then ends its predecessor, whose name and address it takes.
  exclusive: false,
  async create(runtime, name, props, work) {
    for (const id of work.replaces) await removeObject(runtime, "container", id);
    return container.create(runtime, name, props, work);
  },
  delete: (runtime, { outputs }) => removeObject(runtime, "container", outputs.containerId),
  find: async (runtime) =>
    (await container.find(runtime)).map((found) => ({
      ...found,
      id: found.outputs.containerId,
      props: { ...found.props, backends: found.props.backends ?? found.props.labels?.[BACKENDS_LABEL]?.split(" ") },
    })),
};
