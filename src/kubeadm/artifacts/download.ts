import type { Work } from "../../core/util/events.ts";
import { type Copier, copierInto, copyImage } from "./copier.ts";
import { asJson } from "./files.ts";
import { type Origin, urlOf } from "./origin.ts";
import {
  ARCHITECTURE,
  BINARIES,
  exactVersion,
  layout,
  type Release,
  releaseSchema,
  storeRelease,
  upstreamRelease,
} from "./release.ts";
import { readDocument, requestsTo } from "./requests.ts";

export const newestPatch = (origin: Origin, minor: string, work: Work): Promise<string> =>
  readDocument(requestsTo(origin).file, urlOf(origin.release, layout.stable(minor)), work, (text) =>
    exactVersion.parse(text.trim()),
  );

export async function describeRelease(origin: Origin, version: string, work: Work): Promise<Release> {
  if (!origin.describesReleases) return upstreamRelease(version);
  const url = urlOf(origin.release, layout.release(version));
  // Its files are looked for under the version that was asked for.
  return { ...(await readDocument(requestsTo(origin).file, url, work, asJson(releaseSchema))), version };
}

/** Copies a release's binaries, CNI plugins and images, but not its extra images. */
export async function copyRelease(copier: Copier, origin: Origin, release: Release, architectures: string[]) {
  const { file } = requestsTo(origin);
  await copier.all([
    ...architectures.flatMap((architecture) => [
      ...BINARIES.map((name) =>
        copier.copyFile(file, origin.release, layout.binary(release.version, name, architecture)),
      ),
      copier.copyFile(file, origin.cni, layout.cniPlugins(release.cniPlugins, architecture)),
    ]),
    ...[release.base, ...Object.values(release.images)].map((image) => copyImage(copier, origin, image, architectures)),
  ]);
}

/** Copies a release for one architecture into `folder`, in the layout of a mirror. */
export async function downloadRelease(
  origin: Origin,
  version: string,
  folder: string,
  work: Work,
  architecture = ARCHITECTURE,
): Promise<void> {
  const { extraImages: _, ...release } = await describeRelease(origin, version, work);
  await copyRelease(copierInto(folder, work), origin, release, [architecture]);
  await storeRelease(folder, release);
}
