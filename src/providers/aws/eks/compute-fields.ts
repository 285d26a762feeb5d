import { compound, field, flag, list, map, part, text } from "../../../core/spec/declare.ts";
import { policy } from "../iam-fields.ts";

export const autoMode = field(
  flag,
  "EKS launches nodes as pods need them, and runs their network, disks and load balancers. Write `pools: []` to have only those nodes.",
  {
    otherwise: "off, unless someone else has turned it on",
    aliases: "autoModeConfig computeConfig clusterComputeConfig",
    edit: "in place",
    rehearsal: "left out: Auto Mode",
  },
);

export const nodePolicies = field(
  list(policy),
  "What the nodes of Karpenter, Auto Mode and Fargate may do in the cloud, beyond joining and pulling images.",
  { default: [], note: "As in `identities`.", edit: "in place", rehearsal: "left out: identities" },
);

// These are Kubernetes' own forms, in which `*` and `?` may stand for any part.
const namespace = text("a namespace, which may hold * and ?", "jobs", /^(?!-)[a-z0-9*?-]{1,63}(?<!-)$/);
const labelKey = text("a label's key", "size", /^[\w./*?-]{1,127}$/);
const labelValue = text("a label's value", "small", /^[\w.*?-]{1,63}$/);

const tagKey = text(
  "a tag's key that starts with neither aws: nor slipway-",
  "team",
  /^(?!aws:|slipway-|kubernetes\.io\/)[\w .:/=+@-]{1,128}$/i,
);
const tagValue = text("a tag's value", "payments", /^[\w .:/=+@-]{0,256}$/);

export const ownTags = (of: string) =>
  part(map(tagKey, tagValue), `Tags for ${of}, which override the file's \`tags\`.`);

const selector = compound({
  namespace: part(namespace, "The pods' namespace. `*` stands for any text, and `?` for one character.", {
    required: true,
  }),
  labels: part(map(labelKey, labelValue), "Labels that a pod must have as well.", { default: {} }),
  tags: ownTags("its Fargate profile"),
});

export const fargate = field(list(selector), "The pods that run on Fargate, each on a machine of its own.", {
  default: [],
  aliases: "fargateProfiles",
  edit: "in place",
  rehearsal: "left out: Fargate",
});
