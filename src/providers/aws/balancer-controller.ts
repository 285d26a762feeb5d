import type { V1Deployment, V1MutatingWebhookConfiguration, V1Secret } from "@kubernetes/client-node";
import { ON_LINUX, type Recipe } from "../../core/addons/recipes.ts";
import { ignoring, type KubeApi } from "../../core/kube/api.ts";
import type { KubeObject } from "../../core/kube/objects.ts";
import { ACCOUNTS, controllerTags, tagList } from "./graph/addon-settings.ts";
import type { AwsSpec } from "./spec.ts";

const NAME = "aws-load-balancer-controller";
const CERTIFICATE = "/api/v1/namespaces/kube-system/secrets/aws-load-balancer-tls";

/**
 * The chart's webhook sees every new Service, so that none can be made while the controller is down, not even CoreDNS's.
 * All that it does is to claim those of type LoadBalancer. That of the add-on `ingress` stays with the cloud controller,
 * or whichever of the two add-ons came first would decide whether it faces the internet.
 */
const CLAIMED_SERVICES = [
  { name: "load-balancers", expression: "object.spec.type == 'LoadBalancer'" },
  {
    name: "not-the-ingress-add-on",
    expression: "!(request.namespace == 'ingress' && has(object.metadata.name) && object.metadata.name == 'traefik')",
  },
];

function withNarrowWebhook(object: KubeObject): KubeObject {
  const webhooks = (object as V1MutatingWebhookConfiguration).webhooks?.map((webhook) =>
    webhook.name === "mservice.elbv2.k8s.aws" ? { ...webhook, matchConditions: CLAIMED_SERVICES } : webhook,
  );
  return { ...object, webhooks };
}

/** The chart writes `defaultTags` without quotes, and a tag may hold what means something to YAML. */
function withTags(object: KubeObject, tags: string): KubeObject {
  const copy = structuredClone(object);
  const [controller] = (copy as V1Deployment).spec?.template.spec?.containers ?? [];
  if (controller && tags) controller.args = [`--default-tags=${tags}`, ...(controller.args ?? [])];
  return copy;
}

/** The chart makes a new authority each time it is rendered, which the running pods' certificate would not match. */
async function keptCertificate(api: KubeApi) {
  const { data = {} } = (await api.get<V1Secret>(CERTIFICATE).catch(ignoring(404))) ?? {};
  const [caCert, cert, key] = ["ca.crt", "tls.crt", "tls.key"].map((name) => atob(data[name] ?? ""));
  return caCert && cert && key ? { webhookTLS: { caCert, cert, key } } : {};
}

const IN_THE_VPC = { eks: "aws.eks-cluster", ec2: "aws.security-group" };

/** Pods cannot reach the metadata service, so it is told its region and its VPC. */
export const balancerController = ((spec) => {
  const tags = tagList(controllerTags(spec.tags));
  return {
    chart: { repo: "https://aws.github.io/eks-charts", chart: NAME, version: "3.5.0" },
    values: {
      ...ON_LINUX,
      fullnameOverride: NAME,
      clusterName: spec.name,
      region: spec.region,
      serviceAccount: { name: ACCOUNTS["load-balancer-controller"].serviceAccount },
      podDisruptionBudget: { maxUnavailable: 1 },
    },
    async lateValues(built, api) {
      const { vpcId } = (built.find(({ kind }) => kind === IN_THE_VPC[spec.target])?.props ?? {}) as { vpcId?: string };
      return { vpcId, ...(await keptCertificate(api)) };
    },
    adaptedTo: [tags],
    adapt: (objects) =>
      objects.map((object) => {
        if (object.kind === "Deployment") return withTags(object, tags);
        return object.kind === "MutatingWebhookConfiguration" ? withNarrowWebhook(object) : object;
      }),
  };
}) satisfies Recipe<AwsSpec>;
