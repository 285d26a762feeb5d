import type { Fate } from "../../core/spec/declare.ts";
import {
  choice,
  compound,
  converted,
  either,
  type FieldSet,
  field,
  group,
  list,
  locating,
  nonEmptyList,
  part,
  passed,
  section,
  type Type,
  text,
  type Values,
  whole,
  withDefault,
} from "../../core/spec/declare.ts";
import * as file from "../../core/spec/fields/file.ts";
import { kubelet } from "../../core/spec/fields/kubelet.ts";
import * as net from "../../core/spec/fields/network.ts";
import * as pool from "../../core/spec/fields/pools.ts";
import { poolRollout } from "../../core/spec/fields/rollout.ts";
import * as security from "../../core/spec/fields/security.ts";
import { awsZonesOf } from "./catalog/index.ts";
import { policy, roleArn } from "./iam-fields.ts";
import { LAUNCH_TEMPLATE, type PassedByPool, SCALING_GROUP } from "./passed/requests.ts";

const ZONE = "eu-central-1a";
export const DEFAULT_MACHINE = "t3.medium";
export const DEFAULT_DISK_GIB = 50;
export const machineType = pool.machineType(DEFAULT_MACHINE);

export const region = file.region("eu-central-1");

export const USUAL_ZONES = 3;

const zoneCount = (_: unknown, { region = "" }: { region?: string }) =>
  Math.min(awsZonesOf(region)?.length ?? USUAL_ZONES, USUAL_ZONES);

export const VPC = {
  cidr: withDefault(net.cidr, net.DEFAULT_CIDR),
  zones: { ...withDefault(net.zones(ZONE), zoneCount), otherwise: `${USUAL_ZONES}, or as many as the region has` },
  nat: net.nat(["perZone", "none"], "in place", "With none, AWS clusters get VPC endpoints."),
};

export const TENANCY = "Whether machines run on hardware of your account alone.";

const subnetId = text("a subnet's id", "subnet-0a", /^subnet-[0-9a-z]+$/);

/** `edit` is what other subnets take while the control plane can stay where it is, and `move` what it takes to move that. */
export const existing = (edit: Fate["edit"], move: Fate["edit"]) =>
  net.existing(
    compound({
      vpcId: part(text("a VPC id", "vpc-0abc", /^vpc-[0-9a-z]+$/), "The VPC.", { required: true }),
      subnetIds: { ...net.subnetIds, ...net.NETWORK, edit },
      controlPlaneSubnetIds: field(nonEmptyList(subnetId), "Subnets for the control plane alone. They get no nodes.", {
        ...net.NETWORK,
        otherwise: "those of the nodes",
        edit: move,
      }),
    }),
  );

export const ACCESS_EDITS = { public: "in place", publicKey: "new nodes" } as const;

const GROUP_OR_LIST = /^(?:sg|pl)-[0-9a-z]+$/;
const aRange = net.sourceRange as Type<string> & { kind: "text" };

const source = converted(
  text("an IPv4 range, or the id of a security group or a prefix list", "10.0.0.0/8", (value) =>
    GROUP_OR_LIST.test(value) ? undefined : aRange.problemOf?.(value),
  ),
  (value) => (GROUP_OR_LIST.test(value) ? value : (aRange.convert?.(value) as string)),
);

const opening = compound({
  port: part(whole(1, 65_535, 22), "The port, or the first of a range. Needed for tcp and udp.", {
    aliases: "fromPort",
  }),
  toPort: part(whole(1, 65_535, 32_767), "The last port of a range."),
  protocol: part(choice(["tcp", "udp", "icmp", "all"], { all: "-1" }), "The protocol.", { otherwise: "`tcp`" }),
  from: part(nonEmptyList(source), "Who may reach it.", {
    required: true,
    aliases: "cidrBlocks sourceSecurityGroupId prefixListIds",
  }),
});

export const PASSED = { edit: "in place", rehearsal: "left out: what is passed to AWS" } as const;

/** `more` are the requests that only this target makes. */
export const passedByPool = <F extends FieldSet>(more: F) =>
  field(
    section({
      launchTemplate: field(
        passed(LAUNCH_TEMPLATE, { Monitoring: { Enabled: true } }),
        "For disks, interfaces, placement, capacity reservations and monitoring.",
        {
          ...PASSED,
          aliases:
            "volumeType volumeIOPS volumeThroughput additionalVolumes blockDeviceMappings efaEnabled placement capacityReservation enableDetailedMonitoring enableMonitoring detailedInstanceMonitoring cpuCredits ebsOptimized",
          edit: "new nodes",
        },
      ),
      ...more,
      scalingGroup: field(
        passed(SCALING_GROUP, { MaxInstanceLifetime: 604_800 }),
        "For a pool that EKS does not manage: spot mixes, health checks and target groups. A placement group or a reservation takes new nodes.",
        {
          ...PASSED,
          aliases:
            "instancesDistribution mixedInstancesPolicy maxPrice targetGroupARNs classicLoadBalancerNames maxInstanceLifetime",
        },
      ),
    }),
    "[Passed through](passing-through.md) to AWS, in its own spelling.",
    PASSED,
  );

export const securityGroups = field(
  list(text("a security group's id", "sg-0abc", /^sg-[0-9a-z]+$/)),
  "Security groups of your own, attached in addition to Slipway's.",
  { ...net.ACCESS, default: [], aliases: "securityGroupIds", edit: "new nodes" },
);

export const poolFields = <const System extends string>(systems: System[]) => ({
  name: pool.name,
  machines: {
    ...pool.machines(either(machineType, nonEmptyList(machineType)), DEFAULT_MACHINE),
    note: "On ec2 and eks, also a list to choose from.",
  },
  ...pool.SIZES,
  spot: pool.spot,
  os: pool.os<System | "al2023">(["al2023", ...systems], { al2023: "AmazonLinux2023" }),
  image: field(text("an AMI id", "ami-0abc", /^ami-[0-9a-z]+$/), "The machine image (AMI).", {
    otherwise: "looked up for the system, version and architecture",
    aliases: "ami imageId",
    edit: "new nodes",
    rehearsal: "left out",
  }),
  diskGiB: withDefault(pool.diskGiB, DEFAULT_DISK_GIB),
  maxPods: pool.maxPods,
  kubelet,
  zones: pool.zones(ZONE),
  subnets: field(
    // All targets share a field's pattern, and Azure's ids have another form. A rule holds these to `network.existing`.
    either(choice(["private", "public"]), nonEmptyList(text("a subnet's id", "subnet-0a"))),
    "Where its nodes run.",
    {
      ...net.NETWORK,
      default: "private",
      note: "On ec2 and eks, public nodes get public addresses, with only the ports of `ingress` open. Ids need `network.existing`.",
      aliases: "privateNetworking associatePublicIp",
      edit: "new nodes",
    },
  ),
  ...pool.LABELS_AND_TAINTS,
  tags: pool.tags,
  policies: pool.policies(
    policy,
    "On ec2 and eks, as in `identities`. The first policy gives the pool a role of its own, which replaces its nodes. Later edits are made in place.",
  ),
  role: field(roleArn, "A role of your own for its nodes, which is never changed.", {
    aliases: "instanceRoleARN nodeRole iamRoleArn",
    edit: "new nodes",
    rehearsal: "left out: identities",
  }),
  rollout: poolRollout,
  preBootstrap: pool.preBootstrap,
  ingress: field(list(opening), "Ports to open on this pool alone.", { ...net.ACCESS, default: [] }),
  securityGroups,
});

const KEY = "arn:PARTITION:kms:eu-central-1:111122223333:key/ID";

/** `edit` is what a first key takes in a cluster that runs. */
export const encryption = (edits: Record<"secrets" | "disks", Fate["edit"]>) =>
  security.encryption({
    secrets: security.secretsKey({
      example: KEY,
      edit: edits.secrets,
      note: "On AWS it is a KMS key's ARN, and cannot be changed later. On ec2 it takes the place of the cluster's own key, and cannot be added later.",
    }),
    disks: security.disksKey({
      example: KEY,
      edit: edits.disks,
      note: "On AWS a KMS key's ARN, also for the volumes of `storage`. On ec2 it cannot change, since etcd's volumes have it.",
    }),
  });

/** What the control plane may do in the account. */
export const CONTROL_PLANE_RIGHTS = {
  role: field(roleArn, "A role of your own for the control plane, which is never changed.", {
    aliases: "serviceRoleARN roleArn",
    edit: "refused",
    rehearsal: "left out: identities",
  }),
  policies: field(list(policy), "What the control plane may do in the cloud, beyond what it needs.", {
    default: [],
    note: "On ec2 and eks, as in `identities`.",
    aliases: "serviceRolePolicies iamRoleAdditionalPolicies",
    edit: "in place",
    rehearsal: "left out: identities",
  }),
};

export const AWS_SETTINGS = {
  account: locating(
    field(
      text("an account id of 12 digits", "111122223333", /^\d{12}$/),
      "The AWS account's id. Credentials of any other account are refused.",
      { aliases: "accountId", edit: "refused", rehearsal: "left out" },
    ),
  ),
  permissionsBoundary: field(
    text("a policy's ARN", "arn:PARTITION:iam::111122223333:policy/boundary"),
    "The permissions boundary of every role that Slipway creates.",
    net.ACCESS,
  ),
};

export const aws = group("Settings for AWS.", AWS_SETTINGS);

export type AwsPool = Values<ReturnType<typeof poolFields<string>>> & { aws?: PassedByPool };
