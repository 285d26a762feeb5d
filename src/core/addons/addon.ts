import { isAbsolute } from "node:path";
import { sha256 } from "../../kubeadm/artifacts/files.ts";
import type { Live } from "../engine/observe.ts";
import { isMap } from "../export/words.ts";
import type { KubeApi } from "../kube/api.ts";
import { CRD, groupKind, type KubeObject, type ObjectRef } from "../kube/objects.ts";

export interface ChartSource {
  /** An absolute path, a URL, or a name in a repository. */
  chart: string;
  repo?: string;
  version?: string;
}

export interface Chart {
  source: ChartSource;
  values: Record<string, unknown>;
  /** Kinds that a built-in's templates ask the cluster for, as policy/v1/PodDisruptionBudget. Helm alone knows none. */
  kinds?: string[];
  /** More values for a built-in, which only the cluster can tell. */
  lateValues?(built: readonly Live[], api: KubeApi): Promise<Record<string, unknown>>;
  /**
   * Present for a built-in. Helm then only renders the chart, and what this makes of the objects is applied as a
   * manifest: the upstream charts lack values for some of what they need here.
   */
  adapt?(objects: KubeObject[], built: readonly Live[]): KubeObject[];
}

/** What one entry of `addons` puts into the cluster through its API. */
export interface Addon {
  name: string;
  /** Its place in the cluster file. */
  path: string;
  builtIn: boolean;
  /** For objects that name none. */
  namespace: string;
  objects: KubeObject[];
  /** Gives the same objects, with what is known only once the cloud's resources exist. */
  complete?(built: readonly Live[]): KubeObject[];
  chart?: Chart;
  /** Changes when, and only when, there is something to install. */
  fingerprint: string;
}

/** Whether Helm installs it, as a release of its name. */
export const isRelease = (addon: Addon): addon is Addon & { chart: Chart } => !!addon.chart && !addon.chart.adapt;

/** Its chart, unless that is on this machine. */
export const remoteChartOf = ({ chart }: Addon): ChartSource | undefined =>
  chart && !isAbsolute(chart.source.chart) ? chart.source : undefined;

const withSortedKeys = (_key: string, value: unknown) =>
  isMap(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/** Clusters store these, so another way to make them would put every add-on in the next plan. */
export const fingerprintOf = (...parts: unknown[]): string => sha256(JSON.stringify(parts, withSortedKeys));

type Typed = { apiVersion: string; kind: string };

/** Kubernetes' own groups have no dot, or one of these names. The Gateway API, say, is in k8s.io but is a CRD. */
const BUILT_IN = /^\w+(\.\w+|\.(rbac\.authorization|networking|storage|scheduling|node|coordination)\.k8s\.io)?$/;
const RUNS_PODS = /^(Pod|ReplicationController|\w+\.(apps|batch))$/;
const INTERCEPTS = /\.(admissionregistration|apiregistration)\.k8s\.io$/;

/**
 * Each stage needs only earlier ones: CRDs and namespaces, settings, what runs pods, what sends requests to those
 * pods, and custom resources. Backwards, an operator outlives the resources that it has to finalise.
 */
function stageOf(object: Typed): number {
  const type = groupKind(object);
  if (type === CRD || type === "Namespace") return 0;
  if (RUNS_PODS.test(type)) return 2;
  if (INTERCEPTS.test(type)) return 3;
  return BUILT_IN.test(type) ? 1 : 4;
}

export function stagesOf<T>(items: readonly T[], typeOf: (item: T) => Typed): T[][] {
  return [0, 1, 2, 3, 4].map((stage) => items.filter((item) => stageOf(typeOf(item)) === stage));
}

/** Their specs can change while every pod runs on. Any other kind's may be an operator's order to restart its pods. */
const RUNS_NO_PODS = [
  "Service",
  "PersistentVolume",
  "PersistentVolumeClaim",
  "CronJob.batch",
  "Ingress.networking.k8s.io",
  "NetworkPolicy.networking.k8s.io",
  "PodDisruptionBudget.policy",
  CRD,
];

export const runsPods = (object: KubeObject): boolean => !!object.spec && !RUNS_NO_PODS.includes(groupKind(object));

export const keyOf = (ref: ObjectRef) => `${groupKind(ref)} ${ref.namespace} ${ref.name}`;
