import { type Draft, fingerprintOf, textsBy } from "../draft.ts";
import type { Setting } from "../setting.ts";
import { flagOf } from "./components.ts";

export const NEEDS_EKS = "IRSA needs the target eks; on ec2, pods on the host's network can use their pool's policies";

const CERT_MANAGER = {
  name: "cert-manager",
  chart: "oci://quay.io/jetstack/charts/cert-manager",
  chartVersion: "v1.19.1",
  namespace: "kube-system",
};

const withValues = (name: string, values: Draft) =>
  fingerprintOf(values) === fingerprintOf({}) ? name : { name, values };

/** The cluster-autoscaler's flags are kOps's keys with hyphens. */
function autoscalerOf(autoscaler: Setting): unknown {
  const isFlag =
    /^(expander|balanceSimilarNodeGroups|scaleDown|skipNodesWith|newPodScaleUpDelay|maxNodeProvisionTime|cordonNodeBeforeTerminating|awsUseStaticInstanceList|emitPerNodegroupMetrics)/;
  const flags = autoscaler.entries().filter(([key]) => isFlag.test(key));
  const message = "the autoscaler has the image that suits the cluster's version";
  autoscaler.get("image").differs(message, "name another in the add-on's values");
  const values: Draft = {
    extraArgs: {
      ...Object.fromEntries(flags.map(([key, value]) => [flagOf(key), value])),
      "ignore-daemonsets-utilization": autoscaler.get("ignoreDaemonSetsUtilization"),
    },
    resources: { requests: { cpu: autoscaler.get("cpuRequest"), memory: autoscaler.get("memoryRequest") } },
    podAnnotations: textsBy(autoscaler.get("podAnnotations")),
  };
  return autoscaler.as(withValues("autoscaler", values));
}

function balancerControllerOf(controller: Setting): unknown {
  const name = "load-balancer-controller";
  const message = `${name} sends traffic to nodes' ports, since pods have no addresses of the VPC`;
  controller.note(message, "give an Ingress's Services the type NodePort, and take out target-type: ip");
  controller
    .get("version")
    .differs(`${name} has the version that Slipway knows`, "pin its chart in the add-on's version");
  const amounts = (sort: string) => ({ cpu: controller.get(`cpu${sort}`), memory: controller.get(`memory${sort}`) });
  // The chart has all three on, and each acts only on an annotation.
  const off = (key: string) => controller.get(key).unless(true);
  const values: Draft = {
    enableWaf: off("enableWAF"),
    enableWafv2: off("enableWAFv2"),
    enableShield: off("enableShield"),
    resources: { requests: amounts("Request"), limits: amounts("Limit") },
  };
  return controller.as(withValues(name, values));
}

/** ExternalDNS also does the work of kOps's own dns-controller, where the file has that one name Ingresses. */
function externalDnsOf(settings: Setting, zone?: string): unknown {
  if (settings.get("disable").flag() || settings.get("provider").choice({ none: true }) || !zone) return undefined;
  const isExternalDns = settings.get("provider").choice({ "external-dns": true, "dns-controller": false });
  const ofIngresses = settings.get("watchIngress").flag() ?? isExternalDns;
  if (!isExternalDns && !ofIngresses) {
    const message = "without kOps's dns-controller, a Service annotated with dns.alpha.kubernetes.io gets no record";
    return settings.note(message, "if you have such Services, list external-dns under addons");
  }
  const message = "ExternalDNS makes the records of Services and Ingresses, and takes over none of the old cluster's";
  settings.note(message, "delete an old record when its name is to move", true);
  const values = {
    // With this it also reads the annotations that Services have for dns-controller.
    extraArgs: ["--compatibility=kops-dns-controller"],
    sources: ofIngresses ? undefined : ["service"],
  };
  return settings.as({ name: "external-dns", domains: [zone], values });
}

/** kOps installs the driver for EBS unasked, and claims need it. */
function storageOf(config: Setting): string | undefined {
  const driver = config.get("awsEBSCSIDriver");
  if (driver.get("managed").flag() === false) {
    const message = "the cluster has no StorageClass and no rights for the EBS driver that you install yourself";
    return driver.differs(message, "list storage under addons in its place");
  }
  for (const key of ["awsEBSCSIDriver.enabled", "manageStorageClasses"]) {
    const message = "the cluster gets the EBS driver and a default StorageClass";
    config.get(key).unless(true)?.differs(message, "if you bring your own, take storage out of addons");
  }
  const message =
    'the only StorageClass is the default one, "encrypted", and kOps\'s gp2 and kops-csi-1-21 are not there';
  config.note(message, "take storageClassName out of claims that name one of kOps's");
  return "storage";
}

/** `zone` is the cluster's hosted zone. */
export function addonsOf(spec: Setting, zone?: string): unknown[] {
  const isOn = (key: string) => {
    const isEnabled = spec.get(`${key}.enabled`).flag();
    if (isEnabled === false) spec.skip(key);
    return isEnabled;
  };
  for (const key of ["karpenter", "snapshotController", "nodeProblemDetector", "kubeDNS.nodeLocalDNS"]) {
    if (isOn(key)) spec.get(key).lose("list its chart under addons");
  }
  if (isOn("podIdentityWebhook")) spec.get("podIdentityWebhook").lose(NEEDS_EKS);
  if (isOn("nodeTerminationHandler") ?? true) {
    const message = "nodes drain themselves on a spot notice or a scale-in, without the termination handler";
    spec.get("nodeTerminationHandler").differs(message, "list its chart under addons if you need its other events");
  }
  spec.skipIf({ "kubeDNS.provider": ["CoreDNS", "KubeDNS"] });
  spec.skip("metricsServer.insecure");
  const issuer = spec.get("certManager.defaultIssuer").unless();
  const ingressShim = issuer && { defaultIssuerName: issuer, defaultIssuerKind: "ClusterIssuer" };
  const certManager = { ...CERT_MANAGER, values: { crds: { enabled: true }, ingressShim } };
  // With this, kOps only counts on one that the user installs.
  const isOwn = spec.get("certManager.managed").flag() === false;
  return [
    storageOf(spec.get("cloudConfig")),
    isOn("certManager") && !isOwn ? spec.get("certManager").as(certManager) : undefined,
    isOn("metricsServer") ? "metrics-server" : undefined,
    isOn("clusterAutoscaler") ? autoscalerOf(spec.get("clusterAutoscaler")) : undefined,
    isOn("awsLoadBalancerController") ? balancerControllerOf(spec.get("awsLoadBalancerController")) : undefined,
    externalDnsOf(spec.get("externalDns"), zone),
  ];
}
