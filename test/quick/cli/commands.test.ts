import { chmodSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeEach, expect, test } from "vitest";
import { ROOT, workspace } from "../../support/cli.ts";

const LOCAL = "apiVersion: slipway/v1\nname: shop\ntarget: local\n";

let space = {};
beforeEach(() => {
  space = workspace();
  return space.remove;
});

test("a finding shows its file, line, text and fix", async () => {
  space.write(`${LOCAL}pools:\n  - name: web\n    lables: { a: b }\n`);
  const { stdout, exitCode } = await space.slipway(["check", "--offline"]);
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/^error {2}.*lables.* {2}\[unknown-key\]\n/);
  expect(stdout).toContain(`
  cluster.yaml:6:5
  5 |   - name: web
  6 |     lables: { a: b }
    |     ^^^^^^
  fix: did you mean "labels"?`);
});

test.each(["check", "plan", "apply", "status", "kubeconfig", "userdata", "destroy"])(
  "%s without a file says so, as JSON if asked",
  async (command) => expect(await space.refusal(command)).toMatchObject([{ rule: "file-not-found" }]),
);

test("a warning does not fail a command, and stays out of its result", async () => {
  space.write(`${LOCAL}pools: [{ name: web, taints: ["a=b:NoSchedule"] }]\n`);
  expect(await space.json("check", "--offline")).toMatchObject({ findings: [{ severity: "warning" }] });
  const { stdout, stderr, exitCode } = await space.slipway(["plan", "--offline", "--json", "--detailed-exitcode"]);
  expect(JSON.parse(stdout).changes).toContainEqual({
    action: "create",
    kind: "container.node",
    name: "shop-web-2",
    risks: [],
  });
  expect([stderr.startsWith("warning"), exitCode]).toEqual([true, 2]);
});

test.each([[[]], [["aply"]], [["apply", "--force"]], [["load"]], [["init", "--target", "gke"]], [["plan", "extra"]]])(
  "%j is wrong usage",
  async (args) => expect(await space.slipway(args)).toMatchObject({ exitCode: 64, stdout: "" }),
);

test("every command's help has examples, and fits 80 columns", async () => {
  const commands = [...(await space.slipway(["--help"])).stdout.matchAll(/^ {2}(\w+) \[options\]/gm)].map(
    ([, name]) => name,
  );
  expect(commands).toEqual(expect.arrayContaining(["init", "apply", "load", "destroy"]));
  for (const help of await Promise.all(commands.map((name) => space.slipway([name, "--help"])))) {
    expect(help).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/Examples:\n {2}slipway /) });
    expect(help.stdout).not.toMatch(/.{81}/);
  }
});

test("userdata shows one pool or all, and decodes", async () => {
  space.write(LOCAL);
  const { stdout } = await space.slipway(["userdata", "general"]);
  expect(stdout).toMatch(/^#cloud-config\n[\s\S]*<api address>/);
  expect((await space.json("userdata")).userData.map(({ pool }) => pool)).toEqual(["control-plane", "general"]);
  expect((await space.refusal("userdata", "other"))[0].fix).toBe("name control-plane or general");
  expect((await space.slipway(["userdata", "--decode"], { input: gzipSync(stdout).toString("base64") })).stdout).toBe(
    stdout,
  );
});

test("names of a long cluster fit a host name and stay apart", async () => {
  space.write(LOCAL.replace("shop", "a".repeat(63)));
  const nodes = (await space.json("plan", "--offline")).changes.filter(({ kind }) => kind === "container.node");
  expect(new Set(nodes.map(({ name }) => name)).size).toBe(3);
  for (const { name } of nodes) expect(name).toMatch(/^[a-z0-9-]{1,63}$/);
});

test("a bad SLIPWAY_ARTIFACTS is named", async () => {
  space.write(LOCAL);
  const { stdout } = await space.slipway(["check", "--offline"], { env: { SLIPWAY_ARTIFACTS: "package" } });
  expect(stdout).toMatch(/SLIPWAY_ARTIFACTS[\s\S]*did you mean "packages"/);
  space.write("{ apiVersion: slipway/v1, name: shop, target: ec2, region: eu-central-1 }");
  const onEc2 = await space.slipway(["plan", "--offline", "--json"], { env: { SLIPWAY_ARTIFACTS: "packages" } });
  expect(JSON.parse(onEc2.stdout).findings).toMatchObject([
    { severity: "error", message: 'SLIPWAY_ARTIFACTS: "packages" is a source for local, not for ec2' },
  ]);
});

test("a missing or stopped container runtime gets a message that says what to do", async () => {
  space.write(`${LOCAL}artifacts: { source: packages }\n`);
  const apply = async (env) => JSON.parse((await space.slipway(["apply", "--json"], { env })).stdout).findings;
  expect(await apply({ PATH: space.folder })).toMatchObject([
    { rule: "runtime-missing", fix: expect.stringContaining("install") },
  ]);
  const noDaemon = { SLIPWAY_RUNTIME: "docker", DOCKER_HOST: `unix://${space.folder}/none.sock` };
  expect(await apply(noDaemon)).toMatchObject([{ rule: "runtime-unusable", fix: "start Docker" }]);
});

test.runIf(process.getuid() === 0)("without root, Podman gets a message that says what to do", async () => {
  space.write(`${LOCAL}artifacts: { source: packages }\n`);
  chmodSync(space.folder, 0o755);
  await space.run("cp", ["-r", join(ROOT, "dist"), join(ROOT, "package.json"), "."]);
  const asNobody = { uid: 65534, gid: 65534, env: { SLIPWAY_RUNTIME: "podman", PATH: "/usr/bin" } };
  const { stderr } = await space.run(process.execPath, ["dist/slipway.js", "apply"], asNobody);
  expect(stderr).toMatch(/only as root[\s\S]*sudo/);
});

test("the first story with t2.medium names the cause, and both ways out", async () => {
  const story = ["apiVersion: slipway/v1", "name: kubeadm-dedicated", "target: ec2", "region: eu-central-1"];
  const network = ["network:", "  zones: 2", "  tenancy: dedicated", "controlPlane:", "  count: 1"];
  space.write([...story, ...network, "pools:", "  - name: workers", "    machine: t2.medium"].join("\n"));
  const { stdout, exitCode } = await space.slipway(["check", "--offline"]);
  expect(exitCode).toBe(1);
  expect(stdout).toBe(`error  t2.medium cannot run in a VPC with dedicated tenancy  [dedicated-tenancy-machine]
  cluster.yaml:12:14
  11 |   - name: workers
  12 |     machine: t2.medium
     |              ^^^^^^^^^
  fix: use t3.medium, or remove "tenancy: dedicated" (line 7)

1 error, 0 warnings`);
});
