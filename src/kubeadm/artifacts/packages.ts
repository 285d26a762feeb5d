import { createReadStream } from "node:fs";
import { mkdir, readdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { createGzip } from "node:zlib";
import { newestPackaged, withoutPatch } from "../../core/catalog/versions.ts";
import { taskGroup } from "../../core/util/concurrency.ts";
import { quietly, type Work } from "../../core/util/events.ts";
import { runProgram } from "../../core/util/program.ts";
import { ADD_SUITE } from "./containerd.ts";
import { isStored, storeText, storeWithChecksum } from "./files.ts";
import { type Blob, blobOf, writeImage } from "./oci.ts";
import {
  BINARIES,
  COMPONENTS,
  layout,
  NODE_PACKAGES,
  PACKAGED_DEBIAN,
  type Release,
  storeRelease,
  upstreamRelease,
} from "./release.ts";
import { type TarEntry, tarOf } from "./tar.ts";

const DEBIAN_SUITE = "trixie";
/** The last are the programs of containerd's own tests. */
const UNREAD = ["/usr/share/man/*", "/usr/share/locale/*", "/usr/share/info/*", "/usr/lib/c*-fp*"];
const HOOKS = {
  minbase: [
    `--setup-hook=${ADD_SUITE}`,
    // mmdebstrap copies these in from the host.
    '--customize-hook=rm -f "$1/etc/resolv.conf" "$1/etc/hostname" && sed -i /Check-Valid-Until/d "$1"/etc/apt/apt.conf.d/*',
  ],
  extract: [
    '--extract-hook=cd "$1/usr/bin" && for name in $(./busybox --list); do [ -e "$name" ] || ln -s busybox "$name"; done',
  ],
};

/** mmdebstrap reads none of this machine's settings for apt, which say so where its package server is a snapshot. */
async function hostAptOptions(): Promise<string[]> {
  const setting = await runProgram("apt-config", ["dump", "Acquire::Check-Valid-Until"], { readOnly: true });
  return setting ? [`--aptopt=${setting}`] : [];
}

/** A layer of Debian. `minbase` is a working system; `extract` only the packages' files, with BusyBox's commands. */
export async function debianLayer(
  variant: "minbase" | "extract",
  packages: string[],
  scratch: string,
  work: Work,
): Promise<Blob> {
  const archive = join(scratch, `${variant}.tar`);
  const args = [
    ...(await hostAptOptions()),
    `--variant=${variant}`,
    `--include=${packages.join(",")}`,
    // dpkg would otherwise wait for the disk after each package.
    "--dpkgopt=force-unsafe-io",
    ...UNREAD.map((path) => `--dpkgopt=path-exclude=${path}`),
    ...HOOKS[variant],
    DEBIAN_SUITE,
    archive,
  ];
  await runProgram("mmdebstrap", args, {
    signal: work.signal,
    onLine: (line) => /^I: [\w -]+\.\.\.$/.test(line) && work.progress(`Debian: ${line.slice(3, -3)}`),
    fix: "it needs Debian's package servers and a current debian-archive-keyring",
  });
  return blobOf(createReadStream(archive), scratch);
}

/** Installs conda-forge's builds in `scratch`, and returns the folder and the versions that came. */
async function condaPackages(specs: string[], scratch: string, work: Work) {
  const prefix = join(scratch, "conda");
  const args = ["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix", prefix];
  await runProgram("micromamba", [...args, ...specs], {
    signal: work.signal,
    // Its own root, so that the user's list of environments and package cache stay as they are.
    env: { MAMBA_ROOT_PREFIX: join(scratch, "mamba"), MAMBA_REGISTER_ENVS: "false" },
    fix: "it needs conda-forge",
  });
  const records = await readdir(join(prefix, "conda-meta"));
  const versionOf = (name: string) =>
    records.map((record) => new RegExp(`^${name}-(\\d[^-]*)-`).exec(record)?.[1]).find(Boolean);
  return { prefix, versionOf };
}

/** One layer of these is under every pod image. Debian 13 fixes the versions in the tags below. */
const POD_PACKAGES = [
  "base-files",
  "libc6",
  "iptables",
  "nftables",
  "conntrack",
  "etcd-server",
  "etcd-client",
  "busybox-static",
];
const ETCD = "registry.k8s.io/etcd:3.5.16-0";
const BUSYBOX = "docker.io/library/busybox:1.37";

const IPTABLES = ["iptables", "ip6tables"]
  .flatMap((name) => [name, `${name}-save`, `${name}-restore`])
  .map((name) => ({ name: `usr/local/sbin/${name}`, link: "/usr/sbin/xtables-nft-multi" }));

/** Builds, from Debian and conda-forge, what `downloadRelease` would copy from a mirror. */
export async function buildRelease(version: string, folder: string, work: Work): Promise<void> {
  // A folder of its own, because the tools of a killed build may still be writing to theirs.
  const scratch = join(folder, ".scratch", crypto.randomUUID());
  const clear = () => rm(dirname(scratch), { recursive: true, force: true, maxRetries: 10 });
  await clear();
  await mkdir(scratch, { recursive: true });
  try {
    const release = await assemble(version, { folder, scratch }, work);
    await storeRelease(folder, release);
    const minor = withoutPatch(version);
    if (version === newestPackaged(minor)) await storeText(join(folder, layout.stable(minor)), version);
  } finally {
    await clear();
  }
}

type Place = { folder: string; scratch: string };

async function assemble(version: string, place: Place, work: Work): Promise<Release> {
  const { scratch } = place;
  const kubernetes = ["server", "node", "client"].map((part) => `kubernetes-${part}==${version.slice(1)}`);
  const { signal, all } = taskGroup(work.signal);
  const system = publishSystem(place, { ...work, signal });
  const libraries = debianLayer("extract", POD_PACKAGES, scratch, quietly({ signal }));
  const conda = condaPackages([...kubernetes, "coredns", "cni-plugins"], scratch, { ...work, signal });
  // Debian's system takes the longest, on one processor, so all else is done meanwhile.
  const programs = Promise.all([libraries, conda]).then((parts) => publishPrograms(version, place, ...parts));
  await all<unknown>([system, libraries, conda, programs]);
  return programs;
}

/** All versions of Kubernetes share it. */
async function publishSystem(place: Place, work: Work): Promise<void> {
  if (isStored(join(place.folder, layout.manifest(PACKAGED_DEBIAN)))) return;
  await writeImage(place, PACKAGED_DEBIAN, [await debianLayer("minbase", NODE_PACKAGES, place.scratch, work)]);
}

async function publishPrograms(
  version: string,
  place: Place,
  libraries: Blob,
  { prefix, versionOf }: Awaited<ReturnType<typeof condaPackages>>,
): Promise<Release> {
  const { folder, scratch } = place;
  const { enforcer: _, ...images } = upstreamRelease(version).images;
  const coredns = `registry.k8s.io/coredns/coredns:v${versionOf("coredns")}`;
  const release = {
    version,
    cniPlugins: `v${versionOf("cni-plugins")}`,
    base: PACKAGED_DEBIAN,
    images: { ...images, etcd: ETCD, coredns, busybox: BUSYBOX },
  };

  const publish = (path: string, bytes: AsyncIterable<Uint8Array>) => storeWithChecksum(join(folder, path), bytes);
  const program = (name: string): TarEntry => ({
    name: `usr/local/bin/${name}`,
    file: join(prefix, "bin", name),
    executable: true,
  });
  const podImage = async (image: string, entries: TarEntry[], run?: Parameters<typeof writeImage>[3]) =>
    writeImage(place, image, [libraries, await blobOf(tarOf(entries), scratch)], run);

  const plugins = (await readdir(join(prefix, "lib/cni"))).map((name) => ({
    name,
    file: join(prefix, "lib/cni", name),
    executable: true,
  }));
  await Promise.all([
    ...BINARIES.map((name) => publish(layout.binary(version, name), createReadStream(join(prefix, "bin", name)))),
    publish(layout.cniPlugins(release.cniPlugins), tarOf(plugins).pipe(createGzip({ level: 1 }))),
    writeImage(place, ETCD, [libraries]),
    writeImage(place, images.pause, [libraries], { Entrypoint: ["sleep", "inf"] }),
    podImage(coredns, [program("coredns")], { Entrypoint: ["coredns"] }),
    writeImage(place, BUSYBOX, [libraries], { Cmd: ["sh"] }),
    ...COMPONENTS.map((name) =>
      podImage(images[name] as string, [program(name), ...(name === "kube-proxy" ? IPTABLES : [])]),
    ),
  ]);
  return release;
}
