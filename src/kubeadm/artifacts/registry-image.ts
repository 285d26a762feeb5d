import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { failure, SlipwayError } from "../../core/util/error.ts";
import type { Work } from "../../core/util/events.ts";
import { inScratch } from "../../core/util/files.ts";
import { copierInto, copyImage } from "./copier.ts";
import { blobOf, writeImage } from "./oci.ts";
import { originOf } from "./origin.ts";
import { debianLayer } from "./packages.ts";
import { ARCHITECTURE, layout, REGISTRY_IMAGE } from "./release.ts";
import { sourceFolder } from "./source.ts";
import { tarOf } from "./tar.ts";

const SETTINGS = "/etc/registry.json";

/** Debian's build, with the port and the folder that the official image has. */
async function buildImage(folder: string, work: Work): Promise<void> {
  const settings = {
    version: "0.1",
    storage: { filesystem: { rootdirectory: "/var/lib/registry" } },
    http: { addr: ":5000" },
  };
  // Beside the folder, since its files become hard links.
  await mkdir(folder, { recursive: true });
  await inScratch(async (scratch) => {
    const layers = [
      await debianLayer("extract", ["base-files", "busybox-static", "docker-registry"], scratch, work),
      await blobOf(tarOf([{ name: SETTINGS.slice(1), text: JSON.stringify(settings) }]), scratch),
    ];
    await writeImage({ folder, scratch }, REGISTRY_IMAGE, layers, {
      Entrypoint: ["docker-registry", "serve", SETTINGS],
    });
  }, `${folder}.registry-`);
}

/** Puts the image of a registry server into the source's folder of the cache. Few clusters need it, so no release has it. */
export async function obtainRegistryImage(source: string, work: Work, architecture = ARCHITECTURE): Promise<void> {
  const folder = sourceFolder(source, architecture);
  if (existsSync(join(folder, layout.manifest(REGISTRY_IMAGE)))) return;
  if (source === "packages") return buildImage(folder, work);
  await copyImage(copierInto(folder, work), originOf(source), REGISTRY_IMAGE, [architecture]).catch((error) => {
    const [finding] = error instanceof SlipwayError && source !== "upstream" ? error.findings : [];
    const fix = "run `slipway mirror` again with this file, which adds the registry's image to the mirror";
    throw finding ? failure({ ...finding, fix: `${fix}; or ${finding.fix}` }) : error;
  });
}
