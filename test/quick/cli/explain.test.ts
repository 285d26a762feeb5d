import { afterAll, expect, test } from "vitest";
import { OTHER_FINDINGS } from "../../../scripts/other-findings.ts";
import { explain } from "../../../src/index.ts";
import { workspace } from "../../support/cli.ts";
import { findingIds } from "../../support/finding-ids.ts";

const space = workspace();
afterAll(space.remove);

test.each([
  ["reserved-label", "reserved-label"],
  ["[reserved-label]", "reserved-label"],
  ["pools[2].diskGiB", "pools[].diskGiB"],
  ["pools.diskgib", "pools[].diskGiB"],
  ["podCidr", "network.podCidr"],
])("%s is explained as %s", async (asked, name) => {
  expect(await explain(asked)).toMatchObject([{ name }]);
});

test("a section is explained with its fields", async () => {
  const names = (await explain("access.api")).map(({ name }) => name);
  expect(names).toEqual(["access.api", "access.api.public", "access.api.allow", "access.api.certificate"]);
});

test("the command prints the reference's text, or the nearest name", async () => {
  expect((await space.slipway(["explain", "network.podCidr"])).stdout).toMatch(/Default +`10\.244\.0\.0\/16`/);
  expect(await space.refusal("explain", "reserved-lable")).toMatchObject([{ fix: 'did you mean "reserved-label"?' }]);
});

test.each([
  ["instanceType", "pools.machine"],
  ["instance type", "pools.machine"],
  ["node pool", "pools"],
  ["IRSA", "identities"],
  ["air-gapped", "artifacts"],
])("the reader's word %j leads to %s", async (word, field) => {
  await expect(explain(word)).rejects.toMatchObject({ findings: [{ fix: expect.stringContaining(`"${field}`) }] });
});

test("every finding that the source raises is explained, and none that it no longer raises", async () => {
  const ids = findingIds();
  const unexplained = [];
  for (const id of ids) {
    const rows = await explain(id).catch(() => []);
    if (!rows.some(({ name, facts }) => name === id && facts.Finds)) unexplained.push(id);
  }
  expect(unexplained, "describe these in scripts/other-findings.ts").toEqual([]);
  const described = Object.values(OTHER_FINDINGS).flatMap(Object.keys);
  expect(described.filter((id, index) => !ids.has(id) || described.indexOf(id) < index)).toEqual([]);
}, 60_000);
