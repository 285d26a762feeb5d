import type { V1Pod } from "@kubernetes/client-node";
import { definitionOf } from "../../providers/index.ts";
import type { KubeApi } from "../kube/api.ts";
import { list } from "../kube/list.ts";
import { hasAddon, type Spec } from "../spec/spec.ts";
import type { Legacy } from "./recipes.ts";

const verifiesKubelets = ({ spec }: V1Pod) =>
  spec?.containers[0]?.command?.some((word) => word.startsWith("--kubelet-certificate-authority="));

/** An API server verifies kubelets from when every one has a certificate, and metrics-server follows it. */
export async function legacyOf(spec: Spec, api: KubeApi): Promise<Legacy> {
  if (!definitionOf(spec).kubeadm || !hasAddon(spec, "metrics-server")) return {};
  const labelSelector = "component=kube-apiserver";
  const servers = await list<V1Pod>(api, "/api/v1/namespaces/kube-system/pods", { labelSelector });
  return { selfSignedKubelets: servers.length > 0 && !servers.some(verifiesKubelets) };
}
