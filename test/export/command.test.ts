import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { exportCluster, parseClusterFile } from "../../src/index.ts";
import { workspace } from "../support/cli.ts";
import { warningsOf } from "../support/ownership.ts";
import { inTerminal, SLIPWAY } from "../support/terminal.ts";
import { exported, STORIES } from "./support/files.ts";

function folderWith(fields, env = {}) {
  const space = workspace({ env, prefix: ["unshare", "--net"] });
  onTestFinished(space.remove);
  space.write(fields);
  return { ...space, read: (path) => readFileSync(join(space.folder, path), "utf8") };
}

const [kubeadm, twoGroups, , , aks] = STORIES;

test.for([
  [kubeadm, "cloudformation"],
  [twoGroups, "terraform"],
  [aks, "arm"],
])("with no network, another process writes the same bytes, and no secret (%#)", async ([fields, format]) => {
  const { json, read } = folderWith(fields, { AKS_SP_SECRET: "the-real-secret" });
  const { files } = await json("export", format, "--output", "out");
  const written = Object.fromEntries(files.map((path) => [path, read(`out/${path}`)]));
  expect(written).toEqual((await exported(fields, format)).files);
  expect(JSON.stringify(written)).not.toMatch(/the-real-secret|<[\da-f]{16}:\d+>|\bundefined\b/);
});

test("what a format cannot carry is named, with the command that finishes the job", async () => {
  const { slipway, read, write } = folderWith(kubeadm);
  write({ ...kubeadm, addons: [{ name: "app", chart: "app", repo: "https://charts.example.com" }] }, "shop.yaml");
  const { stdout } = await slipway(["export", "terraform", "-o", "out", "-f", "shop.yaml"], { reject: true });
  expect(stdout).toMatch(/add-on app,.*\n {2}slipway addons -f shop.yaml/);
  expect(read("out/README.terraform.md")).toMatch(/--path \/slipway\/kubeadm-dedicated\/nodes .* ssm delete-parameter/);
});

/** The arguments with which the printed commands call each program. None is run. */
async function callsIn(printed: string) {
  const stubs = ["aws", "az", "sh", "slipway"].map((name) => `${name}() { printf '[%s]' "$@"; }`);
  const script = [...stubs, ...(printed.match(/^ {2}(?:.*\\\n)*.*/gm) ?? [])].join("\n");
  return (await execa("/bin/sh", ["-ec", script], { env: { PATH: "/nowhere" }, extendEnv: false })).stdout;
}

test.for([
  [kubeadm, "cloudformation"],
  [twoGroups, "cloudformation"],
  [{ ...aks, tags: { team: 'it\'s  "ours" $(all) of it' } }, "arm"],
])("the printed commands fit a terminal, and mean there what they mean in a pipe (%#)", async ([fields, format]) => {
  const space = folderWith(fields);
  const { stdout } = await space.slipway(["export", format, "-o", "out"], { reject: true });
  const { text } = await inTerminal(space, `${SLIPWAY} export ${format} -o out 2>/dev/null`).ended();
  expect(text.split("\n").filter((line) => line.length > 80)).toEqual([]);
  expect(await callsIn(text)).toContain("[--template-file]");
  expect(await callsIn(text)).toBe(await callsIn(stdout));
});

test("an export replaces and removes its own files, and nobody else's", async () => {
  const { json, refusal, write, read, folder } = folderWith(twoGroups);
  const command = ["export", "terraform", "-o", "out"];
  mkdirSync(join(folder, "out"));
  write("mine", "out/backend.tf");
  await json(...command);
  write({ ...twoGroups, pools: twoGroups.pools.slice(0, 1) });
  await json(...command);
  expect(readdirSync(join(folder, "out/user-data"))).toEqual(["pool_one.mime.tftpl"]);
  expect(read("out/backend.tf")).toBe("mine");

  write("edited", "out/nodes.tf");
  write(twoGroups);
  expect(await refusal(...command)).toMatchObject([
    { rule: "file-not-ours", message: expect.stringContaining("nodes.tf has been edited") },
  ]);
  expect(read("out/nodes.tf")).toBe("edited");
  expect(readdirSync(join(folder, "out/user-data"))).toHaveLength(1);
});

test("a file or a link in the way stops it before anything is written", async () => {
  const { refusal, write, folder } = folderWith(twoGroups);
  mkdirSync(join(folder, "out"));
  write("mine", "out/main.tf");
  symlinkSync("../elsewhere", join(folder, "out/iam.tf"));
  expect(await refusal("export", "terraform", "-o", "out")).toHaveLength(2);
  expect(readdirSync(join(folder, "out"))).toEqual(["iam.tf", "main.tf"]);
  expect(existsSync(join(folder, "elsewhere"))).toBe(false);
  expect(await refusal("export", "terraform", "-o", "out/main.tf")).toMatchObject([
    { message: "out/main.tf is a file" },
  ]);
});

test("a folder that cannot be made is named", async () => {
  const { refusal } = folderWith(twoGroups);
  for (const folder of ["/proc/no/such", "cluster.yaml/out"]) {
    expect(await refusal("export", "terraform", "-o", folder)).toMatchObject([
      { rule: "output-folder", message: expect.stringContaining(folder) },
    ]);
  }
});

test("a group's name that only ARM takes is refused for Terraform", async () => {
  const { refusal, slipway } = folderWith({ ...aks, azure: { resourceGroup: "grüße" } });
  expect(await refusal("export", "terraform", "-o", "out")).toMatchObject([
    { rule: "export-format", path: "azure.resourceGroup" },
  ]);
  expect(await slipway(["export", "arm", "-o", "out"])).toMatchObject({ exitCode: 0 });
});

test("a format that does not suit the target, and wrong usage, are refused", async () => {
  const { refusal, slipway } = folderWith(aks);
  expect(await refusal("export", "cloudformation", "-o", "out")).toMatchObject([
    { rule: "export-format", path: "target", fix: "export terraform or arm" },
  ]);
  for (const args of [
    ["pulumi", "-o", "out"],
    ["arm", "-o", "out", "--import"],
  ]) {
    expect((await slipway(["export", ...args])).exitCode).toBe(64);
  }
});

const sized = (desired, max = 5) => ({ pools: [{ name: "system", min: 1, max, desired }] });
const scaledAks = { ...aks, addons: ["autoscaler"] };

test.for([
  [twoGroups, "terraform", sized(2), sized(3), "pools[0].desired"],
  [twoGroups, "cloudformation", sized(), sized(3), "pools[0].desired"],
  [scaledAks, "arm", sized(2), sized(3), "pools[0].desired"],
  [twoGroups, "terraform", { network: { policy: false } }, { network: { policy: true } }, "network.policy"],
  [twoGroups, "terraform", { tags: {} }, { tags: {}, network: { policy: false } }, "network.policy"],
  [twoGroups, "terraform", sized(2), sized(2, 6), undefined],
  [twoGroups, "cloudformation", { network: { policy: false } }, { network: { policy: true } }, undefined],
  [aks, "terraform", sized(2), sized(3), undefined],
])("a later export warns of an edit that no deployment applies (%#)", async ([fields, format, before, after, path]) => {
  const output = join(folderWith(fields).folder, "out");
  async function warnedOf(more) {
    const file = parseClusterFile(JSON.stringify({ ...fields, ...more }), "cluster.yaml");
    const warnings = await warningsOf((options) => exportCluster(file, { ...options, format, output }));
    return warnings.filter(({ rule }) => rule === "edit-not-deployed").map((warning) => warning.path);
  }
  expect(await warnedOf(before)).toEqual([]);
  expect(await warnedOf(after)).toEqual(path ? [path] : []);
});
