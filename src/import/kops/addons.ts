import type { Setting } from "../setting.ts";

const CERT_MANAGER = {
  name: "cert-manager",
  chart: "oci://quay.io/jetstack/charts/cert-manager",
  chartVersion: "v1.19.1",
  namespace: "kube-system",
  values: { crds: { enabled: true } },
};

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
  for (const key of ["awsLoadBalancerController", "karpenter", "snapshotController", "nodeProblemDetector"]) {
    if (isOn(key)) spec.get(key).lose("list its chart under addons");
  }
  if (isOn("nodeTerminationHandler")) {
    const message = "nodes drain themselves on a spot notice or a scale-in, without the termination handler";
    spec.get("nodeTerminationHandler").differs(message, "list its chart under addons if you need its other events");
  }
  spec.skip("certManager.managed");
  spec.skipIf({ "kubeDNS.provider": ["CoreDNS", "KubeDNS"], "kubeDNS.nodeLocalDNS.enabled": false });
  spec.skip("metricsServer.insecure", "cloudConfig.awsEBSCSIDriver.enabled", "cloudConfig.manageStorageClasses");
  const autoscaler = spec.get("clusterAutoscaler");
  const values = isOn("clusterAutoscaler") && autoscalerValues(autoscaler);
  return [
    // kOps installs the driver for EBS unasked, and claims need it.
    "storage",
    isOn("certManager") ? spec.get("certManager").as(CERT_MANAGER) : undefined,
    isOn("metricsServer") ? "metrics-server" : undefined,
    values
      ? autoscaler.as(Object.keys(values.extraArgs).length > 0 ? { name: "autoscaler", values } : "autoscaler")
      : undefined,
  ];
}
