import { dashboard, metricsServer, traefik } from "../../core/addons/recipes.ts";
import type { TargetDefinition } from "../../core/target.ts";
import { ARCHITECTURE, REGISTRY_IMAGE } from "../../kubeadm/artifacts/release.ts";
import { DEFAULT_LOCAL_VERSION } from "./catalog/versions.ts";
import { checks } from "./checks/index.ts";
import { fields, type LocalSpec } from "./fields.ts";
import { registryHosting } from "./graph/registry.ts";

export const local: TargetDefinition<LocalSpec> = {
  name: "local",
  title: "containers on this machine",
  fields,
  checks,
  builtIns: {
    "metrics-server": metricsServer,
    storage: undefined,
    autoscaler: undefined,
    "external-dns": undefined,
    dashboard,
    ingress: () => traefik({}),
  },
  impliedAddons: registryHosting,
  withPaths(spec, absolute) {
    const mounts = spec.local?.mounts?.map((mount) => ({ ...mount, hostPath: absolute(mount.hostPath) }));
    return mounts ? { ...spec, local: { ...spec.local, mounts } } : spec;
  },
  reachesNoRegistry: ({ artifacts, network }) => artifacts.source === "packages" || network.nat === "none",
  starter: {
    lines: `# version: "${DEFAULT_LOCAL_VERSION}"\n\ncontrolPlane:\n  count: 1 # 1, 3 or 5\n\n# local: { ports: ["8080:30080"], registry: 5001 }`,
  },
  kubeadm: {
    defaultVersion: DEFAULT_LOCAL_VERSION,
    architectures: () => [ARCHITECTURE],
    images: async (_, spec) => (spec.local?.registry ? [REGISTRY_IMAGE] : []),
  },
  load: async () => (await import("./driver.ts")).implementation,
};
