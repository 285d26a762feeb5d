import { Ajv } from "ajv";

// The settings of the add-ons that clusters most often have, with the names and types of EKS's own schemas. Those go
// deeper, and any other add-on takes all settings here.

type Schema = Record<string, unknown>;

const each = (type: string, names: string) => Object.fromEntries(names.split(" ").map((name) => [name, { type }]));
const only = (properties: Schema) => ({ type: "object", additionalProperties: false, properties });
const oneOf = (...values: string[]) => ({ type: "string", enum: values });

const OF_PODS = each("object", "podAnnotations podLabels resources");
const PLACED = { ...OF_PODS, ...each("object", "affinity nodeSelector"), ...each("array", "tolerations") };
const SPREAD = { ...PLACED, ...each("array", "topologySpreadConstraints") };

const CNI_VARIABLES = [
  "ADDITIONAL_ENI_TAGS ANNOTATE_POD_IP AWS_EC2_ENDPOINT AWS_EXTERNAL_SERVICE_CIDRS AWS_MANAGE_ENIS_NON_SCHEDULABLE",
  "AWS_VPC_CNI_NODE_PORT_SUPPORT AWS_VPC_ENI_MTU AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG AWS_VPC_K8S_CNI_EXCLUDE_SNAT_CIDRS",
  "AWS_VPC_K8S_CNI_EXTERNALSNAT AWS_VPC_K8S_CNI_LOGLEVEL AWS_VPC_K8S_CNI_LOG_FILE AWS_VPC_K8S_CNI_RANDOMIZESNAT",
  "AWS_VPC_K8S_CNI_VETHPREFIX AWS_VPC_K8S_PLUGIN_LOG_FILE AWS_VPC_K8S_PLUGIN_LOG_LEVEL CLUSTER_ENDPOINT",
  "DISABLE_INTROSPECTION DISABLE_LEAKED_ENI_CLEANUP DISABLE_METRICS DISABLE_NETWORK_RESOURCE_PROVISIONING DISABLE_POD_V6",
  "ENABLE_BANDWIDTH_PLUGIN ENABLE_IMDS_ONLY_MODE ENABLE_MULTI_NIC ENABLE_POD_ENI ENABLE_PREFIX_DELEGATION",
  "ENABLE_SUBNET_DISCOVERY ENABLE_V4_EGRESS ENABLE_V6_EGRESS ENI_CONFIG_ANNOTATION_DEF ENI_CONFIG_LABEL_DEF",
  "INTROSPECTION_BIND_ADDRESS IP_COOLDOWN_PERIOD MAX_ENI MINIMUM_IP_TARGET POD_MTU POD_SECURITY_GROUP_ENFORCING_MODE",
  "WARM_ENI_TARGET WARM_IP_TARGET WARM_PREFIX_TARGET",
].join(" ");

const SCHEMAS: Record<string, Schema | undefined> = {
  "vpc-cni": only({
    ...OF_PODS,
    ...each("object", "affinity eniConfig init nodeAgent"),
    ...each("array", "extraEnv extraVolumeMounts extraVolumes tolerations"),
    ...each("string", "enableNetworkPolicy enableWindowsIpam enableWindowsPrefixDelegation"),
    ...each("integer", "branchENICooldown livenessProbeTimeoutSeconds readinessProbeTimeoutSeconds"),
    ...each("integer", "minimumWindowsIPTarget warmWindowsIPTarget warmWindowsPrefixTarget"),
    env: only({ ...each("string", CNI_VARIABLES), NETWORK_POLICY_ENFORCING_MODE: oneOf("standard", "strict") }),
  }),
  "kube-proxy": only({ ...OF_PODS, ...each("object", "conntrack ipvs"), mode: oneOf("iptables", "ipvs", "nftables") }),
  coredns: only({
    ...SPREAD,
    ...each("string", "annotationTopologyMode computeType corefile trafficDistribution"),
    ...each("object", "podDisruptionBudget"),
    ...each("integer", "replicaCount"),
    autoScaling: {
      ...only({ ...each("boolean", "enabled"), ...each("integer", "minReplicas maxReplicas") }),
      required: ["enabled"],
    },
  }),
  "metrics-server": only({
    ...SPREAD,
    ...each("object", "addonResizer hostNetwork podDisruptionBudget"),
    ...each("integer", "containerPort replicas"),
    ...each("string", "priorityClassName"),
  }),
};

export const schemaOf = (addonName: string): Schema => ({
  $schema: "http://json-schema.org/draft-06/schema#",
  ...(SCHEMAS[addonName] ?? { type: "object" }),
});

const ajv = new Ajv({ strict: false });

/** In the words of EKS's validator. Undefined if the configuration fits. */
export function schemaFault(addonName: string, configuration: unknown): string | undefined {
  const schema = SCHEMAS[addonName];
  if (!schema || ajv.validate(schema, configuration)) return undefined;
  const [{ instancePath = "", params = {}, message = "" } = {}] = ajv.errors ?? [];
  const [path, extra] = [`$${instancePath.replaceAll("/", ".")}`, (params as Schema).additionalProperty];
  return extra
    ? `${path}.${extra}: is not defined in the schema and the schema does not allow additional properties`
    : `${path}: ${message}`;
}
