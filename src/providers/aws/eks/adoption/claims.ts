import { isDeepStrictEqual } from "node:util";
import { gather } from "../../../../core/util/concurrency.ts";
import { CORE_ADDONS } from "../../catalog/eks-addons.ts";
import type { Aws } from "../../client/aws.ts";
import { ADOPTED_TAG, CLUSTER_TAG, stamped, type Tags } from "../../client/tags.ts";
import { principalPart, resourceName } from "../../graph/builder.ts";
import { CHOICE_TAG, groupName, writeChoice } from "../../graph/facts.ts";
import { NODE_SETTINGS_TAG, nodeSettingsFrom } from "../../kinds/autoscaling/machines.ts";
import { NO_KEYS } from "../../resolve/others-settings.ts";
import { eksEntry, identityFor } from "../addon-entries.ts";
import type { EksSpec } from "../fields.ts";
import { nodeSettingsOf } from "../graph/facts.ts";
import { choose } from "../resolve/choice.ts";
import { identityPart } from "../service-accounts.ts";
import { groupsByPool } from "./pools.ts";
import type { Running } from "./read.ts";

/** The tags that make one of EKS's resources Slipway's. */
export interface Claim {
  /** In words. */
  what: string;
  arn: string;
  tags: Tags;
}

export const claimTags = (aws: Aws, name: string, more: Tags = {}): Tags => ({
  ...stamped(aws, name, more),
  [ADOPTED_TAG]: "true",
});

interface Files {
  spec: EksSpec;
  asItRuns: EksSpec;
}

function groupClaims(aws: Aws, running: Running, { spec, asItRuns }: Files): Promise<Claim[]> {
  return gather([...groupsByPool(running)], async ([name, group]) => {
    const index = spec.pools.findIndex((each) => each.name === name);
    const pool = asItRuns.pools.find((each) => each.name === name);
    if (!pool || index < 0) return undefined;
    const { version = "", subnets = [], nodegroupArn: arn = "", nodegroupName } = group;
    const inUse = running.vpc.subnets.filter(({ SubnetId = "" }) => subnets.includes(SubnetId));
    const zones = [...new Set(inUse.map(({ AvailabilityZone = "" }) => AvailabilityZone))];
    const choice = await choose(aws, pool, `pools[${index}]`, { version, zones });
    const hash = nodeSettingsOf(pool, undefined, asItRuns.encryption.disks);
    const tags = {
      ...claimTags(aws, groupName(aws.cluster, name)),
      ...NO_KEYS,
      [NODE_SETTINGS_TAG]: nodeSettingsFrom(hash, pool.image ? undefined : version, 0),
      [CHOICE_TAG]: writeChoice({ ...choice, zones }),
    };
    return { what: `node group ${nodegroupName}, as the pool ${name}`, arn, tags };
  });
}

const rightsIn = ({ access: { admins, users } }: EksSpec, arn: string) => ({
  isAdmin: admins.includes(arn),
  rows: users.filter(({ principal }) => principal === arn),
});

/** Only where the file gives the very rights that it has, so that adoption takes none away. */
function entryClaims(aws: Aws, { people }: Running, { spec, asItRuns }: Files): Claim[] {
  return people.flatMap(({ principalArn = "", accessEntryArn: arn = "" }) => {
    const rights = rightsIn(asItRuns, principalArn);
    if (!(rights.isAdmin || rights.rows.length > 0) || !isDeepStrictEqual(rights, rightsIn(spec, principalArn)))
      return [];
    const name = resourceName(aws.cluster, `${rights.isAdmin ? "admin" : "user"}-${principalPart(principalArn)}`);
    return { what: `access entry of ${principalArn}`, arn, tags: claimTags(aws, name) };
  });
}

/** The parts that both the cluster and the file have. */
export async function claimsOn(aws: Aws, running: Running, files: Files): Promise<Claim[]> {
  const both = [files.spec, files.asItRuns];
  const addons = running.addons.flatMap(({ addonName: name = "", addonArn: arn = "" }) =>
    CORE_ADDONS.includes(name) || both.every((spec) => eksEntry(spec, name))
      ? { what: `add-on ${name}`, arn, tags: { ...claimTags(aws, name), ...NO_KEYS } }
      : [],
  );
  const identities = running.identities.flatMap(
    ({ namespace = "", serviceAccount = "", associationArn: arn = "", roleArn }) => {
      if (!both.every((spec) => identityFor(spec, namespace, serviceAccount)?.role === roleArn)) return [];
      const name = resourceName(aws.cluster, identityPart({ namespace, serviceAccount }));
      return { what: `Pod Identity of ${namespace}/${serviceAccount}`, arn, tags: claimTags(aws, name) };
    },
  );
  return [...(await groupClaims(aws, running, files)), ...addons, ...entryClaims(aws, running, files), ...identities];
}

export const isUnclaimed = ({ tags = {} }: { tags?: Tags }): boolean => !(CLUSTER_TAG in tags);
