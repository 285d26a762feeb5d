import { readFileSync } from "node:fs";
import fc from "fast-check";
import { parse } from "yaml";
import { exportCluster, parseClusterFile } from "../../../src/index.ts";
import { AUTO_MODE } from "../../support/auto-mode.ts";
import { sample } from "../../support/sampling.ts";
import { isBeyondTerraform } from "../../support/walk/exceptions.ts";
import { validFiles } from "../../support/walk/random.ts";
import { BASES, SAMPLES } from "../../support/walk/samples.ts";

export { TRICKY } from "../../support/walk/samples.ts";

const story = (name) => parse(readFileSync(new URL(`../../fixtures/scenarios/${name}.yaml`, import.meta.url), "utf8"));

export const STORIES = [
  "1-kubeadm-dedicated",
  "2-eks-two-groups",
  "3-kubeadm-ha",
  "4-isolated-region",
  "5-aks-kubenet",
  "6-eks-production",
].map(story);

export const fileOf = (fields) =>
  parseClusterFile(JSON.stringify({ apiVersion: "slipway/v1", name: "shop", ...fields }), "cluster.yaml");

export const exported = (fields, format, options = {}) => exportCluster(fileOf(fields), { format, ...options });

/** The stories, and of each target so many random files that pass their checks. A sample takes `fewer`. */
export const manyFiles = async (each, fewer = each) => [
  ...STORIES,
  AUTO_MODE,
  { ...BASES.ec2, access: { api: { certificate: SAMPLES["access.api.certificate"].values[0] } } },
  ...["eks", "ec2", "aks"].flatMap((target) =>
    sample(
      fc.sample(
        validFiles(target).filter((fields) => !isBeyondTerraform(fields) && !fields.kubernetes?.files),
        { seed: 8, numRuns: each, unbiased: true },
      ),
      fewer,
      target,
    ),
  ),
];
