import { bringsOwnCni } from "../../../core/addons/cni.ts";
import { withPaths } from "../../../core/checks/rule.ts";
import type { Identity } from "../../../core/spec/spec.ts";
import { knownAddon } from "../catalog/eks-addons.ts";
import { ACCOUNTS, needsAws } from "../graph/addon-settings.ts";
import { identityFor } from "./addon-entries.ts";
import type { EksSpec } from "./fields.ts";

export type Account = Pick<Identity, "namespace" | "serviceAccount">;
export type EksIdentity = EksSpec["identities"][number];

/** A namespace has no dot, so no two accounts share this. */
export const identityPart = ({ namespace, serviceAccount }: Account): string => `pod-${namespace}.${serviceAccount}`;

export const usesIrsa = ({ method }: EksIdentity): boolean => method === "irsa";

/** Such an identity leaves an add-on its usual role, and only says how its pods get it. */
export const hasNoRights = ({ role, policies }: EksIdentity): boolean => !role && policies.length === 0;

export const hasOidcProvider = ({ aws, identities }: EksSpec): boolean => aws.oidcProvider || identities.some(usesIrsa);

/** The file's identity for this service account, if that has IRSA. */
export function irsaFor(spec: EksSpec, { namespace, serviceAccount }: Account): EksIdentity | undefined {
  const identity = identityFor(spec, namespace, serviceAccount);
  return identity && usesIrsa(identity) ? identity : undefined;
}

export const CNI_ACCOUNT = { namespace: "kube-system", serviceAccount: "aws-node" };

/** EKS takes one role for IRSA for a whole add-on, which so suits only one that calls AWS as one service account. */
export function soleAccountOf(addon: string): Account | undefined {
  const { namespace = "kube-system", roles = {} } = knownAddon(addon);
  const [serviceAccount, another] = roles === "unknown" ? [] : Object.keys(roles);
  return serviceAccount && !another ? { namespace, serviceAccount } : undefined;
}

interface AddonAccount extends Account {
  addon: string;
  /** The CNI has none. */
  path?: string;
  /** Whether Slipway chooses its rights, and not EKS. */
  isBuiltIn: boolean;
}

/** The service accounts that get their role with their add-on. */
export const addonAccounts = (spec: EksSpec): AddonAccount[] => [
  ...(bringsOwnCni(spec) ? [] : [{ ...CNI_ACCOUNT, addon: "vpc-cni", isBuiltIn: true }]),
  ...withPaths(spec.addons, "addons").flatMap(([{ kind, name }, path]) => {
    const isBuiltIn = kind === "builtIn";
    const account = isBuiltIn ? needsAws(name) && ACCOUNTS[name] : kind === "provided" && soleAccountOf(name);
    return account ? { ...account, addon: name, path, isBuiltIn } : [];
  }),
];

export const addonOf = (spec: EksSpec, { namespace, serviceAccount }: Account): AddonAccount | undefined =>
  addonAccounts(spec).find((each) => each.namespace === namespace && each.serviceAccount === serviceAccount);

/** What to write so that an add-on needs no Pod Identity. */
export function toIrsa(spec: EksSpec, name: string): string {
  const account = addonAccounts(spec).find(({ addon }) => addon === name);
  return account
    ? `add { serviceAccount: ${account.namespace}/${account.serviceAccount}, method: irsa } to identities`
    : 'give each of its service accounts an identity with policies and "method: irsa"';
}

export const builtInsWithPodIdentity = (spec: EksSpec): string[] =>
  spec.addons.flatMap(({ kind, name }) =>
    kind === "builtIn" && needsAws(name) && !irsaFor(spec, ACCOUNTS[name]) ? name : [],
  );
