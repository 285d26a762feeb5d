// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These are variables that a shell was to fill in.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse, parseAllDocuments, stringify } from "yaml";
import { eksctl, errorsOf, useImport } from "./support.ts";

const { space, imported } = useImport();

const TOOLS = ["eksctl", "kind", "kops", "k3d"];
const textOf = (tool) => readFileSync(join(import.meta.dirname, "files", `${tool}.yaml`), "utf8");

test.each(TOOLS)("a file of %s comes over whole, with an id, and passes check", async (tool) => {
  const { text, file, of } = await imported(textOf(tool));
  expect([...of("not-imported"), ...of("needs-value"), ...errorsOf(text)]).toEqual([]);
  expect(file.id).toMatch(/^\w{10}$/);
});

test("eksctl's settings become plain fields, and its defaults keep what workloads need", async () => {
  const { file, of } = await imported(textOf("eksctl"));
  expect(file).toMatchObject({
    ...{ name: "shop-prod", target: "eks", version: "1.34", logs: { types: ["api", "audit"], retentionDays: 14 } },
    network: { cidr: "10.20.0.0/16", nat: "perZone" },
    access: { api: { allow: ["52.28.0.0/24"] }, admins: ["arn:aws:iam::123456789012:role/operators"] },
    addons: [{ name: "vpc-cni", values: { env: { WARM_IP_TARGET: "2" } } }, "aws-ebs-csi-driver"],
    identities: [
      { serviceAccount: "shop/api", method: "irsa", labels: { tier: "back" }, tags: { owner: "checkout" } },
      { serviceAccount: "kube-system/ebs-csi-controller-sa", policies: ["ebs-csi", { Action: ["kms:CreateGrant"] }] },
    ],
  });
  expect(file.pools).toEqual([
    {
      ...{ name: "web", machine: ["m6i.large", "m5.large"], min: 1, max: 4, desired: 2, spot: true, diskGiB: 40 },
      labels: { role: "web" },
      aws: { launchTemplate: { BlockDeviceMappings: [{ DeviceName: "/dev/xvda", Ebs: { Throughput: 250 } }] } },
    },
    {
      ...{ name: "batch", managed: false, machine: "c6i.large", min: 1, diskGiB: 40, subnets: "public" },
      ...{ taints: ["batch=true:NoSchedule"], policies: ["cloudwatch-agent"], podsUseNodeRole: true },
      preBootstrap: 'echo "$HOSTNAME ${PWD}" >/tmp/hello\n',
      ...{
        spot: true,
        aws: { scalingGroup: { MixedInstancesPolicy: { InstancesDistribution: { OnDemandBaseCapacity: 1 } } } },
      },
    },
  ]);
  const choices = of("import-choice").map(({ message }) => message);
  expect(choices).toContainEqual(expect.stringContaining("stay in public subnets"));
  expect(choices).toContainEqual(expect.stringContaining("pods can use their node's role"));
});

test("the nodes, patches and ports of kind and k3d become pools and fields", async () => {
  expect((await imported(textOf("kind"))).file).toMatchObject({
    controlPlane: { labels: { "ingress-ready": "true" } },
    kubernetes: { featureGates: { ContainerStopSignals: true }, apiServer: { "event-ttl": "3h" } },
    pools: [{ name: "worker", min: 1, labels: { tier: "web" } }],
    local: { ports: ["18080:30080"], mounts: [".:/src:ro"] },
  });
  expect((await imported(textOf("k3d"))).file).toMatchObject({
    ...{ pools: [{ min: 2 }], addons: ["metrics-server"], local: { ports: ["8080:80"] } },
  });
});

test("kOps's documents become one file for ec2", async () => {
  expect((await imported(textOf("kops"))).file).toMatchObject({
    ...{ name: "shop", target: "ec2", region: "eu-central-1", version: "1.34.1" },
    network: { cidr: "10.30.0.0/16", zones: ["eu-central-1a", "eu-central-1b"], nat: "perZone" },
    controlPlane: { count: 1, machine: "m6i.large" },
    kubernetes: { apiServer: { "event-ttl": "3h0m0s" } },
    pools: [{ name: "nodes", machine: "m6i.xlarge", min: 2, max: 5, maxPods: 60, labels: { tier: "web" } }],
  });
});

test("a setting that is lost has its line, the nearest way, and a comment in the file", async () => {
  const { text, of } = await imported(`${stringify(eksctl())}gitops:\n  flux: { gitProvider: github }\n`);
  expect(of("not-imported")).toMatchObject([{ path: "gitops", line: 6, severity: "warning", fix: /flux bootstrap/ }]);
  expect(text).toMatch(/^# - gitops \(line 6\): run `flux bootstrap`/m);
});

test("an unknown key is reported wherever it stands", async () => {
  const sections = (data) => [data, ...[data.spec, data.vpc, data.iam, data.networking, data.options].filter(Boolean)];
  const places = (data) => [...sections(data), ...(data.managedNodeGroups ?? data.nodes ?? [])];
  const cases = fc.tuple(fc.constantFrom(...TOOLS), fc.nat(), fc.jsonValue({ maxDepth: 1 }));
  await fc.assert(
    fc.asyncProperty(cases, async ([tool, at, value]) => {
      const documents = parseAllDocuments(textOf(tool), { merge: true, uniqueKeys: false }).map((each) => each.toJS());
      const all = documents.flatMap(places);
      all[at % all.length].neverHeardOf = value;
      const { of } = await imported(documents.map((each) => JSON.stringify(each)).join("\n---\n"));
      expect(of("not-imported").map(({ path }) => path)).toEqual([expect.stringMatching(/neverHeardOf$/)]);
    }),
    { seed: 19, numRuns: 40 },
  );
});

test("users' text stays text", async () => {
  const scripts = fc.string({ unit: fc.constantFrom(..."ab \n#:-'\"{}[]&*!|>%@`\\$\ue000"), maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(scripts, async (script) => {
      const content = eksctl({
        [`x\nprotect: true ${script}`]: 1,
        nodeGroups: [{ preBootstrapCommands: [`x${script}x`] }],
      });
      const { file } = await imported(JSON.stringify(content));
      expect(file.pools[0].preBootstrap.replace("#!/bin/bash\n", "")).toBe(`x${script}x\n`);
      expect(file.protect).toBeUndefined();
    }),
    { seed: 19, numRuns: 40 },
  );
});

test("a setting that is overruled is in the file's heading too", async () => {
  const { text, file } = await imported(eksctl({ metadata: { name: "a", region: "eu-central-1", version: "1.21" } }));
  expect(file.version).toBeUndefined();
  expect(text).toMatch(/^# Done differently:\n# - metadata.version \(line 6\): Kubernetes 1.21 is too old/m);
});

test.each([
  [
    "a template with a loop",
    "kind: Cluster\nspec:\n  zones:\n  {{ range .zones }}\n  - {{ . }}\n  {{ end }}\n",
    "not-importable",
  ],
  [
    "aliases that multiply",
    ["a0: &a0 [x]", ...Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)].join("\n"),
    "too-many-values",
  ],
])("%s is one clear error", async (_, text, rule) => {
  await expect(imported(text)).rejects.toMatchObject({ findings: [{ rule }] });
});

test("a variable that a shell was to fill in is a line to edit", async () => {
  const { text, of } = await imported(
    "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: { name: a, region: ${REGION} }",
  );
  const [{ line }, ...others] = of("needs-value");
  expect(others).toEqual([]);
  expect(text.split("\n")[line - 1]).toMatch(/^region: .*# TODO: replace \$\{REGION\}/);
  expect(errorsOf(text.replace("${REGION}", "eu-central-1"))).toEqual([]);
});

test("a file from Windows gives the same result", async () => {
  const { file } = await imported(textOf("kind"));
  const saved = await imported(`\ufeff${textOf("kind").replaceAll("\n", "\r\n")}`);
  expect(saved.file).toEqual({ ...file, id: saved.file.id });
});

test("the command writes cluster.yaml once, and other commands send such a file to it", async () => {
  space.write(textOf("kind"), "kind.yaml");
  expect(await space.refusal("plan", "-f", "kind.yaml")).toMatchObject([
    { fix: expect.stringContaining("slipway import") },
  ]);
  expect((await space.slipway(["import", "kind.yaml"])).stdout).toContain("Wrote cluster.yaml, with no setting lost");
  const written = readFileSync(join(space.folder, "cluster.yaml"), "utf8");
  expect(await space.refusal("import", "kind.yaml")).toMatchObject([{ rule: "file-exists" }]);
  expect(readFileSync(join(space.folder, "cluster.yaml"), "utf8")).toBe(written);
  expect(await space.refusal("import", "cluster.yaml", "--output", "-")).toMatchObject([{ rule: "not-importable" }]);
  const piped = await space.slipway(["import", "-", "--output", "-"], { input: textOf("k3d") });
  expect(parse(piped.stdout)).toMatchObject({ name: "dev", target: "local" });
});
