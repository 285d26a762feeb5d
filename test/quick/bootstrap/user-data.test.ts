import { gzipSync } from "node:zlib";
import { execa } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { decodeUserData, parseClusterFile, userData } from "../../../src/index.ts";
import { shellAssignments } from "../../../src/kubeadm/bootstrap/shell.ts";
import { filesOf, hostile } from "./support.ts";

const fileOf = (fields) =>
  parseClusterFile(
    JSON.stringify({ apiVersion: "slipway/v1", name: "shop", target: "local", ...fields }),
    "cluster.json",
  );

test("a script reaches the node as the text that the file holds", async () => {
  const files = fc
    .sample(hostile, { seed: 2027, numRuns: 150 })
    .map((preBootstrap) => fileOf({ pools: [{ name: "a", preBootstrap }] }))
    .filter(({ spec }) => spec?.pools[0].preBootstrap);
  expect(files.length).toBeGreaterThan(100);
  const texts = await Promise.all(files.map(async (file) => (await userData(file, { pool: "a" }))[0].text));
  const scripts = (await filesOf(texts)).map((written) => written["/etc/slipway/pre-bootstrap"]);
  expect(scripts).toEqual(files.map(({ spec }) => spec.pools[0].preBootstrap));
});

test("a flag's value reaches its program as the text that the file holds", async () => {
  const files = fc
    .sample(hostile, { seed: 2027, numRuns: 60 })
    .map((value) => fileOf({ kubernetes: { apiServer: { "oidc-username-prefix": value } } }))
    .filter(({ spec }) => spec);
  expect(files.length).toBeGreaterThan(15);
  const texts = await Promise.all(files.map(async (file) => (await userData(file))[0].text));
  const values = (await filesOf(texts)).map((written) => {
    const { extraArgs } = JSON.parse(written["/etc/slipway/kubeadm.json"])[1].apiServer;
    const { value } = extraArgs.find(({ name }) => name === "oidc-username-prefix");
    // As a kubelet expands a command.
    return value.replace(/\$\$|\$\([^)]*\)/g, (found) => (found === "$$" ? "$" : "a variable"));
  });
  expect(values).toEqual(files.map(({ spec }) => spec.kubernetes.apiServer["oidc-username-prefix"]));
});

test("values stay text in bash", async () => {
  const values = fc.sample(hostile, { seed: 2027, numRuns: 200 });
  const script = `${shellAssignments({ ONE: values[0], ALL: values })}printf '%s\\0' "$ONE" "\${ALL[@]}"`;
  const { stdout } = await execa("bash", { input: script });
  expect(stdout.split("\0").slice(0, -1)).toEqual([values[0], ...values]);
});

test.each([{}, { target: "ec2", region: "eu-central-1" }])(
  "with %j, the largest user data fits EC2's 16 KB, and holds no key or token",
  async (fields) => {
    for (const { text } of await userData(fileOf({ ...fields, controlPlane: { count: 5 } }))) {
      expect(text.startsWith("#cloud-config\n")).toBe(true);
      expect(gzipSync(text).length).toBeLessThan(16 * 1024);
      expect(text).not.toMatch(/PRIVATE KEY-----|\b[a-z0-9]{6}\.[a-z0-9]{16}\b/);
    }
  },
);

test("a cluster starts with the binding by which a later version's API server reaches kubelets", async () => {
  const [files] = await filesOf([(await userData(fileOf({ version: "1.33.4" })))[0].text]);
  expect(parseAllDocuments(files["/etc/slipway/manifests.yaml"]).map((each) => each.toJS())).toContainEqual(
    expect.objectContaining({
      roleRef: expect.objectContaining({ name: "system:kubelet-api-admin" }),
      subjects: [expect.objectContaining({ kind: "User", name: "kube-apiserver-kubelet-client" })],
    }),
  );
});

const base64 = (bytes) => Buffer.from(bytes.toString("base64").replace(/.{76}/g, "$&\r\n"));

test("any nesting of gzip and base64 decodes to the text", () =>
  fc.assert(
    fc.asyncProperty(hostile, fc.array(fc.constantFrom(gzipSync, base64), { maxLength: 4 }), async (body, wrappers) => {
      const text = `#!/bin/sh\n${body}`;
      expect(await decodeUserData(wrappers.reduce((bytes, wrap) => wrap(bytes), Buffer.from(text)))).toBe(text);
    }),
    { seed: 2027 },
  ));

test("each part of a MIME message is decoded", async () => {
  const message = [
    'Content-Type: multipart/mixed; boundary="//"\nMIME-Version: 1.0\n',
    "--//\nContent-Type: text/x-shellscript\n\necho größer",
    `--//\nContent-Type: application/x-gzip\nContent-Transfer-Encoding: base64\n\n${base64(gzipSync("#cloud-config\n"))}`,
    "--//--\n",
  ].join("\n");
  expect(await decodeUserData(base64(gzipSync(message)))).toBe(
    "# --- text/x-shellscript ---\necho größer\n# --- application/x-gzip ---\n#cloud-config\n",
  );
});

test.each([
  ["damaged", gzipSync("#cloud-config\n").subarray(0, 20)],
  ["more than 16 MiB", gzipSync(Buffer.alloc(17 << 20))],
  ["neither text nor gzip", Buffer.from([0xff, 0xfe, 0x00])],
])("what cannot be decoded is named: %s", (words, bytes) => expect(decodeUserData(bytes)).rejects.toThrow(words));
