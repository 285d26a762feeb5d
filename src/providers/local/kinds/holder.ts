import { NO_RISKS } from "../../../core/engine/kind.ts";
import { type ContainerProps, containerKind } from "./container.ts";

/** Mounts a volume that is only a record, since `volume prune` takes any that no container has. */
export const holder = {
  ...containerKind<ContainerProps>("container.holder", {}, () => ({
    flags: ["--entrypoint=sh", "--cap-drop=ALL"],
    command: ["-c", "trap 'exit 0' TERM INT; sleep inf & wait"],
  })),
  risks: NO_RISKS,
};
