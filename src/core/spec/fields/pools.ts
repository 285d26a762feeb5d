import {
  choice,
  converted,
  type FieldSet,
  field,
  flag,
  group,
  list,
  map,
  type Shape,
  type Type,
  text,
  whole,
} from "../declare.ts";
import type { Pool } from "../spec.ts";
import { dnsLabel, labelKey, labelValue, taint } from "./kubernetes.ts";
import { ZONES, zoneNames } from "./network.ts";

export const machineType = (example: string) => text("a machine type", example, /^[A-Za-z][\w.-]*$/);
export const disk = whole(1, 65_536, 50);
const nodes = whole(0, 5000, 2);

export const controlPlane = <F extends FieldSet>(fields: F) =>
  group("The nodes that run the API and etcd.", fields, { aliases: "master masters servers" });

const majority: Type<1 | 3 | 5> = {
  kind: "whole",
  least: 1,
  most: 5,
  only: [1, 3, 5],
  example: 3,
  expects: "1, 3 or 5, so that etcd can form a majority",
};

export const count = field(
  majority,
  "How many control planes. Three survive the loss of one, and five the loss of two.",
  { aliases: "replicas size nodes", edit: "in place", rehearsal: "scaled" },
);

export const pools = <Own>(pool: Type<Own>) =>
  field(list(pool as Type<Own & Pool>), "Node pools: groups of workers that are alike.", {
    ifAbsent: [{ name: "general" }],
    otherwise: "one pool, `general`, of 2",
    ifBlank: 'add a pool; or write "pools: []" for none, or remove the line for the default pool',
    aliases:
      "nodeGroups managedNodeGroups eksManagedNodeGroups selfManagedNodeGroups nodePools agentPools agentPoolProfiles instanceGroups workers nodes",
    edit: "in place",
    rehearsal: "kept",
  });

export const name = field(dnsLabel("general"), "The pool's name.", {
  required: true,
  edit: "new nodes",
  rehearsal: "kept",
});

export const machines = (type: Type<string | string[]>, byDefault: string) =>
  field(
    converted(type, (written) => [written].flat()),
    "The instance type, or on Azure the VM size.",
    {
      key: "machine",
      default: [byDefault],
      aliases: "instanceType instanceTypes instanceSelector machineType vmSize type",
      edit: "new nodes",
      rehearsal: "left out: machine types",
    },
  );

type Sizes = { min: number; max?: number; desired?: number };
const SIZE = { edit: "in place", rehearsal: "scaled" } as const;

export const SIZES = {
  min: field(nodes, "The fewest nodes.", {
    ...SIZE,
    default: ({ max, desired }: Sizes) => (max === undefined ? (desired ?? 2) : Math.min(1, max, desired ?? 1)),
    otherwise: "1 if `max` is set, else `desired`, else 2",
    aliases: "minSize minCount minNodes minimum",
  }),
  max: field(nodes, "The most nodes.", {
    ...SIZE,
    default: ({ min, desired = 0 }: Sizes) => Math.max(min, desired),
    otherwise: "`desired`, else `min`",
    aliases: "maxSize maxCount maxNodes maximum",
  }),
  desired: field(
    nodes,
    "How many nodes to start with. An edit resizes the pool, and otherwise the autoscaler owns its size.",
    {
      ...SIZE,
      otherwise: "`min`",
      aliases: "replicas count size nodes nodeCount desiredCapacity desiredSize",
    },
  ),
};

export const spot = field(flag, "Use spot instances, which are cheaper and which the cloud can reclaim.", {
  default: false,
  aliases: "preemptible capacityType",
  edit: "new nodes",
  rehearsal: "left out: spot capacity",
});

/** The first is the default. */
export const os = <const T extends string>(systems: [T, ...T[]], aliases?: Shape["aliases"]) =>
  field<T>(choice(systems, aliases), "The operating system.", {
    default: systems[0],
    aliases: "amiFamily amiType osSku osType",
    edit: "new nodes",
    rehearsal: "left out",
  });

export const diskGiB = field(disk, "The size of each node's disk.", {
  aliases: "disk diskSize diskSizeGb volumeSize rootVolumeSize osDiskSizeGb",
  edit: "new nodes",
  rehearsal: "left out: disks",
});

export const maxPods = field(whole(1, 5000, 110), "The most pods on one node.", {
  otherwise: "the target's own",
  aliases: "maxPodsPerNode",
  edit: "new nodes",
  rehearsal: "kept",
});

export const zones = (example: string) =>
  field(zoneNames(example), "The zones that its nodes run in.", {
    ...ZONES,
    otherwise: "the cluster's",
    edit: "new nodes",
  });

export const LABELS_AND_TAINTS = {
  labels: field(map(labelKey, labelValue), "Labels on each node.", {
    default: {},
    aliases: "nodeLabels",
    edit: "in place",
    rehearsal: "kept",
  }),
  taints: field(list(taint), "Taints on each node, as key=value:Effect or key:Effect.", {
    default: [],
    aliases: "nodeTaints",
    edit: "in place",
    rehearsal: "kept",
  }),
};

export const tagsOf = (whose: string) =>
  field(
    map(text("text", "team", /^/), text("text", "web", /^/)),
    `Tags for ${whose} own resources, which override the file's \`tags\`.`,
    {
      default: {},
      aliases: "cloudLabels",
      edit: "in place",
      rehearsal: "left out: tags",
    },
  );

export const tags = tagsOf("the pool's");

export const policies = <Policy>(policy: Type<Policy>, note: string) =>
  field(list(policy), "What its nodes may do in the cloud, beyond joining and pulling images.", {
    default: [],
    note,
    aliases:
      "iam withAddonPolicies attachPolicy attachPolicyARNs additionalPolicies externalPolicies iamRoleAdditionalPolicies",
    edit: "new nodes",
    rehearsal: "left out: identities",
  });

const script = converted(text("a script", "echo hello", /^/), (written) => (written.trim() ? written : undefined));

export const preBootstrap = field(script, "A script that runs on each node before it joins.", {
  aliases: "userData overrideBootstrapCommand preBootstrapCommands preKubeadmCommands",
  edit: "new nodes",
  rehearsal: (given, pool: { os?: string }) => (pool.os === "debian" ? given : undefined),
});
