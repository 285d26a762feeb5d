import { expect, test } from "vitest";
import { artifactSourceProblem } from "../../../src/core/spec/schema.ts";
import { check, fileFor, parse, summary } from "./support.ts";

test("a finding shows its place, the line and a fix", () => {
  expect(check(fileFor("local", "network:\n  podCdir: 10.1.0.0/16").replaceAll("\n", "\r\n"))).toEqual([
    {
      rule: "unknown-key",
      severity: "error",
      message: '"podCdir" is not a field of network',
      fix: 'did you mean "podCidr"?',
      path: "network.podCdir",
      file: "cluster.yaml",
      line: 6,
      column: 3,
      length: 7,
      excerpt: [
        { line: 5, text: "network:" },
        { line: 6, text: "  podCdir: 10.1.0.0/16" },
      ],
    },
  ]);
});

const BROKEN = "protect: maybe\ncolour: red\npools:\n  - { name: A, min: 3, max: 2 }\n  - { name: b, min: x, max: 1 }";
const PROBLEMS = [
  "invalid-value protect",
  "unknown-key colour",
  "invalid-name pools[0].name",
  "pool-size pools[0].min",
  "invalid-value pools[1].min",
];

test("every problem is reported at once, in the order of the file", () => {
  expect(summary(fileFor("local", BROKEN))).toEqual(PROBLEMS);
});

test("a missing or misspelt target hides nothing", () => {
  const text = fileFor("ec2", BROKEN);
  expect(summary(text.replace("target: ec2", ""))).toEqual(["missing-field target", ...PROBLEMS]);
  expect(summary(text.replace("target: ec2", "target: e2"))).toEqual(["invalid-value target", ...PROBLEMS]);
});

test.each([
  ["pools: [{ nmae: a }, { nmae: b }]", 2],
  ["pools: [{ name: a, min: 1, maxx: 9, desired: 5 }]", 1],
  ["network: { cidr: 10.244.0.0/16, podCidr: nonsense }", 1],
  ["pools: [{ name: general }, 7]", 1],
])("%s causes no second, false finding", (lines, count) => {
  expect(check(fileFor("local", lines))).toHaveLength(count);
});

test.each([
  ["nodeGroups: []", '"pools"'],
  ["pools: [{ name: a, instanceType: m5.large }]", '"machine"'],
  ["pools: [{ name: a, replicas: 2 }]", '"desired"'],
  ["controlPlane: { replicas: 3 }", '"count"'],
  ["control_plane: {}", '"controlPlane"'],
  ["podCidr: 10.1.0.0/16", '"podCidr" under network'],
  ["network: { region: eu-west-1 }", '"region" at the top level'],
  ["network: { nat: per-zone }", '"perZone"'],
  ["addons: [metric-server]", '"metrics-server"'],
])("%s suggests %s", (lines, meant) => {
  expect(check(fileFor("ec2", lines)).map(({ fix }) => fix)).toEqual([
    expect.stringContaining(`did you mean ${meant}`),
  ]);
});

test.each([
  ["eks", "cloudWatch: {}", '"logs"'],
  ["eks", "iam: {}", '"identities"'],
  ["ec2", "iam: {}", '"policies" in an item of pools'],
  ["eks", "pools: [{ name: a, iam: {} }]", '"policies"'],
  ["eks", "pools: [{ name: a, volumeType: io2 }]", '"launchTemplate" under pools[].aws'],
  ["eks", "upgradePolicy: {}", '"cluster" under aws'],
  ["eks", "logs: { clusterLogging: {} }", "types and retentionDays"],
  ["aks", "auto_scaler_profile: {}", '"cluster" under azure'],
])("on %s, another tool's %s names %s", (target, lines, meant) => {
  expect(check(fileFor(target, lines)).map(({ fix }) => fix)).toEqual([expect.stringContaining(meant)]);
});

test.each([
  [fileFor("eks").replace("target: eks", "target: aws"), 'did you mean "eks"'],
  [fileFor("ec2", "addons: [kube-proxy]"), "remove it"],
  ["apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: { name: a }", "slipway import"],
])("a habit from elsewhere is one finding: %j", (text, advice) => {
  expect(check(text).map(({ fix }) => fix)).toEqual([expect.stringContaining(advice)]);
});

test.each([
  ["network: { zones: 2 }", "ec2, eks and aks"],
  ["network: { tenancy: default }", "ec2 and eks"],
  ["network: { nat: perZone }", "ec2 and eks"],
  ["network: { existing: { vpcId: vpc-1 } }", "ec2, eks and aks"],
  ["access: { api: { public: false } }", "ec2, eks and aks"],
  ["dns: { zone: example.com }", "ec2"],
  ["controlPlane: { diskGiB: 50 }", "ec2"],
  ["pools: [{ name: a, machine: t3.small }]", "ec2, eks and aks"],
  ["pools: [{ name: a, spot: false }]", "ec2, eks and aks"],
  ["pools: [{ name: a, managed: true }]", "eks"],
  ["pools: [{ name: a, mode: user }]", "aks"],
  ["identities: [{ serviceAccount: a/b }]", "eks and aks"],
  ["aws: { account: 111122223333 }", "ec2 and eks"],
  ["azure: { dnsPrefix: a }", "aks"],
])("local refuses %s and names %s", (lines, targets) => {
  expect(check(fileFor("local", lines))).toMatchObject([
    { rule: "not-for-target", message: expect.stringContaining(`is for ${targets}, not for local`) },
  ]);
});

test.each([
  ["eks", "network: { podCidr: 10.1.0.0/16 }", "not-for-target network.podCidr"],
  ["aks", "pools: [{ name: a, machine: [b, c] }]", "not-for-target pools[0].machine"],
  ["ec2", "pools: [{ name: a, os: windows }]", "not-for-target pools[0].os"],
  ["ec2", "artifacts: { source: packages }", "not-for-target artifacts.source"],
  ["ec2", "network: { existing: { subnetIds: [subnet-1] } }", "missing-field network.existing.vpcId"],
  [
    "ec2",
    "network: { zones: 2, existing: { vpcId: vpc-1, subnetIds: [subnet-1] } }",
    "conflicting-fields network.zones",
  ],
  ["ec2", "access: { api: { allow: [] } }", "empty-list access.api.allow"],
  ["local", "addons: [{ name: a }]", "missing-field addons[0]"],
  ["local", "addons: [{ name: a, chart: a, values: { n: .inf } }]", "invalid-value addons[0].values.n"],
  ["local", "pools: [{ name: a, min: 010 }]", "invalid-value pools[0].min"],
  ["local", "pools: [{ name: a, labels: { a b: c } }]", 'invalid-label pools[0].labels["a b"]'],
  ["local", "pools: [{ name: a, labels: { a: -c } }]", "invalid-label pools[0].labels.a"],
  ["local", "pools: [{ name: a, taints: [a=b] }]", "invalid-taint pools[0].taints[0]"],
  ["local", 'pools: [{ name: a, preBootstrap: "a\\0" }]', "nul-character pools[0].preBootstrap"],
  ["local", "tags: { a: null }", "invalid-value tags.a"],
  ["local", "tags: { 1: a, '1': b }", 'repeated-key tags["1"]'],
] as const)("on %s, %s is refused", (target, lines, expected) => {
  expect(summary(fileFor(target, lines))).toEqual([expected]);
});

test.each([
  ["name: other", "repeated-key", 5],
  ["---\nname: other", "second-document", 5],
  ["network:\n\tnat: none\n\tcidr: 10.0.0.0/16\n\tpodCidr: 10.1.0.0/16", "syntax", 6],
  ['version: "1.34\nprotect: true', "syntax", 5],
  ["version: !Ref Version", "syntax", 5],
  ["version: {{ version }}", "syntax", 5],
  ["tags: *nowhere", "unknown-alias", 5],
  ["tags: &self { a: *self }", "unknown-alias", 5],
])("%j is refused as %s at line %i", (lines, rule, line) => {
  expect(check(fileFor("local", lines))).toMatchObject([{ rule, line }]);
});

test.each([
  ["```yaml\nname: a\ntarget: local\n```\n", "code fence", 1],
  ["name:\u00a0a\ntarget: local\n", "no-break space", 1],
  ["network:\n  nat: none\n  \tcidr: 10.0.0.0/16\n", "tab", 3],
  ['// settings\n{\n  "name": "a"\n}\n', "comment", 1],
  ["name: a\n<<<<<<< HEAD\ntarget: local\n", "merge conflict", 2],
])("the cause of the syntax error in %j is named", (text, cause, line) => {
  expect(check(text)).toMatchObject([{ line, message: expect.stringContaining(cause) }]);
});

test.each(["", "# nothing\n", "- a\n", "hello"])("%j is not a cluster file", (text) => {
  expect(summary(text)).toEqual(["not-a-cluster-file"]);
});

test("findings repeat neither a password nor a terminal's escape codes", () => {
  const findings = check(
    fileFor("local", "artifacts: { source: 'https://me:hunter2@example.com' }\nversion: \u001b[2J"),
  );
  expect(findings).toHaveLength(2);
  expect(JSON.stringify(findings)).not.toContain("hunter2");
  expect(
    findings.flatMap(({ message, excerpt = [] }) => [message, ...excerpt.map(({ text }) => text)]).join(),
  ).not.toContain("\u001b");
});

test("an artifact source can be checked without a file", () => {
  for (const good of ["upstream", "packages", "http://127.0.0.1:8080/mirror/"]) {
    expect(artifactSourceProblem(good, "local")).toBeUndefined();
  }
  for (const bad of ["", "packages", "ftp://example.com", "https://me@example.com", "https://example.com/?a=b"]) {
    expect(artifactSourceProblem(bad, "ec2")).toMatchObject({ rule: "invalid-artifact-source" });
  }
});

test("another part's finding is placed at its field, or at the nearest one written", () => {
  const file = parse(fileFor("local", "pools:\n  - name: a\n    labels:\n      example.com/b: c"));
  const lineOf = (path: string) => file.locate({ rule: "r", severity: "error", message: "m", fix: "f", path }).line;
  expect(['pools[0].labels["example.com/b"]', "pools[0].min", "network.cidr"].map(lineOf)).toEqual([8, 6, 1]);
});
