import { type SpecOf, section, withDefault } from "../../core/spec/declare.ts";
import { addons, NEED_A_CLOUD } from "../../core/spec/fields/addons.ts";
import { controlPlaneLabels, kubernetes, registries } from "../../core/spec/fields/components.ts";
import * as file from "../../core/spec/fields/file.ts";
import { kubelet } from "../../core/spec/fields/kubelet.ts";
import * as net from "../../core/spec/fields/network.ts";
import * as pool from "../../core/spec/fields/pools.ts";
import { poolRollout, rollout } from "../../core/spec/fields/rollout.ts";
import { networkPolicy } from "../../core/spec/fields/security.ts";
import { BUILT_IN_ADDONS, type Spec } from "../../core/spec/spec.ts";
import { auditLog } from "../../kubeadm/security.ts";
import { localSettings } from "../local-fields.ts";

export const POOL = section({
  name: pool.name,
  ...pool.SIZES,
  maxPods: pool.maxPods,
  kubelet,
  ...pool.LABELS_AND_TAINTS,
  rollout: poolRollout,
  preBootstrap: pool.preBootstrap,
});

export const fields = file.clusterFile(
  "local",
  {
    note: "local is containers on this machine.",
    aliases: "kind docker podman",
    otherTools: { "kind.x-k8s.io": "kind", "kind.sigs.k8s.io": "kind", "k3d.io": "k3d" },
  },
  {
    version: file.version,
    tags: file.tags,
    protect: file.protect,
    network: net.network({
      cidr: { ...net.cidr, note: "On local, a free one is picked if absent." },
      nat: net.nat(["none"], "refused", "With none, a local cluster is isolated."),
      podCidr: net.podCidr,
      serviceCidr: net.serviceCidr,
      cni: net.cni,
      policy: networkPolicy("On local, by kube-network-policies, which the packages source lacks."),
    }),
    logs: auditLog("On local, the audit log is in /var/log/kubernetes/audit of each control plane.", "new nodes"),
    controlPlane: pool.controlPlane({
      count: withDefault(pool.count, 1),
      labels: controlPlaneLabels,
      maxPods: pool.maxPods,
      kubelet,
    }),
    kubernetes,
    registries,
    rollout,
    pools: { ...pool.pools(POOL), note: "On local, with no workers the control planes run workloads." },
    addons: addons(BUILT_IN_ADDONS.filter((name) => !NEED_A_CLOUD.includes(name))),
    artifacts: file.artifacts({
      source: {
        ...file.artifactSource(["upstream", "packages"]),
        note: "If absent, local uses upstream, or packages when that is out of reach.",
      },
    }),
    local: localSettings,
  },
);

export interface LocalSpec extends SpecOf<typeof fields>, Pick<Spec, "rehearsal"> {}
