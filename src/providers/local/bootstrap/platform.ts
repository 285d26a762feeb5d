import type { Platform } from "../../../kubeadm/bootstrap/user-data.ts";
import edits from "./edits.sh?raw";
import script from "./local.sh?raw";

/** Fixed by Kubernetes' own host-path provisioner. Every node mounts the cluster's claims volume here. */
export const CLAIMS_FOLDER = "/tmp/hostpath_pv";

export const localPlatform: Platform = {
  scripts: { platform: script, edits },
  values: {},
  files: [],
  tuning: {
    controllerManagerFlags: { "enable-hostpath-provisioner": "true" },
    controllerManagerFolders: { claims: CLAIMS_FOLDER },
    // A small heap is otherwise collected over and over while it grows at start-up.
    environment: { GOGC: "250" },
    kubeletFlags: {},
    kubelet: {
      resolvConf: "/etc/slipway/resolv.conf",
      // Swap, cgroups and the disk are the host's, and an image that is collected may not be had again.
      failSwapOn: false,
      failCgroupV1: false,
      imageGCHighThresholdPercent: 100,
      evictionHard: {
        "memory.available": "100Mi",
        "nodefs.available": "0%",
        "nodefs.inodesFree": "0%",
        "imagefs.available": "0%",
      },
    },
    // The size of the connection table is a setting of the whole host.
    kubeProxy: { conntrack: { maxPerCore: 0 } },
  },
  manifests: [
    {
      apiVersion: "storage.k8s.io/v1",
      kind: "StorageClass",
      metadata: {
        name: "standard",
        // No upgrade or restore applies it again, since the user may have chosen another default.
        labels: { "slipway/once": "true" },
        annotations: { "storageclass.kubernetes.io/is-default-class": "true" },
      },
      provisioner: "kubernetes.io/host-path",
    },
  ],
};
