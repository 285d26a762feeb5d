import { bringsOwnCni } from "../../../../core/addons/cni.ts";
import { cannotChange } from "../../../../core/engine/changes.ts";
import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import type { Finding } from "../../../../core/util/error.ts";
import { CNI_TAG } from "../../client/tags.ts";
import { addon } from "../../kinds/eks/addon.ts";
import { cluster } from "../../kinds/eks/cluster.ts";
import type { EksSpec } from "../fields.ts";

/** Running pods have their addresses from the plugin that they started under. */
export function otherCni(spec: EksSpec, observed: readonly Live[]): Finding[] {
  const isOwn = bringsOwnCni(spec);
  const differs = isOwn
    ? liveOf(observed, addon).some(({ name }) => name === "vpc-cni")
    : liveOf(observed, cluster).some(({ broken, props }) => !broken && props.tags?.[CNI_TAG]);
  if (!differs) return [];
  const [from, to] = isOwn ? ["default", "none"] : ["none", "default"];
  const message = `network.cni cannot change from ${from} to ${to} in a cluster that exists`;
  return [cannotChange("network.cni", message, `put ${from} back`)];
}
