import { join } from "node:path";
import { z } from "zod";
import { CNI_PLUGINS_VERSION, companionTags, ENFORCER_IMAGE } from "../../core/catalog/versions.ts";
import { shortHash } from "../../core/util/names.ts";
import { withoutQuery, withoutTrailingSlash } from "../../core/util/urls.ts";
import { CONTAINERD_SUITE } from "./containerd.ts";
import { asJson, readStored, storeText } from "./files.ts";

// These end up in paths and in the node's configuration, and a mirror supplies them.
export const exactVersion = z.string().regex(/^v\d+\.\d+\.\d+$/);
export const imageName = z.string().regex(/^[a-z0-9][a-z0-9.-]*(:\d+)?(\/[a-z0-9][\w.-]*)+:\w[\w.-]*$/);

export const releaseSchema = z.object({
  version: exactVersion,
  cniPlugins: exactVersion,
  /** The Debian image that nodes are built on. */
  base: imageName,
  /** What every node starts with. */
  images: z.object({ etcd: imageName, coredns: imageName, pause: imageName }).catchall(imageName),
  /** In a mirror: the images of add-ons, which every node gets too. */
  extraImages: z.array(imageName).optional(),
});

/** All that a cluster of one Kubernetes version is made from. */
export type Release = z.infer<typeof releaseSchema>;

export const BINARIES = ["kubeadm", "kubelet", "kubectl"] as const;
export const COMPONENTS = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"] as const;
export const PLAIN_DEBIAN = "docker.io/library/debian:trixie-slim";
/** What a local cluster's registry runs. Debian 13 has the same version. */
export const REGISTRY_IMAGE = "docker.io/library/registry:2.8.3";
/** With the packages of a node. A cache keeps it, so other packages need another tag. */
export const PACKAGED_DEBIAN = "localhost/slipway/debian:trixie-containerd2";
export const ARCHITECTURE: string = process.arch === "x64" ? "amd64" : process.arch;

/** Debian's packages on a node. */
export const NODE_PACKAGES = [
  ...[
    "systemd",
    "systemd-sysv",
    "dbus",
    "cloud-init",
    `containerd/${CONTAINERD_SUITE}`,
    "runc",
    "haproxy",
    "dnsmasq-base",
  ],
  ...["iptables", "nftables", "iproute2", "conntrack", "ethtool", "kmod", "procps", "mount", "inotify-tools"],
  ...["ca-certificates", "curl", "jq", "openssl", "busybox-static"],
];

export function upstreamRelease(version: string): Release {
  const { etcd, coredns, pause } = companionTags(version);
  return {
    version,
    cniPlugins: CNI_PLUGINS_VERSION,
    base: PLAIN_DEBIAN,
    images: {
      ...Object.fromEntries(COMPONENTS.map((name) => [name, `registry.k8s.io/${name}:${version}`])),
      etcd: `registry.k8s.io/etcd:${etcd}`,
      coredns: `registry.k8s.io/coredns/coredns:${coredns}`,
      pause: `registry.k8s.io/pause:${pause}`,
      enforcer: ENFORCER_IMAGE,
    },
  };
}

export function parseImage(name: string): { registry: string; repository: string; tag: string } {
  const [, registry = "", repository = "", tag = ""] = /^([^/]+)\/(.+):(.+)$/.exec(name) ?? [];
  return { registry, repository, tag };
}

/** Where things are in a mirror, and so in the cache. Below each top folder the paths are upstream's own. */
export const layout = {
  stable: (minor: string) => `release/stable-${minor}.txt`,
  release: (version: string) => `release/${version}/slipway.json`,
  binary: (version: string, name: string, architecture = ARCHITECTURE) =>
    `release/${version}/bin/linux/${architecture}/${name}`,
  cniPlugins: (version: string, architecture = ARCHITECTURE) =>
    `cni/${version}/cni-plugins-linux-${architecture}-${version}.tgz`,
  manifest: (name: string, reference = parseImage(name).tag) =>
    `v2/${parseImage(name).repository}/manifests/${reference}`,
  blob: (name: string, digest: string) => `v2/${parseImage(name).repository}/blobs/${digest}`,
  chart: ({ chart, repo = "", version = "" }: { chart: string; repo?: string; version?: string }) =>
    addonFile(chart, [withoutTrailingSlash(repo), version], "tgz"),
  addonManifest: (url: string) => addonFile(url, [], "json"),
};

export const TOP_FOLDERS = ["release", "cni", "v2", "addons"];

/** A name to read, and a hash of the whole address. */
function addonFile(address: string, more: string[], extension: string): string {
  const name = withoutQuery(address)
    .split("/")
    .at(-1)
    ?.replace(/\.(tgz|ya?ml|json)$/, "")
    .replace(/[^\w.-]/g, "-");
  return `addons/${name}-${shortHash([address, ...more].join(" "), 12)}.${extension}`;
}

export const readRelease = (folder: string, version: string): Promise<Release> =>
  readStored(join(folder, layout.release(version)), asJson(releaseSchema));

/** To be written last, since it tells that the release is whole. */
export const storeRelease = (folder: string, release: Release) =>
  storeText(join(folder, layout.release(release.version)), JSON.stringify(release, null, 2));
