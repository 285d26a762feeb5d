import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { AWS } from "../aws/credentials/support.ts";
import { build, clients, REGION, useAccount } from "../aws/support/account.ts";
import { versionsOf } from "../emulator/aws/eks/addon-catalogue.ts";
import { IS_FULL } from "../support/sampling.ts";
import { exported, fileOf } from "./support/files.ts";
import { stackIn } from "./support/stack.ts";
import { scratch, tofuIn, writeAll } from "./support/tofu.ts";

const account = useAccount();
const root = scratch();

const clusterName = "shop";
const file = (pool = {}, more = {}) => ({
  ...{ target: "eks", region: REGION, version: "1.34", network: { zones: 2 }, ...more },
  pools: [{ name: "web", min: 1, max: 5, ...pool }],
});

async function nodeGroup() {
  const { eks } = clients();
  const [nodegroupName] = (await eks.listNodegroups({ clusterName })).nodegroups;
  return (await eks.describeNodegroup({ clusterName, nodegroupName })).nodegroup;
}

async function autoscaleTo(DesiredCapacity) {
  const [{ name: AutoScalingGroupName }] = (await nodeGroup()).resources.autoScalingGroups;
  await clients().autoscaling.setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity });
}

async function expectAt(version) {
  expect(await nodeGroup()).toMatchObject({ version });
  for (const addonName of ["kube-proxy", "coredns", "vpc-cni"]) {
    const { addon } = await clients().eks.describeAddon({ clusterName, addonName });
    expect(addon.addonVersion, addonName).toBe(versionsOf(addonName, version)[1]);
  }
}

async function deployedStack(name) {
  const output = join(root, name);
  const edit = (...fields) => exported(file(...fields), "cloudformation", { output });
  await build(fileOf(file()));
  const { deploy, chores } = await edit();
  const { run } = await stackIn(output, await nodeGroup());
  await run(deploy);
  const update = () => run(chores.find(({ when }) => when === "change").command);
  return { edit, update, deployAlone: () => run("aws cloudformation deploy") };
}

test("a stack takes new disks, labels, tags and a higher min at once, and keeps its autoscaled nodes", async () => {
  const { edit, update, deployAlone } = await deployedStack("edited");
  await autoscaleTo(4);
  await edit({ diskGiB: 70 }, { tags: { team: "a" } });
  await deployAlone();

  await edit({ diskGiB: 90, min: 2, labels: { tier: "web" } }, { tags: { team: "b" } });
  await expect(deployAlone()).rejects.toThrow("cannot be combined");
  await update();
  const { launchTemplate, ...group } = await nodeGroup();
  expect(group).toMatchObject({
    scalingConfig: { minSize: 2, desiredSize: 4 },
    labels: { tier: "web" },
    tags: { team: "b" },
  });
  const asked = { LaunchTemplateId: launchTemplate.id, Versions: [launchTemplate.version] };
  const [{ LaunchTemplateData }] = (await clients().ec2.describeLaunchTemplateVersions(asked)).LaunchTemplateVersions;
  expect(LaunchTemplateData.BlockDeviceMappings).toMatchObject([{ Ebs: { VolumeSize: 90 } }]);
});

test.runIf(IS_FULL)("after a stack's upgrade, its node groups and add-ons follow", async () => {
  const { edit, update } = await deployedStack("upgraded");
  await edit({ min: 3 }, { version: "1.35" });
  await clients().eks.updateClusterVersion({ name: clusterName, version: "1.35" });
  await update();
  await expectAt("1.35");
  expect((await nodeGroup()).scalingConfig).toMatchObject({ desiredSize: 3 });
});

test.runIf(IS_FULL)("Terraform moves add-ons with the version, and gives a new group the old one's size", async () => {
  const output = join(root, "terraform");
  const tofu = tofuIn(output, account.emulator);
  async function deploy(...fields) {
    await exported(file(...fields), "terraform", { output });
    writeAll(output, {
      "test_override.tf": 'provider "aws" {\n  skip_metadata_api_check = true\n  max_retries = 1\n}\n',
    });
    tofu.linkProviders();
    await tofu(["apply", "-auto-approve", "-parallelism=30"]);
  }
  await deploy();
  await autoscaleTo(4);
  await deploy({ machine: "m6i.xlarge", min: 2 }, { version: "1.35" });
  await execa("sh", ["upgrade.sh"], {
    cwd: output,
    env: { PATH: `${dirname(AWS)}:${process.env.PATH}`, HOME: output },
  });
  await expectAt("1.35");
  expect(await nodeGroup()).toMatchObject({ instanceTypes: ["m6i.xlarge"], scalingConfig: { desiredSize: 4 } });
  expect((await tofu(["plan", "-parallelism=30"])).all).toContain("No changes.");
});
