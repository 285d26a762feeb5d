import { type Addon, fingerprintOf } from "../../../core/addons/addon.ts";
import { outputsOf } from "../../../core/addons/recipes.ts";
import type { Identity } from "../../../core/spec/spec.ts";
import { ACCOUNTS, needsAws } from "../graph/addon-settings.ts";
import { roleName } from "../graph/builder.ts";
import type { EksSpec } from "./fields.ts";

type Account = Pick<Identity, "namespace" | "serviceAccount">;

/** A namespace has no dot, so no two accounts share this. */
export const identityPart = ({ namespace, serviceAccount }: Account): string => `pod-${namespace}.${serviceAccount}`;

export const usesIrsa = ({ method }: EksSpec["identities"][number]): boolean => method === "irsa";

export const CNI_ACCOUNT = { namespace: "kube-system", serviceAccount: "aws-node" };

/** The service accounts to which Slipway gives a role by itself. */
export const builtInAccounts = ({ addons }: EksSpec): Account[] => [
  CNI_ACCOUNT,
  ...addons.flatMap(({ kind, name }) => (kind === "builtIn" && needsAws(name) ? ACCOUNTS[name] : [])),
];

/** Whether an identity can take the place of such a role. */
export const bringsRole = (identity: EksSpec["identities"][number]): boolean =>
  identity.role !== undefined && !usesIrsa(identity);

const serviceAccountOf = (
  { namespace, serviceAccount: name, labels }: EksSpec["identities"][number],
  annotations?: Record<string, string>,
) => ({
  apiVersion: "v1",
  kind: "ServiceAccount",
  metadata: { name, namespace, ...(labels && { labels }), ...(annotations && { annotations }) },
});

/** With IRSA, a pod gets its role only if its service account names that role. Others are made for their labels. */
export function irsaAccounts(spec: EksSpec): Addon[] {
  const accounts = spec.identities.filter((identity) => usesIrsa(identity) || identity.labels);
  if (accounts.length === 0) return [];
  const namespaces = [...new Set(accounts.map(({ namespace }) => namespace))].map((name) => ({
    apiVersion: "v1",
    kind: "Namespace",
    metadata: { name },
  }));
  const objects = [...namespaces, ...accounts.map((account) => serviceAccountOf(account))];
  const complete: Addon["complete"] = (built) => [
    ...namespaces,
    ...accounts.map((account) => {
      if (!usesIrsa(account)) return serviceAccountOf(account);
      const role = roleName(spec.name, spec.region, identityPart(account));
      const arn = account.role ?? outputsOf<{ arn: string }>(built, "aws.role", role).arn;
      return serviceAccountOf(account, { "eks.amazonaws.com/role-arn": arn });
    }),
  ];
  const addon = { name: "slipway-identities", path: "identities", builtIn: true, namespace: "kube-system" };
  const theirRoles = accounts.some(({ role }) => role) ? [accounts.map(({ role = "" }) => role)] : [];
  return [{ ...addon, objects, complete, fingerprint: fingerprintOf(objects, ...theirRoles) }];
}
