import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { workspace } from "../support/cli.ts";
import { releasedIn } from "../support/released.ts";
import { exported, STORIES } from "./support/files.ts";
import { guardCommands } from "./support/guard.ts";
import { scratch } from "./support/tofu.ts";

// Nothing emulates a stack or an ARM deployment. Terraform's guard is tested where it deploys.

const root = scratch();
const [kubeadm, twoGroups, , , aks] = STORIES;

/** Runs a README's command, and gives the calls that it makes of the AWS command line. */
async function awsCalls(command, cwd) {
  const { stdout } = await execa("sh", ["-ec", `aws() { echo "$@"; }\nsh() { echo "$@"; }\n${command}`], { cwd });
  return stdout.split("\n");
}

const retainedIn = (text) =>
  new Set(
    Object.values(parse(text).Resources).flatMap(({ Type, DeletionPolicy = "Delete", UpdateReplacePolicy }) =>
      DeletionPolicy !== "Delete" && UpdateReplacePolicy === "Retain" ? Type : [],
    ),
  );

const BACKUPS = ["AWS::S3::Bucket", "AWS::S3::BucketPolicy"];
const AUDIT_LOG = "AWS::Logs::LogGroup";

test.for([
  [kubeadm, ["AWS::EC2::Volume", "AWS::KMS::Key"], [...BACKUPS, AUDIT_LOG]],
  [twoGroups, ["AWS::EKS::Cluster"], [AUDIT_LOG]],
])("a stack keeps its data until the README's commands lift the guard (%#)", async ([fields, data, always]) => {
  const output = join(root, fields.name);
  const read = (path) => readFileSync(join(output, path), "utf8");
  const written = await exported(fields, "cloudformation", { output });
  expect(retainedIn(read("template.yaml"))).toEqual(new Set([...data, ...always]));
  const denial = JSON.parse(read("stack-policy.json")).Statement.find(({ Effect }) => Effect === "Deny");
  expect(denial.Action).toEqual(["Update:Replace", "Update:Delete"]);
  expect(denial.Condition.StringEquals.ResourceType).toEqual(expect.arrayContaining([...data, "AWS::EC2::VPC"]));

  const guard = [/set-stack-policy .*file:..stack-policy.json/, / --enable-termination-protection/].map((call) =>
    expect.stringMatching(call),
  );
  const deploy = expect.stringContaining("--template-file template.yaml");
  expect(await awsCalls(written.deploy, output)).toEqual([deploy, ...guard]);
  const update = written.chores.find(({ when }) => when === "change").command;
  expect(await awsCalls(update, output)).toEqual([...guard, written.files["update.sh"] ? "update.sh" : deploy]);

  expect(await awsCalls(guardCommands(written)[0], output)).toEqual([
    expect.stringMatching(/set-stack-policy (?!.*Deny).*Allow/),
    expect.stringContaining("--no-enable-termination-protection"),
    expect.stringContaining("--template-file lifted.yaml"),
  ]);
  expect(retainedIn(read("lifted.yaml"))).toEqual(new Set(always));

  await awsCalls(guardCommands(await exported({ ...fields, protect: true }, "cloudformation", { output }))[0], output);
  expect(retainedIn(read("lifted.yaml"))).toEqual(new Set([...data, ...always]));
});

test("other ranges on ec2 remove a resource that the stack policy keeps, and other tags do not", async () => {
  const guarded = async (more) => {
    const { files } = await exported({ ...kubeadm, ...more }, "cloudformation");
    const resources = Object.entries(parse(files["template.yaml"]).Resources);
    return resources.flatMap(([id, { Type }]) => (files["stack-policy.json"].includes(`"${Type}"`) ? id : []));
  };
  const first = await guarded({});
  expect(await guarded({ tags: { other: "tag" } })).toEqual(first);
  const network = { ...kubeadm.network, serviceCidr: "172.29.0.0/16" };
  expect(await guarded({ network })).not.toEqual(expect.arrayContaining(first));
});

test("an update of a stack's add-on keeps what was edited in the cluster", async () => {
  const { Resources } = parse((await exported(twoGroups, "cloudformation")).files["template.yaml"]);
  const addons = Object.values(Resources).filter(({ Type }) => Type === "AWS::EKS::Addon");
  expect(new Set(addons.map(({ Properties }) => Properties.ResolveConflicts))).toEqual(new Set(["PRESERVE"]));
});

test("Terraform leaves an add-on the service account role that others gave it", async () => {
  const text = Object.values((await exported(twoGroups, "terraform")).files).join("\n");
  const addons = text.match(/^resource "aws_eks_addon".*?^}/gms);
  expect(addons.length).toBeGreaterThan(0);
  for (const addon of addons) expect(addon).toMatch(/ignore_changes += \[[^\]]*service_account_role_arn/);
});

test("an ARM template locks its cluster, and the README lifts that lock", async () => {
  const written = await exported(aks, "arm");
  const { resources } = JSON.parse(written.files["azuredeploy.json"]);
  const lock = resources.find(({ type }) => type === "Microsoft.Authorization/locks");
  const id = `[resourceId('Microsoft.ContainerService/managedClusters', '${aks.name}')]`;
  expect(lock).toMatchObject({ scope: id, dependsOn: [id], properties: { level: "CanNotDelete" } });
  expect(guardCommands(written)[0]).toMatch(
    new RegExp(`^az lock delete .*--name ${lock.name} --resource ${aks.name} `),
  );
  expect(written.files["README.arm.md"]).toContain(guardCommands(written)[0]);
});

test.for([
  [kubeadm, "terraform"],
  [kubeadm, "cloudformation"],
  [twoGroups, "terraform"],
  [twoGroups, "cloudformation"],
  [aks, "terraform"],
])(
  "an export takes over the released build's folder, and every resource keeps its address (%#)",
  async ([fields, format]) => {
    const space = workspace();
    onTestFinished(space.remove);
    space.write(fields);
    async function addresses(json) {
      const { files } = await json("export", format, "--output", "out");
      const read = (path) => readFileSync(join(space.folder, "out", path), "utf8");
      if (format === "cloudformation") return Object.keys(parse(read("template.yaml")).Resources);
      return files.flatMap((path) => (path.endsWith(".tf") && read(path).match(/^resource .*/gm)) || []);
    }
    const before = await addresses(await releasedIn(space));
    expect(before.length).toBeGreaterThan(3);
    expect(await addresses(space.json)).toEqual(expect.arrayContaining(before));
  },
);
