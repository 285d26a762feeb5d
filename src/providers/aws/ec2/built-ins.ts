import type { V1Deployment } from "@kubernetes/client-node";
import {
  dashboard,
  dnsSettingsOf,
  EXTERNAL_DNS,
  metricsServer,
  outputsOf,
  type Recipe,
} from "../../../core/addons/recipes.ts";
import type { Live } from "../../../core/engine/observe.ts";
import { CONTROL_PLANE_LABEL } from "../../../core/kube/nodes.ts";
import type { KubeObject } from "../../../core/kube/objects.ts";
import type { TargetDefinition } from "../../../core/target.ts";
import { balancerController } from "../balancer-controller.ts";
import { autoscaler, encryptedClass, ingress } from "../built-ins.ts";
import { type AwsAddon, addonRolePart, domainsOf, volumeTagsOf } from "../graph/addon-settings.ts";
import { roleName } from "../graph/builder.ts";
import type { Ec2Spec } from "./fields.ts";

const FOLDER = "/etc/slipway-aws";

/**
 * On ec2 only the host's network reaches the metadata service. So the add-on's controller runs there, on a control
 * plane, and a profile has its SDK assume the add-on's own role with the machine's credentials.
 */
const onControlPlane =
  (spec: Ec2Spec, addon: AwsAddon) =>
  (objects: KubeObject[], built: readonly Live[]): KubeObject[] => {
    const role = roleName(spec.name, spec.region, addonRolePart(addon));
    const profile = [
      "[default]",
      `role_arn = ${outputsOf<{ arn: string }>(built, "aws.role", role).arn}`,
      "credential_source = Ec2InstanceMetadata",
      "sts_regional_endpoints = regional",
    ];
    const name = `slipway-${addon}-aws`;
    return [
      { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { config: `${profile.join("\n")}\n` } },
      ...objects.map((object) => (object.kind === "Deployment" ? moved(object, name, spec.region) : object)),
    ];
  };

function moved(deployment: KubeObject, profile: string, region: string): KubeObject {
  const { spec } = deployment as V1Deployment;
  const pod = spec?.template.spec;
  const settings = { AWS_CONFIG_FILE: `${FOLDER}/config`, AWS_SDK_LOAD_CONFIG: "true", AWS_REGION: region };
  const containers = pod?.containers.map(({ env, volumeMounts, ...container }) => ({
    ...container,
    env: [
      ...(env ?? []).filter(({ name }) => !(name in settings)),
      ...Object.entries(settings).map(([name, value]) => ({ name, value })),
    ],
    volumeMounts: [...(volumeMounts ?? []), { name: "aws-profile", mountPath: FOLDER, readOnly: true }],
  }));
  const onHost = {
    ...pod,
    containers,
    hostNetwork: true,
    nodeSelector: { [CONTROL_PLANE_LABEL]: "" },
    tolerations: [...(pod?.tolerations ?? []), { key: CONTROL_PLANE_LABEL, operator: "Exists", effect: "NoSchedule" }],
    volumes: [...(pod?.volumes ?? []), { name: "aws-profile", configMap: { name: profile } }],
  };
  // Its ports are the host's, so the old pod has to go first.
  return {
    ...deployment,
    spec: { ...spec, strategy: { type: "Recreate" }, template: { ...spec?.template, spec: onHost } },
  };
}

const FIRST_MINOR_WITH_ATTRIBUTES_CLASSES = 34;

const storage: Recipe<Ec2Spec> = (spec, minor) => ({
  chart: {
    repo: "https://kubernetes-sigs.github.io/aws-ebs-csi-driver",
    chart: "aws-ebs-csi-driver",
    version: "2.64.0",
  },
  values: {
    controller: {
      region: spec.region,
      replicaCount: 1,
      k8sTagClusterId: spec.name,
      extraVolumeTags: volumeTagsOf(spec),
    },
    // Pods cannot reach the metadata service, and would wait for it first.
    node: { metadataSources: "kubernetes", enableWindows: false },
    // As in EKS's add-on: the CRDs of snapshots come later, if at all.
    sidecars: { snapshotter: { forceEnable: true } },
  },
  kinds: minor >= FIRST_MINOR_WITH_ATTRIBUTES_CLASSES ? ["storage.k8s.io/v1/VolumeAttributesClass"] : [],
  objects: [encryptedClass(spec)],
  adapt: onControlPlane(spec, "storage"),
});

/** The chart's 8080 is a port that others on the host's network want too. */
const METRICS_ADDRESS = ":9442";
/** These services have no endpoint in a VPC without NAT, and the controller would wait for them at each Ingress. */
const WITHOUT_FIREWALLS = { enableShield: false, enableWaf: false, enableWafv2: false };

const loadBalancerController: Recipe<Ec2Spec> = (spec) => {
  const parts = balancerController(spec);
  const move = onControlPlane(spec, "load-balancer-controller");
  return {
    ...parts,
    values: {
      ...parts.values,
      // A control plane has its ports for one pod. The second keeps the webhooks up while a control plane is replaced.
      replicaCount: Math.min(spec.controlPlane.count, 2),
      metricsBindAddr: METRICS_ADDRESS,
      ...(spec.network.nat === "none" && WITHOUT_FIREWALLS),
    },
    adapt: (objects, built) => move(parts.adapt(objects), built),
  };
};

export const builtIns: TargetDefinition<Ec2Spec>["builtIns"] = {
  "metrics-server": metricsServer,
  storage,
  autoscaler: (spec, minor) => ({ ...autoscaler(spec, minor), adapt: onControlPlane(spec, "autoscaler") }),
  "external-dns": (spec) => ({
    ...EXTERNAL_DNS,
    values: dnsSettingsOf(spec, domainsOf(spec)),
    adapt: onControlPlane(spec, "external-dns"),
  }),
  dashboard,
  ingress,
  "load-balancer-controller": loadBalancerController,
};
