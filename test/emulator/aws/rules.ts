import { sessions, userKeys } from "./access/principals.ts";
import { simulation } from "./access/simulation.ts";
import { groups } from "./autoscaling/groups.ts";
import { hooks } from "./autoscaling/hooks.ts";
import { groupInstances, replacements } from "./autoscaling/instances.ts";
import { refreshes } from "./autoscaling/refreshes.ts";
import { groupTags } from "./autoscaling/tags.ts";
import { accountSettings } from "./ec2/account-settings.ts";
import { defaultDiskKey } from "./ec2/default-key.ts";
import { endpointServices } from "./ec2/endpoint-services.ts";
import { vpcEndpoints } from "./ec2/endpoints.ts";
import { addresses, internetGateways, natGateways } from "./ec2/gateways.ts";
import { images } from "./ec2/images.ts";
import { instances } from "./ec2/instances.ts";
import { interfaces } from "./ec2/interfaces.ts";
import { launchTemplates } from "./ec2/launch-templates.ts";
import { listing } from "./ec2/listing.ts";
import { metadataDefaults } from "./ec2/metadata-tags.ts";
import { routes } from "./ec2/routes.ts";
import { securityGroups } from "./ec2/security-groups.ts";
import { tagSpecifications, tags } from "./ec2/tags.ts";
import { volumes } from "./ec2/volumes.ts";
import { vpcs } from "./ec2/vpcs.ts";
import { clientTokens } from "./edge/client-tokens.ts";
import { paging } from "./edge/paging.ts";
import { requiredMembers } from "./edge/required.ts";
import { staleEc2, staleNames } from "./edge/stale-reads.ts";
import { tagLimits } from "./edge/tag-limits.ts";
import { accessEntries } from "./eks/access-entries.ts";
import { addonCatalogue } from "./eks/addon-catalogue.ts";
import { addons } from "./eks/addons.ts";
import { clusterUpdates } from "./eks/cluster-updates.ts";
import { clusterLifecycle } from "./eks/clusters.ts";
import { fargateProfiles } from "./eks/fargate.ts";
import { nodegroupUpdates } from "./eks/nodegroup-updates.ts";
import { nodegroups } from "./eks/nodegroups.ts";
import { podIdentities } from "./eks/pod-identities.ts";
import { eksTags } from "./eks/tags.ts";
import { updates } from "./eks/updates.ts";
import { clusterVersions } from "./eks/versions.ts";
import { loadBalancers } from "./elb/balancers.ts";
import { classicBalancers } from "./elb/classic.ts";
import { balancerListeners, balancerTags } from "./elb/listeners.ts";
import { balancerTargets } from "./elb/target-groups.ts";
import { eventBridge } from "./events.ts";
import { freePlan, planState } from "./free-plan.ts";
import { propagation } from "./iam/propagation.ts";
import { roles } from "./iam/roles.ts";
import { keys, taggedResources } from "./kms.ts";
import { logGroups } from "./logs.ts";
import { priceList } from "./pricing.ts";
import { accountSummary, balancerQuota, scalingLimits, serviceQuotas } from "./quotas.ts";
import type { Layer } from "./rule.ts";
import { messageQueues } from "./sqs.ts";
import { parameters } from "./ssm/parameters.ts";
import { callerIdentity } from "./sts.ts";

/** What a client's call passes first. Calls from one service to another skip it. */
export const EDGE: Layer[] = [
  requiredMembers,
  tagLimits,
  tagSpecifications,
  paging,
  clientTokens,
  staleEc2,
  staleNames,
];

/** What every call passes, in this order, on its way to moto. */
export const RULES: Layer[] = [
  balancerQuota,
  listing,
  tags,
  vpcs,
  internetGateways,
  addresses,
  natGateways,
  routes,
  interfaces,
  endpointServices,
  vpcEndpoints,
  securityGroups,
  images,
  launchTemplates,
  replacements,
  freePlan,
  instances,
  volumes,

  loadBalancers,
  balancerListeners,
  balancerTargets,
  balancerTags,
  classicBalancers,
  keys,
  taggedResources,
  logGroups,

  groups,
  groupInstances,
  groupTags,
  refreshes,
  hooks,

  clusterVersions,
  clusterLifecycle,
  clusterUpdates,
  updates,
  accessEntries,
  addonCatalogue,
  addons,
  podIdentities,
  nodegroups,
  nodegroupUpdates,
  fargateProfiles,
  eksTags,

  messageQueues,
  eventBridge,

  propagation,
  roles,
  metadataDefaults,
  parameters,
  callerIdentity,

  sessions,
  userKeys,
  simulation,
  serviceQuotas,
  priceList,
  accountSummary,
  scalingLimits,
  defaultDiskKey,
  accountSettings,
  planState,
];
