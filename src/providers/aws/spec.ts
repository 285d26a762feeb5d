import type { Ec2Spec } from "./ec2/fields.ts";
import type { EksSpec } from "./eks/fields.ts";

export type AwsSpec = Ec2Spec | EksSpec;

export const controlPlaneRightsOf = (spec: AwsSpec) =>
  spec.target === "eks" ? spec.managedControlPlane : spec.controlPlane;

type Named = [arn: string, path: string];

const given = (pairs: [arn: string | undefined, path: string][]) =>
  pairs.filter((pair): pair is Named => pair[0] !== undefined);

export const identityRolesOf = (spec: AwsSpec, wanted: "podIdentity" | "irsa"): Named[] =>
  given(
    (spec.target === "eks" ? spec.identities : []).map(({ role, method }, index) => [
      method === wanted ? role : undefined,
      `identities[${index}].role`,
    ]),
  );

/** The roles of the user's own that are passed to AWS, with their paths. A pod assumes one for IRSA by itself. */
export const theirRolesOf = (spec: AwsSpec): Named[] =>
  given([
    [controlPlaneRightsOf(spec).role, "controlPlane.role"],
    ...spec.pools.map(({ role }, index): [string | undefined, string] => [role, `pools[${index}].role`]),
    ...identityRolesOf(spec, "podIdentity"),
  ]);

/** The same for its keys. */
export const theirKeysOf = ({ encryption }: AwsSpec): Named[] =>
  given([
    [encryption.secrets, "encryption.secrets"],
    [encryption.disks, "encryption.disks"],
  ]);

/** Every subnet of the user's that the file names. */
export function allSubnetsOf({ network: { existing }, pools }: AwsSpec): string[] {
  const ofPools = pools.flatMap(({ subnets }) => (Array.isArray(subnets) ? subnets : []));
  return existing ? [...new Set([...existing.subnetIds, ...(existing.controlPlaneSubnetIds ?? []), ...ofPools])] : [];
}

/** The user's security groups on control planes that are machines of the cluster's own. */
export const controlPlaneGroupsOf = (spec: AwsSpec): string[] =>
  spec.target === "ec2" ? spec.controlPlane.securityGroups : [];
