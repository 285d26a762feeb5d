import { join } from "node:path";
import { Readable } from "node:stream";
import { z } from "zod";
import { asJson, linkFile, readStored, storeHashed, storeText } from "./files.ts";
import { ARCHITECTURE, layout } from "./release.ts";
import type { TarEntry } from "./tar.ts";

const descriptor = z.object({ digest: z.string().regex(/^sha256:[0-9a-f]{64}$/), size: z.number().optional() });
export type Descriptor = z.infer<typeof descriptor>;

/** As much of an OCI or Docker image manifest as Slipway reads. */
export const imageManifest = z.object({ config: descriptor, layers: z.array(descriptor) });

export const imageIndex = z.object({
  manifests: z.array(
    descriptor.extend({ platform: z.object({ os: z.string(), architecture: z.string() }).optional() }),
  ),
});

export const entryFor = (index: z.infer<typeof imageIndex>, architecture: string) =>
  index.manifests.find(({ platform }) => platform?.os === "linux" && platform.architecture === architecture);

const OCI_MANIFEST = "application/vnd.oci.image.manifest.v1+json";

export const MANIFEST_TYPES = [
  OCI_MANIFEST,
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.docker.distribution.manifest.v2+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
];

async function storedManifest(folder: string, image: string, architecture: string) {
  const pathOf = (digest?: string) => join(folder, layout.manifest(image, digest));
  const tagged = await readStored(pathOf(), asJson(imageIndex.or(imageManifest)));
  if (!("manifests" in tagged)) return tagged;
  return readStored(pathOf(entryFor(tagged, architecture)?.digest), asJson(imageManifest));
}

/** The entries of an archive as `docker save` writes it, which Docker, Podman and containerd all read. */
export async function imageArchive(
  folder: string,
  imagesByTag: Record<string, string>,
  architecture = ARCHITECTURE,
): Promise<TarEntry[]> {
  const blobs = new Map<string, string>();
  const contents = await Promise.all(
    Object.entries(imagesByTag).map(async ([tag, image]) => {
      const manifest = await storedManifest(folder, image, architecture);
      const include = ({ digest }: { digest: string }) => {
        const name = digest.slice("sha256:".length);
        blobs.set(name, join(folder, layout.blob(image, digest)));
        return name;
      };
      return { RepoTags: [tag], Config: include(manifest.config), Layers: manifest.layers.map(include) };
    }),
  );
  return [
    { name: "manifest.json", text: JSON.stringify(contents) },
    ...[...blobs].map(([name, file]) => ({ name, file })),
  ];
}

export interface Blob {
  file: string;
  digest: string;
  size: number;
}

/** Keeps bytes in `scratch`, from where any number of images can link to them. */
export async function blobOf(bytes: AsyncIterable<Uint8Array>, scratch: string): Promise<Blob> {
  const { hash, size } = await storeHashed(bytes, scratch, (name) => join(scratch, name));
  return { file: join(scratch, hash), digest: `sha256:${hash}`, size };
}

/** Adds an OCI image of uncompressed layers to the mirror in `folder`. */
export async function writeImage(
  { folder, scratch }: { folder: string; scratch: string },
  image: string,
  layers: Blob[],
  run: { Entrypoint?: string[]; Cmd?: string[] } = {},
): Promise<void> {
  const settings = {
    architecture: ARCHITECTURE,
    os: "linux",
    config: { Env: ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"], ...run },
    rootfs: { type: "layers", diff_ids: layers.map(({ digest }) => digest) },
  };
  const config = await blobOf(Readable.from([Buffer.from(JSON.stringify(settings))]), scratch);
  for (const { file, digest } of [config, ...layers]) await linkFile(file, join(folder, layout.blob(image, digest)));
  const describe = (type: string, { digest, size }: Blob) => ({
    mediaType: `application/vnd.oci.image.${type}`,
    digest,
    size,
  });
  const manifest = {
    schemaVersion: 2,
    mediaType: OCI_MANIFEST,
    config: describe("config.v1+json", config),
    layers: layers.map((layer) => describe("layer.v1.tar", layer)),
  };
  await storeText(join(folder, layout.manifest(image)), JSON.stringify(manifest));
}
