import { type Kind, NO_RISKS } from "../../../core/engine/kind.ts";
import { FREE } from "../../../core/plan/meters.ts";
import { containerObject, createArguments } from "../kinds/container.ts";
import { volumeKind } from "../kinds/volume.ts";
import { findObjects, idOf, labelArguments, removeObject, retrySeconds } from "../runtime/objects.ts";
import type { Runtime } from "../runtime/runtime.ts";

const object = containerObject("container.image-builder");

/** The container in which a node image is made. No graph has one, so what a killed build left is pruned. */
export const imageBuilder: Kind<Runtime> = {
  name: object.name,
  seconds: 0.5,
  fields: {},
  usage: FREE,
  risks: NO_RISKS,
  async find(runtime) {
    const names = (await findObjects(runtime, object)).map(({ Name }) => Name.replace(/^\//, ""));
    return names.map((name) => ({
      name,
      id: idOf("container", name),
      props: {},
      outputs: {},
      uses: [idOf("volume", name)],
    }));
  },
  create: () => Promise.reject(new Error("An image builder is never part of a graph")),
  delete: (runtime, { name }) => removeObject(runtime, "container", name),
  retrySeconds,
};

/** A builder's scratch space, which has its name. Podman would write a nameless volume into the image. */
export const builderVolume = { ...volumeKind("container.builder-volume"), risks: NO_RISKS };

/** The name of a short-lived container, and the start of the command that creates it. It is pruned like a builder. */
export function helperContainer(runtime: Runtime, purpose: string): { name: string; create: string[] } {
  const name = `slipway-${purpose}-${crypto.randomUUID().slice(0, 8)}`;
  return {
    name,
    create: [...createArguments(runtime), "--name", name, ...labelArguments(runtime, object.name, name, {})],
  };
}
