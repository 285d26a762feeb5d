import { writeNewFile } from "../core/lifecycle/init.ts";
import { readText } from "../core/spec/load.ts";
import { SlipwayError } from "../core/util/error.ts";
import type { Imported } from "./finish.ts";

export interface ImportOptions {
  /** Where to write the cluster file, which must not exist. Without it, nothing is written. */
  output?: string;
}

export type { Imported };

/** A cluster file from one of eksctl, kOps, kind or k3d. It needs no account. */
export async function importFile(path: string, { output }: ImportOptions = {}): Promise<Imported> {
  const text = await readText(path);
  if (typeof text !== "string") throw new SlipwayError([text]);
  const imported = (await import("./translate.ts")).translate(text, path, output);
  if (output !== undefined) await writeNewFile(output, imported.text, "--output");
  return imported;
}
