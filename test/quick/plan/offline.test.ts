import fc from "fast-check";
import { expect, test } from "vitest";
import { renderMarkdown } from "../../../src/cli/render-markdown.ts";
import { DEFAULT_VERSION, versionsOf } from "../../../src/core/catalog/versions.ts";
import { diagramOf } from "../../../src/core/plan/diagram.ts";
import { plan } from "../../../src/index.ts";
import { EKS_VERSIONS } from "../../../src/providers/aws/catalog/index.ts";
import { AKS_VERSIONS } from "../../../src/providers/azure/catalog/index.ts";
import { DEFAULT_LOCAL_VERSION } from "../../../src/providers/local/catalog/versions.ts";
import { workspace } from "../../support/cli.ts";
import { inTerminal, SLIPWAY } from "../../support/terminal.ts";
import { fileFor, parse, useCatalogueDay } from "../spec/support.ts";

useCatalogueDay();

const inRegion = (region, target, lines) => fileFor(target, lines).replace(/region: .*/, `region: ${region}`);
const estimate = async (text) => (await plan(parse(text), { offline: true })).estimate;
const byItem = ({ cost }) =>
  Object.fromEntries(cost.items.map(({ item, monthly }) => [item, monthly && Object.values(monthly)]));

test("an eks cluster costs its items at the pools' minimum and maximum, and the prices have dates", async () => {
  const lines = "network: { nat: perZone }\npools: [{ name: web, machine: m6i.large, min: 2, max: 5, diskGiB: 100 }]";
  const found = await estimate(inRegion("us-east-1", "eks", lines));
  expect(byItem(found)).toEqual({
    "EKS control plane": [73, 73],
    "control-plane logs": [10, 10],
    "NAT gateways": [98.55, 98.55],
    "public addresses": [10.95, 10.95],
    "pool web: m6i.large": [140.16, 350.4],
    "pool web: disks": [16, 40],
  });
  expect(found.cost).toMatchObject({ currency: "USD", complete: true, monthly: { min: 348.66, max: 582.9 } });
  expect(found.cost.prices).toContainEqual({ source: expect.stringContaining("AWS"), date: "2026-07-20" });
});

test("an old version, endpoints and a choice of machines are priced as AWS bills them", async () => {
  const lines = `version: "1.33"\nnetwork: { zones: 2, nat: none }\npools: [{ name: a, machine: [m5.xlarge, t3.large], spot: true, min: 1, max: 1 }]`;
  expect(byItem(await estimate(inRegion("us-east-1", "eks", lines)))).toMatchObject({
    "EKS extended support for 1.33": [365, 365],
    "VPC endpoints, by zone": [73, 73],
    "pool a: m5.xlarge or t3.large": [60.74, 140.16],
  });
});

test("an ec2 cluster also pays for its control planes, etcd, its key, its load balancer and its tenancy", async () => {
  const items = byItem(await estimate(inRegion("us-east-1", "ec2", "network: { tenancy: dedicated }")));
  expect(items).toMatchObject({
    "control planes: t3.medium": [96.58, 96.58],
    "control planes: disks": [12, 12],
    "etcd volumes": [4.8, 4.8],
    "KMS key": [1, 1],
    "load balancer": [16.43, 16.43],
    "public addresses": [14.6, 14.6],
    "dedicated tenancy": [1460, 1460],
  });
});

test("an aks cluster has its region's prices, and names the region of one that stands in", async () => {
  const { cost } = await estimate(fileFor("aks", "pools: [{ name: a, min: 1, max: 3 }]"));
  expect(cost.items).toContainEqual({
    item: "pool a: Standard_D4s_v5",
    quantity: { min: 1, max: 3 },
    monthly: { min: 167.9, max: 503.7 },
  });
  expect(cost.items).toContainEqual(expect.objectContaining({ item: "pool a: P10 disks", pricedIn: "eastus" }));
});

test("an unknown price is neither zero nor a guess", async () => {
  const partly = await estimate(fileFor("eks", "pools: [{ name: a, machine: x2idn.16xlarge }]"));
  expect([byItem(partly)["pool a: x2idn.16xlarge"], partly.cost.complete]).toEqual([null, false]);
  const isolated = await estimate(inRegion("us-iso-east-1", "eks"));
  expect(new Set(Object.values(byItem(isolated)))).toEqual(new Set([null]));
});

test("the time is that of the longest chain, so more pools side by side add none", async () => {
  const one = await estimate(fileFor("eks"));
  const three = await estimate(fileFor("eks", "pools: [{ name: a }, { name: b }, { name: c }]"));
  expect(three.seconds).toBe(one.seconds);
  expect(one.seconds).toBeGreaterThan(549 + 150);
  expect(await estimate(fileFor("local"))).toEqual({ seconds: expect.any(Number) });
});

test("the command prints time and cost, or a diagram with every resource in it", async ({ onTestFinished }) => {
  const space = workspace();
  onTestFinished(space.remove);
  space.write(fileFor("eks", "pools: [{ name: a }, { name: b, machine: x2idn.16xlarge }]"));
  const { stdout } = await space.slipway(["plan", "--offline"]);
  expect(stdout).toMatch(/to create\. That takes about \d+ minutes\./);
  expect(stdout).toMatch(/Monthly cost: \$[\d.]+, and 1 item of unknown price\./);
  expect(stdout).toMatch(/pool b: x2idn\.16xlarge +2 +unknown +unknown/);
  expect(stdout).toMatch(/Prices of \d{4}-\d\d-\d\d/);

  const { changes, diagram } = await space.json("plan", "--offline", "--graph");
  expect((await space.slipway(["plan", "--offline", "--graph"])).stdout).toBe(diagram);
  expect(diagram.match(/:::create$/gm)).toHaveLength(changes.length);
  const idOf = (label) =>
    diagram
      .split("\n")
      .find((line) => line.includes(`["${label}"]`))
      .match(/n\d+/)[0];
  expect(diagram).toContain(`${idOf("aws.vpc<br>shop")} --> ${idOf("aws.subnet<br>shop-private-a")}\n`);
});

test("any name stays the text of its own box", () => {
  const hostile = fc.string({
    unit: fc.oneof(fc.constantFrom(...'"]#;\n`<>&%:_*'), fc.string({ unit: "grapheme", maxLength: 1 })),
  });
  fc.assert(
    fc.property(hostile, (name) => {
      const [, box] = diagramOf([{ kind: "k", name, props: {}, after: [], sources: {} }], []).split("\n");
      const [, label] = /^ {2}n0\["k<br>((?:[A-Za-z0-9 ./-]|#\d+;)*)"\]$/.exec(box);
      expect(label.replace(/#(\d+);/g, (_, code) => String.fromCodePoint(Number(code)))).toBe(name);
    }),
    { seed: 6 },
  );
});

test("a first plan leads with what a person decides on, and lists resources when asked", async ({ onTestFinished }) => {
  const space = workspace();
  onTestFinished(space.remove);
  space.write(
    fileFor("eks", "access: { api: { allow: [52.28.0.0/24] } }\npools: [{ name: web, min: 2, max: 5, spot: true }]"),
  );
  const { stdout } = await space.slipway(["plan", "--offline"]);
  expect(stdout).toMatch(/Pool web +2 \(2 to 5\) of t3\.medium, spot/);
  expect(stdout).toMatch(/Access +public API, open to 52\.28\.0\.0\/24, no SSH/);
  expect(stdout).not.toContain("aws.subnet");
  expect((await space.slipway(["plan", "--offline", "--all"])).stdout).toContain("aws.subnet");

  const markdown = (await space.slipway(["plan", "--offline", "--markdown"])).stdout;
  expect(markdown).toMatch(/^### Plan for .*No risks.*Monthly cost.*<details>.*```\n.*aws\.subnet/s);
});

test.each([
  ["local", "artifacts: { source: packages }", "no internet access"],
  ["local", "", "outbound internet access"],
  ["local", "", `Kubernetes ${DEFAULT_LOCAL_VERSION},`],
  ["ec2", "", `Kubernetes ${DEFAULT_VERSION},`],
  ["eks", "", `Kubernetes ${versionsOf(EKS_VERSIONS).at(-1).version} unless EKS now has another default`],
  ["aks", "", `Kubernetes ${versionsOf(AKS_VERSIONS).at(-2).version} unless AKS now has another default`],
  ["ec2", "network: { tenancy: dedicated }", "one NAT gateway, dedicated tenancy"],
  ["eks", "pools: [{ name: a }, { name: b, os: windows }]", "Windows"],
])("the outline on %s with %j says %j", async (target, more, said) => {
  const { outline } = await plan(parse(fileFor(target, more)), { offline: true });
  expect(outline.map(({ text }) => text).join("\n")).toContain(said);
});

test("a plan fits 80 columns, also without colour, and keeps each row of costs whole", async ({ onTestFinished }) => {
  const space = workspace();
  onTestFinished(space.remove);
  space.write(
    fileFor("eks", "pools: [{ name: background, machine: [m6i.large, m5.large, t3.large], min: 2, max: 40 }]"),
  );
  const { text } = await inTerminal(space, `${SLIPWAY} plan --offline`, { NO_COLOR: "1" }).ended();
  expect(text.split("\n").filter((line) => line.length > 80)).toEqual([]);
  expect(text).toMatch(/t3\.large.*\n +2 to 40 +\$[\d.,]+ +\$[\d.,]+$/m);
  expect(text).toMatch(/^ {2}NAT gateways (\[\d\]) +1 +\$[\d.]+ +\$[\d.]+$[\s\S]*^ {2}\1 at the price in us-east-1$/m);
});

test("a first plan on aks says unasked that Cilium rules out Windows", async ({ onTestFinished }) => {
  const space = workspace();
  onTestFinished(space.remove);
  space.write(fileFor("aks"));
  const { stdout } = await space.slipway(["plan", "--offline"]);
  expect(stdout).toContain("Windows pools cannot be added later");
  expect(stdout).not.toContain("azure.role-assignment");
});

test("a plan in Markdown has its risks first, fits a comment, and keeps values as text", () => {
  const edits = [{ field: "tags", from: null, to: "```\n</details>" }];
  const change = (name) => ({ action: "delete", kind: "aws.volume", name, risks: ["deletion"], edits });
  const changes = [change("<img src=x> @team [a](b)"), ...Array.from({ length: 3000 }, (_, at) => change(`v${at}`))];
  const text = renderMarkdown({ cluster: "a", target: "ec2", place: "b", changes, steps: [], unseen: [] }, []);
  const [, risks] = text.split("\n\n");
  expect(risks).toMatch(
    /^\*\*Risks:\*\*\n- deletion: data may be lost\n {2}- delete aws\.volume \\<img src=x\\> @\u200bteam \\\[a\\\]/,
  );
  expect(text.match(/^`+$/gm)).toEqual(["````", "````"]);
  expect(text).toMatch(/more lines, which --json has/);
  expect(text.length).toBeLessThan(65_536);
});
