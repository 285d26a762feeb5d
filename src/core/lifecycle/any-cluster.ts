import { DEFINITIONS, definitionOf, targetsWith } from "../../providers/index.ts";
import type { Subject } from "../doctor/examine.ts";
import { KubeError, kubeApi, serverVersion } from "../kube/api.ts";
import { readContext } from "../kube/context.ts";
import { hostOf } from "../kube/context-hints.ts";
import type { SignInOptions } from "../kube/exec-plugin.ts";
import { signIn } from "../kube/sign-in.ts";
import { listOf } from "../spec/words.ts";
import type { ForeignCluster, TargetDefinition } from "../target.ts";
import { caught, type Finding, failure, SlipwayError } from "../util/error.ts";
import type { Run } from "../util/events.ts";

/** A cluster that has no cluster file: a context of the kubeconfig, or a managed cluster of the cloud. */
export type AnyCluster =
  { context: string } | { target: string; name: string; region?: string; resourceGroup?: string };

export interface Found extends Subject {
  /** In words. */
  title: string;
  /** What could not be had. */
  findings: Finding[];
}

const API_FIXES = {
  DNS: "check the server's name in the kubeconfig. A private cluster resolves only in its own network, and a deleted one nowhere",
  "the connection":
    "check that the control plane runs, and that this machine may reach it: a VPN, a firewall, the API's allow-list, HTTPS_PROXY",
  TLS: "write the kubeconfig again, since the cluster may have been made anew; or exempt this host from TLS inspection",
  authorisation: "sign in again, or write the kubeconfig again; `kubectl auth whoami` shows who the API takes you for",
};

const blindTo = (what: string, { message, findings }: SlipwayError): Finding => ({
  rule: "could-not-look",
  severity: "warning",
  message: `could not look at ${what}: ${message}`,
  fix: findings[0]?.fix ?? "",
});

const withCloud = ({ title, cloud, observed, unseen }: ForeignCluster) => ({
  cloud,
  observed,
  findings: unseen.map((error) => blindTo(`all of ${title}`, error)),
});

/** Whether the API answers, and knows who is asking. */
export const answers = (access: Subject["access"], { signal }: Run): Promise<boolean> =>
  Promise.resolve(access)
    .then((each) => serverVersion(kubeApi(each, signal)))
    .then(Boolean, (error) => caught(SlipwayError)(error) instanceof KubeError && error.status === 403);

async function inContext(name: string, run: Run, options: SignInOptions): Promise<Found> {
  const context = await readContext(name);
  const access = await signIn(context, run.signal, options);
  const cloud = { machines: [], diagnoses: [], apiFixes: API_FIXES };
  const found = {
    title: `the context ${name}`,
    access,
    namespace: context.namespace ?? "default",
    cloud,
    findings: [],
  };
  // Credentials are looked for only where the context names a cloud.
  for (const { foreign, title } of DEFINITIONS as readonly TargetDefinition[]) {
    const where = foreign?.locate(context);
    if (!foreign || !where) continue;
    const seen = await foreign.open(where, run).catch(caught(SlipwayError));
    if (seen instanceof SlipwayError) return { ...found, findings: [blindTo(`the cluster's side in ${title}`, seen)] };
    const { hosts, certificateAuthority } = seen.api;
    // Through a tunnel, only the authority is the same. A cluster that is being made has no host yet.
    const isSame =
      hosts.some((host) => !host || host.toLowerCase() === hostOf(context).toLowerCase()) ||
      certificateAuthority === access.certificateAuthority;
    const inCloud = withCloud(seen);
    if (isSame) return { ...found, ...inCloud };
    const namesake: Finding = {
      rule: "context-elsewhere",
      severity: "warning",
      message: `the context leads to ${hostOf(context)}, and ${seen.title} is at ${hosts.join(", ")}`,
      fix: "if the cluster was made anew, write the kubeconfig again; if it is another cluster with the same name, use the credentials of the right account",
    };
    // The machines of one cluster must not be held against the nodes of another.
    if (await answers(access, run)) return { ...found, findings: [namesake] };
    return { ...found, ...inCloud, findings: [namesake, ...inCloud.findings] };
  }
  return found;
}

export async function findCluster(cluster: AnyCluster, run: Run, options: SignInOptions): Promise<Found> {
  if ("context" in cluster) return inContext(cluster.context, run, options);
  const { foreign, starter } = definitionOf(cluster) ?? {};
  if (!foreign) {
    const targets = listOf(
      targetsWith((each) => each.foreign),
      "or",
    );
    const message = `only a cluster of ${targets} can be found by its name, and the target is ${cluster.target}`;
    throw failure({
      rule: "wrong-target",
      message,
      fix: "name its cluster file with -f, or its context with --context",
    });
  }
  const seen = await foreign.open({ ...cluster, region: cluster.region ?? starter.region?.() ?? "" }, run);
  const access = seen.access();
  access.catch(() => {});
  return { ...withCloud(seen), title: seen.title, access, namespace: "default" };
}

/** The common fixes speak of a cluster file and of `apply`, and such a cluster may have neither. */
export function withoutFile({ path: _, ...finding }: Finding): Finding {
  const fix = finding.fix
    .replace(/(; if [^;]*|, or )`slipway apply`.*/, "")
    .replace("without --read-only", "with --yes, and without --read-only")
    .replace(
      /(run )?`slipway apply[^`]*`( again)?(, (which|so that|whose) [^;.]*)?/g,
      "run the tool that made the cluster again",
    )
    .replaceAll("access.api.allow", "the API's allow-list");
  return { ...finding, fix };
}
