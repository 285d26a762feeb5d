import { poolsOf } from "../../../core/checks/rule.ts";
import type { Format } from "../../../core/export/exporter.ts";
import { membersOf } from "../../../core/passthrough/members.ts";
import { type Finding, SlipwayError } from "../../../core/util/error.ts";
import { CLUSTER, LAUNCH_TEMPLATE, NODE_GROUP, type PassedByPool, SCALING_GROUP } from "../passed/requests.ts";
import type { AwsSpec } from "../spec.ts";

/** By pattern: the members that version 6.46 of Terraform's provider, or CloudFormation's schemas, have no word for. */
const LACKING: Partial<Record<Format, string[]>> = {
  terraform: [
    ...["kubeApiServerConfig", "kubeSchedulerConfig", "kubeControllerManagerConfig"],
    ...["resourcesVpcConfig.controlPlaneEgressMode", "warmPoolConfig"],
    ...["Monitoring.MetricCategoryIds", "BlockDeviceMappings[].Ebs.EbsCardIndex", "NetworkInterfaces[].EnaQueueCount"],
    ...["AvailabilityZoneImpairmentPolicy", "SkipZonalShiftValidation"],
  ],
  cloudformation: ["Monitoring.MetricCategoryIds", "SecondaryInterfaces"],
};

/** An export carries each passed member, or none is made. */
export function refuseLackingMembers(spec: AwsSpec, format: Format): void {
  const ofPools = poolsOf(spec).flatMap(([pool, at]) => {
    const { launchTemplate, nodeGroup, scalingGroup }: PassedByPool = pool.aws ?? {};
    return [
      ...membersOf(LAUNCH_TEMPLATE, launchTemplate ?? {}, `${at}.${LAUNCH_TEMPLATE.field}`),
      ...membersOf(NODE_GROUP, nodeGroup ?? {}, `${at}.${NODE_GROUP.field}`),
      ...membersOf(SCALING_GROUP, scalingGroup ?? {}, `${at}.${SCALING_GROUP.field}`),
    ];
  });
  const ofCluster = membersOf(CLUSTER, (spec.target === "eks" && spec.aws.cluster) || {}, CLUSTER.field);
  const findings = [...ofPools, ...ofCluster]
    .filter(({ pattern }) => LACKING[format]?.includes(pattern))
    .map(
      ({ name, path }): Finding => ({
        rule: "not-exportable",
        severity: "error",
        path,
        message: `${format} has no counterpart of ${name}`,
        fix: "remove it and set it after the deployment, or export another format",
      }),
    );
  if (findings.length > 0) throw new SlipwayError(findings);
}
