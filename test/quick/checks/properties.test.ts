import fc from "fast-check";
import { expect, test } from "vitest";
import { keysOf } from "../../../src/core/catalog/table.ts";
import { AWS_REGIONS, EC2_MACHINES } from "../../../src/providers/aws/catalog/index.ts";
import { AZURE_REGIONS, AZURE_SIZES } from "../../../src/providers/azure/catalog/index.ts";
import { oddFiles } from "../../support/walk/random.ts";
import { check, fileFor } from "../spec/support.ts";

const SEEDED = { seed: 6, numRuns: 150 };

const errorsOf = (text) => check(text).filter(({ severity }) => severity === "error");

test("four lines are a cluster in every region of the catalogue", () => {
  for (const [target, regions] of [
    ["ec2", keysOf(AWS_REGIONS)],
    ["eks", keysOf(AWS_REGIONS)],
    ["aks", keysOf(AZURE_REGIONS)],
  ]) {
    for (const region of regions)
      expect(errorsOf(fileFor(target).replace(/region: .*/, `region: ${region}`))).toEqual([]);
  }
});

test("the next generation of any machine is never refused", () => {
  const next = fc.oneof(
    fc.constantFrom(...keysOf(EC2_MACHINES)).map((name) => ["eks", name.replace(/(?=\.)/, "99")]),
    fc.constantFrom(...keysOf(AZURE_SIZES)).map((name) => ["aks", name.replace(/(_v\d)?$/, "_v99")]),
  );
  fc.assert(
    fc.property(next, ([target, machine]) => {
      const found = check(fileFor(target, `pools: [{ name: a }, { name: b, machine: ${machine} }]`));
      expect(found).toMatchObject([{ rule: "unknown-machine", severity: "warning" }]);
    }),
    SEEDED,
  );
});

test("the range that a fix proposes is large enough", () => {
  const cluster = fc.record({
    target: fc.constantFrom("local", "ec2", "eks", "aks"),
    prefix: fc.integer({ min: 20, max: 32 }),
    nodes: fc.integer({ min: 1, max: 90 }),
  });
  fc.assert(
    fc.property(cluster, ({ target, prefix, nodes }) => {
      const sized = (bits) =>
        check(fileFor(target, `network: { cidr: 10.0.0.0/${bits} }\npools: [{ name: a, min: ${nodes} }]`)).filter(
          ({ rule }) => rule !== "aks-free-tier",
        );
      const [finding] = sized(prefix);
      fc.pre(finding !== undefined);
      expect(sized(/\/(\d+)/.exec(finding.fix)[1])).toEqual([]);
    }),
    SEEDED,
  );
});

test("whatever odd values a file combines, each finding has a fix and the check ends", () => {
  fc.assert(
    fc.property(oddFiles(), (fields) => {
      const findings = check(JSON.stringify(fields));
      for (const { message, fix } of findings)
        expect(`${message} / ${fix}`).toMatch(/^(?!.*(?:undefined|NaN|Infinity)).+ \/ .+$/);
    }),
    { ...SEEDED, numRuns: 300 },
  );
});
