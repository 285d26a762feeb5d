import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { definitionOf } from "../../src/providers/index.ts";
import { ROOT } from "../support/cli.ts";
import { exported, STORIES } from "./support/files.ts";
import { cutOff, scratch, TOOLS } from "./support/tofu.ts";

const root = scratch();

const DEFAULTS = [
  { name: "eks", target: "eks", region: "eu-central-1", addons: ["storage", "autoscaler", "external-dns"] },
  { name: "aks", target: "aks", region: "westeurope", pools: [{ name: "system" }, { name: "web" }] },
];

test("the security page gives the reason for each of Checkov's findings, and for no other", async () => {
  for (const fields of [...STORIES, ...DEFAULTS]) {
    for (const format of definitionOf(fields).exports.formats) {
      await exported(fields, format, { output: join(root, `${fields.target}-${fields.name}-${format}`) });
    }
  }
  const flags = ["--skip-download", "--quiet", "--compact", "--soft-fail", "--output", "json"];
  const { stdout } = await cutOff(
    join(TOOLS, "checkov/bin/checkov"),
    ["--directory", root, ...flags, "--framework", "terraform", "cloudformation", "arm"],
    { env: { CKV_SKIP_PACKAGE_UPDATE_CHECK: "true" } },
  );
  const reports = JSON.parse(stdout);
  expect(reports.map(({ check_type, summary }) => [check_type, summary.parsing_errors]).sort()).toEqual([
    ["arm", 0],
    ["cloudformation", 0],
    ["terraform", 0],
  ]);
  const failed = reports.flatMap(({ results }) => results.failed_checks);
  const explained = new Set(readFileSync(join(ROOT, "docs/security.md"), "utf8").match(/CKV2?_\w+/g));
  const unexplained = failed.filter(({ check_id }) => !explained.has(check_id));
  expect(
    [
      ...new Map(
        unexplained.map((each) => [each.check_id, `${each.check_id} ${each.resource}: ${each.check_name}`]),
      ).values(),
    ].sort(),
  ).toEqual([]);
  expect([...explained].filter((id) => !failed.some(({ check_id }) => check_id === id))).toEqual([]);
});
