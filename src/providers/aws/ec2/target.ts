import { DEFAULT_VERSION } from "../../../core/catalog/versions.ts";
import type { TargetDefinition } from "../../../core/target.ts";
import { ec2Machine } from "../catalog/index.ts";
import { ON_AWS } from "../target.ts";
import { builtIns } from "./built-ins.ts";
import { checks } from "./checks/index.ts";
import { type Ec2Spec, fields } from "./fields.ts";

export const ec2: TargetDefinition<Ec2Spec> = {
  ...ON_AWS,
  name: "ec2",
  title: "kubeadm on Amazon EC2",
  fields,
  checks,
  builtIns,
  kubeadm: {
    defaultVersion: DEFAULT_VERSION,
    architectures({ controlPlane, pools }) {
      const machines = [controlPlane.machine, ...pools.flatMap((pool) => pool.machines)];
      // A machine that is newer than the catalogue may be either.
      const names = machines.flatMap((machine) => ec2Machine(machine)?.architecture ?? ["x86_64", "arm64"]);
      return [...new Set(names.map((name) => (name === "x86_64" ? "amd64" : name)))].sort();
    },
    images: async (version) => (await import("./bootstrap/images.ts")).platformImages(version),
  },
  load: async () => (await import("./driver.ts")).implementation,
};
