import type { AMITypes } from "@aws-sdk/client-eks";
import { versionsOf } from "../../../core/catalog/versions.ts";
import type { Resource } from "../../../core/engine/resource.ts";
import { block, call, literal, raw } from "../../../core/export/terraform/hcl.ts";
import { snakeCase } from "../../../core/export/words.ts";
import { publicKeyOf } from "../../../core/spec/public-key.ts";
import { listOf } from "../../../core/spec/words.ts";
import { awsZonesOf, EKS_VERSIONS, ec2Machine, podsOn } from "../catalog/index.ts";
import { partitionOf, SERVICE_DOMAIN } from "../client/partition.ts";
import type { Ec2Spec } from "../ec2/fields.ts";
import * as ec2 from "../ec2/graph/facts.ts";
import { ec2Graph } from "../ec2/graph/index.ts";
import { imageParameter } from "../ec2/resolve/choice.ts";
import { presumedEc2Facts } from "../ec2/resolve/offline.ts";
import type { EksSpec } from "../eks/fields.ts";
import * as eks from "../eks/graph/facts.ts";
import { eksGraph } from "../eks/graph/index.ts";
import { imageNames } from "../eks/resolve/choice.ts";
import { presumedEksFacts } from "../eks/resolve/offline.ts";
import { groupName } from "../graph/facts.ts";
import { endpointType } from "../graph/network.ts";
import { cluster } from "../kinds/eks/cluster.ts";
import type { Answers, Layout } from "../resolve/offline.ts";
import type { AwsSpec } from "../spec.ts";
import { ec2Signals, eksSignals, hasOwnGroups } from "./cloudformation/signals.ts";
import { awsPlaceholder } from "./exporter.ts";

// The graph of a new cluster, with look-ups and parameters for what `apply` asks the account.

/** Parameters rather than look-ups: an answer that moved would replace subnets. Names of resources hold the letters. */
function zonesOf({ region, pools }: AwsSpec, wanted: number): string[] {
  const named = pools.flatMap(({ zones = [] }) => zones);
  const usual = [...(awsZonesOf(region) ?? []), ...[..."abcdef"].map((letter) => region + letter)];
  const likely = [...new Set([...named, ...usual])].slice(0, wanted).sort();
  return likely.map((zone, index) => {
    if (named.includes(zone)) return zone;
    const letter = zone.slice(region.length);
    const description = `The letter of zone ${index + 1} in ${region}. It must offer the cluster's machines, and cannot change later`;
    return region + awsPlaceholder({ name: `zone_${index + 1}`, description, default: letter, hint: letter });
  });
}

/** After eksctl's table: these begin with the partition's own domain, reversed. */
const WITH_OWN_DOMAIN = { anywhere: ["ecr.api", "ecr.dkr"], inChina: ["cloudformation", "ec2", "eks-auth", "sts"] };

function endpointService(region: string, short: string): string {
  const { name: partition, dnsSuffix } = partitionOf(region);
  const hasOwn = [...WITH_OWN_DOMAIN.anywhere, ...(partition === "aws-cn" ? WITH_OWN_DOMAIN.inChina : [])].includes(
    short,
  );
  const prefix = (hasOwn ? dnsSuffix : SERVICE_DOMAIN).split(".").reverse().join(".");
  const [source, label] = ["aws_vpc_endpoint_service", snakeCase(short)];
  const filter = Object.entries({ owner: "amazon", "service-name": `*.${region}.${short}` }).map(([name, value]) =>
    block({ name, values: [value] }),
  );
  return awsPlaceholder({
    name: `${label}_endpoint_service`,
    description: `As \`aws ec2 describe-vpc-endpoint-services\` names it in ${region}`,
    default: `${prefix}.${region}.${short}`,
    terraform: {
      expression: `data.${source}.${label}.service_name`,
      data: [block({ service_type: endpointType(short), filter }, source, label)],
    },
  });
}

/** Only their route tables tell which of the file's subnets are private, so whoever deploys has to say. */
const subnetList = ({ network }: AwsSpec, name: string, which: string): string =>
  awsPlaceholder({
    name,
    type: "list",
    description: `Of ${listOf(network.existing?.subnetIds.filter((id) => !network.existing?.controlPlaneSubnetIds?.includes(id)) ?? [], "and")}: ${which}`,
  });

/** A subnet that the file gives the control plane, with its zone. */
function namedSubnet(id: string) {
  const label = snakeCase(id);
  const zone = awsPlaceholder({
    name: `${label}_zone`,
    description: `The zone of ${id}`,
    terraform: { expression: `data.aws_subnet.${label}.availability_zone`, data: [block({ id }, "aws_subnet", label)] },
    cloudformation: { type: "AWS::EC2::AvailabilityZone::Name" },
  });
  return { id, zone };
}

function existingNetwork(spec: AwsSpec, vpcId: string): Layout {
  const inside = subnetList(
    spec,
    "private_subnet_ids",
    `the private ones${spec.target === "ec2" ? ", one in each zone" : ""}`,
  );
  const outside = subnetList(spec, "public_subnet_ids", "the public ones, one in each zone of a control plane");
  const data = [block({ for_each: call("toset", [inside]), id: raw("each.key") }, "aws_subnet", "private")];
  const zoneOf = (id: string) => `data.aws_subnet.private[${id}].availability_zone`;
  const zones = awsPlaceholder({
    name: "private_subnet_zones",
    description: "The zones of the private subnets, with a space between two",
    terraform: { expression: `join(" ", distinct([for id in ${inside} : ${zoneOf("id")}]))`, data },
  });
  const cidr = awsPlaceholder({
    name: "vpc_cidr",
    description: `The range of ${vpcId}`,
    terraform: { expression: "data.aws_vpc.existing.cidr_block", data: [block({ id: vpcId }, "aws_vpc", "existing")] },
  });
  const controlPlaneSubnets = spec.network.existing?.controlPlaneSubnetIds?.map(namedSubnet);
  const member = (index: number) => {
    const own = controlPlaneSubnets?.[index % controlPlaneSubnets.length];
    if (own) return { subnetId: own.id, zone: own.zone };
    const [name, expression] = [`control_plane_${index + 1}`, `element(${inside}, ${index})`];
    return {
      subnetId: awsPlaceholder({
        name: `${name}_subnet_id`,
        description: `The private subnet of control plane ${index + 1}`,
        terraform: { expression },
        cloudformation: { type: "AWS::EC2::Subnet::Id" },
      }),
      zone: awsPlaceholder({
        name: `${name}_zone`,
        description: `The zone of control plane ${index + 1}'s subnet`,
        terraform: { expression: zoneOf(expression), data },
        cloudformation: { type: "AWS::EC2::AvailabilityZone::Name" },
      }),
    };
  };
  const [subnets, publicSubnets] = [[{ id: inside, zone: zones }], [{ id: outside, zone: zones }]];
  return {
    network: { existing: { vpcId, cidrs: [cidr], subnets, publicSubnets, controlPlaneSubnets } },
    zones: [zones],
    member,
  };
}

/** From the catalogue. A machine that is newer is Arm if its family has a g after the generation. */
function hardwareOf(machines: string[]) {
  const known = machines.flatMap((name) => ec2Machine(name) ?? []);
  const addresses = known.map((machine) => podsOn(machine));
  return {
    architecture:
      known[0]?.architecture ?? (/^[a-z]+\d+g/.test(machines[0] ?? "") ? ("arm64" as const) : ("x86_64" as const)),
    accelerator: known.find(({ accelerator }) => accelerator)?.accelerator,
    podAddresses: known.length > 0 ? Math.min(...addresses) : 0,
  };
}

/** The image that one of AWS's public parameters names at deployment. */
function newestImage(parameter: string, ...traits: (string | undefined)[]): string {
  const [path, label] = [
    `/aws/service/${parameter}`,
    snakeCase([...traits, "image"].join(" ").replace("x86_64", "amd64")),
  ];
  return awsPlaceholder({
    name: label,
    description: "The AMI of these machines, which they keep until you set another",
    terraform: {
      expression: `data.aws_ssm_parameter.${label}.insecure_value`,
      data: [block({ name: path }, "aws_ssm_parameter", label)],
    },
    cloudformation: { newestImage: path },
  });
}

function ownImage(image: string, usualDevice: string) {
  const label = snakeCase(image);
  const filter = block({ name: "image-id", values: [image] });
  const rootDevice = awsPlaceholder({
    name: `${label}_root_device`,
    description: `The root device of ${image}`,
    default: usualDevice,
    terraform: {
      expression: `data.aws_ami.${label}.root_device_name`,
      data: [block({ include_deprecated: true, filter }, "aws_ami", label)],
    },
  });
  return { image, rootDevice };
}

/** EKS refuses an entry for the creator whom it has admitted already. */
const admitsCreator = (admins: string[]) =>
  awsPlaceholder({
    name: "admit_creator",
    type: "flag",
    description:
      "Whether EKS makes whoever creates the stack an admin. It must be false if access.admins names that role or user",
    terraform: {
      expression: `!contains([${admins.map(literal).join(", ")}], data.aws_iam_session_context.current.issuer_arn)`,
      data: [
        block({}, "aws_caller_identity", "current"),
        block({ arn: raw("data.aws_caller_identity.current.arn") }, "aws_iam_session_context", "current"),
      ],
    },
  });

type LookUps = Omit<Answers<never>, "choose">;

function openEks(spec: EksSpec, lookUps: LookUps, signals: boolean): Resource[] {
  // Images go by version, so it cannot be left to EKS.
  const version = spec.version ?? (versionsOf(EKS_VERSIONS).at(-1)?.version as string);
  function choose({ os, image, machines, managed }: eks.EksPool) {
    const hardware = hardwareOf(machines);
    const known = { rootDevice: eks.ROOT_DEVICES[os], podAddresses: hardware.podAddresses };
    if (image) return { ...known, ...ownImage(image, known.rootDevice) };
    const { amiType, folder } = imageNames(os, hardware, version);
    if (managed) return { ...known, amiType: amiType as AMITypes };
    return { ...known, image: newestImage(`${folder}/image_id`, os, hardware.architecture, hardware.accelerator) };
  }
  const facts = presumedEksFacts({ ...spec, version }, { ...lookUps, choose });
  const { admins } = spec.access;
  return eksGraph(spec, facts, signals ? eksSignals : undefined).map((resource) =>
    resource.kind === cluster.name && admins.length > 0
      ? { ...resource, props: { ...resource.props, admitCreator: admitsCreator(admins) } }
      : resource,
  );
}

const hostedZone = ({ zone, private: isPrivate }: NonNullable<Ec2Spec["dns"]>) =>
  awsPlaceholder({
    name: "hosted_zone_id",
    hint: "api",
    description: `The ${isPrivate ? "private" : "public"} hosted zone ${zone}`,
    terraform: {
      expression: "data.aws_route53_zone.api.zone_id",
      data: [block({ name: zone, private_zone: isPrivate }, "aws_route53_zone", "api")],
    },
    cloudformation: { type: "AWS::Route53::HostedZone::Id" },
  });

function openEc2(spec: Ec2Spec, lookUps: LookUps, signals: boolean): Resource[] {
  const facts = presumedEc2Facts(spec, {
    ...lookUps,
    choose({ os, image, machines }) {
      const [{ architecture, podAddresses }, rootDevice] = [hardwareOf(machines), ec2.ROOT_DEVICES[os]];
      if (image) return { ...ownImage(image, rootDevice), podAddresses };
      return { image: newestImage(imageParameter(os, architecture), os, architecture), rootDevice, podAddresses };
    },
  });
  return ec2Graph(spec, { ...facts, zoneId: spec.dns && hostedZone(spec.dns) }, signals ? ec2Signals(spec) : undefined);
}

/** With `signals`, the machines of our own Auto Scaling groups report to CloudFormation. */
export async function openGraph(spec: AwsSpec, signals: boolean): Promise<Resource[]> {
  const lookUps: LookUps = {
    publicKey: await publicKeyOf(spec.access),
    moreServices: signals && hasOwnGroups(spec) ? ["cloudformation"] : [],
    zones: (count) => zonesOf(spec, count),
    endpointService: (short) => endpointService(spec.region, short),
    existing: ({ vpcId }) => existingNetwork(spec, vpcId),
  };
  const graph = spec.target === "eks" ? openEks(spec, lookUps, signals) : openEc2(spec, lookUps, signals);
  return graph.map((resource) => {
    const pool = spec.pools.find(({ name }) => groupName(spec.name, name) === resource.name);
    if (!spec.network.existing || !pool || !("subnetIds" in resource.props)) return resource;
    if (!pool.zones && pool.subnets !== "public") return resource;
    const ids = subnetList(
      spec,
      `pool_${snakeCase(pool.name)}_subnet_ids`,
      `the ${pool.subnets} ones${pool.zones ? ` in ${pool.zones.join(" and ")}` : ""}`,
    );
    return { ...resource, props: { ...resource.props, subnetIds: [ids] } };
  });
}
