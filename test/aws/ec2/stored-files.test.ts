import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { destroy, exportCluster, plan } from "../../../src/index.ts";
import { filesOf } from "../../quick/bootstrap/support.ts";
import { build, expectSettled, linesOf, REGION, useAccount } from "../support/account.ts";
import { allClients, NODES, tiny } from "./support.ts";

const account = useAccount();

const noise = (bytes) => createHash("shake256", { outputLength: bytes }).digest("base64");
const unpacked = (value) => gunzipSync(Buffer.from(value, "base64")).toString();

/** The files that a machine of this template ends up with, and the parameters that it reads for them. */
async function bootOf(LaunchTemplateName) {
  const { ec2, ssm } = allClients();
  const reply = await ec2.describeLaunchTemplateVersions({ LaunchTemplateName, Versions: ["$Latest"] });
  const { UserData } = reply.LaunchTemplateVersions[0].LaunchTemplateData;
  expect(Buffer.from(UserData, "base64").length).toBeLessThanOrEqual(16 * 1024);
  const [files] = await filesOf([unpacked(UserData)]);
  const parameters = [];
  for (const [path, ...pieces] of files["/etc/slipway/stored"].match(/.+/g).map((line) => line.split(" "))) {
    files[path] = "";
    for (const piece of pieces) {
      const { Parameter } = await ssm.getParameter({ Name: `${NODES}/${piece}`, WithDecryption: true });
      expect(Parameter.Value.length).toBeLessThanOrEqual(4096);
      files[path] += unpacked(Parameter.Value);
      parameters.push(Parameter);
    }
  }
  return { files, parameters };
}

test("scripts that leave preBootstrap no room go through the store, which is mended and cleared", async () => {
  // The release took a script of 8,700 such bytes.
  const preBootstrap = `# ${noise(9500)}`;
  const controlPlane = { count: 1, preBootstrap: `# ${noise(8000)}` };
  const file = tiny({ controlPlane, pools: [{ name: "web", min: 1, preBootstrap }] });
  await build(file);
  expect((await bootOf("shop-control-plane-1")).files["/etc/slipway/pre-bootstrap"]).toBe(controlPlane.preBootstrap);
  const { files, parameters } = await bootOf("shop-pool-web");
  expect(files["/etc/slipway/pre-bootstrap"]).toBe(preBootstrap);
  expect(Object.values(files).join()).toContain("download_kubernetes() {");
  await expectSettled(file);

  await allClients().ssm.putParameter({ Name: parameters[0].Name, Value: "other", Type: "String", Overwrite: true });
  expect((await plan(file)).changes).toMatchObject([{ action: "replace", kind: "aws.boot-file", risks: [] }]);
  expect(linesOf(await build(file))).toHaveLength(1);
  expect((await bootOf("shop-pool-web")).files).toEqual(files);

  await destroy(file);
  expect(await account.emulator.inventory(REGION)).toEqual({});
});

test("a file whose text is in the cluster file is stored in the same way", async () => {
  const [path, content] = ["/srv/kubernetes/tokens.csv", "hunter2,admin,1\n"];
  const file = tiny({ kubernetes: { files: { [path]: { content } } } });
  expect(JSON.stringify(await build(file))).not.toContain("hunter2");
  const { files, parameters } = await bootOf("shop-control-plane-1");
  expect(files[path]).toBe(content);
  expect(parameters.filter(({ Name }) => Name.startsWith(`${NODES}/keys/`))).toMatchObject([{ Type: "SecureString" }]);
  await expect(exportCluster(file, { format: "terraform" })).rejects.toMatchObject({ code: "secret-in-export" });
});

test("kubernetes.files lie encrypted where only control planes read, and show in no plan or export", async () => {
  const [path, source] = ["/etc/kubernetes/extra/webhook.conf", join(account.folder, "webhook.conf")];
  const file = tiny({ kubernetes: { files: { [path]: source } } });
  const inStore = async (text) => {
    writeFileSync(source, text);
    expect(JSON.stringify(await build(file))).not.toContain("hunter2");
    const { files, parameters } = await bootOf("shop-control-plane-1");
    expect(files[path]).toBe(text);
    await expectSettled(file);
    return parameters.filter(({ Name }) => Name.startsWith(`${NODES}/keys/`));
  };
  const first = await inStore(`hunter2,admin,1,system:masters {{größer 😀}}\n${noise(5000)}`);
  expect(first.map(({ Type }) => Type)).toEqual(["SecureString", "SecureString"]);
  await expect(exportCluster(file, { format: "terraform" })).rejects.toMatchObject({ code: "secret-in-export" });

  writeFileSync(source, "other");
  expect((await plan(file)).steps).toMatchObject([{ action: "replace", risks: ["disruption"] }]);
});
