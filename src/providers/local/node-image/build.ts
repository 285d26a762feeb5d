import { join } from "node:path";
import type { Work } from "../../../core/util/events.ts";
import { cleaningUp } from "../../../core/util/scope.ts";
import { ADD_SUITE } from "../../../kubeadm/artifacts/containerd.ts";
import { imageArchive } from "../../../kubeadm/artifacts/oci.ts";
import { BINARIES, layout, NODE_PACKAGES, PLAIN_DEBIAN, readRelease } from "../../../kubeadm/artifacts/release.ts";
import { type TarEntry, tarOf } from "../../../kubeadm/artifacts/tar.ts";
import { shellAssignments } from "../../../kubeadm/bootstrap/shell.ts";
import { nestingFlags } from "../kinds/node.ts";
import { labelArguments, removeObject } from "../runtime/objects.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { builderVolume, helperContainer } from "./builder.ts";
import { ENTRYPOINT, nodeImageFiles } from "./image.ts";
import provision from "./provision.sh?raw";

const proxySettings = () =>
  Object.fromEntries(
    ["http_proxy", "https_proxy", "no_proxy"].map((name) => [
      name,
      process.env[name] ?? process.env[name.toUpperCase()] ?? "",
    ]),
  );

/** Makes the node image from a release in the cache. */
export async function buildNodeImage(
  runtime: Runtime,
  image: string,
  { folder, version }: { folder: string; version: string },
  work: Work,
): Promise<void> {
  const { architecture } = runtime;
  const release = await readRelease(folder, version);
  // Under a name of our own, so that the user's image of the same name stays what it is.
  const base = `${image}-base`;
  work.progress("loading Debian");
  await runtime.run(["load", "--quiet"], {
    input: tarOf(await imageArchive(folder, { [base]: release.base }, architecture)),
    signal: work.signal,
  });

  const pods = await imageArchive(
    folder,
    Object.fromEntries(Object.values(release.images).map((name) => [name, name])),
    architecture,
  );
  const inputs: TarEntry[] = [
    { name: "provision.sh", text: provision },
    // In a file, because the builder's environment would end up in the image.
    { name: "proxies.sh", text: shellAssignments(proxySettings()) },
    { name: "add-suite.sh", text: ADD_SUITE },
    { name: "cni.tgz", file: join(folder, layout.cniPlugins(release.cniPlugins, architecture)) },
    { name: "root/etc/slipway/release.json", text: JSON.stringify(release) },
    ...nodeImageFiles.map(({ path, content, executable }) => ({ name: `root${path}`, text: content, executable })),
    ...BINARIES.map((name) => ({
      name: `root/usr/local/bin/${name}`,
      file: join(folder, layout.binary(version, name, architecture)),
      executable: true,
    })),
    ...pods.map((entry) => ({ ...entry, name: `images/${entry.name}` })),
  ];
  const missing = release.base === PLAIN_DEBIAN ? NODE_PACKAGES : [];
  const { name: builder, create } = helperContainer(runtime, "build");
  const args = [
    ...[...create, "--interactive", "--network", missing.length > 0 ? "host" : "none"],
    // A volume, since an overlay cannot lie on an overlay, and memory would not hold it in a small virtual machine.
    ...[`--volume=${builder}:/build`, "--tmpfs=/run", ...nestingFlags(runtime)],
    ...[base, "sh", "-c", 'cd /build && tar -x && bash provision.sh "$@"', "provision", ...missing],
  ];
  try {
    await runtime.run(["volume", "create", ...labelArguments(runtime, builderVolume.name, builder, {}), builder]);
    await runtime.run(args);
    const attached = { input: tarOf(inputs), signal: work.signal, onLine: work.progress };
    await runtime.run(["start", "--attach", "--interactive", builder], attached);
    work.progress("saving the image");
    // Containers inherit their image's labels, so the builder's must not reach it.
    const unlabelled = labelArguments(runtime, "", "", {}).map((label) => `LABEL ${label.split("=")[1]}=""`);
    const changes = [`ENTRYPOINT ["${ENTRYPOINT}"]`, "CMD []", ...unlabelled].map((change) => `--change=${change}`);
    await runtime.run(["commit", ...changes, builder, image], { signal: work.signal });
  } finally {
    await cleaningUp(async () => {
      await removeObject(runtime, "container", builder);
      await removeObject(runtime, "volume", builder);
    });
  }
  await runtime.run(["image", "rm", base]);
}
