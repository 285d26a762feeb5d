import type { Cidr } from "../util/cidr.ts";

/** The file's entry for a built-in add-on, with its settings. */
export const builtInOf = ({ addons }: Pick<Spec, "addons">, name: BuiltInAddon): BuiltIn | undefined =>
  addons.find((addon): addon is BuiltIn => addon.kind === "builtIn" && addon.name === name);

export const hasAddon = (spec: Pick<Spec, "addons">, name: BuiltInAddon): boolean =>
  builtInOf(spec, name) !== undefined;

export const isOwn = (addon: Addon): addon is OwnAddon => addon.kind === "manifest" || addon.kind === "chart";

export const TAINT_EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"] as const;
/** Those of every cloud. */
export const BUILT_IN_ADDONS = [
  "metrics-server",
  "storage",
  "autoscaler",
  "external-dns",
  "dashboard",
  "ingress",
] as const;
export type CommonAddon = (typeof BUILT_IN_ADDONS)[number];
/** A target that has one of the others names it in its `addons` field. */
export type BuiltInAddon = CommonAddon | "load-balancer-controller" | "karpenter";

/** A cluster file with its defaults filled in, as far as it is the same on every target. Plain data, in the file's order. */
export interface Spec {
  name: string;
  /** A cluster that has one obeys only files with the same. */
  id?: string;
  target: string;
  /** `1.34` or `1.34.3`. Absent: a running cluster keeps its version. */
  version?: string;
  tags: Record<string, string>;
  protect: boolean;
  addons: Addon[];
  region?: string;
  network: {
    cidr?: Cidr;
    podCidr?: Cidr;
    serviceCidr: Cidr;
    nat?: string;
    zones?: number | string[];
    cni?: "default" | "none";
  };
  access?: Access;
  controlPlane?: { count: number } & Partial<Pick<Pool, "labels" | "maxPods" | "kubelet" | "tags" | "preBootstrap">>;
  kubernetes?: KubernetesSettings;
  /** By registry: its mirrors. */
  registries?: Record<string, string | string[]>;
  /** Added by the operations: the texts of `kubernetes.files`. */
  kubernetesFiles?: { path: string; content: string }[];
  rollout?: Rollout;
  pools: Pool[];
  artifacts?: { source?: string };
  /** Present if this stands in for a file of another target. */
  rehearsal?: Rehearsal;
  /** Added by `roll`: by pool, the generation that its nodes are to reach. */
  generations?: ReadonlyMap<string, number>;
  /** Added by the operations. `file` is a digest of its path, and `silentOn` has the guards that are only at their defaults. */
  origin?: {
    file?: string;
    silentOn: Guard[];
    /** The paths of the zones, ranges and machines that the file does not give, and a target may fit to the account. */
    leftOut?: string[];
  };
}

/** The fields whose default would loosen what a running cluster has. */
export const GUARDS = ["protect", "access.api.public", "access.api.allow"] as const;
export type Guard = (typeof GUARDS)[number];

export type Component = "apiServer" | "controllerManager" | "scheduler";

/** Each component has its flags, by name. */
export interface KubernetesSettings extends Partial<Record<Component, Record<string, string>>> {
  featureGates?: Record<string, boolean>;
  /** By its path on a node: where each is on this machine, or its text. */
  files?: Record<string, string | { content: string }>;
  kubeProxy?: Record<string, unknown>;
}

export interface Rehearsal {
  of: string;
  /** What a new cluster there runs when its file names no version, if that is not Slipway's own default. */
  version?: string;
  /** What was scaled or left out, in words. */
  differences: string[];
}

export interface Access {
  api: { public: boolean; allow: Cidr[] };
  ssh?: { publicKey: string; allow: Cidr[] };
}

export interface Taint {
  key: string;
  value?: string;
  effect: (typeof TAINT_EFFECTS)[number];
}

/** As the file writes it: "3", "25%", "1h30m". `rolloutOf` gives the numbers. */
export interface Rollout {
  surge?: string;
  maxUnavailable?: string;
  drainTimeout?: string;
}

/** Fields of KubeletConfiguration, which `check` has held against its model. */
export type KubeletSettings = Record<string, unknown>;

export interface Pool {
  name: string;
  min: number;
  max: number;
  /** Sets the size when the pool is made, and when it is edited. Absent: the pool starts at `min`. */
  desired?: number;
  maxPods?: number;
  kubelet?: KubeletSettings;
  labels: Record<string, string>;
  taints: Taint[];
  /** On its own resources, over the file's. */
  tags?: Record<string, string>;
  rollout?: Rollout;
  preBootstrap?: string;
}

export interface CloudPool extends Pool {
  /** Never empty. */
  machines: string[];
  spot: boolean;
  diskGiB: number;
  /** Absent: all of the cluster's zones. */
  zones?: string[];
}

export interface AddonSettings {
  /** Over those that Slipway sets. */
  values?: Record<string, unknown>;
  /** Of its chart, or of the provider's add-on. */
  version?: string;
}

export type BuiltIn = { kind: "builtIn"; name: BuiltInAddon; domains?: string[] } & AddonSettings;

/** One that is `provided` is the provider's own, under the provider's name for it. */
export type Addon = BuiltIn | ({ kind: "provided"; name: string } & AddonSettings) | OwnAddon;

export type OwnAddon =
  | { kind: "manifest"; name: string; manifest: string; namespace?: string }
  | {
      kind: "chart";
      name: string;
      chart: string;
      namespace: string;
      repo?: string;
      chartVersion?: string;
      values: Record<string, unknown>;
    };

export interface Identity<Policy = string> {
  namespace: string;
  serviceAccount: string;
  policies: Policy[];
}

export const identitiesOf = (spec: object): Identity<unknown>[] =>
  (spec as { identities?: Identity<unknown>[] }).identities ?? [];

/** What finds a cluster, which is all that `destroy` needs. Every Spec is one. */
export type Locator = Pick<Spec, "name" | "id" | "target" | "protect" | "rehearsal">;

/** How many nodes a pool starts with. Where nothing scales it, that is its size. */
export const initialSize = (pool: Pool): number => pool.desired ?? pool.min;

/** Tells the key itself from a path to it. */
export const isPublicKey = (text: string): boolean => /^(ssh|ecdsa|sk)-\S+ [A-Za-z0-9+/]+=*(\s|$)/.test(text);
