import { errorIf, POOL_SIZES, poolsOf, rule, withPaths } from "../../../../core/checks/rule.ts";
import { hasAddon, initialSize } from "../../../../core/spec/spec.ts";
import { azureSize } from "../../catalog/index.ts";
import { hasInstinctGpu, isConfidential, retirementOf } from "../../catalog/series.ts";
import { valueAt } from "../../kinds/fields.ts";
import type { AksSpec } from "../fields.ts";
import { autoscales } from "../graph/facts.ts";
import { PASSED_ENGINE, passedEngine } from "../graph/network-policy.ts";

const LEAST_MIB = { system: 4096, user: 2048 };

const YEAR_MS = 365 * 86_400_000;

const aksMachines = rule(
  {
    "machine-too-small":
      "AKS needs 2 vCPUs and 4 GiB in a system pool, and 2 GiB in a user pool, where one vCPU is a warning",
    "no-image": "Windows on an Arm or a confidential size, or any system but Ubuntu on an AMD Instinct GPU",
    "machine-retired": "Warns that Azure has retired the size, or does so within a year",
    "no-spot": "A spot pool has a B-series size before v2 or a promotional size, which Azure does not sell as spot",
    "conflicting-fields": "A pool runs Windows, which kubenet does not support",
  },
  function* (spec: AksSpec) {
    for (const [{ machines, mode, os, spot }, at] of poolsOf(spec)) {
      if (os === "windows" && spec.azure.networkPlugin === "kubenet") {
        const message = "kubenet cannot run Windows nodes";
        const fix = 'use "networkPlugin: overlay"';
        yield { rule: "conflicting-fields", path: `${at}.os`, message, fix, seeAlso: "azure.networkPlugin" };
      }
      const size = azureSize(machines[0] ?? "");
      if (!size) continue;
      const path = `${at}.machine`;
      const { name, vcpus, memoryMiB } = size;
      if (vcpus < 2 || memoryMiB < LEAST_MIB[mode]) {
        yield {
          rule: "machine-too-small",
          ...errorIf(mode === "system" || memoryMiB < LEAST_MIB.user),
          path,
          uses: ["pools[].mode"],
          message: `a ${mode} pool needs 2 vCPUs and ${LEAST_MIB[mode] / 1024} GiB, and ${name} has ${vcpus} and ${memoryMiB / 1024}`,
          fix: "use Standard_D2s_v5 or a larger size",
        };
      }
      if (os === "windows" && size.architecture === "arm64") {
        const message = `AKS has no Windows image for ${name}, which is Arm`;
        yield { rule: "no-image", path, message, fix: "use an x86 size, such as Standard_D4s_v5", uses: [`${at}.os`] };
      }
      if ((os === "windows" && isConfidential(name)) || (os !== "ubuntu" && hasInstinctGpu(name))) {
        const message = `AKS has no ${os} image for ${name}, which ${isConfidential(name) ? "is confidential" : "has AMD's GPUs"}`;
        yield { rule: "no-image", path, message, fix: 'use "os: ubuntu", or another size', uses: [`${at}.os`] };
      }
      const retirement = retirementOf(name);
      const msLeft = Date.parse(retirement?.date ?? "") - Date.now();
      if (retirement && msLeft < YEAR_MS) {
        const message = `Azure ${msLeft < 0 ? "retired" : "retires"} ${name} on ${retirement.date}`;
        yield { rule: "machine-retired", severity: "warning", path, message, fix: `use ${retirement.successor}` };
      }
      if (spot && !size.spot) {
        const fix = 'use another size, or remove "spot: true"';
        yield { rule: "no-spot", path, message: `${name} is not sold as spot`, fix, seeAlso: `${at}.spot` };
      }
    }
  },
);

const aksSystemPool = rule(
  {
    "aks-system-pool":
      "AKS has no system pool, or one that is spot, Windows, empty, or tainted other than with `CriticalAddonsOnly`. A burstable one is a warning",
  },
  function* (spec: AksSpec) {
    const finding = { rule: "aks-system-pool", uses: ["pools[].mode"] } as const;
    const system = poolsOf(spec).filter(([pool]) => pool.mode === "system");
    if (system.length === 0) {
      const fix = 'give one Linux pool "mode: system"';
      yield { ...finding, path: "pools", message: "AKS needs a system pool for its own pods", fix };
    }
    const fix = 'make this a second pool with "mode: user", after a plain Linux one';
    for (const [{ spot, os, min, machines, taints }, at] of system) {
      if (spot) yield { ...finding, path: `${at}.spot`, message: "a system pool cannot be spot", fix };
      if (os === "windows") yield { ...finding, path: `${at}.os`, message: "a system pool cannot run Windows", fix };
      if (min === 0) {
        yield {
          ...finding,
          path: `${at}.min`,
          message: "a system pool cannot shrink to no nodes",
          fix: "use 1 or more",
        };
      }
      for (const [{ key, effect }, path] of withPaths(taints, `${at}.taints`)) {
        if (key === "CriticalAddonsOnly" || effect === "PreferNoSchedule") continue;
        const message = `AKS refuses the taint ${key} on a system pool, because its own pods do not tolerate it`;
        yield { ...finding, path, message, fix: 'use "CriticalAddonsOnly=true:NoSchedule", or taint a user pool' };
      }
      if (machines.some((machine) => /^Standard_B\d/i.test(machine))) {
        yield {
          ...finding,
          severity: "warning",
          path: `${at}.machine`,
          message: "AKS does not support burstable B-series machines in a system pool",
          fix: "use Standard_D4s_v5, or another general-purpose size",
        };
      }
    }
  },
);

const spotTaint = rule(
  { "every-pool-tainted": "Warns that every Linux pool without a taint is spot, which AKS taints" },
  function* (spec: AksSpec) {
    const untainted = poolsOf(spec).filter(
      ([{ os, max, taints }]) =>
        os !== "windows" && max > 0 && taints.every(({ effect }) => effect === "PreferNoSchedule"),
    );
    const [first] = untainted;
    // A system pool that is spot has its own finding.
    if (!first || untainted.some(([{ spot, mode }]) => !spot || mode === "system")) return;
    yield {
      rule: "every-pool-tainted",
      severity: "warning",
      path: `${first[1]}.spot`,
      uses: [...POOL_SIZES, "pools[].taints[]", "pools[].spot"],
      message:
        "AKS taints every spot pool, and the other pools are tainted too, so pods without a toleration will stay pending",
      fix: "add a pool that is neither spot nor tainted, or have pods tolerate kubernetes.azure.com/scalesetpriority=spot:NoSchedule",
    };
  },
);

const LARGEST_DISK = 2048;

const diskSize = rule({ "disk-too-large": "A disk is over 2048 GiB" }, function* (spec: AksSpec) {
  for (const [, at] of poolsOf(spec).filter(([{ diskGiB }]) => diskGiB > LARGEST_DISK)) {
    const path = `${at}.diskGiB`;
    const message = `AKS gives a node a disk of ${LARGEST_DISK} GiB at most`;
    yield { rule: "disk-too-large", path, message, fix: "use a smaller one, and persistent volumes for data" };
  }
});

const PODS = { least: 10, most: 250, leastInAPool: 30 };

const maxPods = rule(
  { "max-pods": "`maxPods` is outside 10 to 250, or leaves a pool under 30 pods" },
  function* (spec: AksSpec) {
    for (const [pool, at] of poolsOf(spec)) {
      const { maxPods, mode } = pool;
      if (maxPods === undefined) continue;
      const finding = { rule: "max-pods", path: `${at}.maxPods`, uses: ["pools[].mode", ...POOL_SIZES] } as const;
      const nodes = initialSize(pool);
      if (maxPods < PODS.least || maxPods > PODS.most) {
        const fix = `use a number from ${PODS.least} to ${PODS.most}`;
        yield { ...finding, message: `AKS cannot run a pool with ${maxPods} pods a node`, fix };
      } else if (nodes > 0 && nodes * maxPods < PODS.leastInAPool) {
        const message = `AKS needs room for ${PODS.leastInAPool} pods in a pool, and this one starts with room for ${nodes * maxPods}`;
        yield { ...finding, message, fix: `use ${PODS.leastInAPool} or more, or start with more nodes` };
      } else if (mode === "system" && maxPods < PODS.leastInAPool) {
        const message = `${maxPods} pods a node leaves little room for those that AKS runs in a system pool`;
        yield { ...finding, severity: "warning", message, fix: `use ${PODS.leastInAPool} or more` };
      }
    }
  },
);

const poolNames = rule(
  { "aks-pool-name": "A pool's name is not made of up to 12 lower-case letters and digits, or up to 6 on Windows" },
  function* (spec: AksSpec) {
    for (const [pool, at] of poolsOf(spec)) {
      const windows = pool.os === "windows";
      const longest = windows ? 6 : 12;
      if (pool.name.length <= longest && /^[a-z][a-z0-9]*$/.test(pool.name)) continue;
      const repaired = pool.name.replace(/^[^a-z]+|-/g, "").slice(0, longest) || "pool";
      yield {
        rule: "aks-pool-name",
        path: `${at}.name`,
        message: `AKS cannot call a ${windows ? "Windows" : "Linux"} pool ${pool.name}`,
        fix: `use up to ${longest} lower-case letters and digits, with a letter first, such as ${repaired}`,
      };
    }
  },
);

const autoProvisioning = rule(
  {
    "aks-karpenter":
      "The karpenter add-on is combined with a service principal, kubenet, Calico, IPv6, Windows or a pool that AKS's autoscaler scales",
  },
  function* (spec: AksSpec) {
    if (!hasAddon(spec, "karpenter")) return;
    const beside = (path: string, what: string, fix: string) => ({
      rule: "aks-karpenter" as const,
      path,
      message: `node auto-provisioning, which the karpenter add-on switches on, does not work with ${what}`,
      fix: `${fix}, or remove the add-on`,
    });
    if (spec.azure.servicePrincipal) yield beside("azure.servicePrincipal", "a service principal", "remove this");
    if (spec.azure.networkPlugin === "kubenet") yield beside("azure.networkPlugin", "kubenet", "use overlay");
    if (passedEngine(spec) === "calico") yield beside(PASSED_ENGINE, "Calico", "remove this, which gives Cilium");
    const families = "networkProfile.ipFamilies";
    if (`${valueAt(spec.azure.cluster ?? {}, families)}`.includes("IPv6")) {
      yield beside(`azure.cluster.properties.${families}`, "IPv6", "remove this");
    }
    for (const [pool, at] of poolsOf(spec)) {
      if (pool.os === "windows") yield beside(`${at}.os`, "Windows pools", "use Linux");
      if (autoscales(spec, pool)) yield beside(`${at}.max`, "AKS's autoscaler", "give the pool the same min and max");
    }
  },
);

export const AKS_POOL_RULES = { autoProvisioning, aksMachines, aksSystemPool, spotTaint, diskSize, maxPods, poolNames };
