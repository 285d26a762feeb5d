import type { Diagnosis, Examination, Machine } from "../../../core/doctor/diagnosis.ts";
import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { apiProxy } from "../kinds/api-proxy.ts";
import { node } from "../kinds/node.ts";
import { volume } from "../kinds/volume.ts";
import { isUp } from "../observed.ts";
import { consoleLinesOf } from "../runtime/node-console.ts";
import type { Runtime } from "../runtime/runtime.ts";

const proxyStopped: Diagnosis = {
  id: "api-proxy-stopped",
  link: "api",
  description: "The container in front of the API is not running",
  async look({ observed, running }) {
    const state = liveOf(observed, apiProxy)[0]?.props.state ?? "missing";
    // If no node runs either, the whole cluster was stopped.
    if (state === "running" || running.length === 0) return [];
    const fix = "run `slipway apply`, which starts it";
    return [{ message: `the container in front of the API is ${state}`, fix, breaks: ["api"] }];
  },
};

export const LOCAL_DIAGNOSES: Diagnosis[] = [proxyStopped];

const ANSWER_MS = 30_000;

const BIND_ADMINS =
  "kubectl --kubeconfig /etc/kubernetes/super-admin.conf create clusterrolebinding kubeadm:cluster-admins --clusterrole cluster-admin --group kubeadm:cluster-admins";

export function examineLocal(runtime: Runtime, observed: readonly Live[], signal: AbortSignal): Examination {
  const containers = new Map(liveOf(observed, node).map((live) => [live.name, live]));
  const volumes = liveOf(observed, volume).map(({ name }) => name);
  // A container that was removed has left its disk.
  const names = new Set([...containers.keys(), ...volumes.flatMap((name) => /^(.*)\.disk$/.exec(name)?.[1] ?? [])]);
  const machines = [...names].sort().map((name): Machine => {
    const container = containers.get(name);
    const known = {
      name,
      controlPlane: volumes.includes(`${name}.etcd`),
      startedAt: container?.outputs.startedAt ?? 0,
      inspect: `${runtime.program} exec -it ${name} bash`,
      is: ({ metadata }: { metadata: { name: string } }) => metadata.name === name,
    };
    if (!container || !isUp(container)) return { ...known, state: container?.props.state ?? "missing" };
    return {
      ...known,
      state: "running",
      console: () => consoleLinesOf(runtime, name),
      run: (script, args = []) =>
        runtime.run(["exec", name, "timeout", `${ANSWER_MS / 1000}`, "bash", "-c", script, "doctor", ...args], {
          signal,
        }),
    };
  });
  const apply = "run `slipway apply`, which starts what is stopped";
  const credentials = "run `kubeadm certs renew admin.conf` on the first control plane";
  const apiFixes = {
    DNS: apply,
    "the connection": `check the host's firewall, and ${apply}`,
    TLS: credentials,
    authorisation: `if the user is unknown, ${credentials}; if it is forbidden, run there \`${BIND_ADMINS}\``,
  };
  return { machines, diagnoses: LOCAL_DIAGNOSES, apiFixes };
}
