import { createReadStream, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Readable } from "node:stream";
import type { LoadResult } from "../../core/driver.ts";
import { type Live, liveOf } from "../../core/engine/observe.ts";
import { failure } from "../../core/util/error.ts";
import type { Work } from "../../core/util/events.ts";
import { inScratch } from "../../core/util/files.ts";
import { shortHash } from "../../core/util/names.ts";
import { imageArchive } from "../../kubeadm/artifacts/oci.ts";
import { tarOf } from "../../kubeadm/artifacts/tar.ts";
import { node } from "./kinds/node.ts";
import { isUp, runningControlPlanes } from "./observed.ts";
import type { Runtime } from "./runtime/runtime.ts";
import storeImage from "./store-image.sh?raw";

/** `image` is the path of an archive, or else the name of an image in the runtime. */
export async function loadImage(
  runtime: Runtime,
  observed: readonly Live[],
  image: string,
  work: Work,
): Promise<LoadResult> {
  // Fails now, before a large image is saved for nothing.
  keeperOf(runtime, observed);
  const { signal } = work;
  const isArchive = statSync(image, { throwIfNoEntry: false })?.isFile();
  if (!isArchive && /^[./~]|\.(tar|tgz|gz)$/.test(image)) {
    const fix = `name an archive that exists, or an image that \`${runtime.program} images\` lists`;
    throw failure({ rule: "file-not-found", message: `there is no file ${image}`, fix });
  }
  return inScratch(async (scratch) => {
    const archive = isArchive ? resolve(image) : join(scratch, "image.tar");
    if (!isArchive) {
      work.progress(`reading it from ${runtime.program}`);
      const fix = `name an image that \`${runtime.program} images\` lists, or the path of an archive`;
      // Not with --output, since Docker from Snap has a /tmp of its own.
      await runtime.run(["save", "--", image], { output: archive, signal, fix });
    }
    const key = shortHash(isArchive ? archive : image, 12);
    return handToNodes(runtime, observed, { key, archive: createReadStream(archive) }, work);
  });
}

/** The node that keeps archives for the others. */
function keeperOf(runtime: Runtime, observed: readonly Live[]) {
  const [keeper] = runningControlPlanes(observed);
  if (!keeper) {
    throw failure({
      rule: "not-running",
      message: `the cluster ${runtime.cluster} is not running`,
      fix: "run `slipway apply` first",
    });
  }
  return keeper;
}

/** The archive takes the place of an earlier one with the same key. */
async function handToNodes(
  runtime: Runtime,
  observed: readonly Live[],
  { key, archive }: { key: string; archive: Readable },
  work: Work,
): Promise<LoadResult> {
  const { signal } = work;
  work.progress("copying it to the cluster");
  const keeper = keeperOf(runtime, observed).name;
  const store = ["exec", "--interactive", keeper, "bash", "-c", storeImage, "store-image", key];
  await runtime.run(store, { input: archive, signal, fix: "name another image or archive" });
  work.progress("unpacking it on the nodes");
  const nodes = liveOf(observed, node)
    .filter(isUp)
    .map(({ name }) => name)
    .sort();
  const names = await Promise.all(nodes.map((name) => runtime.run(["exec", name, "import-images"], { signal })));
  return { images: [...new Set(names.flatMap((text) => text.split("\n")))].filter(Boolean), nodes };
}

/** Hands over images that are in a folder of the cache, under their own names. */
export async function loadCachedImages(
  runtime: Runtime,
  observed: readonly Live[],
  { key, folder, images }: { key: string; folder: string; images: string[] },
  work: Work,
): Promise<void> {
  const archive = await imageArchive(
    folder,
    Object.fromEntries(images.map((image) => [image, image])),
    runtime.architecture,
  );
  await handToNodes(runtime, observed, { key, archive: tarOf(archive) }, work);
}
