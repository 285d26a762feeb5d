import { type Live, liveOf } from "../../core/engine/observe.ts";
import { CLUSTER_TAG, ID_TAG } from "../../core/engine/tags.ts";
import { CONTROL_PLANE, POOL_LABEL } from "../../core/kube/nodes.ts";
import { BOOTED_WITH_LABEL, FACTS_LABEL, type LocalFacts } from "./graph/facts.ts";
import { claimsName } from "./graph/index.ts";
import { node } from "./kinds/node.ts";
import { volume } from "./kinds/volume.ts";
import { inspect, namesOf } from "./runtime/objects.ts";
import { KIND_LABEL, type Labels, type Runtime } from "./runtime/runtime.ts";

export const placeOf = ({ program }: Runtime): string => `${program} on this machine`;

/** Any resource that is left remembers it. */
export function recordedFacts(observed: readonly { props: object }[]): LocalFacts | undefined {
  const texts = new Set(observed.flatMap(({ props }) => (props as { labels?: Labels }).labels?.[FACTS_LABEL] ?? []));
  return [...texts]
    .map((text): LocalFacts => JSON.parse(text))
    .sort((a, b) => (b.revision ?? 0) - (a.revision ?? 0))[0];
}

/** Also one whose boot has failed: its container is up. */
export const isUp = ({ props }: Live<{ state: string }>): boolean =>
  props.state === "running" || props.state === "failed";

/** A paused container is neither up nor down. */
export const isDown = ({ props }: Live<{ state: string }>): boolean =>
  props.state === "exited" || props.state === "created";

/** A node's pool, or `control-plane`. */
export const poolOf = ({ props }: { props: { labels?: Labels } }): string =>
  JSON.parse(props.labels?.[BOOTED_WITH_LABEL] ?? "{}").labels?.[POOL_LABEL] ?? CONTROL_PLANE;

export const isControlPlane = ({ uses = [] }: Live): boolean => uses.some((id) => id.endsWith(".etcd"));

export const runningControlPlanes = (observed: readonly Live[]) =>
  liveOf(observed, node).filter(isUp).filter(isControlPlane);

/** The names of the runtime's other clusters with this id. Kept claims are no cluster. */
export async function clustersWithId(runtime: Runtime, id: string): Promise<string[]> {
  const names = await namesOf(runtime, "volume", ["--filter", `label=${ID_TAG}=${id}`]);
  const volumes = await inspect<{ Name: string; Labels: Labels }>(runtime, "volume", names);
  const clusters = volumes.flatMap(({ Name, Labels: { [CLUSTER_TAG]: cluster, [KIND_LABEL]: kind } }) =>
    cluster && cluster !== runtime.cluster && kind === volume.name && Name !== claimsName(cluster) ? cluster : [],
  );
  return [...new Set(clusters)];
}
