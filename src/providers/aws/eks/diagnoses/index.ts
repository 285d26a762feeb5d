import { type Diagnosis, ofEach, type Problem } from "../../../../core/doctor/diagnosis.ts";
import { liveOf } from "../../../../core/engine/observe.ts";
import { contains } from "../../../../core/util/cidr.ts";
import { remembered } from "../../../../core/util/collections.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import {
  type AwsEvidence,
  barrier,
  endOf,
  firewallsOf,
  natGatewaysOf,
  runningIn,
  tablesOf,
} from "../../diagnoses/evidence.ts";
import { AWS_DIAGNOSES } from "../../diagnoses/index.ts";
import { type End, tcp } from "../../kinds/ec2/firewall.ts";
import { defaultRouteOf, tableOf } from "../../kinds/ec2/route-table.ts";
import { addon, describeAddon } from "../../kinds/eks/addon.ts";
import { describeCluster, isRunning, issuesOf } from "../../kinds/eks/common.ts";
import { describeNodeGroup, nodeGroup } from "../../kinds/eks/node-group.ts";
import { fargateUnhealthy } from "./compute.ts";
import { accessEntryMissing } from "./node-access.ts";

const clusterOf = remembered(({ aws }: AwsEvidence) => describeCluster(aws));

const eksControlPlane: Diagnosis<AwsEvidence> = {
  id: "eks-control-plane",
  link: "launch",
  description: "EKS has no running control plane for the cluster, or reports a health issue with it",
  async look(_, cloud) {
    const cluster = await clusterOf(cloud);
    const issues = cluster && issuesOf(cluster);
    const evidence = issues ? [issues] : [];
    if (cluster && isRunning(cluster)) {
      const fix = "restore what it names; EKS can take hours to see that";
      return issues
        ? [{ message: "EKS reports an issue with the control plane", evidence, fix, severity: "warning" }]
        : [];
    }
    const starting = cluster?.status === "CREATING";
    return [
      {
        message: cluster ? `the control plane is ${cluster.status}` : "there is no control plane",
        evidence,
        fix: starting ? "wait: EKS takes about nine minutes" : "run `slipway apply`",
        severity: "error",
        starting,
        breaks: ["a control plane", "api"],
      },
    ];
  },
};

const allowList: Diagnosis<AwsEvidence> = {
  id: "nodes-not-allowed",
  link: "reach",
  description: "The private endpoint is off, and the public one's allow-list lacks the address that nodes come from",
  async look(_, cloud) {
    const { endpointPrivateAccess = true, publicAccessCidrs = [] } = (await clusterOf(cloud))?.resourcesVpcConfig ?? {};
    if (endpointPrivateAccess) return [];
    const [tables, gateways] = await Promise.all([tablesOf(cloud), natGatewaysOf(cloud)]);
    return ofEach(runningIn(cloud), ({ instance }) => {
      const route = defaultRouteOf(tableOf(instance.SubnetId, tables));
      const nat = gateways.find(({ NatGatewayId }) => NatGatewayId === route?.NatGatewayId);
      const address = nat ? nat.NatGatewayAddresses?.[0]?.PublicIp : instance.PublicIpAddress;
      // Beyond a transit gateway or a firewall, the address cannot be known.
      if (route && (!address || publicAccessCidrs.some((range) => contains(range, address)))) return undefined;
      return {
        message: `cannot reach the API: its private endpoint is off, and the node ${route ? "is not on the public one's allow-list" : "has no route to the public one"}`,
        evidence: route && [`it comes from ${address}, and the list is ${publicAccessCidrs.join(", ")}`],
        fix: cloud.aws.isForeign
          ? "turn the private endpoint on, or add the nodes' address to the allow-list"
          : "run `slipway apply`, which turns the private endpoint on again",
        lasting: true,
      };
    });
  },
};

const apiFirewall: Diagnosis<AwsEvidence> = {
  id: "eks-security-group",
  link: "reach",
  description: "Security groups keep a node from the API's private endpoint, or the API from the node's kubelet",
  async look(_, cloud) {
    const [cluster, firewalls] = await Promise.all([clusterOf(cloud), firewallsOf(cloud)]);
    const { clusterSecurityGroupId, securityGroupIds = [], endpointPrivateAccess } = cluster?.resourcesVpcConfig ?? {};
    if (!clusterSecurityGroupId) return [];
    const api: End = { groupIds: [clusterSecurityGroupId, ...securityGroupIds] };
    return ofEach(runningIn(cloud), (machine) => {
      const toApi = endpointPrivateAccess && barrier(firewalls, endOf(machine), api, tcp(443));
      if (toApi) return { ...toApi, message: "is kept from the API by a security group", standsAlone: true };
      const toKubelet = barrier(firewalls, api, endOf(machine), tcp(10250));
      return (
        toKubelet && {
          ...toKubelet,
          message: "has a security group that keeps the API from its kubelet, so logs, exec and webhooks fail",
          fix: `let ${clusterSecurityGroupId} admit all traffic from itself, as EKS made it`,
          // It joins all the same.
          lasting: false,
        }
      );
    });
  },
};

/** These say only that nodes are missing. */
const SYMPTOMS = ["NodeCreationFailure", "AsgInstanceLaunchFailures", "InstanceLimitExceeded"];

/** EKS's verdict mostly repeats a symptom, so it comes late in the chain. */
const nodeGroupUnhealthy: Diagnosis<AwsEvidence> = {
  id: "node-group-unhealthy",
  link: "upkeep",
  description: "EKS reports a health issue with a managed node group",
  look: ({ observed }, { aws }) =>
    gather(liveOf(observed, nodeGroup), async ({ name, outputs }): Promise<Problem | undefined> => {
      const nodegroup = (await describeNodeGroup(aws, outputs.name)) ?? {};
      const issues = issuesOf(nodegroup);
      if (!issues) return undefined;
      return {
        message: `the node group ${name} is ${nodegroup.status}`,
        evidence: [issues],
        fix: "deal with that cause, then run `slipway apply`, which replaces a group that EKS cannot repair",
        follows: nodegroup.health?.issues?.every(({ code = "" }) => SYMPTOMS.includes(code)) ? ["a node"] : [],
      };
    }),
};

const eksAddonUnhealthy: Diagnosis<AwsEvidence> = {
  id: "eks-addon-unhealthy",
  link: "upkeep",
  description: "EKS reports a health issue with one of its add-ons",
  look: ({ observed, running }, { aws }) =>
    gather(liveOf(observed, addon), async ({ name }): Promise<Problem | undefined> => {
      const found = (await describeAddon(aws, name)) ?? {};
      const issues = issuesOf(found);
      // EKS is slow to take DEGRADED back, and Kubernetes has the better account of pods.
      const isFailed = found.status?.endsWith("_FAILED");
      if (!isFailed && (!issues || running.length === 0)) return undefined;
      return {
        message: `the add-on ${name} is ${found.status}`,
        evidence: issues ? [issues] : [],
        fix: "deal with that cause, then run `slipway apply`",
        severity: isFailed ? undefined : "warning",
        follows: isFailed ? [] : ["a node", "dns", "services"],
      };
    }),
};

export const EKS_DIAGNOSES: Diagnosis<AwsEvidence>[] = [
  ...AWS_DIAGNOSES,
  eksControlPlane,
  allowList,
  apiFirewall,
  accessEntryMissing,
  nodeGroupUnhealthy,
  fargateUnhealthy,
  eksAddonUnhealthy,
];
