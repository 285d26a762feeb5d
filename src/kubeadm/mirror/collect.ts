import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { withoutPatch } from "../../core/catalog/versions.ts";
import { inTurn } from "../../core/engine/file-leases.ts";
import type { Spec } from "../../core/spec/spec.ts";
import type { TargetDefinition } from "../../core/target.ts";
import { hasErrors, SlipwayError } from "../../core/util/error.ts";
import { type Run, task, type Work } from "../../core/util/events.ts";
import { makeFolder } from "../../core/util/files.ts";
import { bareUrl } from "../../core/util/urls.ts";
import { copierInto, copyImage } from "../artifacts/copier.ts";
import { copyRelease, describeRelease, newestPatch } from "../artifacts/download.ts";
import { PARTIAL, storeText } from "../artifacts/files.ts";
import { originOf } from "../artifacts/origin.ts";
import { obtainRegistryImage } from "../artifacts/registry-image.ts";
import { layout, REGISTRY_IMAGE, storeRelease, TOP_FOLDERS } from "../artifacts/release.ts";
import { exactVersionOf, obtainRelease, pinnedIn, requireTools } from "../artifacts/source.ts";
import { collectAddons, copyExtraImage, extraImagesOf } from "./addons.ts";

export interface MirrorResult {
  output: string;
  source: string;
  version: string;
  architectures: string[];
  images: string[];
  /** The add-ons' charts and manifests, as paths below `output`. */
  files: string[];
}

/** Fills `output` with all that the file's cluster downloads. Files that are there already stay. */
export async function collect(
  spec: Spec,
  target: NonNullable<TargetDefinition["kubeadm"]>,
  output: string,
  run: Run,
): Promise<MirrorResult> {
  const { source = "upstream" } = spec.artifacts ?? {};
  const asked = spec.version ?? target.defaultVersion;
  const step = <T>(title: string, body: (work: Work) => Promise<T>) => task(run, { id: title, title }, body);
  await makeFolder(output);
  for (const folder of TOP_FOLDERS.map((name) => join(output, name)).filter(existsSync))
    await removePartialFiles(folder);
  const { origin, release } = await step(`find the release in ${bareUrl(source)}`, (work) =>
    findRelease(source, asked, output, work),
  );
  const { version } = release;
  const addons = await step("collect the add-ons", (work) => collectAddons(spec, version, output, work));
  const { extras, findings } = extraImagesOf(release, addons.images);
  if (hasErrors(findings)) throw new SlipwayError(findings);
  for (const finding of [...addons.warnings, ...findings]) run.emit({ type: "warning", finding });

  const architectures = target.architectures(spec);
  const platform = await target.images(version, spec);
  if (source === "packages" && platform.includes(REGISTRY_IMAGE)) {
    await step("build the registry's image", (work) => inTurn("cache", work, () => obtainRegistryImage(source, work)));
  }
  await step(`collect Kubernetes ${version} and the images`, (work) => {
    const copier = copierInto(output, work);
    return copier.all([
      copyRelease(copier, origin, release, architectures),
      ...platform.map((image) => copyImage(copier, origin, image, architectures)),
      ...extras.map((wanted) => copyExtraImage(copier, origin, wanted, architectures)),
    ]);
  });

  // Last, so that a node never hears of what is not there yet.
  const extraImages = extras.map(({ image }) => image).sort();
  await storeRelease(output, { ...release, extraImages });
  await storeText(join(output, layout.stable(withoutPatch(version))), version);
  const images = [release.base, ...Object.values(release.images), ...platform, ...extraImages];
  return { output, source, version, architectures, images, files: addons.files };
}

async function findRelease(source: string, asked: string, output: string, work: Work) {
  if (source === "packages") {
    const version = await exactVersionOf(source, asked, work);
    requireTools(source, version);
    const folder = await inTurn("cache", work, () => obtainRelease(source, version, work));
    const origin = originOf(pathToFileURL(folder).href);
    return { origin, release: await describeRelease(origin, version, work) };
  }
  const origin = originOf(source);
  // Clusters that were made from this folder go on reading their own patch's list of images.
  const version = (await pinnedIn(output, asked)) ?? (await newestPatch(origin, asked, work));
  return { origin, release: await describeRelease(origin, version, work) };
}

/** What a killed run was writing. Links are not followed: they may loop, or lead out of the mirror. */
async function removePartialFiles(folder: string): Promise<void> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) await removePartialFiles(join(folder, entry.name));
    else if (entry.isFile() && entry.name.startsWith(PARTIAL)) await rm(join(folder, entry.name));
  }
}
