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

export function kops(spec, nodes = {}) {
  const apiVersion = "kops.k8s.io/v1alpha2";
  const subnets = [{ name: "a", zone: "eu-central-1a", type: "Private" }];
  return [
    { apiVersion, kind: "Cluster", metadata: { name: "a.k8s.local" }, spec: { subnets, ...spec } },
    { apiVersion, kind: "InstanceGroup", metadata: { name: "nodes" }, spec: { role: "Node", ...nodes } },
  ];
}

/** A cluster whose control planes have these settings, each in a group of its own. */
export const masters = (spec, ...groups) => [
  kops(spec)[0],
  ...groups.map((group, at) => ({ ...kops({}, { role: "Master", ...group })[1], metadata: { name: `m${at}` } })),
];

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
