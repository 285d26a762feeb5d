import { bringsOwnCni } from "../../../core/addons/cni.ts";
import { keyOf } from "../../../core/engine/resource.ts";
import { entriesOf, labelsOf, withNotes, withPlaceholders } from "../../../core/export/entries.ts";
import {
  type Entry,
  type ExportedCluster,
  type Format,
  keepReason,
  type Rendering,
} from "../../../core/export/exporter.ts";
import type { RunningCluster } from "../../../core/export/running.ts";
import type { Guard, NamedPart } from "../../../core/export/terraform/guard.ts";
import { call } from "../../../core/export/terraform/hcl.ts";
import { terraformFiles } from "../../../core/export/terraform/write.ts";
import { shortHash } from "../../../core/util/names.ts";
import type { Ec2Spec } from "../ec2/fields.ts";
import { etcdName } from "../ec2/graph/facts.ts";
import { EC2 } from "../ec2/kinds.ts";
import { scalingGroupExporters } from "../kinds/autoscaling/scaling-group.export.ts";
import { machineExporters } from "../kinds/ec2/machines.export.ts";
import { networkExporters } from "../kinds/ec2/network.export.ts";
import { volume } from "../kinds/ec2/volume.ts";
import { vpc } from "../kinds/ec2/vpc.ts";
import { eksExporters } from "../kinds/eks/eks.export.ts";
import { elbExporters } from "../kinds/elb/elb.export.ts";
import { iamExporters } from "../kinds/iam/iam.export.ts";
import { EKS } from "../kinds/index.ts";
import { karpenterExporters } from "../kinds/karpenter/karpenter.export.ts";
import { kmsExporters } from "../kinds/kms/kms.export.ts";
import { logsExporters } from "../kinds/logs/log-group.export.ts";
import { route53Exporters } from "../kinds/route53/route53.export.ts";
import { s3Exporters } from "../kinds/s3/bucket.export.ts";
import { ssmExporters } from "../kinds/ssm/parameter.export.ts";
import type { AwsSpec } from "../spec.ts";
import { withTagScript } from "./cloudformation/deployment.ts";
import { PLACEHOLDER_TYPE } from "./cloudformation/guard.ts";
import { withSignals } from "./cloudformation/signals.ts";
import { stackFiles } from "./cloudformation/write.ts";
import type { AwsExporters, AwsShape } from "./exporter.ts";
import { awsSteps } from "./manual-steps.ts";
import { openGraph } from "./open-graph.ts";
import { refuseLackingMembers } from "./passed.ts";
import { withUpgradeScript } from "./upgrade-script.ts";

/** A new kind fails to compile here until the .export.ts file of its service has an exporter for it. */
const AWS_EXPORTERS: AwsExporters = {
  ...networkExporters,
  ...machineExporters,
  ...scalingGroupExporters,
  ...eksExporters,
  ...karpenterExporters,
  ...iamExporters,
  ...elbExporters,
  ...route53Exporters,
  ...kmsExporters,
  ...ssmExporters,
  ...s3Exporters,
  ...logsExporters,
};

/** On ec2 these are only in user data, where no engine sees that a running cluster cannot take others. */
const rangesOf = ({ network }: Ec2Spec) =>
  `${network.podCidr} ${network.serviceCidr}${bringsOwnCni({ network }) ? " without flannel" : ""}`;

/** The etcd volume after the last. Every lower count drops its block, whichever export made the state. */
function nextVolume({ name, controlPlane, protect }: Ec2Spec, exported: ExportedCluster): NamedPart {
  const next = { kind: volume.name, name: etcdName(name, controlPlane.count), props: {}, after: [], sources: {} };
  return {
    type: "aws_ebs_volume",
    name: labelsOf({ ...exported, graph: [next] }).get(keyOf(next)) as string,
    body: { count: 0, availability_zone: "none", size: 1, encrypted: true },
    lifecycle: { keep: keepReason(protect) },
  };
}

function terraformGuard(spec: AwsSpec, exported: ExportedCluster): Guard {
  const own = exported.graph.find(({ kind }) => kind === vpc.name);
  const fixed = { vpc: spec.network.existing?.vpcId, zones: own && call("sort", own.props.zones) };
  if (spec.target === "eks") return { fixed: { ...fixed, cni: bringsOwnCni(spec) ? "none" : undefined } };
  return { fixed: { ...fixed, ranges: rangesOf(spec) }, absent: [nextVolume(spec, exported)] };
}

/** What a stack needs beside the graph's resources, so that its policy sees a change of ranges. */
function stackGuard(spec: AwsSpec): Entry<AwsShape>[] {
  if (spec.target === "eks") return [];
  const cloudformation = { type: PLACEHOLDER_TYPE, id: `PodAndServiceRanges${shortHash(rangesOf(spec), 8)}` };
  return [{ key: "ranges", label: "ranges", topic: "cluster", after: [], terraform: [], cloudformation }];
}

export async function renderAws(spec: AwsSpec, format: Format, found?: RunningCluster): Promise<Rendering> {
  const { name: cluster, target, region, aws } = spec;
  refuseLackingMembers(spec, format);
  const isStack = format === "cloudformation";
  const plain = withPlaceholders(found?.graph ?? (await openGraph(spec, isStack)));
  const graph = isStack ? withSignals(spec, plain) : plain;
  const exported = { cluster, target, region, format, graph, running: found?.running ?? new Map() };
  const entries = entriesOf<AwsShape>(exported, { ...EKS, ...EC2 }, AWS_EXPORTERS);
  const settings = { region, allowed_account_ids: aws.account && [aws.account] };
  const rendering = isStack
    ? withTagScript(stackFiles(exported, [...entries, ...stackGuard(spec)], aws.account), entries)
    : terraformFiles(
        exported,
        entries,
        { name: "aws", version: "~> 6.46", settings },
        spec.tags,
        terraformGuard(spec, exported),
      );
  return withNotes(withUpgradeScript(rendering, exported), entries, awsSteps(spec, format));
}
