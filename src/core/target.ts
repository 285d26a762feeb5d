import type { Addon } from "./addons/addon.ts";
import type { Recipe } from "./addons/recipes.ts";
import type { Description } from "./adoption/running.ts";
import { DEFAULT_VERSION } from "./catalog/versions.ts";
import type { Checks } from "./checks/rule.ts";
import type { Examination } from "./doctor/diagnosis.ts";
import type { Driver, OfflineDriver } from "./driver.ts";
import type { Live } from "./engine/observe.ts";
import type { Resource } from "./engine/resource.ts";
import type { Format, Rendering } from "./export/exporter.ts";
import type { RunningCluster } from "./export/running.ts";
import type { Access } from "./kube/api.ts";
import type { ContextHints } from "./kube/context-hints.ts";
import type { Fields } from "./spec/declare.ts";
import type { BuiltInAddon, CommonAddon, Locator, Spec } from "./spec/spec.ts";
import type { Finding, SlipwayError } from "./util/error.ts";
import type { Run } from "./util/events.ts";

/** All that the core knows of a target. Every command loads this much of each, so it imports no SDK. */
export interface TargetDefinition<S extends Spec = Spec> {
  name: S["target"];
  /** Where it runs, as `init` offers it. */
  title: string;
  fields: Fields<S>;
  checks: Checks<S>;
  /** Undefined where the provider does all, or the target has no use for it. */
  builtIns: Record<CommonAddon, Recipe<S> | undefined> & Partial<Record<BuiltInAddon, Recipe<S>>>;
  /** The built-ins without a chart whose `values` and `version` the target hands to its provider. */
  tunedByProvider?: readonly BuiltInAddon[];
  /** Objects that other fields of the file need inside the cluster. They run no pods. */
  impliedAddons?(spec: S): Addon[];
  /** The spec with each path among the target's own fields made absolute. */
  withPaths?(spec: S, absolute: (path: string) => string): S;
  /** Whether, without a mirror, nodes get no image but Kubernetes' own. */
  reachesNoRegistry?(spec: S): boolean;
  starter: Starter;
  /** Present if Slipway makes the control plane itself, and so can back it up and mirror its artifacts. */
  kubeadm?: {
    defaultVersion: string;
    /** Of all the file's nodes, as images and download sites name them. */
    architectures(spec: S): string[];
    /** What the platform runs beside Kubernetes' own. */
    images(version: string, spec: S): Promise<string[]>;
  };
  exports?: {
    formats: Format[];
    render(spec: S, format: Format, running?: RunningCluster): Promise<Rendering>;
  };
  /** The least that credentials need for a cluster of these resources. */
  leastPolicy?(spec: S, graph: readonly Resource[]): Promise<LeastPolicy & { findings: Finding[] }>;
  /** Present if `doctor` can ask the cloud about a cluster that another tool made. */
  foreign?: {
    /** What a kubeconfig's context says of the cluster, if it looks like one of this target. It asks nobody. */
    locate(context: ContextHints): Whereabouts | undefined;
    open(where: Whereabouts, run: Run): Promise<ForeignCluster>;
  };
  /** Matches what follows the cluster's name in a kubeconfig entry, where one name can be in several places. */
  placeInContext?: string;
  load(): Promise<Implementation<S>>;
}

/** As much as is known of where a cluster is. It has a name, or else a host. */
export interface Whereabouts {
  name?: string;
  region: string;
  resourceGroup?: string;
  /** The profile or the subscription, where a context names one. */
  account?: string;
  /** Of the API that a context leads to. */
  host?: string;
}

/** A cluster as the cloud shows it, whatever its tags. */
export interface ForeignCluster {
  /** Its name and place, in words. */
  title: string;
  /** By these a context is known to lead to it, and not to a namesake. */
  api: { hosts: string[]; certificateAuthority?: string };
  /** Why some of its parts could not be listed. */
  unseen: SlipwayError[];
  observed: Live[];
  cloud: Examination;
  access(): Promise<Access>;
}

/** What `init` writes that differs by target. */
export interface Starter {
  region?(): string;
  /** The region that the user's settings on disk name, where it comes before the usual one. */
  shellRegion?(): Promise<string | undefined>;
  machine?: string;
  lines: string;
  /** The account at hand, and the line that ties the file to it. */
  account?: { find(region: string): Promise<string | undefined>; line(account: string): string };
}

/** The part of a target that brings its cloud's SDK. */
export interface Implementation<S extends Spec = Spec> {
  /** The locator has the fields that the target declares for finding a cluster. */
  open(locator: Locator, run: Run): Promise<Driver<S>>;
  offline: OfflineDriver<S>;
  list(where: Sought, run: Run): Promise<Listed[]>;
  /** For `import`: a cluster that another tool made. It only reads. */
  describe?(cluster: Sought & { name: string }, run: Run): Promise<Description>;
  /** The fields that a file would need, beside the name, to locate this cluster. */
  whereIs?(cluster: Sought & { name: string }, run: Run): Promise<object>;
}

/** Where to look for clusters without a file. */
export interface Sought {
  /** Default: on AWS that of the user's settings, and on Azure all. */
  region?: string;
  resourceGroup?: string;
}

/** One of Slipway's clusters. */
export interface Listed extends Sought {
  name: string;
  /** In a cloud it is the provider's view, and Kubernetes is not asked. `incomplete`: it has no control plane. */
  state: "ready" | "degraded" | "unreachable" | "stopped" | "changing" | "incomplete";
  version?: string;
  place: string;
}

export const CLOUD_STARTER_LINES = `# version: "${DEFAULT_VERSION}"

# access:
#   api: { allow: [203.0.113.0/24] } # default: any address may reach the API
# addons: [metrics-server, storage]`;

export interface Policy {
  Version: string;
  Statement: object[];
}

export interface LeastPolicy {
  policy: Policy;
  /** The same statements in as few managed policies as their size limit allows. */
  parts: Policy[];
}
