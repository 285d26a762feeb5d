import { expect, test } from "vitest";
import { hurtOn } from "../../../src/core/roll/hurt.ts";
import { apiOf } from "../../emulator/kubernetes/api.ts";
import { clusterOf } from "./support.ts";

test("single replicas, bare pods and data on a node are named, if that node goes", async () => {
  const on = (name) => ({ nodeSelector: { "kubernetes.io/hostname": name } });
  const cluster = await clusterOf(2, [
    { name: "only", replicas: 1 },
    { name: "web", replicas: 2 },
    { name: "db", kind: "StatefulSet", replicas: 2, volumeOn: "old-0" },
    { name: "tied", replicas: 2, ...on("old-0") },
    {
      name: "quorum",
      kind: "StatefulSet",
      replicas: 3,
      fate: (_, pod) => (pod.metadata.name === "quorum-2" ? "hangs" : undefined),
    },
    { name: "elsewhere", replicas: 1, ...on("old-1") },
  ]);
  const pod = (name, owner, ...volumes) =>
    cluster.pods.put({
      metadata: { name, namespace: "shop", ownerReferences: owner && [{ kind: owner, name, controller: true }] },
      spec: { nodeName: "old-0", containers: [], volumes },
    });
  const claim = (name, annotations) => {
    const spec = { hostPath: { path: "/data" }, claimRef: { namespace: "shop", name } };
    cluster.persistentvolumes.put({ metadata: { name, annotations }, spec });
    return { persistentVolumeClaim: { claimName: name } };
  };
  pod("debug");
  pod("logs", "DaemonSet", { hostPath: { path: "/var/log" } });
  pod("cache", "Job", { hostPath: { path: "/var/cache" } });
  pod("by-hand", "Job", claim("by-hand"));
  pod("shared", "Job", claim("shared", { "pv.kubernetes.io/provisioned-by": "kubernetes.io/host-path" }));

  const hurt = await hurtOn(apiOf(cluster), ({ metadata }) => metadata.name === "old-0");
  expect(hurt.map(({ reason, name }) => `${reason}: ${name}`)).toEqual([
    "local-volume: StatefulSet shop/db",
    "host-path: Job shop/by-hand",
    "host-path: Job shop/cache",
    "pinned: Deployment shop/tied",
    "bare-pod: Pod shop/debug",
    "single-replica: Deployment shop/only",
    "already-short: StatefulSet shop/quorum",
  ]);
});
