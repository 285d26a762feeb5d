import fc from "fast-check";
import { expect, test } from "vitest";
import { walk } from "../../src/core/doctor/chain.ts";
import { CLUSTER_DIAGNOSES } from "../../src/core/doctor/examine.ts";
import { sampleOf } from "../../src/core/doctor/hosts.ts";
import { tellingLines } from "../../src/core/doctor/logs.ts";
import { LINKS } from "../../src/index.ts";
import { denyingRule, tcp } from "../../src/providers/aws/kinds/ec2/firewall.ts";
import { DEFINITIONS } from "../../src/providers/index.ts";
import { workspace } from "../support/cli.ts";

const ORDER = Object.keys(LINKS);
const diagnosis = (link, problems) => ({ id: link, link, description: "", look: async () => problems });

test("whatever the faults and their order, each machine is named once, at its first broken link", async () => {
  const faults = fc.uniqueArray(fc.tuple(fc.constantFrom(...ORDER), fc.subarray(["a", "b", "c", "d"])), {
    selector: ([link]) => link,
  });
  await fc.assert(
    fc.asyncProperty(faults, async (planted) => {
      const problemsOn = (names) => names.map((name) => ({ machine: { name }, message: "is sick", fix: "" }));
      const { causes } = await walk(
        planted.map(([link, names]) => diagnosis(link, problemsOn(names))),
        {},
      );
      const places = causes.map(({ link }) => ORDER.indexOf(link));
      expect(places).toEqual(places.toSorted((a, b) => a - b));
      for (const name of ["a", "b", "c", "d"]) {
        const first = ORDER.find((link) => planted.some(([at, names]) => at === link && names.includes(name)));
        expect(causes.filter(({ machines }) => machines.includes(name)).map(({ link }) => link)).toEqual(
          first ? [first] : [],
        );
      }
    }),
    { seed: 6 },
  );
});

test("a hundred nodes with one fault are one finding, whose evidence holds no join token", async () => {
  const evidence = ["token abcdef.0123456789abcdef was refused"];
  const problems = Array.from({ length: 100 }, (_, at) => ({
    machine: { name: `n${at}` },
    message: "is out",
    evidence,
  }));
  expect((await walk([diagnosis("admission", problems)], {})).findings).toMatchObject([
    { message: "node n0 is out (likewise n1, n2, n3 and 96 more)", evidence: ["token abcdef.[secret] was refused"] },
  ]);
});

test("a network ACL is blamed only if it lets none of the traffic through", () => {
  const rule = (RuleNumber, RuleAction, CidrBlock) => ({
    RuleNumber,
    RuleAction,
    CidrBlock,
    Egress: true,
    Protocol: "-1",
  });
  const blamed = (...Entries) => denyingRule({ Entries }, "out", tcp(443), "0.0.0.0/0");
  const last = rule(32767, "deny", "0.0.0.0/0");
  expect(blamed(last, rule(10, "deny", "9.9.9.0/24"))).toBe(32767);
  expect(blamed(last, rule(10, "allow", "10.0.0.0/8"))).toBeUndefined();
  expect(blamed(last, rule(20, "allow", "0.0.0.0/0"), rule(10, "deny", "0.0.0.0/0"))).toBe(10);
});

test("no two diagnoses share an id", async () => {
  const own = await Promise.all(DEFINITIONS.map(({ checks }) => checks.doctor.diagnoses()));
  const ids = [...new Set([...own.flat(), ...CLUSTER_DIAGNOSES])].map(({ id }) => id);
  expect(ids).toEqual([...new Set(ids)]);
});

test("a file that locates no cluster is a finding, and a bad --diagnose-after is wrong usage", async () => {
  const space = workspace();
  space.write("apiVersion: slipway/v1\ntarget: local\n");
  expect(await space.refusal("doctor")).toMatchObject([
    { severity: "error", message: expect.stringContaining("name") },
  ]);
  expect((await space.slipway(["apply", "--diagnose-after", "soon"])).exitCode).toBe(64);
  space.remove();
});

test("a sample of a large cluster is bounded, and has every pool and every suspect", () => {
  const pools = fc.array(fc.constantFrom("a", "b", "c", "d"), { minLength: 1, maxLength: 300 });
  fc.assert(
    fc.property(pools, (names) => {
      const nodes = names.map((pool, at) => ({ metadata: { name: `n${at}`, labels: { "slipway/pool": pool } } }));
      const picked = sampleOf(nodes, 6, new Set([nodes.at(-1).metadata.name]));
      expect(new Set(picked).size).toBe(Math.min(nodes.length, 6));
      expect(picked).toContain(nodes.at(-1));
      expect(new Set(picked.map(({ metadata }) => metadata.labels["slipway/pool"]))).toEqual(new Set(names));
    }),
    { seed: 15 },
  );
});

test("a log is quoted by what went wrong, and not by the frames of its stack", () => {
  const log = [
    "panic: failed to open database",
    "",
    "goroutine 88 [running]:",
    "go.uber.org/zap.(*Logger).Panic(0xc00013a380?, {0x124d6ca?, 0x180?})",
    "\tgo.uber.org/zap@v1.27.0/logger.go:285 +0x51",
    "\tat com.example.Error.raise(Error.java:3)",
    "created by main.start in goroutine 1",
  ];
  expect(tellingLines(log)).toEqual(["panic: failed to open database"]);
});
