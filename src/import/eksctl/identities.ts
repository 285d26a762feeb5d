import type { Draft } from "../draft.ts";
import type { Setting } from "../setting.ts";
import { policiesOf } from "./policies.ts";

/** With neither a role nor policies for one, it is a mere ServiceAccount. */
function identity(account: Setting, fields: Draft, role: Setting, policies: unknown[]) {
  if (role.exists) return account.as({ ...fields, role }) ?? [];
  if (policies.length > 0) return account.as({ ...fields, policies, tags: account.get("tags") }) ?? [];
  return account.lose("list a manifest of the ServiceAccount under addons") ?? [];
}

function associationOf(association: Setting, region?: string) {
  association.skip("createServiceAccount", "permissionPolicyName");
  association.skipIf({ disableSessionTags: false });
  const name = `${association.get("namespace").text() ?? "default"}/${association.get("serviceAccountName").text()}`;
  const keys = {
    arns: association.get("permissionPolicyARNs"),
    document: association.get("permissionPolicy"),
    switches: association.get("wellKnownPolicies"),
  };
  return identity(association, { serviceAccount: name }, association.get("roleARN"), policiesOf(keys, region));
}

function serviceAccountOf(account: Setting, region?: string) {
  account.skip("status", "roleOnly");
  const metadata = account.get("metadata");
  const name = `${metadata.get("namespace").text() ?? "default"}/${metadata.get("name").text()}`;
  const keys = {
    arns: account.get("attachPolicyARNs"),
    document: account.get("attachPolicy"),
    switches: account.get("wellKnownPolicies"),
  };
  // The network plugin has its rights already.
  if (name === "kube-system/aws-node") return account.skip() ?? [];
  const fields = {
    serviceAccount: name,
    method: "irsa",
    labels: metadata.get("labels"),
  };
  return identity(account, fields, account.get("attachRoleARN"), policiesOf(keys, region));
}

export function identitiesOf(iam: Setting, region?: string): { identities: unknown[]; boundaries: Setting[] } {
  const [accounts, associations] = [iam.get("serviceAccounts").items(), iam.get("podIdentityAssociations").items()];
  const ofAccounts = accounts.flatMap((account) => serviceAccountOf(account, region));
  const provider = iam.get("withOIDC");
  if (provider.flag() && ofAccounts.length === 0) {
    const message = "the cluster gets its OIDC provider once an identity uses IRSA";
    provider.note(message, "list service accounts under identities, with method: irsa");
  }
  return {
    identities: [...ofAccounts, ...associations.flatMap((association) => associationOf(association, region))],
    boundaries: [
      ...accounts.map((account) => account.get("permissionsBoundary")),
      ...associations.map((association) => association.get("permissionsBoundaryARN")),
    ],
  };
}
