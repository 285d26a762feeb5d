import { keysOf, rowOf, type Table } from "./table.ts";

export interface Support {
  /** Major and minor. */
  version: string;
  /** The last day of ordinary support, as 2027-08-02. */
  standardUntil: string;
  /** The last day of what costs more, such as extended or long-term support. */
  extendedUntil?: string;
}

/** No API gives these dates, so they are kept by hand. */
export const KUBERNETES_VERSIONS: Table = {
  date: "2026-08-22",
  source: "endoflife.date/kubernetes",
  columns: "end of life",
  rows: {
    "1.31": "2025-11-11",
    "1.32": "2026-02-28",
    "1.33": "2026-06-28",
    "1.34": "2026-10-27",
    "1.35": "2027-02-28",
    "1.36": "2027-06-28",
  },
};

export const minorOf = (version: string): number => Number(version.split(".")[1]);

/** 1.34 of 1.34.3 or v1.34.3. */
export const withoutPatch = (version: string): string => `1.${minorOf(version)}`;

/** Whether a version is the one asked for, or one of its patches. */
export const fulfils = (version: string, asked: string): boolean => `${version}.`.startsWith(`${asked}.`);

/** Oldest first. Anything older has no support of any kind. */
export const versionsOf = (table: Table): Support[] =>
  keysOf(table)
    .map((version) => {
      const [standardUntil = "", extendedUntil] = rowOf(table, version) ?? [];
      return { version, standardUntil, extendedUntil };
    })
    .sort((a, b) => minorOf(a.version) - minorOf(b.version));

/** `version` may have a patch. */
export const supportOf = (table: Table, version: string): Support | undefined =>
  versionsOf(table).find((known) => minorOf(known.version) === minorOf(version));

export const today = (): string => new Date().toISOString().slice(0, 10);

/** What kubeadm gives a new cluster in a cloud when its file names no version. */
export const DEFAULT_VERSION = "1.36";

/** What a kubelet runs unless it is told otherwise. */
export const KUBELET_MAX_PODS = 110;

export const CNI_PLUGINS_VERSION = "v1.9.0";

/** From `kubeadm config images list`, but etcd asks for 3.5.32 before an upgrade to 3.6, and 3.6.11 before 3.7. Newest first. */
const COMPANION_TAGS = [
  { minor: 37, etcd: "3.7.0-0", coredns: "v1.14.6", pause: "3.10.2" },
  { minor: 36, etcd: "3.6.16-0", coredns: "v1.14.2", pause: "3.10.2" },
  { minor: 35, etcd: "3.6.6-0", coredns: "v1.13.1", pause: "3.10.1" },
  { minor: 34, etcd: "3.6.5-0", coredns: "v1.12.1", pause: "3.10.1" },
  { minor: 33, etcd: "3.5.32-0", coredns: "v1.12.0", pause: "3.10" },
  { minor: 32, etcd: "3.5.32-0", coredns: "v1.11.3", pause: "3.10" },
  { minor: 31, etcd: "3.5.32-0", coredns: "v1.11.3", pause: "3.10" },
] as const;

/** The images that go with a version such as v1.34.3. A version newer than the table gets its newest row. */
export function companionTags(version: string): { etcd: string; coredns: string; pause: string } {
  const minor = minorOf(version);
  return COMPANION_TAGS.find((row) => row.minor <= minor) ?? COMPANION_TAGS[0];
}

/** The versions that conda-forge has for server, node and client alike, as of 2027-01-01. Newest first. */
export const PACKAGED_VERSIONS = ["v1.34.3", "v1.34.0", "v1.33.4", "v1.32.3", "v1.32.2", "v1.31.4"];

/** The newest of those that a file's "1.34" or "1.34.3" asks for. */
export const newestPackaged = (asked: string): string | undefined =>
  PACKAGED_VERSIONS.find((exact) => fulfils(exact, `v${asked}`));

/** What enforces NetworkPolicy on kubeadm nodes. */
export const ENFORCER_IMAGE = "registry.k8s.io/networking/kube-network-policies:v1.1.1";
