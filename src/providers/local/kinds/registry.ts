import { type ContainerProps, containerKind } from "./container.ts";

export const REGISTRY_DATA = "/var/lib/registry";

/** The image has the CNCF's Distribution, with settings that keep its data in `REGISTRY_DATA`. */
export const registry = containerKind<ContainerProps>("container.registry", {}, () => ({
  flags: ["--cap-drop=ALL", "--env=REGISTRY_STORAGE_DELETE_ENABLED=true"],
}));
