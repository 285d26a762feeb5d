import { afterAll, expect, test } from "vitest";
import { explain } from "../../../src/index.ts";
import { workspace } from "../../support/cli.ts";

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
  expect(names).toEqual(["access.api", "access.api.public", "access.api.allow"]);
});

test("the command prints the reference's text, or the nearest name", async () => {
  expect((await space.slipway(["explain", "network.podCidr"])).stdout).toMatch(/Default +`10\.244\.0\.0\/16`/);
  expect(await space.refusal("explain", "reserved-lable")).toMatchObject([{ fix: 'did you mean "reserved-label"?' }]);
});
