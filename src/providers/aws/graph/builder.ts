import { declare } from "../../../core/engine/kind.ts";
import type { Resource } from "../../../core/engine/resource.ts";
import { fit, shortHash } from "../../../core/util/names.ts";
import type { AwsSpec } from "../spec.ts";

/** Short enough for a launch template. Kinds with a lower limit shorten it further. */
export const resourceName = (cluster: string, part: string): string => fit(`${cluster}-${part}`, 128);

/** IAM is global, so a role's name holds the region. */
export const roleName = (cluster: string, region: string, part: string): string =>
  fit(resourceName(cluster, `${region}-${part}`), 64);

/** Ends the name of what is made for a principal. Two ARNs can end in the same name. */
export const principalPart = (arn: string): string =>
  `${arn.split(/[:/]/).at(-1)?.replaceAll(",", "-")}-${shortHash(arn, 5)}`;

export type Builder = ReturnType<typeof builder>;

/** Collects the graph of one cluster on AWS. `tags` are the user's. */
export function builder({ name, region, tags, aws }: AwsSpec) {
  const resources: Resource[] = [];
  const add: typeof declare = (...declaration) => {
    const resource = declare(...declaration);
    resources.push(resource);
    return resource;
  };
  const named = (part: string) => resourceName(name, part);
  return { cluster: name, region, tags, boundary: aws.permissionsBoundary, resources, add, named };
}
