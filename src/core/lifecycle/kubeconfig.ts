import { openDriver } from "../../providers/index.ts";
import { standaloneKubeconfig } from "../kube/kubeconfig.ts";
import { mergeKubeconfig } from "../kube/kubeconfig-file.ts";
import type { ClusterFile } from "../spec/load.ts";
import { quietly, type Run } from "../util/events.ts";
import { locatorOf, type Options, operate } from "./operation.ts";
import { observeExisting, originOf, withOrigin } from "./ownership.ts";

async function entryOf(file: ClusterFile, run: Run) {
  const locator = locatorOf(file);
  const driver = await openDriver(locator, run);
  const access = await driver.access(await observeExisting(driver, locator.name));
  return { context: driver.context, access, origin: file.spec && originOf(withOrigin(file.spec, file)) };
}

/** The text of a kubeconfig with this cluster alone. */
export function kubeconfig(file: ClusterFile, options: Options = {}): Promise<{ context: string; text: string }> {
  return operate(file, options, async (run) => {
    const { context, access, origin } = await entryOf(file, run);
    return { context, text: standaloneKubeconfig(context, access, origin) };
  });
}

/** Adds the cluster, as the current context, to `output` or else to the user's kubeconfig. Other entries stay. */
export function writeKubeconfig(
  file: ClusterFile,
  options: Options & { output?: string } = {},
): Promise<{ context: string; path: string }> {
  return operate(file, options, async (run) => {
    const { context, access, origin } = await entryOf(file, run);
    return { context, path: await mergeKubeconfig(context, access, quietly(run), options.output, { origin }) };
  });
}
