import { join } from "node:path";
import { Route53 } from "@aws-sdk/client-route-53";
import { expect, test } from "vitest";
import { apply, destroy, plan } from "../../src/index.ts";
import { build, clients, REGION, refusal, useAccount } from "../aws/support/account.ts";
import { withTheirs } from "../aws/support/theirs.ts";
import { AUTO_MODE } from "../support/auto-mode.ts";
import { hasTurn, sample } from "../support/sampling.ts";
import { exported, fileOf, STORIES, TRICKY } from "./support/files.ts";
import { guardsTripped, liftGuard } from "./support/guard.ts";
import { scratch, tofuIn, writeAll } from "./support/tofu.ts";

const account = useAccount();
const root = scratch();

const [kubeadm, twoGroups] = STORIES;
const production = STORIES.find(({ name, target }) => name === "prod" && target === "eks");
const CLUSTERS = {
  eks: {
    ...twoGroups,
    tags: { team: "a" },
    network: { zones: 2, nat: "none" },
    access: {
      admins: ["arn:aws:iam::123456789012:root"],
      users: [{ principal: "arn:aws:iam::210987654321:role/dev", role: "edit", namespaces: ["shop"], groups: ["ops"] }],
    },
    pools: [
      { ...twoGroups.pools[0], preBootstrap: TRICKY },
      {
        name: "managed",
        os: "bottlerocket",
        machine: "m7g.large",
        labels: { tier: "web" },
        taints: ["a=b:PreferNoSchedule"],
      },
    ],
    identities: [
      { serviceAccount: "shop/api", policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] },
      { serviceAccount: "shop/worker", method: "irsa", policies: ["cert-manager"] },
      { serviceAccount: "kube-system/aws-node", method: "irsa" },
    ],
  },
  ec2: {
    ...kubeadm,
    controlPlane: { ...kubeadm.controlPlane, count: 3 },
    pools: [{ ...kubeadm.pools[0], preBootstrap: TRICKY }],
    addons: ["storage"],
  },
};

async function tofuFor(name, fields, options = {}) {
  const output = join(root, name);
  await exported(fields, "terraform", { output, ...options });
  writeAll(output, {
    "test_override.tf":
      'provider "aws" {\n  skip_metadata_api_check = true\n  s3_use_path_style = true\n  max_retries = 1\n}\n',
  });
  const tofu = tofuIn(output, account.emulator);
  tofu.linkProviders();
  return tofu;
}

const makeZone = () =>
  new Route53({ region: "us-east-1" }).createHostedZone({
    Name: "example.com",
    CallerReference: "test",
    HostedZoneConfig: { Comment: "test" },
  });

async function expectHandedOver(fields) {
  const file = fileOf(fields);
  expect((await plan(file)).changes).toEqual([]);
  for (const operation of [apply, destroy]) {
    expect(await refusal(operation(file))).toMatchObject({
      rule: "managed-elsewhere",
      message: expect.stringContaining("terraform"),
    });
  }
}

const zones = ({ region }) => ["b", "c"].map((letter) => region + letter);
const withNetwork = (target, more) => ({ network: { ...CLUSTERS[target].network, ...more } });

/** Each with a guard that it trips. */
const EDITS = {
  eks: [
    [withNetwork("eks", { serviceCidr: "172.29.0.0/16" }), "aws_eks_cluster.main"],
    [withNetwork("eks", { zones: zones(twoGroups) }), "terraform_data.guard"],
    [{ region: "eu-west-1" }, "terraform_data.guard"],
  ],
  ec2: [
    [withNetwork("ec2", { zones: zones(kubeadm) }), "aws_ebs_volume.etcd_1"],
    [withNetwork("ec2", { serviceCidr: "172.29.0.0/16" }), "terraform_data.guard"],
    [{ controlPlane: { count: 1 } }, "aws_ebs_volume.etcd_2[0]"],
    [{ name: "other" }, "aws_s3_bucket.backups"],
  ],
};

async function expectGuarded(target, tofu) {
  const [fields, output] = [CLUSTERS[target], join(root, `new-${target}`)];
  const edit = (more) => exported({ ...fields, ...more }, "terraform", { output });
  const data = target === "eks" ? ["aws_eks_cluster.main"] : ["aws_ebs_volume.etcd_3", "aws_kms_key.main"];
  expect(await guardsTripped(tofu, "-destroy")).toEqual(expect.arrayContaining(data));
  await liftGuard(await edit({}), output);
  expect(await guardsTripped(tofu, "-destroy")).toEqual(target === "ec2" ? ["aws_s3_bucket.backups"] : []);
  // The first of these exports also has to put the guard back.
  for (const [more, guard] of sample(EDITS[target], 1)) {
    await edit(more);
    expect(await guardsTripped(tofu), JSON.stringify(more)).toContain(guard);
  }
  await edit({ pools: [{ name: "renamed" }], ...(target === "ec2" && { controlPlane: { count: 5 } }) });
  expect(await guardsTripped(tofu)).toEqual([]);
}

const testInTurn = (variant) => test.runIf(hasTurn(variant, ["theirs", "compute"], "tofu apply"));

testInTurn("theirs").for(sample(["eks", "ec2"], 1, "theirs"))(
  "tofu apply builds the %s cluster with only the user's roles, key and network",
  async (target) => {
    const fields = { ...(await withTheirs(target)), region: REGION };
    const tofu = await tofuFor(`theirs-${target}`, fields);
    const subnets = `-var=private_subnet_ids=${JSON.stringify(fields.network.existing.subnetIds)}`;
    await tofu(["apply", "-auto-approve", "-parallelism=30", subnets]);
    await expectHandedOver(fields);
  },
);

test.for(sample(Object.entries(CLUSTERS), 1, "apply"))(
  "tofu apply builds the %s cluster that Slipway would, and guards it",
  async ([target, fields]) => {
    if (fields.dns) await makeZone();
    const tofu = await tofuFor(`new-${target}`, fields);
    await tofu(["apply", "-auto-approve", "-parallelism=30"]);
    await expectHandedOver(fields);
    if (target === "eks") {
      const [eks, addon] = [clients(fields.region).eks, { clusterName: fields.name, addonName: "vpc-cni" }];
      const { serviceAccountRoleArn } = (await eks.describeAddon(addon)).addon;
      await eks.updateAddon({ ...addon, serviceAccountRoleArn, configurationValues: '{"enableNetworkPolicy":"true"}' });
      expect((await tofu(["state", "show", "aws_eks_addon.coredns"])).all).toMatch(/on_update += "PRESERVE"/);
    }
    expect((await tofu(["plan", "-parallelism=30"])).all).toContain("No changes.");
    await expectGuarded(target, tofu);
  },
);

testInTurn("compute").for(sample([production, AUTO_MODE], 1, "compute"))(
  "tofu apply builds the cluster $name with what runs pods beside its pools",
  async (fields) => {
    const tofu = await tofuFor(`new-${fields.name}`, fields);
    await tofu(["apply", "-auto-approve", "-parallelism=30"]);
    await expectHandedOver(fields);
    expect((await tofu(["plan", "-parallelism=30"])).all).toContain("No changes.");
  },
);

test.for(sample(Object.entries({ ...CLUSTERS, production, auto: AUTO_MODE }), 1, "import"))(
  "--import takes a running %s cluster over without rebuilding it",
  async ([target, fields]) => {
    if (fields.dns) await makeZone();
    expect(await refusal(exported(fields, "terraform", { import: true }))).toMatchObject({ rule: "no-cluster" });
    await build(fileOf(fields));
    const edited = { ...fields, tags: { other: "tag" } };
    expect(await refusal(exported(edited, "terraform", { import: true }))).toMatchObject({ rule: "changes-pending" });

    const tofu = await tofuFor(`running-${target}`, fields, { import: true });
    const { all } = await tofu(["apply", "-auto-approve", "-parallelism=30"]);
    expect(all.match(/^ {2}# .* (will be (created|destroyed)|must be replaced)|.*# forces replacement/gm)).toBeNull();
    expect(all).toMatch(/Plan: \d\d+ to import, 0 to add, \d+ to change, 0 to destroy/);
    await expectHandedOver(fields);
  },
);
