import type { Description, OldOwner } from "./adoption/running.ts";
import type { Doctor } from "./doctor/diagnosis.ts";
import type { Machine } from "./engine/group.ts";
import type { Cloud, Kind, Risk } from "./engine/kind.ts";
import type { LeaseStore } from "./engine/lock.ts";
import type { Live } from "./engine/observe.ts";
import type { Resource } from "./engine/resource.ts";
import type { Access, KubeApi } from "./kube/api.ts";
import type { LabelsAndTaints } from "./kube/labels-and-taints.ts";
import type { Node } from "./kube/nodes.ts";
import type { PersistentVolume } from "./kube/persistent-volumes.ts";
import type { ApiHooks } from "./kube/reach.ts";
import type { Rollable } from "./plan/node-images.ts";
import type { RunningVersions, Stage } from "./plan/upgrade-route.ts";
import type { Spec } from "./spec/spec.ts";
import type { Finding } from "./util/error.ts";
import type { Run, Work } from "./util/events.ts";

/** Work that is not a resource: an image to build, a node to drain. */
export interface Step {
  action: string;
  name: string;
  /** Absent: it is safe. */
  risks?: Risk[];
  /** Why it is needed, where its name does not say. */
  details?: string[];
  /** How long it usually takes, if that is more than a moment. */
  seconds?: number;
  run(work: Work): Promise<unknown>;
}

/** A group that is to get smaller. The graph holds it at its size until the nodes that leave are drained. */
export interface Shrink {
  pool: string;
  from: number;
  to: number;
  live: Live;
  /** The properties that the plan names as the cause. */
  fields: string[];
  /** All that it has, of which Slipway picks and drains those that go. Empty: the cloud does both. */
  machines: Machine[];
  /** What its kind's `shrink` is given. */
  props: object;
}

/** The control plane or a pool. */
export interface ResolvedPool {
  name: string;
  /** How many nodes it should have. */
  size: number;
  /** The cloud's own autoscaler may add nodes to it. */
  scalesItself?: boolean;
  /** The keys of the resources that are to run its nodes: one group, or each machine. */
  wanted?: string[];
  /** The ids of those that do so now. Any of them that are to be deleted give way within the pool's surge. */
  present?: string[];
  /** Where its nodes may be, as their labels name the zones. */
  zones?: string[];
}

/** A control plane whose etcd is ours. Its address and its etcd volume outlive it. */
export interface ControlPlaneMachine {
  name: string;
  address: string;
  /** Why it differs from what its successor would be, such as "it runs 1.33.4". */
  outdated?: string;
  /** Whether its boot has failed, so that the cluster will not be whole while it stays. */
  hasFailed(): Promise<boolean>;
  /** Ends it, and returns once it is gone. The next build, or the cloud itself, makes its successor. */
  retire(work: Work): Promise<unknown>;
}

/** What Slipway can do to kubeadm nodes, on which it has no shell. */
export interface Kubeadm {
  /** From the store behind the nodes' `get_secret`. */
  readSecret(observed: readonly Live[], name: string): Promise<string>;
  /** What is amiss with the backups that nodes make on a schedule. */
  overdueBackups?(observed: readonly Live[]): Promise<Pick<Finding, "message" | "fix">[]>;
  /** Copies one of the backups that nodes make on a schedule to `path`. */
  fetchBackup?(url: string, path: string): Promise<void>;
  /** Of the volumes that a backup of this time names, those whose data neither exists now nor outlasts `reseed`. */
  lostVolumes(observed: readonly Live[], volumes: PersistentVolume[], takenAt: string): Promise<PersistentVolume[]>;
  /** Ends every machine. Their successors find these in the store, and this file through `fetch_snapshot`. */
  reseed(
    observed: readonly Live[],
    seed: { secrets: Record<string, string>; snapshot: string },
    work: Work,
  ): Promise<void>;
}

export const hasKubeadm = (driver: Driver): driver is Driver & { kubeadm: Kubeadm } => driver.kubeadm !== undefined;

/** A cluster file, fitted to what exists. */
export interface Resolved {
  resources: Resource[];
  /** Present if defaults may have been fitted to the account: the spec that the resources are made from. */
  spec?: Spec;
  /** Of the control plane. A new cluster's plan shows it. Absent where it is not known. */
  version?: string;
  /** An error here stops `apply` before it makes anything. */
  findings: Finding[];
  /** What has to be done before any resource is made. */
  preparations: Step[];
  shrinks?: Shrink[];
  /** What puts back the objects that a cluster of our own making starts with, as they are in this exact version. */
  repairs?(api: KubeApi, version: string): Promise<Step[]>;
  /** What gives those objects the file's settings. It waits until every control plane has taken its own. */
  settings?(api: KubeApi): Promise<Step[]>;
  /** What `apply` and `doctor` warn of, once they can look into the cluster. */
  warnings?(api: KubeApi): Promise<Finding[]>;
  /** Where etcd is ours: the members that the file asks for, in order, and the names of those beyond its count. */
  controlPlane?: { machines: ControlPlaneMachine[]; leaving: string[] };
  pools: ResolvedPool[];
  /** The cloud launches a node for any pod that the pools have no room for. */
  launchesOnDemand?: boolean;
  /** The labels in which the cloud gives a node the name of its group. */
  groupLabels?: string[];
  /** The labels and taints that Slipway keeps on this node, and those that it started with. */
  labelsAndTaintsFor(node: Node): { wanted: LabelsAndTaints; bootedWith: LabelsAndTaints } | undefined;
}

/** Cloud volumes with users' data, which Kubernetes made for a cluster. */
export interface Volumes {
  all: { kind: string; name: string }[];
  /** Where kept ones are to be found, in words. */
  keptIn: string;
  /** What `destroy` has to do before it deletes anything, and after it has deleted the rest. */
  before?: Step[];
  after?: Step[];
  /** The ids of those that are resources of the graph too. `destroy` leaves them to these steps. */
  resourceIds?: string[];
}

export interface LoadResult {
  /** The names under which the nodes have it. */
  images: string[];
  /** The nodes that have it now. Stopped and future nodes get it when they boot. */
  nodes: string[];
}

export interface ShellOptions {
  /** Default: a shell. */
  command?: string[];
  /** Whether this process's input and output are a terminal. */
  tty?: boolean;
}

/** What can be done to a cluster whose machines are containers on this one. */
export interface Containers {
  /** Puts an image on every node, with no registry. */
  load(observed: readonly Live[], image: string, work: Work): Promise<LoadResult>;
  /** Returns the names of those that were running. */
  stop(observed: readonly Live[], run: Run): Promise<string[]>;
  /** Returns the resources as they now are. */
  start(observed: readonly Live[], run: Run): Promise<Live[]>;
  /** Returns the exit status. */
  shell(observed: readonly Live[], node: string, options: ShellOptions, run: Run): Promise<number>;
}

/** How a cluster that another tool made becomes Slipway's. */
export interface Adoption<S extends Spec = Spec> {
  /** It sees the cluster as the steps will leave it, both before and after they are taken. The whole run uses it. */
  driver: Driver<S>;
  /**
   * They are taken in turn, and before any other change. One protects the cluster, unless the file says
   * `protect: false`. The last is the one write after which the cluster counts as Slipway's.
   */
  steps: Step[];
  /** Warnings, such as of what is left running. */
  findings: Finding[];
  /** In words, the access, labels and taints that the cluster has and the file would take away. */
  losses?: string[];
  owner: OldOwner;
}

export interface Adoptable<S extends Spec = Spec> {
  description: Description;
  /** From `howToAdopt`. */
  fix: string;
  /** `asItRuns` is the description as a spec. Pools get their fingerprints from that, so that no edit is hidden. */
  adoption(asItRuns: S): Promise<Adoption<S>>;
}

export interface Guards {
  api?: { public: boolean; allow: string[] };
  /** The allow-list of a private endpoint, on a target where that takes one. */
  privateAllow?: string[];
}

/** Joins a target to its cloud, for one cluster. The commands know no more of either than this. */
export interface Driver<S extends Spec = Spec> {
  /** Where changes will land, in words. */
  place: string;
  /** The id of the file that it was opened for. */
  id?: string;
  /** It was opened for a name, and no file. */
  takesAnyId?: boolean;
  /** The name of the kubeconfig entry. */
  context: string;
  cloud: Cloud;
  leases: LeaseStore;
  /** The cloud's own controller deletes the Node of a machine that has gone. */
  forgetsNodes?: boolean;
  /**
   * Without a stage, all that exists keeps its version, whatever the file says, and new pools get the control plane's.
   * With one, see `versionAt`. A plan asks for stages that are still far off.
   */
  resolve(spec: S, observed: readonly Live[], run: Run, stage?: Stage): Promise<Resolved>;
  /** Each starts reads that the method of its name will probably need, so that they run while the cluster is observed. */
  likelyReads?: {
    resolve?(spec: S): Promise<unknown>[];
    rollable?(): Promise<unknown>[];
    /** It reads a secret only once it knows that the cluster has this id. */
    access?(id: string): Promise<unknown>[];
    clustersWithId?(id: string): Promise<unknown>[];
  };
  /** Undefined unless the file's cluster runs, is not Slipway's, and may be the one that the file was imported from. */
  adoptable?(spec: S, run: Run): Promise<Adoptable<S> | undefined>;
  versions?: {
    /** Undefined if there is no cluster yet. */
    running(spec: S, observed: readonly Live[]): RunningVersions | undefined;
    /** The version that `asked` means here. Fails if it cannot be had. */
    offered(asked: string, spec: S, observed: readonly Live[], run: Run): Promise<string>;
  };
  /** The control planes where they are ours, and those of the file's pools that run. */
  rollable(spec: S, observed: readonly Live[]): Rollable[];
  kubeadm?: Kubeadm;
  isProtected(observed: readonly Live[]): boolean;
  /**
   * `access.api` as a file would have to write it to leave the cluster as it is, so without the addresses that Slipway
   * adds for the nodes. A file that is silent keeps this. Absent while the cluster is too unfinished to tell.
   */
  guards?(observed: readonly Live[]): Guards;
  /**
   * The other clusters within sight that carry this id, and so were made from this file before its name or place was
   * edited. A caller who may not look finds none.
   */
  clustersWithId?(id: string): Promise<{ name: string; place: string }[]>;
  /** Fails if the cloud is sure to refuse a `destroy` part of the way through. */
  requireDeletable?(observed: readonly Live[]): Promise<void>;
  /** Kinds of which the cluster makes its own. No graph has them, and they go with it. */
  leftovers?(): Promise<Kind[]>;
  /** `id` is the cluster's, or the file's if the cluster has gone. */
  volumes?(
    observed: readonly Live[],
    fate: "keep" | "delete",
    id?: string,
    takesAnyId?: boolean,
  ): Promise<Volumes | undefined>;
  /** Those of its resources that `destroy` lets go of instead of deleting, each under the name that the cloud shows. */
  keeps?(observed: readonly Live[]): Promise<{ live: Live; name: string }[]>;
  /** Fails with the reason if the API cannot be reached. */
  access(observed: readonly Live[]): Promise<Access>;
  /** The start of `awaitCluster`. Needed where the cloud waits for nodes while the cluster is still being built. */
  reachApi?(observed: readonly Live[], run: Run, hooks: ApiHooks): Promise<Access>;
  /** Returns once every node is Ready and DNS answers. */
  awaitCluster(built: readonly Live[], run: Run, hooks: ApiHooks): Promise<Access>;
  containers?(): Promise<Containers>;
  /** What gives running nodes the images of add-ons, where they cannot pull them. */
  imageSteps?(spec: S, built: readonly Live[]): Step[];
  /** The file with what the account decides about its add-ons, for a command that resolves nothing else. */
  fitAddons?(spec: S, observed: readonly Live[]): Promise<S>;
  /** Fails if something in the cloud would be left without this add-on to look after it. */
  requireRemovable?(addon: string, built: readonly Live[]): Promise<void>;
  /** What waits for the provider's own add-ons to be healthy. */
  addonChecks?(built: readonly Live[]): Step[];
  /** The cloud's evidence and diagnoses. Without it, only what Kubernetes shows is looked at. */
  doctor?: Doctor;
  /** Whether a resource is a pool, or a worker of one. Needed where a file may have no pools. */
  isPool?(live: Live): boolean;
  /** The id of a node's machine in its group. Absent: it is the node's name. */
  machineOf?(node: Node): string;
  /** For a resource that runs nodes: which, and whether they are up. */
  nodesOn(live: Live): { includes(node: Node): boolean; running: boolean } | undefined;
}

/** What can be said of a target with no account and no network. */
export interface OfflineDriver<S extends Spec = Spec> {
  kinds: Cloud["kinds"];
  prices?: Cloud["prices"];
  /** The graph of a new cluster. */
  graph(spec: S): Resource[];
  /** By pool, with placeholders for what exists only later. */
  userData(spec: S): Map<string, string>;
}
