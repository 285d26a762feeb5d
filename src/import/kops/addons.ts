import type { Setting } from "../setting.ts";

/** The cluster-autoscaler's flags are kOps's keys with hyphens. */
function autoscalerValues(autoscaler: Setting) {
  const isFlag =
    /^(expander|balanceSimilarNodeGroups|scaleDown|skipNodesWith|newPodScaleUpDelay|maxNodeProvisionTime|cordonNodeBeforeTerminating)/;
  const flags = autoscaler.entries().filter(([key]) => isFlag.test(key));
  return {
    extraArgs: Object.fromEntries(
      flags.map(([key, value]) => [key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`), value]),
    ),
  };
}

export function addonsOf(spec: Setting): unknown[] {
  const isOn = (key: string) => {
    const isEnabled = spec.get(`${key}.enabled`).flag();
    if (isEnabled === false) spec.skip(key);
    return isEnabled;
  };
  for (const key of [
    "certManager",
    "awsLoadBalancerController",
    "karpenter",
    "snapshotController",
    "nodeProblemDetector",
  ]) {
    if (isOn(key)) spec.get(key).lose("list its chart under addons");
  }
  spec.skipIf({ "kubeDNS.provider": ["CoreDNS", "KubeDNS"], "kubeDNS.nodeLocalDNS.enabled": false });
  spec.skip("metricsServer.insecure", "cloudConfig.awsEBSCSIDriver.enabled", "cloudConfig.manageStorageClasses");
  const autoscaler = spec.get("clusterAutoscaler");
  const values = isOn("clusterAutoscaler") && autoscalerValues(autoscaler);
  return [
    // kOps installs the driver for EBS unasked, and claims need it.
    "storage",
    isOn("metricsServer") ? "metrics-server" : undefined,
    values
      ? autoscaler.as(Object.keys(values.extraArgs).length > 0 ? { name: "autoscaler", values } : "autoscaler")
      : undefined,
  ];
}
