import { knownAddon } from "../../providers/aws/catalog/eks-addons.ts";
import { MANAGED_SETS } from "../../providers/aws/iam-fields.ts";
import { type Draft, textsBy } from "../draft.ts";
import { Carried, type Setting } from "../setting.ts";
import { ANY_ZONE, policiesOf } from "./policies.ts";

/** The rights of one service account. */
export interface Identity {
  from: Setting;
  serviceAccount: string;
  method?: "irsa";
  role?: Setting;
  policies: unknown[];
  labels?: Setting;
  tags?: Setting;
}

/** Slipway gives these their roles without asking EKS. */
const OF_BUILT_INS = new Map([
  ["vpc-cni", { "aws-node": ["AmazonEKS_CNI_Policy"] }],
  ["external-dns", { "external-dns": [ANY_ZONE, "AmazonRoute53FullAccess"] }],
]);

/** The service accounts of an add-on, each with the policies that it gets unasked. */
export function usualRightsOf(addon: string): Map<string, string[]> {
  const { namespace = "kube-system", roles } = knownAddon(addon);
  const byName = OF_BUILT_INS.get(addon) ?? (typeof roles === "object" ? roles : {});
  return new Map(Object.entries(byName).map(([name, policies]) => [`${namespace}/${name}`, policies]));
}

/** Whether each policy is among these, by its ARN or as a well-known set. AWS adds V2 to a policy's successor. */
export const areAmong = (policies: unknown[], usual: string[]): boolean =>
  policies.every((policy) => {
    const text = String(policy instanceof Carried ? policy.value : (policy as Setting).peek());
    const name = MANAGED_SETS.get(text) ?? text.replace(/^arn:[\w-]+:iam::aws:policy\/|V2$/g, "");
    return usual.some((each) => each === name || each === `service-role/${name}`);
  });

/** `arns` and `document` are the keys under which it has these. */
export const rightsIn = (owner: Setting, arns: string, document: string, region?: string): unknown[] =>
  policiesOf(
    { arns: owner.get(arns), document: owner.get(document), switches: owner.get("wellKnownPolicies") },
    region,
  );

export function skipRoleName(name: Setting): void {
  const message = "roles are named after their cluster and their use, and have none of the names in this file";
  name.differs(message, "change what names such a role, as a bucket's policy may; `slipway plan` shows the names");
}

export function associationOf(from: Setting, region?: string): Identity {
  from.skip("createServiceAccount", "permissionPolicyName");
  from.skipIf({ disableSessionTags: false });
  skipRoleName(from.get("roleName"));
  return {
    from,
    serviceAccount: `${from.get("namespace").text() ?? "default"}/${from.get("serviceAccountName").text() ?? ""}`,
    role: from.get("roleARN").unless(),
    policies: rightsIn(from, "permissionPolicyARNs", "permissionPolicy", region),
    tags: from.get("tags"),
  };
}

function serviceAccountOf(from: Setting, region?: string): Identity {
  from.skip("status");
  skipRoleName(from.get("roleName"));
  if (from.get("roleOnly").flag()) {
    const message = "Slipway makes the ServiceAccount of an identity too, and annotates it with its role";
    from.get("roleOnly").differs(message, "tell its chart not to create one");
  }
  const [metadata, role] = [from.get("metadata"), from.get("attachRoleARN").unless()];
  role?.note("a role of your own has to trust the new cluster's OIDC provider", "add that to its trust policy");
  return {
    ...{ from, role, method: "irsa", labels: metadata.get("labels"), tags: from.get("tags") },
    serviceAccount: `${metadata.get("namespace").text() ?? "default"}/${metadata.get("name").text() ?? ""}`,
    policies: rightsIn(from, "attachPolicyARNs", "attachPolicy", region),
  };
}

export const identitiesIn = (iam: Setting, region?: string): Identity[] => [
  ...iam
    .get("serviceAccounts")
    .items()
    .map((account) => serviceAccountOf(account, region)),
  ...iam
    .get("podIdentityAssociations")
    .items()
    .map((association) => associationOf(association, region)),
];

/** With neither a role nor policies for one, it is a mere ServiceAccount. */
export function entryOf({ from, serviceAccount, method, role, policies, labels, tags }: Identity): unknown {
  if (!role && policies.length === 0) return from.lose("list a manifest of the ServiceAccount under addons");
  const rights: Draft = role ? { role } : { policies, tags: tags && textsBy(tags) };
  return from.as({ serviceAccount, method, labels: labels && textsBy(labels), ...rights });
}
