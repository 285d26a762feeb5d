import { createReadStream, existsSync, readFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { blobOf, writeImage } from "../../../src/kubeadm/artifacts/oci.ts";
import { layout, readRelease } from "../../../src/kubeadm/artifacts/release.ts";
import { tarOf } from "../../../src/kubeadm/artifacts/tar.ts";
import { cloudControllerImage, FLANNEL, FLANNEL_PLUGIN } from "../../../src/providers/aws/ec2/bootstrap/images.ts";
import { packagesFolder, VERSION } from "../cluster.ts";
import { IS_FULL } from "../sampling.ts";

/** A full run starts a minor version behind, and upgrades. */
export const FIRST_VERSION = IS_FULL ? "v1.33.4" : VERSION;

const script = (name, body) => ({ name, text: `#!/bin/sh\n${body}\n`, executable: true });

/** The packages source as a static web server, with stand-ins for the three images that cannot be had here. */
export async function mirrorWithStandIns(scratch, tokenUrl) {
  await packagesFolder(FIRST_VERSION);
  const packages = await packagesFolder();
  const { pause } = (await readRelease(packages, VERSION)).images;
  const [base] = JSON.parse(readFileSync(join(packages, layout.manifest(pause)))).layers;
  const place = { folder: join(scratch, "mirror"), scratch: join(scratch, "blobs") };
  await mkdir(place.scratch);
  const busybox = await blobOf(createReadStream(join(packages, layout.blob(pause, base.digest))), place.scratch);
  const add = async (image, entries, run) =>
    writeImage(place, image, [busybox, await blobOf(tarOf(entries), place.scratch)], run);

  await add(FLANNEL_PLUGIN, [
    { name: "flannel", file: join(import.meta.dirname, "stand-ins/flannel.sh"), executable: true },
  ]);
  await add(FLANNEL, [
    script("opt/bin/install-conf", 'cp "$1" "$2"'),
    script("opt/bin/flanneld", "exec httpd -f -p 127.0.0.1:10265 -h /www"),
    { name: "www/readyz", text: "ok" },
  ]);
  // The test does the controller's work, with the rights of this pod's own token.
  const handOver = `cd /var/run/secrets/kubernetes.io/serviceaccount
while :; do wget -qO- --post-data "$(cat token) $(base64 -w 0 ca.crt)" ${tokenUrl}; sleep 3; done`;
  for (const image of [FIRST_VERSION, VERSION].map(cloudControllerImage)) {
    await add(image, [script("controller", handOver)], { Entrypoint: ["/controller"] });
  }

  const mirror = {
    /** Paths whose next download arrives damaged. */
    damaged: new Set(),
    missing: new Set(),
    serve({ url }, response) {
      const file = [place.folder, packages].map((folder) => join(folder, url)).find(existsSync);
      if (!file || mirror.missing.has(url.slice(1))) response.writeHead(404).end();
      else if (mirror.damaged.delete(url.slice(1))) response.end("not what was published");
      else createReadStream(file).pipe(response);
    },
  };
  return mirror;
}
