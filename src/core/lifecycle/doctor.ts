import { openDriver } from "../../providers/index.ts";
import type { Check } from "../doctor/chain.ts";
import type { ProbeOptions } from "../doctor/diagnosis.ts";
import type { Subject } from "../doctor/examine.ts";
import type { PodLog } from "../doctor/pod-logs.ts";
import type { SignInOptions } from "../kube/exec-plugin.ts";
import type { ClusterFile } from "../spec/load.ts";
import { type Finding, hasErrors, SlipwayError } from "../util/error.ts";
import type { Run } from "../util/events.ts";
import { abandonable } from "../util/scope.ts";
import type { AnyCluster } from "./any-cluster.ts";
import { driftFindings } from "./drift.ts";
import { locatorOf, type Options, operate } from "./operation.ts";
import { observeExisting } from "./ownership.ts";

export interface DoctorOptions extends Options, ProbeOptions, SignInOptions {
  /** For a cluster without a file: asked before the first probe, with the cluster in words. Without it, none is started. */
  confirm?(cluster: string): boolean | Promise<boolean>;
  /** The file to which findings, events, logs and versions are saved, without secrets. */
  bundle?: string;
}

export interface DoctorReport {
  /** Causes, the first broken link first, and then warnings. */
  findings: Finding[];
  /** Each diagnosis, in the order of the chain. */
  checks: Check[];
  /** The file that was written. */
  bundle?: string;
}

type Examined = { subject: Subject; logs: PodLog[]; report: DoctorReport };

async function examineOurs(file: ClusterFile, run: Run, options: DoctorOptions): Promise<Examined> {
  const locator = locatorOf(file);
  const driver = await openDriver(locator, run);
  const observed = await observeExisting(driver, locator.name);
  const { examineCluster } = await import("../doctor/examine.ts");
  const access = driver.access(observed);
  access.catch(() => {});
  const subject = { access, observed, cloud: await driver.doctor?.examine(observed, run.signal) };
  const { findings, checks, logs } = await examineCluster(subject, run.signal, { ...options, withChanges: true });
  // What is gone may do no harm until the next node joins. Beside a fault that shows, it would be a second account.
  const latent = hasErrors(findings) || !file.spec ? [] : await driftFindings(driver, file.spec, observed, access, run);
  return {
    subject,
    logs,
    report: { findings: [...latent, ...findings].map((finding) => file.locate(finding)), checks },
  };
}

async function examineAny(cluster: AnyCluster, run: Run, options: DoctorOptions): Promise<Examined> {
  const [{ answers, findCluster, withoutFile }, { CLUSTER_DIAGNOSES, examineCluster }] = await Promise.all([
    import("./any-cluster.ts"),
    import("../doctor/examine.ts"),
  ]);
  const subject = await findCluster(cluster, run, options);
  const { confirm } = options;
  // There is nothing to ask about while the API is dead.
  const mayProbe =
    !options.readOnly &&
    confirm &&
    (await answers(subject.access, run)) &&
    (await abandonable(async () => confirm(subject.title)));
  const { findings, checks, logs } = await examineCluster(subject, run.signal, {
    ...options,
    readOnly: !mayProbe,
    withChanges: true,
  });
  // A diagnosis that had no machine, shell or kubeadm to look at has not found them fine.
  const sight = subject.cloud?.machines.length ? "machines" : undefined;
  const unsighted = CLUSTER_DIAGNOSES.flatMap(({ id, needs }) => (needs && needs !== sight ? id : []));
  const made = checks.filter(({ id, outcome }) => outcome !== "fine" || !unsighted.includes(id));
  return { subject, logs, report: { findings: [...findings, ...subject.findings].map(withoutFile), checks: made } };
}

/**
 * Why the cluster is unhealthy. It takes no lock, and changes nothing but for its probes, which it removes. Of a file it
 * needs only the fields that locate the cluster.
 */
export async function doctor(cluster: ClusterFile | AnyCluster, options: DoctorOptions = {}): Promise<DoctorReport> {
  const { bundle } = options;
  const saver = bundle === undefined ? undefined : await import("../doctor/bundle/save.ts");
  await saver?.requireRoomFor(bundle as string);
  const file = "locate" in cluster ? cluster : { locate: (finding: Finding) => finding };
  return operate(file, options, async (run) => {
    const examining = "locate" in cluster ? examineOurs(cluster, run, options) : examineAny(cluster, run, options);
    const { subject, logs, report } = await examining.catch((error) => {
      if (!(error instanceof SlipwayError) || run.signal.aborted) throw error;
      return {
        subject: undefined,
        logs: [],
        report: { findings: error.findings.map((each) => file.locate(each)), checks: [] },
      };
    });
    if (!saver || !bundle) return report;
    await saver.saveBundle(bundle, subject, report, logs, run.signal);
    return { ...report, bundle };
  });
}
