import type { Tags } from "../engine/tags.ts";
import type { Finding } from "../util/error.ts";
import type { OldOwner } from "./running.ts";

/** Keys in which teams and modules say what manages a resource. */
const ABOUT_OWNERS = /^(managed|created|provisioned|deployed)[-_ ]?by$|^(provisioner|iac|tool)$/i;

/** Such a tag would be wrong on what Slipway makes. */
export const isAboutOwner = (key: string, value: string): boolean =>
  tagOf({ [key]: value }, /terraform|tofu|terragrunt|pulumi|crossplane/i) !== undefined;

function tagOf(tags: Tags, tool: RegExp): string | undefined {
  return Object.keys(tags).find((key) => tool.test(key) || (ABOUT_OWNERS.test(key) && tool.test(tags[key] ?? "")));
}

/**
 * The owner of a cluster that has no tag of one of its cloud's own tools. Terraform sets no tag of its own, so it is the
 * guess. `types` are Terraform's for the resources that are adopted.
 */
export function ownerOnAnyCloud(tags: Tags, types: string[]): OldOwner {
  const [ofPulumi, ofCrossplane] = [tagOf(tags, /pulumi/i), tagOf(tags, /crossplane/i)];
  if (ofPulumi) {
    const steps = [
      "Run `pulumi state delete URN` for the cluster's parts and then for the cluster.",
      "Take them out of the program, until `pulumi preview` neither creates nor deletes anything.",
    ];
    return { tool: "Pulumi", tag: ofPulumi, steps };
  }
  if (ofCrossplane) {
    const steps = ['Set `managementPolicies: ["Observe"]` on the cluster and on each of its parts, and delete those.'];
    return { tool: "Crossplane", tag: ofCrossplane, steps };
  }
  const steps = [
    "Put a block like these in the place of each resource, with its own NAME, or with `module.NAME` for a whole module:",
    ...types.flatMap((type) => ["removed {", `  from = ${type}.NAME`, "  lifecycle { destroy = false }", "}"]),
    "Give what refers to them a data source, and apply only a plan that says 0 to destroy.",
  ];
  return { tool: "Terraform or OpenTofu", tag: tagOf(tags, /terraform|tofu|terragrunt/i), steps };
}

export const oldOwnerFinding = (name: string, { tool, tag, steps }: OldOwner): Finding => ({
  rule: "old-owner",
  severity: "warning",
  message: tag
    ? `${tool} made the cluster ${name}, says its tag ${tag}, and can still change it or delete its nodes`
    : `no tag says what made the cluster ${name}; if ${tool} did, that can still change it or delete its nodes`,
  evidence: steps,
  fix: "once the cluster is adopted, take these steps, which make that tool let go and delete nothing",
});
