import { parse, TomlError } from "smol-toml";
import { blank, type Draft } from "../draft.ts";
import type { Setting } from "../setting.ts";

/** The keys that lead to each value of a table. */
const leavesOf = (value: unknown, keys: string[] = []): [string[], unknown][] =>
  typeof value === "object" && value !== null && !Array.isArray(value)
    ? Object.entries(value).flatMap(([key, each]) => leavesOf(each, [...keys, key]))
    : [[keys, value]];

function tablesIn(patch: Setting) {
  try {
    return leavesOf(parse(patch.text() ?? ""));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    return patch.lose("correct its text, and import the file again", "it is not valid TOML") ?? [];
  }
}

export interface Registries {
  registries: Draft;
  /** The port of the registry on this machine. */
  registry?: unknown;
  /** That registry's name in images. */
  name?: string;
}

/** Adds where a registry's images are pulled from instead. */
export function addMirror(found: Registries, name: string, endpoints: unknown[], from: Setting): void {
  const port = /^(?:localhost|127\.0\.0\.1):(\d+|\$.+)$/.exec(name)?.[1];
  if (port && (found.registry === undefined || found.name === name)) {
    found.name = name;
    found.registry = from.as(Number(port) || port);
    from.note(
      `Slipway runs the registry at ${name} itself`,
      "stop the one that you ran there, and push your images again",
    );
    return;
  }
  found.registries[name] = from.as(endpoints.length > 1 ? endpoints : endpoints[0]);
  if (endpoints.some((url) => /^https?:\/\/[\w-]+(:|\/|$)/.test(String(url)))) {
    const message = "a mirror that is a container is reached only on the cluster's own network, slipway-NAME";
    from.note(message, "connect the container to that network once the cluster is up");
  }
}

/** Of containerd's settings, a cluster file has the registries' mirrors. */
export function registriesOf(patches: Setting): Registries {
  const found: Registries = { registries: blank() };
  for (const patch of patches.items()) {
    for (const [keys, value] of tablesIn(patch)) {
      const [table, name = "", key] = keys.slice(keys.indexOf("registry") + 1);
      if (table === "mirrors" && key === "endpoint" && Array.isArray(value)) addMirror(found, name, value, patch);
      else if (table === "config_path" && /^\/etc\/containerd\/certs\.d\/?$/.test(String(value))) {
        const message = "containerd reads /etc/containerd/certs.d already, and Slipway fills it";
        patch.note(
          message,
          "for a registry on this machine, set local.registry to its port; name mirrors in registries",
        );
      } else patch.lose("edit /etc/containerd/config.toml in a pool's preBootstrap", `it sets ${keys.join(".")}`);
    }
  }
  return found;
}
