import {
  choice,
  compound,
  converted,
  field,
  list,
  nonEmptyList,
  type Part,
  part,
  type Type,
  text,
  type Values,
} from "../declare.ts";
import type { Identity } from "../spec.ts";
import { dnsLabel, serviceAccount } from "./kubernetes.ts";
import { ACCESS } from "./network.ts";

// Who may do what: people in the cluster, and pods in the cloud.

export const admins = (admin: Type<string>, note: string) =>
  field(list(admin), "Administrators beside the caller.", { ...ACCESS, default: [], note });

/** Without `hasGroups`, the cloud cannot put a user in a Kubernetes group. */
export function users(principal: Type<string>, note: string, hasGroups = true) {
  const parts = {
    principal: part(principal, "The user.", { required: true, note, aliases: "principalArn arn rolearn userarn" }),
    role: part(
      choice(["view", "edit", "admin"], { view: "viewer read readOnly", edit: "editor write" }),
      "What they may do, as with Kubernetes' own roles of these names.",
    ),
    namespaces: part(nonEmptyList(dnsLabel("shop")), "The namespaces to which the role is limited.", {
      otherwise: "the whole cluster",
      aliases: "namespace",
    }),
    groups: part(
      nonEmptyList(text("a group's name", "developers")),
      "Kubernetes groups to put them in, for bindings of your own.",
      { aliases: "kubernetesGroups" },
    ),
  };
  const { groups: _, ...others } = parts;
  const entry = hasGroups ? compound(parts, ["role", "groups"]) : compound(others, ["role"]);
  return field(list(entry as Type<Values<typeof parts>>), "Users who are not administrators.", {
    ...ACCESS,
    default: [],
    aliases: "accessConfig accessEntries iamIdentityMappings",
  });
}

/** `more` are the target's own parts of an entry. */
export function identities<Policy, More extends Record<string, Part<unknown>>>(
  policy: Type<Policy>,
  note: string,
  more: More,
) {
  const takesRole = "role" in more;
  const parts = {
    serviceAccount: part(serviceAccount, "The service account, as namespace/name.", { required: true }),
    ...more,
    policies: part(nonEmptyList(policy), "What it may do.", {
      note,
      aliases: "wellKnownPolicies attachPolicyARNs permissionPolicy permissionPolicyARNs",
    }),
  };
  const written = compound(parts, takesRole ? ["policies", "role", "method"] : ["policies"]) as Type<{
    serviceAccount: string;
    policies?: Policy[];
  }>;
  const identity = converted(written, ({ serviceAccount: both, policies = [], ...rest }) => {
    const [namespace = "", serviceAccount = ""] = both.split("/");
    return { namespace, serviceAccount, ...rest, policies } as Identity<Policy> & Values<More>;
  });
  return field(list(identity), "Cloud permissions for service accounts.", {
    default: [],
    aliases: "iam serviceAccounts podIdentityAssociations",
    edit: "in place",
    rehearsal: "left out: identities",
  });
}
