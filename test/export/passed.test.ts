import { join } from "node:path";
import { CompositeEngine, TemplateContent } from "@aws/cloudformation-validate";
import { expect, test } from "vitest";
import { awsRequests } from "../../scripts/catalog/aws-requests.ts";
import { checkOffline } from "../../src/core/checks/index.ts";
import { typeNamed } from "../../src/core/passthrough/model.ts";
import { stepsOf } from "../../src/core/spec/path.ts";
import { CLUSTER, LAUNCH_TEMPLATE, NODE_GROUP, SCALING_GROUP } from "../../src/providers/aws/passed/requests.ts";
import { exported, fileOf } from "./support/files.ts";
import { scratch, tofuIn, writeAll } from "./support/tofu.ts";

const folder = scratch();

/** Valid values, where the validators know more than the model does. */
const VALUES = {
  ...{
    DeviceName: "/dev/sdf",
    VolumeType: "gp3",
    VolumeSize: 100,
    Iops: 4000,
    Throughput: 200,
    SnapshotId: "snap-0abc",
  },
  ...{ VolumeInitializationRate: 100, InterfaceType: "efa", CpuCredits: "unlimited", HealthCheckType: "EBS" },
  ...{ TcpEstablishedTimeout: 60, UdpStreamTimeout: 60, UdpTimeout: 60, MaxHealthyPercentage: 100 },
  ...{ SpotAllocationStrategy: "lowest-price", OnDemandAllocationStrategy: "prioritized", SpotMaxPrice: "0.1" },
  ...{ cidrs: "172.16.0.0/16", securityGroupIds: "sg-0123456789abcdef0", authenticationMode: "API_AND_CONFIG_MAP" },
};

/** A value with every member of the model. */
function everything(model, name = model.root, member = "") {
  const type = typeNamed(model, name);
  if (type.kind === "list") return [everything(model, type.item, member)];
  if (type.kind === "map") return { a: "b" };
  if (type.kind === "structure") {
    return Object.fromEntries([...type.members].map(([key, inner]) => [key, everything(model, inner, key)]));
  }
  if (type.kind === "choice") return type.values.includes(VALUES[member]) ? VALUES[member] : type.values[0];
  const text = /Arns?$/i.test(member) ? "arn:aws:resource-groups:eu-central-1:111122223333:group/a" : "text";
  return VALUES[member] ?? { string: text, boolean: true }[type.kind] ?? 1;
}

function remove(fields, path) {
  const steps = stepsOf(path);
  delete steps.slice(0, -1).reduce((outer, step) => outer[step], fields)[steps.at(-1)];
}

/** Pairs of which AWS takes only one. */
const RIVALS = [
  ...["updateConfig.maxUnavailablePercentage", "nodeRepairConfig.maxUnhealthyNodeThresholdPercentage"]
    .concat("nodeRepairConfig.maxParallelNodesRepairedPercentage")
    .map((member) => `pools[0].aws.nodeGroup.${member}`),
  ...["Placement.GroupId", "Placement.HostId", "BlockDeviceMappings[0].VirtualName", "BlockDeviceMappings[0].NoDevice"]
    .concat("CapacityReservationSpecification.CapacityReservationTarget.CapacityReservationResourceGroupArn")
    .concat("InstanceMarketOptions")
    .map((member) => `pools[1].aws.launchTemplate.${member}`),
  "pools[1].aws.scalingGroup.CapacityReservationSpecification.CapacityReservationTarget.CapacityReservationIds",
];

/** Every member that `check` lets through, less those that the export refuses by name. */
async function exportOfAll(format) {
  const fields = {
    ...{ target: "eks", region: "eu-central-1", aws: { cluster: everything(CLUSTER) } },
    pools: [
      { name: "managed", aws: { nodeGroup: everything(NODE_GROUP) } },
      {
        ...{ name: "own", managed: false, spot: true, subnets: "private" },
        ingress: [
          { protocol: "all", from: ["pl-0123456789abcdef0", "sg-0123456789abcdef0"] },
          { protocol: "icmp", from: ["10.0.0.0/8"] },
        ],
        aws: { launchTemplate: everything(LAUNCH_TEMPLATE), scalingGroup: everything(SCALING_GROUP) },
      },
    ],
  };
  for (const path of RIVALS) remove(fields, path);
  for (const { path } of checkOffline(fileOf(fields))) remove(fields, path);
  const { findings } = await exported(fields, format).catch((error) => error);
  expect(new Set(findings.map(({ rule }) => rule))).toEqual(new Set(["not-exportable"]));
  for (const { path } of findings) remove(fields, path);
  return (await exported(fields, format)).files;
}

test("the tables of members are those of the installed SDK", () => {
  const { "eks-requests": eks, "ec2-requests": ec2, "auto-scaling-requests": scaling } = awsRequests();
  const rows = [CLUSTER, LAUNCH_TEMPLATE, SCALING_GROUP].map(({ table }) => table.rows);
  expect(rows, "run `npm run catalog -- aws-requests`").toEqual([eks.rows, ec2.rows, scaling.rows]);
});

test("CloudFormation knows every member that its export carries", async () => {
  const files = await exportOfAll("cloudformation");
  const engine = new CompositeEngine();
  const { diagnostics } = engine.validateTemplate(new TemplateContent(files["template.yaml"], "template.yaml"), {});
  engine.free();
  const errors = diagnostics.filter(({ ruleId }) => /^[EF]|^W9003/.test(ruleId));
  expect(errors.map(({ propertyPath, message }) => `${propertyPath}: ${message}`)).toEqual([]);
  expect(files["template.yaml"]).toMatch(/Cooldown: "1".*EventTtl: text|EventTtl: text.*Cooldown: "1"/s);
});

test("Terraform's provider knows every member that its export carries", async () => {
  const at = join(folder, "all");
  writeAll(at, await exportOfAll("terraform"));
  const tofu = tofuIn(at);
  tofu.linkProviders();
  expect((await tofu(["validate"], { reject: false })).all).toContain("The configuration is valid");
});
