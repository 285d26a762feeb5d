import { inTurn } from "../../core/engine/file-leases.ts";
import type { Live } from "../../core/engine/observe.ts";
import type { Work } from "../../core/util/events.ts";
import { copierInto, copyImage } from "../../kubeadm/artifacts/copier.ts";
import { describeRelease } from "../../kubeadm/artifacts/download.ts";
import { originOf } from "../../kubeadm/artifacts/origin.ts";
import { sourceFolder } from "../../kubeadm/artifacts/source.ts";
import { loadCachedImages } from "./load-image.ts";
import type { Runtime } from "./runtime/runtime.ts";

/** Puts a mirror's `extraImages` on every node. They are no part of the node image, since the list changes with the add-ons. */
export async function loadExtraImages(
  runtime: Runtime,
  built: readonly Live[],
  { mirror, version }: { mirror: string; version: string },
  work: Work,
): Promise<void> {
  const origin = originOf(mirror);
  const folder = sourceFolder(mirror, runtime.architecture);
  const { extraImages = [] } = await describeRelease(origin, version, work);
  if (extraImages.length === 0) return;
  await inTurn("cache", work, async () => {
    const copier = copierInto(folder, work);
    await copier.all(extraImages.map((image) => copyImage(copier, origin, image, [runtime.architecture])));
  });
  await loadCachedImages(runtime, built, { key: "mirror", folder, images: extraImages }, work);
}
