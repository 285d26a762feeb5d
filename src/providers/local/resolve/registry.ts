import type { Step } from "../../../core/driver.ts";
import { inTurn } from "../../../core/engine/file-leases.ts";
import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { gather } from "../../../core/util/concurrency.ts";
import type { Work } from "../../../core/util/events.ts";
import { imageArchive } from "../../../kubeadm/artifacts/oci.ts";
import { REGISTRY_IMAGE } from "../../../kubeadm/artifacts/release.ts";
import { sourceFolder } from "../../../kubeadm/artifacts/source.ts";
import { tarOf } from "../../../kubeadm/artifacts/tar.ts";
import type { LocalSpec } from "../fields.ts";
import { type LocalFacts, madeWith } from "../graph/facts.ts";
import { registryHosts } from "../graph/registry.ts";
import { node } from "../kinds/node.ts";
import { hasImage, registryImageName } from "../node-image/image.ts";
import type { Runtime } from "../runtime/runtime.ts";

async function getImage(runtime: Runtime, source: string, work: Work): Promise<void> {
  const { obtainRegistryImage } = await import("../../../kubeadm/artifacts/registry-image.ts");
  const { architecture } = runtime;
  await inTurn("cache", work, () => obtainRegistryImage(source, work, architecture));
  const names = { [registryImageName(source)]: REGISTRY_IMAGE };
  const archive = await imageArchive(sourceFolder(source, architecture), names, architecture);
  await runtime.run(["load", "--quiet"], { input: tarOf(archive), signal: work.signal });
}

/** The registry's image, and its name for the nodes that were made without. containerd reads that at each pull. */
export async function registryPreparations(
  runtime: Runtime,
  spec: LocalSpec,
  facts: LocalFacts,
  observed: readonly Live[],
): Promise<Step[]> {
  const [hosts] = registryHosts(spec, facts.subnet);
  if (!hosts) return [];
  const older = liveOf(observed, node).filter((live) => madeWith(live).registry !== spec.local?.registry);
  // Unlike `exec`, `cp` also reaches a node that is stopped.
  const steps = await gather(older, async ({ name }): Promise<Step | undefined> => {
    if (await runtime.run(["cp", `${name}:${hosts.path}`, "-"], { readOnly: true }).catch(() => "")) return undefined;
    const archive = () => tarOf([{ name: hosts.path.slice(1), text: hosts.content }]);
    const run = () => runtime.run(["cp", "-", `${name}:/`], { input: archive() });
    return { action: "connect", name: `${name} to the registry`, run };
  });
  const source = spec.artifacts.source ?? facts.source;
  if (await hasImage(runtime, registryImageName(source))) return steps;
  return [{ action: "get", name: "the registry's image", run: (work) => getImage(runtime, source, work) }, ...steps];
}
