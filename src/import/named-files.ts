import { readNamedFile } from "../core/spec/kubernetes-files.ts";
import { childPath } from "../core/spec/path.ts";
import type { Todo } from "./settle.ts";

/** The lines of `kubernetes.files` whose files `check` would not find from the new file's folder. */
export function missingFiles(data: unknown, output: string): Todo[] {
  const files = (data as Map<string, Map<string, Map<string, unknown>>>).get("kubernetes")?.get("files") ?? [];
  return [...files].flatMap(([path, source]) => {
    const found = typeof source === "string" ? readNamedFile(source, output) : "";
    if (typeof found === "string") return [];
    const fix = "put this file in place, or correct its path, which starts from this file's folder";
    return { path: childPath("kubernetes.files", path), message: found.message, fix };
  });
}
