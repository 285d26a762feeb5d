import { refusedSetting } from "../../../kubeadm/bootstrap/console.ts";
import { awaitsOthers, bootOf, consoleOf, hasBooted, suspectsOf } from "../boot.ts";
import { type ConsoleSign, controlPlanesOf, type Diagnosis, type Machine, ofEach } from "../diagnosis.ts";
import { insideEach, replyIn, unitIn } from "../inside.ts";
import { leadingUpTo, tellingLines } from "../logs.ts";

export const machineStopped: Diagnosis = {
  id: "machine-stopped",
  link: "launch",
  needs: "machines",
  description: "A node's machine is stopped, paused or gone",
  look: ({ machines }) =>
    ofEach(
      machines.filter(({ state }) => state !== "running"),
      ({ state, controlPlane }) =>
        state === "pending"
          ? {
              message: "is still starting",
              fix: "wait a minute",
              starting: true,
              severity: controlPlane ? "error" : undefined,
            }
          : {
              message: `is not running: its machine's state is ${state}`,
              fix: "run `slipway apply`, which starts it or waits for its replacement",
            },
    ),
};

const IMAGE = "check that the pool's image suits its os and machine, or remove image";

const SIGNS: ConsoleSign[] = [
  [/Kernel panic - not syncing/, "has a kernel that panicked", IMAGE],
  [/You are in emergency mode|Entering emergency mode/, "booted into emergency mode", IMAGE],
];

export const systemFailed: Diagnosis = {
  id: "system-failed",
  link: "boot",
  needs: "machines",
  description: "A machine's console shows a kernel panic, emergency mode or a failure of the program that joins it",
  look: async (evidence) =>
    ofEach(await suspectsOf(evidence), async (machine) => {
      const lines = await consoleOf(machine);
      for (const [sign, message, fix] of [...SIGNS, ...(machine.consoleSigns ?? [])]) {
        const evidence = leadingUpTo(sign, lines);
        if (!evidence) continue;
        return {
          message,
          evidence,
          fix: `${fix}; then terminate the machine, so that a new one boots; \`${machine.inspect}\` shows more`,
          lasting: true,
        };
      }
      return undefined;
    }),
};

/** Failures that another try would only repeat. */
const STAYS_WRONG = /preBootstrap|returned error: 404|did NOT match/;

/** Where the bootstrap is the cloud's, the one script in the user data is the user's. The node may join all the same. */
async function failedScript(machine: Machine) {
  const evidence = leadingUpTo(/Failed to run module scripts.user/, await consoleOf(machine));
  const fix = `correct its preBootstrap in the file, then run \`slipway apply\`; \`${machine.inspect}\` shows more`;
  return evidence && { message: "failed while running preBootstrap", evidence, fix };
}

export const settingRefused: Diagnosis = {
  id: "setting-refused",
  link: "boot",
  needs: "kubeadm",
  description: "A part of Kubernetes does not start with a flag, a feature gate or a `kubelet` setting of the file",
  // A control plane can be Ready without its scheduler or its controller manager.
  look: async (evidence) =>
    ofEach([...new Set([...controlPlanesOf(evidence), ...(await suspectsOf(evidence))])], async (machine) => {
      const refusal = refusedSetting(await bootOf(machine));
      return refusal && { ...refusal, lasting: true };
    }),
};

export const nodeFailed: Diagnosis = {
  id: "node-failed",
  link: "boot",
  needs: "machines",
  description: "A step of a node's bootstrap failed, such as `preBootstrap` or a download",
  look: async (evidence) =>
    ofEach(await suspectsOf(evidence), async (machine) => {
      const boot = await bootOf(machine);
      if (!boot) return failedScript(machine);
      if (boot.stage !== "failed" || awaitsOthers(boot.step) || refusedSetting(boot)) return undefined;
      const cure = boot.step.includes("preBootstrap") ? "correct its preBootstrap in the file" : "deal with that cause";
      return {
        message: `failed while ${boot.step}`,
        evidence: boot.evidence,
        fix: `${cure}, then run \`slipway apply\`; \`${machine.inspect}\` shows more`,
        lasting: !machine.retriesBoot || STAYS_WRONG.test([boot.step, ...boot.evidence].join()),
      };
    }),
};

export const runtimeDown: Diagnosis = {
  id: "runtime-down",
  link: "boot",
  needs: "a shell",
  description: "containerd is not running on a node, hangs, or has not loaded its CRI plugin",
  look: ({ running }) =>
    insideEach(running, async (inside, machine) => {
      const { state, stopped, restarts } = unitIn(inside("containerd.unit"));
      const silence = inside("containerd.health");
      const failed = inside("plugins");
      const lacksCri = failed.some((line) => /^(cri|runtime|images):/.test(line));
      if ((state === "active" && silence.length === 0 && !lacksCri) || !(await hasBooted(machine))) return undefined;
      const how = lacksCri ? "runs without its CRI plugin" : state === "active" ? "hangs" : `is ${state}`;
      return {
        message: `has no container runtime: containerd ${how}`,
        evidence: lacksCri ? failed.slice(0, 2) : [...silence, ...tellingLines(inside("containerd.log").slice(-6))],
        fix: `run \`systemctl restart containerd\` on the node (\`${machine.inspect}\`); if it fails, check /etc/containerd/config.toml`,
        lasting: stopped || restarts > 3,
      };
    }),
};

export const kubeletDown: Diagnosis = {
  id: "kubelet-down",
  link: "boot",
  needs: "a shell",
  description: "The kubelet is stopped on a node, or exits as soon as it starts",
  look: ({ running }) =>
    insideEach(running, async (inside, machine) => {
      const { stopped, restarts } = unitIn(inside("kubelet.unit"));
      const crashing = restarts > 1 && replyIn(inside("kubelet.health")).status === 0;
      if (!(stopped || crashing) || !(await hasBooted(machine))) return undefined;
      return {
        message: stopped ? "has a kubelet that is stopped" : "has a kubelet that keeps exiting",
        evidence: stopped ? inside("kubelet.log").slice(-2) : tellingLines(inside("kubelet.log"), 3),
        fix: `${stopped ? "run" : "deal with what it says, then run"} \`systemctl restart kubelet\` on the node (\`${machine.inspect}\`)`,
        lasting: true,
      };
    }),
};

export const cgroupDriver: Diagnosis = {
  id: "cgroup-driver",
  link: "boot",
  needs: "a shell",
  description: "containerd and the kubelet use different cgroup drivers, which makes pods restart or never start",
  look: ({ running }) =>
    insideEach(running, async (inside, machine) => {
      const text = inside("cgroups").join("\n");
      const kubelet = /^cgroupDriver: (\w+)/m.exec(text)?.[1];
      const containerd = /SystemdCgroup = true/.test(text) ? "systemd" : "cgroupfs";
      // From containerd 2 on, the kubelet asks the runtime and follows it.
      if (!kubelet || kubelet === containerd || !/^containerd \S+ v?1\./m.test(text)) return undefined;
      return {
        message: `runs containerd with the ${containerd} cgroup driver, and the kubelet with ${kubelet}`,
        evidence: inside("cgroups").map((line) => line.trim()),
        fix: `set SystemdCgroup = true in /etc/containerd/config.toml and cgroupDriver: systemd in /var/lib/kubelet/config.yaml, and restart both (\`${machine.inspect}\`)`,
        lasting: await hasBooted(machine),
      };
    }),
};
