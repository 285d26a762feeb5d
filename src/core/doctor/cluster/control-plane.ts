import type { V1Pod } from "@kubernetes/client-node";
import { ignoring, KubeError } from "../../kube/api.ts";
import { isControlPlaneNode } from "../../kube/nodes.ts";
import { bootOf, hasBooted, JOIN_SECONDS, suspectsOf } from "../boot.ts";
import {
  controlPlanesOf,
  type Diagnosis,
  type Evidence,
  type Machine,
  ofEach,
  type Problem,
  secondsSince,
} from "../diagnosis.ts";
import { machineOf } from "../hosts.ts";
import { type Component, type Inside, insideEach, insideOf, replyIn } from "../inside.ts";
import { tellingLines } from "../logs.ts";
import { logOf } from "../pod-logs.ts";
import { worstOf } from "../pods.ts";
import { named } from "../workloads.ts";
import { controlPlanesBooted } from "./api.ts";

const DAY = 86_400;

const RENEW = "run `kubeadm certs renew all` on each control plane, and restart it";

/** A kubelet renews its own, for as long as the old one is valid. */
const isKubelets = (line: string) => line.startsWith("/var/lib/kubelet/");

/** Those of a machine that end within so many days. */
async function certificatesEnding(machine: Machine, days: number): Promise<string[]> {
  return ((await insideOf(machine))?.("certificates") ?? []).flatMap((line) => {
    const [file, end] = line.split(" notAfter=");
    return end && secondsSince(end) > -days * DAY ? `${file}: valid until ${new Date(end).toISOString()}` : [];
  });
}

/** By then a control plane has usually booted. */
const BOOT_SECONDS = 60;

/** What Go's flag parsers say before they exit. */
const BAD_FLAG = /unknown (shorthand )?flag|invalid argument ".*" for "-|flag provided but not defined/;

async function seenInside(inside: Inside, machine: Machine, component: Component): Promise<Problem | undefined> {
  const { status, said } = replyIn(inside(`${component}.health`));
  if (status === 200) return undefined;
  const manifest = `/etc/kubernetes/manifests/${component}.yaml`;
  const where = `(\`${machine.inspect}\`)`;
  const log = inside(`${component}.log`);
  const flag = status === 0 && log.findLast((line) => BAD_FLAG.test(line));
  if (flag) {
    const fix = `correct it in ${manifest} ${where}`;
    return { message: `has ${component} exiting on a bad flag`, evidence: [flag], fix, lasting: true };
  }
  const isBooting = !(await hasBooted(machine));
  const hasManifest = inside("manifests").includes(`${component}.yaml`);
  // One that answers and is not ready says why, also of a boot that waits for it in vain.
  if (isBooting && !(hasManifest && (status >= 400 || secondsSince(machine.startedAt) > BOOT_SECONDS)))
    return undefined;
  if (!hasManifest) {
    return {
      message: `runs no ${component}: ${manifest} is missing`,
      fix: `put the file back ${where}`,
      lasting: true,
    };
  }
  // With no log it has never started, and only the kubelet knows why.
  const words = log.length > 0 ? log : inside("kubelet.log").filter((line) => line.includes(`/${component}-`));
  return {
    message: `has ${component} ${status === 0 ? "not answering" : "unhealthy"}`,
    evidence: [...said.filter((line) => !line.startsWith("[+]")).slice(0, 4), ...tellingLines(words, 3)],
    fix: `deal with what its log says; it is started from ${manifest} ${where}`,
    // These two start last, and start again if a slow API costs them their lease.
    starting: (isBooting || /manager|scheduler/.test(component)) && secondsSince(machine.startedAt) < BOOT_SECONDS,
    severity: isBooting ? "error" : undefined,
    // Without a majority of members, the others fail their checks too.
    follows: status === 0 && component === "etcd" ? [] : ["a control plane"],
  };
}

const staticPodOf = ({ get }: Evidence, { name }: Machine, component: Component) =>
  get<V1Pod>(`/api/v1/namespaces/kube-system/pods/${component}-${name}`).catch(ignoring(404));

async function seenThroughApi(evidence: Evidence, machine: Machine, component: Component) {
  const pod = await staticPodOf(evidence, machine, component);
  const trouble = pod && (await worstOf(evidence, [pod]));
  return trouble && named(`has ${component}, which`, trouble);
}

/** Where no machines are shown, the Nodes tell which are control planes. */
const visibleControlPlanes = async (evidence: Evidence) =>
  evidence.machines.length > 0
    ? controlPlanesOf(evidence)
    : (await evidence.nodes()).filter(isControlPlaneNode).map((node) => machineOf(evidence, node));

const firstDown = (components: Component[]) => async (evidence: Evidence) =>
  ofEach(await visibleControlPlanes(evidence), async (machine) => {
    const inside = await insideOf(machine);
    const problems = await Promise.all(
      components.map((each) => (inside ? seenInside(inside, machine, each) : seenThroughApi(evidence, machine, each))),
    );
    return problems.find(Boolean);
  });

export const manifestBad: Diagnosis = {
  id: "manifest-bad",
  link: "control-plane",
  needs: "a shell",
  description: "The kubelet cannot read the manifest of a static pod",
  look: ({ running }) =>
    insideEach(running, (inside, machine) => {
      const said = inside("unread").at(-1);
      if (!said) return undefined;
      const file = /\/etc\/kubernetes\/manifests\/[\w.-]+/.exec(said)?.[0] ?? "/etc/kubernetes/manifests";
      return {
        message: `has a static pod's manifest that does not parse: ${file}`,
        evidence: [said],
        fix: `correct the file, or move it out of that folder (\`${machine.inspect}\`)`,
        severity: /\/(etcd|kube-(apiserver|controller-manager|scheduler))\.yaml$/.test(file) ? "error" : "warning",
      };
    }),
};

export const etcdMemberLost: Diagnosis = {
  id: "etcd-member-lost",
  link: "upkeep",
  needs: "a shell",
  description: "etcd lists a member that no control plane runs, which costs it a vote (a warning)",
  async look(evidence) {
    // A new member is listed before it starts.
    if (!(await controlPlanesBooted(evidence))) return [];
    const lists = await Promise.all(
      controlPlanesOf(evidence).map(async (machine) => (await insideOf(machine))?.("members")),
    );
    const lines = [...new Set(lists.flatMap((each) => each ?? []))];
    const ours = lines.flatMap((line) => /^self (\d+)$/.exec(line)?.[1] ?? []);
    // One that does not answer has its own diagnosis.
    if (ours.length < evidence.machines.filter(({ controlPlane }) => controlPlane).length) return [];
    const lost = lines.filter((line) => line.startsWith("member ") && !ours.includes(line.split(" ")[1] ?? ""));
    if (lost.length === 0) return [];
    const fix = "remove it with `etcdctl member remove` in an etcd pod";
    return [{ severity: "warning", message: "etcd has a member that no control plane runs", evidence: lost, fix }];
  },
};

export const certificateExpired: Diagnosis = {
  id: "certificate-expired",
  link: "control-plane",
  needs: "kubeadm",
  description: "A certificate of the control plane or of a kubelet has expired, also one inside a kubeconfig",
  async look(evidence) {
    const controlPlanes = controlPlanesOf(evidence);
    const onDisk = await ofEach(evidence.running, async (machine) => {
      const expired = await certificatesEnding(machine, 0);
      const fix = `${expired.some(isKubelets) ? "remove the machine and run `slipway apply`, so that a new one joins" : RENEW} (\`${machine.inspect}\`)`;
      return expired.length > 0 && { message: "has an expired certificate", evidence: expired, fix, lasting: true };
    });
    if (onDisk.length > 0 || controlPlanes.length === 0) return onDisk;
    const error = await evidence.nodes().catch((thrown: unknown) => thrown);
    if (!(error instanceof KubeError && /certificate has expired/.test(error.message))) return [];
    const fix = `check this machine's clock; if it is right, ${RENEW}`;
    return [{ message: "the API's certificate has expired", evidence: [error.message], fix, breaks: ["api"] }];
  },
};

/** etcd's own word where it can be had, and otherwise the API server's complaints. */
async function accountOf(evidence: Evidence, machine: Machine): Promise<string[]> {
  const inside = await insideOf(machine);
  if (inside) return inside("etcd.health");
  const server = await staticPodOf(evidence, machine, "kube-apiserver");
  return server ? logOf(evidence, server, { sinceSeconds: "30", tailLines: "50" }) : [];
}

export const etcdFull: Diagnosis = {
  id: "etcd-full",
  link: "control-plane",
  needs: "kubeadm",
  description: "etcd has raised its NOSPACE alarm, and refuses every write",
  look: async (evidence) =>
    ofEach(await visibleControlPlanes(evidence), async (machine) => {
      const alarm = (await accountOf(evidence, machine)).findLast((line) =>
        /NOSPACE|database space exceeded/.test(line),
      );
      if (!alarm) return undefined;
      return {
        message: "has an etcd that is out of space, so nothing in the cluster can change",
        evidence: [alarm],
        fix: `in the pod kube-system/etcd-${machine.name}, run etcdctl's \`compact\`, \`defrag\` and \`alarm disarm\`; then delete what filled it`,
        breaks: ["api", "new pods"],
        lasting: true,
      };
    }),
};

export const etcdDown: Diagnosis = {
  id: "etcd-down",
  link: "control-plane",
  needs: "kubeadm",
  description: "An etcd member does not run, or has no leader",
  look: firstDown(["etcd"]),
};

export const controlPlaneDown: Diagnosis = {
  id: "control-plane-down",
  link: "control-plane",
  needs: "kubeadm",
  description: "An API server, controller manager or scheduler does not run, as after a bad flag",
  look: firstDown(["kube-apiserver", "kube-controller-manager", "kube-scheduler"]),
};

export const controlPlaneLate: Diagnosis = {
  id: "control-plane-not-up",
  link: "control-plane",
  needs: "kubeadm",
  description: "A control plane is still in its bootstrap, or gave up waiting for etcd and the API server",
  look: async (evidence) =>
    ofEach(
      (await suspectsOf(evidence)).filter(({ controlPlane }) => controlPlane),
      async (machine) => {
        const boot = await bootOf(machine);
        const isYoung = secondsSince(machine.startedAt) < JOIN_SECONDS;
        const fix = `\`${machine.inspect}\` shows more of its boot`;
        if (boot?.stage === "failed") {
          return { message: `failed while ${boot.step}`, evidence: boot.evidence, fix, lasting: !machine.retriesBoot };
        }
        if (boot?.stage !== "working") return undefined;
        return {
          message: `is still ${boot.step}`,
          fix,
          severity: "error",
          starting: isYoung,
          follows: ["a control plane"],
        };
      },
    ),
};

const NOTICE_DAYS = 30;

export const certificateExpiring: Diagnosis = {
  id: "certificate-expiring",
  link: "upkeep",
  needs: "kubeadm",
  description: `A certificate of the control plane expires within ${NOTICE_DAYS} days (a warning)`,
  async look(evidence) {
    const controlPlanes = controlPlanesOf(evidence);
    const warning = { severity: "warning", fix: RENEW } as const;
    const soon = `expires within ${NOTICE_DAYS} days`;
    if (controlPlanes.every(({ run }) => run)) {
      return ofEach(controlPlanes, async (machine) => {
        const found = (await certificatesEnding(machine, NOTICE_DAYS)).filter((line) => !isKubelets(line));
        return found.length > 0 && { ...warning, message: `has a certificate that ${soon}`, evidence: found };
      });
    }
    const end = (await evidence.serverCertificate())?.valid_to;
    if (!end || secondsSince(end) < -NOTICE_DAYS * DAY) return [];
    return [
      {
        ...warning,
        message: `the API's certificate ${soon}`,
        evidence: [`valid until ${new Date(end).toISOString()}`],
      },
    ];
  },
};
