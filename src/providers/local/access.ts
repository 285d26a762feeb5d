import { parse } from "yaml";
import { type Live, liveOf } from "../../core/engine/observe.ts";
import { type Access, KubeError } from "../../core/kube/api.ts";
import { API_PORT } from "../../core/kube/nodes.ts";
import { apiAddress } from "./graph/addresses.ts";
import { apiProxy } from "./kinds/api-proxy.ts";
import { gatewayOf } from "./kinds/network.ts";
import { port } from "./kinds/port.ts";
import { isUp, recordedFacts, runningControlPlanes } from "./observed.ts";
import type { Runtime } from "./runtime/runtime.ts";

/** Only while the containers run: without them, their addresses would follow the host's default route. */
export async function localAccess(runtime: Runtime, observed: readonly Live[]): Promise<Access> {
  const facts = recordedFacts(observed);
  const controlPlanes = runningControlPlanes(observed);
  if (!facts || controlPlanes.length === 0) throw new KubeError("no control plane is running");
  if (!liveOf(observed, apiProxy).some(isUp)) throw new KubeError("the container in front of the API is not running");
  for (const { name } of controlPlanes) {
    const text = await runtime.run(["exec", name, "cat", "/etc/kubernetes/admin.conf"]).catch(() => undefined);
    if (!text) continue;
    const { clusters, users } = parse(text);
    const credentials = {
      certificateAuthority: clusters[0].cluster["certificate-authority-data"],
      user: users[0].user,
    };
    const fixed = liveOf(observed, port).find((live) => isUp(live) && live.props.target === apiAddress(facts.subnet));
    const onLoopback = fixed?.props.hostPort ?? facts.loopbackPort;
    if (onLoopback) return { ...credentials, server: `https://127.0.0.1:${onLoopback}` };
    return {
      ...credentials,
      server: `https://${apiAddress(facts.subnet)}:${API_PORT}`,
      localAddress: gatewayOf(facts.subnet),
    };
  }
  throw new KubeError("no control plane has finished its boot yet");
}
