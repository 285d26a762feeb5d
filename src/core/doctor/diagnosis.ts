import type { Live } from "../engine/observe.ts";
import type { Access, KubeApi } from "../kube/api.ts";
import type { Node } from "../kube/nodes.ts";
import type { Link } from "../kube/transport.ts";
import type { Finding } from "../util/error.ts";

/** A container, an instance or a virtual machine that is meant to be a node. */
export interface Machine {
  name: string;
  controlPlane: boolean;
  /** `running`, or the cloud's word for what it is instead. */
  state: string;
  /** Milliseconds since 1970. */
  startedAt: number;
  /** The command that shows a user more. */
  inspect: string;
  is(node: Node): boolean;
  /** It boots again by itself after a failure, so that a passing fault heals. */
  retriesBoot?: boolean;
  /** The end of its console. */
  console?(): Promise<string[]>;
  /** What the console shows when a step of its image's own has failed. */
  consoleSigns?: ConsoleSign[];
  /** Runs a bash script as root on a kubeadm node, with no help from Kubernetes. */
  run?(script: string, args?: string[]): Promise<string>;
}

export type ConsoleSign = [sign: RegExp, message: string, fix: string];

/** A driver's part in one examination. */
export interface Examination {
  /** Empty where the cloud does not show them. Nodes are then judged by what Kubernetes says. */
  machines: Machine[];
  /** Nodes may also run on machines that the cloud does not list, such as serverless ones. */
  isPartial?: boolean;
  /** Within a link they come before the common ones, whose symptoms they may explain. */
  diagnoses: Diagnosis[];
  /** What to do when this machine fails to reach the API, by where it fails. */
  apiFixes: Record<Link, string>;
}

/** What a driver gives `doctor`. */
export interface Doctor {
  /** How long a wait for nodes usually takes. `apply` starts to look for a cause after that. */
  usualSeconds: number;
  /** The kinds whose `ready` waits for nodes to join, so that `apply` watches over those too. */
  joiningKinds?: string[];
  examine(observed: readonly Live[], signal: AbortSignal): Promise<Examination>;
}

export interface ProbeOptions {
  /** Start no probe. What only a probe can show is then reported as not looked at. */
  readOnly?: boolean;
  /** The probes' image. Default: the cluster's own CoreDNS. */
  probeImage?: string;
}

/** What all diagnoses share. Each thing is fetched once, and only if one of them asks. */
export interface Evidence extends Pick<Examination, "machines" | "apiFixes"> {
  observed: readonly Live[];
  /** Present for a cluster without a file, whose caller need not be an administrator: where they may at least look. */
  namespace?: string;
  /** When the wait began that this look is for, in milliseconds since 1970. */
  since: number;
  /** What each target adds to the common diagnoses. */
  advice: (DoctorFacts & { target: string })[];
  /** The machines that are running. */
  running: Machine[];
  /** `patient` is for `apply`: a cluster that has just been made gets longer, and is asked only what it must pass. */
  probing: ProbeOptions & { patient?: boolean };
  signal: AbortSignal;
  access?: Promise<Access>;
  /** For what is not to be kept, or asked only once. */
  api: Promise<KubeApi>;
  /** Throws a `KubeError` if the API does not answer. */
  get: KubeApi["get"];
  text: KubeApi["text"];
  serverCertificate(): Promise<ReturnType<KubeApi["serverCertificate"]>>;
  /** The items of every page. */
  list<Item>(path: string): Promise<Item[]>;
  /** The Nodes, less those of machines that have gone or are about to. */
  nodes(): Promise<Node[]>;
}

export const controlPlanesOf = ({ running }: Evidence) => running.filter(({ controlPlane }) => controlPlane);

export const secondsSince = (time: Date | string | number | undefined): number =>
  (Date.now() - new Date(time ?? 0).getTime()) / 1000;

/** The chain, in order. Each link needs those before it. */
export const LINKS = {
  launch: "Were the machines launched?",
  boot: "Did the machines boot, and do their services run?",
  "control-plane": "Does the control plane run?",
  api: "Does the API answer?",
  reach: "Can the nodes reach the API?",
  admission: "Does the API admit nodes and changes?",
  ready: "Are the nodes Ready?",
  pods: "Do new pods start, with logs and exec?",
  network: "Do pods reach one another?",
  services: "Do Services and DNS work?",
  "add-ons": "Do the add-ons run?",
  workloads: "Do your workloads run?",
  upkeep: "Will the cluster stay healthy?",
} as const;

export type ChainLink = keyof typeof LINKS;

/** What one problem can break and another can follow from. */
export type Part =
  | ("a node" | "a control plane" | "api" | "admission" | "new pods" | "scheduling" | "services" | "dns" | "discovery")
  | `${"machine" | "workload"} ${string}`;

export interface Problem extends Pick<Finding, "fix" | "evidence" | "path"> {
  /** With a `machine`, it goes on from "node NAME ", and those that read the same become one finding. */
  message: string;
  /** Absent: an error, or a warning while it is `starting`. What is called a warning here explains nothing else. */
  severity?: Finding["severity"];
  /** An error here accounts for all later problems of this machine. */
  machine?: Machine;
  /** It is a setting, which no earlier problem of its machine accounts for. */
  standsAlone?: boolean;
  /** Waiting cannot cure it, and it is never part of a normal start. `apply` stops on it. */
  lasting?: boolean;
  /** As `lasting`, but what Kubernetes reports may be from before a cure, for up to so many seconds. */
  lastingAfter?: number;
  /** It is too young to be called a fault. It accounts for what follows from it, and `apply` waits on in silence. */
  starting?: boolean;
  /** Kubernetes has warned of it, or it is held back, so it is worth telling even while it is `starting`. */
  complained?: boolean;
  breaks?: Part[];
  /** It is a mere consequence, and is left out, if an earlier error breaks one of these. */
  follows?: Part[];
}

export interface Diagnosis<Cloud = unknown> {
  /** The finding's rule. */
  id: string;
  link: ChainLink;
  /** One line, for the manual. */
  description: string;
  /** For the manual: what it has to see, if not every target shows that. */
  needs?: Sight;
  /** No problem means fine. A `SlipwayError` means that it could not look. It changes nothing, but for probes. */
  look(evidence: Evidence, cloud: Cloud): Promise<Problem[]>;
}

type Sight = "machines" | "kubeadm" | "a shell";

/** What is known of a target before any cluster of it is examined. */
export interface DoctorFacts {
  shows: Sight[];
  /** Its own, which its driver hands to an examination. */
  diagnoses(): Promise<readonly Diagnosis<never>[]>;
  /** What it adds to the common fixes. */
  cures?: { image?: string; coreAddon?: string; networkPlugin?: string };
  /** The name of the DaemonSet, if the cloud has a plugin of its own. */
  networkPlugin?: string;
  /** What a pod's log shows of a fault that is the cloud's. */
  logSigns?: [sign: RegExp, fix: string][];
}

/** Hands a cloud's diagnoses their own evidence. */
export const given = <Cloud>(cloud: Cloud, diagnoses: readonly Diagnosis<Cloud>[]): Diagnosis[] =>
  diagnoses.map((diagnosis) => ({ ...diagnosis, look: (evidence) => diagnosis.look(evidence, cloud) }));

export type Answer = Omit<Problem, "machine"> | undefined | false;

/** Asks the same of each machine, all at once. */
export async function ofEach<M extends Machine>(
  machines: readonly M[],
  ask: (machine: M) => Promise<Answer> | Answer,
): Promise<Problem[]> {
  const answers = await Promise.all(machines.map(ask));
  return answers.flatMap((answer, index) => (answer ? { ...answer, machine: machines[index] } : []));
}

// What every cluster has, and kubeadm or the cloud installs.

export const COREDNS: Part = "workload kube-system/coredns";
export const KUBE_PROXY: Part = "workload kube-system/kube-proxy";

/** Ends a fix with what each target adds to it. */
export const curesFor = ({ advice }: Evidence, what: keyof NonNullable<DoctorFacts["cures"]>): string =>
  advice.map(({ target, cures }) => (cures?.[what] ? `; on ${target}, ${cures[what]}` : "")).join("");

/** How to get one back. Control planes that can be seen are kubeadm's. */
export const reinstalling = (evidence: Evidence, addon: "coredns" | "kube-proxy"): string =>
  evidence.machines.some(({ controlPlane }) => controlPlane)
    ? `run \`kubeadm init phase addon ${addon} --config /var/lib/slipway/kubeadm.yaml\` on a control plane, or \`slipway apply\``
    : `install the cloud's ${addon} add-on again${curesFor(evidence, "coreAddon")}`;
