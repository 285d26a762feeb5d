import type { V1Pod } from "@kubernetes/client-node";
import { DEFINITIONS } from "../../providers/index.ts";
import type { Live } from "../engine/observe.ts";
import type { Access, KubeApi } from "../kube/api.ts";
import type { Node } from "../kube/nodes.ts";
import { errorsIn, type Finding } from "../util/error.ts";
import { currentScope } from "../util/scope.ts";
import { isUpTo, walk } from "./chain.ts";
import { recentChanges } from "./changes.ts";
import { joinRefused, nodeGaveUp, notJoined } from "./cluster/admission.ts";
import { apiBlocked, apiUnreachable } from "./cluster/api.ts";
import { apiNotReady, apiServiceDown, leaderLost, tokenRejected } from "./cluster/api-health.ts";
import {
  cgroupDriver,
  kubeletDown,
  machineStopped,
  nodeFailed,
  runtimeDown,
  settingRefused,
  systemFailed,
} from "./cluster/boot.ts";
import { claimUnbound } from "./cluster/claims.ts";
import {
  certificateExpired,
  certificateExpiring,
  controlPlaneDown,
  controlPlaneLate,
  etcdDown,
  etcdFull,
  etcdMemberLost,
  manifestBad,
} from "./cluster/control-plane.ts";
import { deletionStuck, namespaceStuck } from "./cluster/deletions.ts";
import { corefileBad, dnsServiceDown } from "./cluster/dns.ts";
import { controllerOff, nodeEdited } from "./cluster/edits.ts";
import { ingressUnbacked } from "./cluster/ingresses.ts";
import { diskFull, forwardingOff, kubeletUnreachable, nodeCondition, nodesClosed } from "./cluster/nodes.ts";
import { hostPortStale, portTaken } from "./cluster/ports.ts";
import { PROBE_DIAGNOSES } from "./cluster/probed.ts";
import { provisioningStuck } from "./cluster/provisioning.ts";
import { cloudControllerDown, cniDown, kubeProxyDown, nodeNotReady, nodePressure } from "./cluster/ready.ts";
import { partMissing, rightMissing, systemErrors } from "./cluster/system.ts";
import { serviceUnbacked } from "./cluster/user-services.ts";
import { warningEvents } from "./cluster/warnings.ts";
import { conversionDown, webhookDown } from "./cluster/webhooks.ts";
import { addonDown, dnsDown, workloadDown } from "./cluster/workloads.ts";
import type { ChainLink, Diagnosis, Doctor, Examination, ProbeOptions, Problem } from "./diagnosis.ts";
import { evidenceOf, KUBERNETES_ALONE } from "./evidence.ts";
import { logsReadIn } from "./pod-logs.ts";
import { worstOf } from "./pods.ts";

/** What is seen the same way on every target. Within a link, causes stand before their symptoms. */
export const CLUSTER_DIAGNOSES: Diagnosis[] = [
  machineStopped,
  ...[systemFailed, settingRefused, nodeFailed, diskFull, portTaken, runtimeDown, kubeletDown, cgroupDriver],
  ...[certificateExpired, manifestBad, etcdFull, etcdDown, controlPlaneDown, controlPlaneLate, apiNotReady],
  ...[tokenRejected, leaderLost],
  apiUnreachable,
  apiBlocked,
  ...[joinRefused, webhookDown, nodeGaveUp, notJoined],
  ...[nodePressure, kubeProxyDown, cloudControllerDown, cniDown, nodeNotReady, nodeCondition],
  ...[nodesClosed, kubeletUnreachable, forwardingOff],
  ...[partMissing, rightMissing, dnsDown, dnsServiceDown, corefileBad],
  ...PROBE_DIAGNOSES,
  ...[provisioningStuck, addonDown, conversionDown, apiServiceDown],
  ...[claimUnbound, workloadDown, serviceUnbacked, ingressUnbacked, hostPortStale],
  ...[namespaceStuck, deletionStuck, warningEvents],
  ...[certificateExpiring, etcdMemberLost, systemErrors, controllerOff, nodeEdited],
];

/** As much of a driver as an examination takes. */
interface Patient {
  doctor?: Doctor;
  access(observed: readonly Live[]): Promise<Access>;
}

/** A cluster to examine. Only the way to its API is needed. */
export interface Subject {
  /** If it rejects with a `KubeError`, the API counts as dead, and the cloud's diagnoses still run. */
  access: Access | Promise<Access>;
  /** The cloud's machines and diagnoses, where credentials are at hand. */
  cloud?: Examination;
  /** What Slipway made, if it made the cluster. */
  observed?: readonly Live[];
  /** Of the kubeconfig's context. A user who may not read the whole cluster may still read that. */
  namespace?: string;
}

export interface ExamineOptions extends ProbeOptions {
  upTo?: ChainLink;
  since?: number;
  /** The first finding also lists what people have lately changed in the cluster. */
  withChanges?: boolean;
  /** Nodes that are about to be removed. */
  ignores?(node: Node): boolean;
}

const adviceOfTargets = () => DEFINITIONS.map(({ name, checks }) => ({ ...checks.doctor, target: name }));

/** One look at any cluster. It changes nothing, but for its probes, which it removes. */
export async function examineCluster(subject: Subject, signal: AbortSignal, options: ExamineOptions = {}) {
  const { cloud: { machines, diagnoses, apiFixes, isPartial } = KUBERNETES_ALONE, observed = [] } = subject;
  const given = {
    ...options,
    namespace: subject.namespace,
    machines,
    apiFixes,
    isPartial,
    observed,
    advice: adviceOfTargets(),
    probing: options,
  };
  const evidence = evidenceOf(Promise.resolve(subject.access), signal, given);
  const wanted = [...diagnoses, ...CLUSTER_DIAGNOSES].filter(({ link }) => isUpTo(options.upTo ?? "upkeep", link));
  const report = await walk(wanted, evidence);
  const first = report.causes.find(({ starting }) => !starting);
  const changes = first && options.withChanges ? await recentChanges(evidence, first.link) : [];
  if (first && changes.length > 0) first.finding.evidence = [...(first.finding.evidence ?? []), ...changes];
  signal.throwIfAborted();
  return { ...report, logs: logsReadIn(evidence) };
}

/** One look at a cluster of Slipway's, with all that its driver shows. */
export async function examine(
  patient: Patient,
  observed: readonly Live[],
  signal: AbortSignal,
  options: ExamineOptions = {},
) {
  const access = patient.access(observed);
  access.catch(() => {});
  return examineCluster({ access, observed, cloud: await patient.doctor?.examine(observed, signal) }, signal, options);
}

/** The errors that reading alone shows, causes first. A cluster that has one is degraded. No probe is started. */
export async function readFaults(patient: Patient, observed: readonly Live[], signal: AbortSignal): Promise<Finding[]> {
  return errorsIn((await examine(patient, observed, signal, { readOnly: true })).findings);
}

/** Why a pod is not ready, by what Kubernetes alone shows. */
export const podProblem = (api: KubeApi, pod: V1Pod): Promise<Problem | undefined> =>
  worstOf(evidenceOf(api, currentScope().stop, { advice: adviceOfTargets() }), [pod]);
