import { sha256 } from "../../../kubeadm/artifacts/files.ts";
import { parseImage, REGISTRY_IMAGE } from "../../../kubeadm/artifacts/release.ts";
import { sourceName } from "../../../kubeadm/artifacts/source.ts";
import type { NodeFile } from "../../../kubeadm/bootstrap/cloud-config.ts";
import { systemdUnits } from "../../../kubeadm/bootstrap/units.ts";
import { CLAIMS_FOLDER } from "../bootstrap/platform.ts";
import type { Runtime } from "../runtime/runtime.ts";
import entrypoint from "./entrypoint.sh?raw";
import importImages from "./import-images.sh?raw";
import provision from "./provision.sh?raw";

export const ENTRYPOINT = "/usr/local/bin/entrypoint";

const openClaims = `[Unit]
Description=Let any user of a pod write to a new claim

[Service]
ExecStart=sh -c 'inotifywait -qm -e create --format %%w%%f ${CLAIMS_FOLDER} | xargs -n 1 chmod 0777'
Restart=always
`;

// On cgroup v1, systemd removes device cgroups that no unit asks for, while the kubelet is making a pod's in them.
// The pod then waits ten seconds. An empty slice beside the pods' asks for them.
const anchor = "[Slice]\nDevicePolicy=closed\n";

// NoCloud alone, so that no metadata address is ever tried; and of the modules only those that our user data needs.
const cloudInit = `datasource_list: [NoCloud]
network: { config: disabled }
cloud_init_modules: [[write_files, always]]
cloud_config_modules: []
cloud_final_modules: [scripts_per_boot]
`;

/** What the node image has on top of Debian and the release. */
export const nodeImageFiles: NodeFile[] = [
  { path: ENTRYPOINT, content: entrypoint, executable: true },
  { path: "/usr/local/bin/import-images", content: importImages, executable: true },
  ...systemdUnits,
  { path: "/etc/systemd/system/open-claims.service", content: openClaims },
  { path: "/etc/systemd/system/kubepods-burstable-anchor.slice", content: anchor },
  { path: "/etc/systemd/system/kubepods-besteffort-anchor.slice", content: anchor },
  { path: "/etc/cloud/cloud.cfg.d/90-slipway.cfg", content: cloudInit },
  { path: "/etc/systemd/journald.conf.d/slipway.conf", content: "[Journal]\nReadKMsg=no\nStorage=volatile\n" },
  // Within the 10 s that a container runtime grants before it kills.
  {
    path: "/etc/systemd/system.conf.d/slipway.conf",
    content: "[Manager]\nDefaultTimeoutStopSec=3s\nShowStatus=error\n",
  },
];

const REPOSITORY = "localhost/slipway/node";

/** The name tells all that went into the image, so one of that name can be used as it is. */
export function nodeImageName(source: string, version: string): string {
  const recipe = sha256(JSON.stringify([provision, nodeImageFiles])).slice(0, 8);
  return `${REPOSITORY}:${version}-${sourceName(source)}-${recipe}`;
}

export const registryImageName = (source: string): string =>
  `localhost/slipway/registry:${parseImage(REGISTRY_IMAGE).tag}-${sourceName(source)}`;

/** As a cluster file writes it: 1.34.3. */
export const versionOfImage = (image = ""): string => /:v([\d.]+)-/.exec(image)?.[1] ?? "";

export const hasImage = (runtime: Runtime, image: string): Promise<boolean> =>
  runtime.run(["image", "inspect", "--format", "{{.Id}}", image]).then(Boolean, () => false);

/** For a helper that needs only Debian's tools. */
export async function anyNodeImage(runtime: Runtime): Promise<string | undefined> {
  const names = await runtime.run(["image", "ls", "--format", "{{.Repository}}:{{.Tag}}", REPOSITORY]);
  return names.split("\n").find((name) => name.startsWith(`${REPOSITORY}:v`));
}
