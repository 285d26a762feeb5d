import type { Draft } from "../draft.ts";
import type { Setting } from "../setting.ts";

/** They choose a build of the runtime, or set up Docker's own storage and network. No pod sees them. */
const OF_DOCKER = "version packages skipInstall storage bridge bridgeIP ipMasq ipTables logLevel execOpt liveRestore";

/** `registries`, from the settings of Docker and containerd. Their others stay unread, unless they need nothing. */
export function registriesOf(spec: Setting): Draft {
  const [docker, containerd] = [spec.get("docker"), spec.get("containerd")];
  spec.get("containerRuntime").unless("containerd")?.differs("nodes run containerd", "move builds off Docker's socket");
  for (const key of OF_DOCKER.split(" ")) {
    docker.get(key).differs("nodes run containerd", "move builds off Docker's socket");
  }
  // The kubelet keeps logs in this way by default.
  docker.skipIf({ logDriver: "json-file" });
  for (const option of docker.get("logOpt").items()) option.unless("max-size=10m", "max-file=5");
  for (const key of ["version", "runc.version"]) {
    containerd.get(key).differs("nodes run their system's own containerd and runc", "install others in preBootstrap");
  }
  containerd.skipIf({ logLevel: "info", skipInstall: false });
  return {
    "docker.io": docker.get("registryMirrors"),
    ...Object.fromEntries(containerd.get("registryMirrors").entries()),
  };
}
