import { isOwn } from "../../../../core/spec/spec.ts";
import { valueAt } from "../../kinds/fields.ts";
import type { AksSpec } from "../fields.ts";

export const PASSED_ENGINE = "azure.cluster.properties.networkProfile.networkPolicy";

/** Calico, or Azure's own older engine, which a file asks AKS for by passing it through. */
export const passedEngine = ({ azure }: AksSpec) =>
  valueAt(azure.cluster ?? {}, "networkProfile.networkPolicy") as string | undefined;

const ENFORCERS = /calico|tigera|cilium|antrea|kube-router|kube-network-policies/i;

/** What keeps AKS's Cilium off this cluster, and the field that says so. */
export function againstCilium(spec: AksSpec): { path: string; why: string } | undefined {
  if (spec.network.cni === "none") return { path: "network.cni", why: "the pod network is your own" };
  if (spec.azure.networkPlugin === "kubenet")
    return { path: "azure.networkPlugin", why: "Cilium does not run on kubenet" };
  const windows = spec.pools.findIndex(({ os }) => os === "windows");
  if (windows >= 0) return { path: `pools[${windows}].os`, why: "Cilium rules out Windows pools" };
  const own = spec.addons.findIndex(
    (each) => isOwn(each) && ENFORCERS.test(`${each.name} ${each.kind === "chart" ? each.chart : ""}`),
  );
  return own >= 0 ? { path: `addons[${own}]`, why: "this add-on looks like an enforcer of your own" } : undefined;
}

/** For a new cluster. */
export const wantsCilium = (spec: AksSpec): boolean =>
  spec.network.policy !== false && !passedEngine(spec) && !againstCilium(spec);
