import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import type { Aws } from "../../client/aws.ts";
import { unless } from "../../client/errors.ts";
import { globalArn } from "../../client/partition.ts";
import { isAdopted, ownership } from "../../client/tags.ts";
import { roleName } from "../../graph/builder.ts";
import { accessEntry } from "../../kinds/eks/access-entry.ts";
import { cluster } from "../../kinds/eks/cluster.ts";
import { getProvider } from "../../kinds/iam/oidc-provider.ts";
import { callerPrincipal, role } from "../../kinds/iam/role.ts";
import type { EksSpec } from "../fields.ts";
import { CALLER_TAG, type Facts } from "../graph/facts.ts";
import { hasOidcProvider } from "../service-accounts.ts";

/** Earlier callers stay, or two people who take turns would lock each other out. Listing one as a user demotes it. */
async function callersOf(aws: Aws, { access }: EksSpec, observed: readonly Live[]): Promise<string[] | undefined> {
  const earlier = liveOf(observed, accessEntry)
    .flatMap(({ props }) => (props.tags?.[CALLER_TAG] ? (props.principalArn ?? []) : []))
    .filter((arn) => !access.users.some(({ principal }) => principal === arn));
  const principalArn = await callerPrincipal(aws).catch(unless(/^AccessDenied/));
  if (!principalArn) return earlier.length > 0 ? earlier : undefined;
  // An entry that someone else made for the caller decides what the caller may do.
  const holder = await accessEntry.holder?.(aws, "", { principalArn });
  const isListed = access.users.some(({ principal }) => principal === principalArn);
  return holder && (!ownership(aws, holder) || (isAdopted(holder) && isListed)) ? earlier : [...earlier, principalArn];
}

async function theirProviderOf(aws: Aws, spec: EksSpec, observed: readonly Live[]): Promise<string | undefined> {
  const issuer = liveOf(observed, cluster)[0]?.outputs.issuer;
  if (!issuer || !hasOidcProvider(spec)) return undefined;
  const arn = globalArn(aws.region, "iam", aws.account, `oidc-provider/${issuer.replace("https://", "")}`);
  const found = await getProvider(aws, arn);
  return found && !ownership(aws, found.tags) ? arn : undefined;
}

/** What the account says about who has access, and as whom. */
export async function accessFacts(aws: Aws, spec: EksSpec, observed: readonly Live[]) {
  const [callers, theirProvider] = await Promise.all([
    callersOf(aws, spec, observed),
    theirProviderOf(aws, spec, observed),
  ]);
  const entryNames = liveOf(observed, accessEntry).map(({ name, props }) => [props.principalArn, name]);
  const hasCniRole = liveOf(observed, role).some(({ name }) => name === roleName(spec.name, spec.region, "cni"));
  return { callers, theirProvider, entryNames: Object.fromEntries(entryNames), hasCniRole } satisfies Partial<Facts>;
}
