import { bringsOwnCni } from "../../../../core/addons/cni.ts";
import { type Resource, ref } from "../../../../core/engine/resource.ts";
import { PRIVATE_RANGES } from "../../../../core/util/cidr.ts";
import { servicePrincipal } from "../../client/partition.ts";
import { ADOPTED_TAG, CNI_TAG, type Tags } from "../../client/tags.ts";
import { karpenterTags } from "../../graph/addon-settings.ts";
import { type Builder, builder } from "../../graph/builder.ts";
import type { Network } from "../../graph/facts.ts";
import { addLogGroup } from "../../graph/logs.ts";
import { networkOf } from "../../graph/network.ts";
import { addFirewall, addRoleWith, awsPolicy } from "../../graph/security.ts";
import { securityGroup } from "../../kinds/ec2/security-group.ts";
import { cluster as eksCluster } from "../../kinds/eks/cluster.ts";
import { passedToCluster } from "../../passed/cluster.ts";
import type { EksSpec } from "../fields.ts";
import { addPeople } from "./access.ts";
import { addBuiltIns, addCoreAddons } from "./addons.ts";
import { addAutoMode, autoModeRights } from "./auto-mode.ts";
import type { Facts } from "./facts.ts";
import { addFargate } from "./fargate.ts";
import { addIdentities } from "./identities.ts";
import { addKarpenter } from "./karpenter.ts";
import { addPools } from "./pools.ts";
import { addProvided, identitiesOfAddons } from "./provided.ts";
import type { BootHook } from "./user-data.ts";

export function eksGraph(spec: EksSpec, facts: Facts, bootHook?: BootHook): Resource[] {
  const graph = builder(spec);
  const network = networkOf(graph, spec, facts.network);
  const cluster = addControlPlane(graph, spec, facts, network);
  const name = ref(cluster, "name");
  addPeople(graph, spec, facts, name);
  const roleOf = addIdentities(graph, spec, facts, cluster, identitiesOfAddons(spec, facts));
  // A pod that was made before its profile never reaches Fargate.
  const profiles = addFargate(graph, spec, network, cluster);
  const addons = addCoreAddons(graph, spec, facts, { cluster: name, nodes: profiles, roleOf });
  const nodes = [...addPools({ graph, spec, facts, network, cluster, addons, bootHook }), ...profiles];
  addBuiltIns(graph, spec, facts, { cluster: name, nodes, roleOf });
  addProvided(graph, spec, facts, { cluster: name, nodes, roleOf });
  addKarpenter(graph, spec, facts, cluster);
  return facts.adopted ? graph.resources.map(markedAsAdopted) : graph.resources;
}

/** They outlive the cluster, and tell `destroy` that its network holds what another tool tagged for it. */
const markedAsAdopted = (resource: Resource): Resource =>
  resource.kind === securityGroup.name
    ? { ...resource, props: { ...resource.props, tags: { ...(resource.props.tags as Tags), [ADOPTED_TAG]: "true" } } }
    : resource;

function addControlPlane(graph: Builder, spec: EksSpec, facts: Facts, network: Network) {
  const { vpcId, cidrs, controlPlaneSubnets: subnets = network.subnets } = network;
  const given = passedToCluster(spec.aws.cluster);
  const { api } = spec.access;
  const { adopted } = facts;
  const { opensApi = true, hasPrivateEndpoint = true } = adopted ?? {};
  const hasWindows = spec.pools.some(({ os }) => os === "windows");
  const policies = ["AmazonEKSClusterPolicy", ...(hasWindows ? ["AmazonEKSVPCResourceController"] : [])];
  const autoMode = addAutoMode(graph, spec);
  const { managed, inline } = autoModeRights(spec);
  // Auto Mode's policies rest on the tags of the role's sessions.
  const trust = { for: [servicePrincipal("eks")], tagsSessions: spec.aws.autoMode || facts.tagsSessions };
  const arns = [...policies, ...managed].map((name) => awsPolicy(graph, name));
  const { role: theirRole, policies: theirs } = spec.managedControlPlane;
  const role = theirRole
    ? { arn: theirRole, ready: [] }
    : addRoleWith(graph, spec, "control-plane", trust, [...arns, ...theirs], inline);
  // Where the private endpoint is the only one, its users come from a VPN or a peered network too.
  const open = [{ port: 443, from: api.public ? cidrs : [...cidrs, ...PRIVATE_RANGES], toPrivateApi: true }];
  const firewall = addFirewall(graph, "api", {
    vpcId,
    description: "The private endpoint of the Kubernetes API",
    open: opensApi ? open : [],
  });

  const props = {
    version: facts.version,
    roleArn: role.arn,
    theirRole,
    vpcId,
    subnetIds: adopted && !network.controlPlaneSubnets ? adopted.subnetIds : subnets.map(({ id }) => id),
    groupIds: [...(opensApi ? [firewall.groupId] : []), ...given.groupIds],
    serviceCidr: spec.network.serviceCidr,
    // Nodes have the private endpoint, so no edit of the allow-list can lock them out.
    endpoint: { public: api.public, private: hasPrivateEndpoint, allow: [...new Set(api.allow)].sort() },
    protect: spec.protect,
    logTypes: [...new Set(facts.logTypes)].sort(),
    secretsKey: spec.encryption.secrets,
    admitCreator: facts.callers === undefined,
    ...autoMode.props,
    groupTags: { ...graph.tags, ...karpenterTags(spec) },
    passed: given.passed,
    tags: { ...graph.tags, ...given.tags, ...(bringsOwnCni(spec) && { [CNI_TAG]: "none" }) },
  };
  const sources = {
    vpcId: "network.existing",
    serviceCidr: "network.serviceCidr",
    theirRole: "controlPlane.role",
    secretsKey: "encryption.secrets",
  };
  return graph.add(eksCluster, spec.name, props, {
    after: [
      ...role.ready,
      ...(adopted ? firewall.ready : []),
      ...autoMode.ready,
      ...addLogGroup(graph, facts.logGroup),
    ],
    sources,
  });
}
