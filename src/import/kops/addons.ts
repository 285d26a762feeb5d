import { type Draft, fingerprintOf } from "../draft.ts";
import type { Setting } from "../setting.ts";
import { autoscalerValuesOf } from "./autoscaler.ts";
import { manifestsOf } from "./channels.ts";
import { amountsOf, certManagerOf, problemDetectorOf, snapshotControllerOf } from "./charts.ts";
import { nodeLocalDnsOf } from "./node-local-dns.ts";

export const NEEDS_EKS =
  "ec2 has no IRSA: use the target eks, and list each service account in identities; or put the rights in a pool's policies, and give the pods that need them hostNetwork";

export const NO_KARPENTER =
  "ec2 has no Karpenter: list autoscaler under addons, and give each pool a max; or use the target eks";

const withValues = (name: string, values: Draft) =>
  fingerprintOf(values) === fingerprintOf({}) ? name : { name, values };

function balancerControllerOf(controller: Setting): unknown {
  const name = "load-balancer-controller";
  const message = `${name} sends traffic to nodes' ports, since pods have no addresses of the VPC`;
  controller.note(message, "give an Ingress's Services the type NodePort, and take out target-type: ip");
  controller
    .get("version")
    .differs(`${name} has the version that Slipway knows`, "pin its chart in the add-on's version");
  // The chart has all three on, and each acts only on an annotation.
  const off = (key: string) => controller.get(key).unless(true);
  const values: Draft = {
    enableWaf: off("enableWAF"),
    enableWafv2: off("enableWAFv2"),
    enableShield: off("enableShield"),
    resources: { requests: amountsOf(controller, "Request"), limits: amountsOf(controller, "Limit") },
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
  driver
    .get("version")
    .differs("the EBS driver has the version that Slipway knows", "pin its chart in the add-on's version");
  for (const key of ["awsEBSCSIDriver.enabled", "manageStorageClasses"]) {
    const message = "the cluster gets the EBS driver and a default StorageClass";
    config.get(key).unless(true)?.differs(message, "if you bring your own, take storage out of addons");
  }
  const message =
    'the only StorageClass is the default one, "encrypted", and kOps\'s gp2 and kops-csi-1-21 are not there';
  config.note(message, "take storageClassName out of claims that name one of kOps's");
  return "storage";
}

/** `zone` is the cluster's hosted zone, and `groups` are those of nodes. */
export function addonsOf(spec: Setting, groups: Setting[], zone?: string): unknown[] {
  const isOn = (key: string) => {
    const isEnabled = spec.get(`${key}.enabled`).flag();
    if (isEnabled === false) spec.skip(key);
    return isEnabled;
  };
  const ifOn = (key: string, addonOf: (settings: Setting) => unknown) =>
    isOn(key) ? addonOf(spec.get(key)) : undefined;
  if (isOn("karpenter")) spec.get("karpenter").lose(NO_KARPENTER);
  if (isOn("podIdentityWebhook")) spec.get("podIdentityWebhook").lose(NEEDS_EKS);
  if (isOn("nodeTerminationHandler") ?? true) {
    const message = "nodes drain themselves on a spot notice or a scale-in, without the termination handler";
    spec.get("nodeTerminationHandler").differs(message, "list its chart under addons if you need its other events");
  }
  spec.skipIf({ "kubeDNS.provider": ["CoreDNS", "KubeDNS"] });
  spec.skip("metricsServer.insecure");
  // With this, kOps only counts on one that the user installs.
  const isOwn = spec.get("certManager.managed").flag() === false;
  return [
    storageOf(spec.get("cloudConfig")),
    ifOn("certManager", (manager) => (isOwn ? undefined : certManagerOf(manager))),
    isOn("metricsServer") ? "metrics-server" : undefined,
    ifOn("clusterAutoscaler", (each) => each.as(withValues("autoscaler", autoscalerValuesOf(each, groups)))),
    ifOn("awsLoadBalancerController", balancerControllerOf),
    externalDnsOf(spec.get("externalDns"), zone),
    ifOn("kubeDNS.nodeLocalDNS", () => nodeLocalDnsOf(spec)),
    ifOn("nodeProblemDetector", problemDetectorOf),
    ifOn("snapshotController", snapshotControllerOf),
    ...manifestsOf(spec),
  ];
}
