import { join } from "node:path";
import { expect, test } from "vitest";
import { exported, manyFiles } from "./support/files.ts";
import { PROVIDERS, scratch, tofuIn, writeAll } from "./support/tofu.ts";

const root = scratch();

test("the stories and random files are valid, and as tofu fmt would leave them", async () => {
  const all = await manyFiles(8, 2);
  for (const [index, fields] of all.entries()) {
    const { "providers.tf": providers, ...files } = (await exported(fields, "terraform")).files;
    // A provider takes seconds to start, so modules share the root's. It is the export's own for the first of each cloud.
    writeAll(join(root, `m${index}`), files);
    writeAll(root, {
      [`unused/p${index}.tf`]: providers,
      ...([0, 4].includes(index) && { [`p${index}.tf`]: providers }),
    });
    const required = [
      ...(files["variables.tf"] ?? "").matchAll(/variable "(\w+)" \{\n(?:(?! {2}default) {2}.*\n)+\}/g),
    ];
    const values = required.map(
      ([text, name]) =>
        `  ${name} = ${text.includes("list(") ? '["subnet-0a", "subnet-0b"]' : '"A-long-enough-Secret-1"'}\n`,
    );
    writeAll(root, { [`m${index}.tf`]: `module "m${index}" {\n  source = "./m${index}"\n${values.join("")}}\n` });
  }
  const tofu = tofuIn(root);
  const folders = [...all.keys()].map((index) => `m${index}`);
  expect((await tofu(["fmt", "-check", "-diff", "unused", ...folders], { reject: false })).all).toBe("");
  await tofu(["init", "-plugin-dir", PROVIDERS]);
  tofu.linkProviders();
  const { diagnostics, valid } = JSON.parse((await tofu(["validate", "-json"], { reject: false })).stdout);
  expect(
    diagnostics.map(
      ({ summary, detail, range, snippet }) => `${range?.filename} ${summary}: ${detail} ${snippet?.code}`,
    ),
  ).toEqual([]);
  expect(valid).toBe(true);
});
