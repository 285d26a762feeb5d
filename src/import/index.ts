import { writeNewFile } from "../core/lifecycle/init.ts";
import { asFile, definitionAt, type NamedCluster } from "../core/lifecycle/named.ts";
import { type Options, operate } from "../core/lifecycle/operation.ts";
import { readText } from "../core/spec/load.ts";
import { failure, SlipwayError } from "../core/util/error.ts";
import type { Imported } from "./finish.ts";

export interface ImportOptions {
  /** Where to write the cluster file, which must not exist. Without it, nothing is written. */
  output?: string;
}

export type { Imported };

/** A cluster file from one of eksctl, kOps, kind or k3d. It needs no account. The path `-` is standard input. */
export async function importFile(path: string, { output }: ImportOptions = {}): Promise<Imported> {
  const text = await readText(path, path === "-" ? 0 : undefined);
  if (typeof text !== "string") throw new SlipwayError([text]);
  const imported = (await import("./translate.ts")).translate(text, path, output);
  if (output !== undefined) await writeNewFile(output, imported.text, "--output");
  return imported;
}

/** A cluster file from a managed cluster that runs, whoever made it. It changes nothing in the cloud. */
export function importCluster(
  cluster: NamedCluster,
  { output, ...options }: ImportOptions & Options = {},
): Promise<Imported> {
  return operate(asFile(cluster), options, async (run) => {
    const definition = definitionAt(cluster);
    const description = await (await definition.load()).describe?.(cluster, run);
    if (!description) {
      const message = `no cluster that runs on ${definition.name} can be imported`;
      throw failure({ rule: "wrong-target", message, fix: "import the file that it was made from" });
    }
    const imported = (await import("./running.ts")).fileFor(description, output);
    run.signal.throwIfAborted();
    if (output !== undefined) await writeNewFile(output, imported.text, "--output");
    return imported;
  });
}
