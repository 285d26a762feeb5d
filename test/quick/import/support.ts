import { join } from "node:path";
import { afterAll } from "vitest";
import { parse } from "yaml";
import { importFile } from "../../../src/index.ts";
import { workspace } from "../../support/cli.ts";
import { check, useCatalogueDay } from "../spec/support.ts";

export const eksctl = (more = {}) => ({
  ...{ apiVersion: "eksctl.io/v1alpha5", kind: "ClusterConfig", metadata: { name: "a", region: "eu-central-1" } },
  ...more,
});

export const errorsOf = (text) => check(text).filter(({ severity }) => severity !== "warning");

export function useImport() {
  useCatalogueDay();
  const space = workspace();
  afterAll(space.remove);
  async function imported(content) {
    space.write(content, "theirs.yaml");
    const { text, findings } = await importFile(join(space.folder, "theirs.yaml"));
    return { text, file: parse(text), of: (rule) => findings.filter((finding) => finding.rule === rule) };
  }
  return { space, imported };
}
