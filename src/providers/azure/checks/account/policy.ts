import { resolve } from "../../../../core/engine/resource.ts";
import { stamped, type Tags } from "../../../../core/engine/tags.ts";
import type { Passed } from "../../../../core/passthrough/model.ts";
import { pathOf } from "../../client/arm.ts";
import { unlessStatus } from "../../client/errors.ts";
import { cluster } from "../../kinds/cluster.ts";
import { clusterMembers } from "../../kinds/cluster-members.ts";
import type { ClusterProps } from "../../kinds/cluster-props.ts";
import { armBody } from "../../kinds/fields.ts";
import { identity } from "../../kinds/identity.ts";
import { securityGroup, virtualNetwork } from "../../kinds/network.ts";
import { asProfile } from "../../kinds/pool-members.ts";
import { getGroup, resourceGroup } from "../../kinds/resource-group.ts";
import type { AzureRule } from "./rule.ts";

interface Evaluation {
  evaluationResult?: string;
  effectDetails?: { policyEffect?: string };
  policyInfo?: { policyAssignmentId?: string; policyDefinitionReferenceId?: string };
  evaluationDetails?: { evaluatedExpressions?: { path?: string; expression?: string; targetValue?: unknown }[] };
}

const JUDGED = [resourceGroup, securityGroup, virtualNetwork, identity, cluster];

/** By the path that a policy tests: the field of the file behind it, and what that has to become. */
const REMEDIES: [tested: RegExp, path: string, fix: string][] = [
  [/enablePrivateCluster/i, "access.api.public", "write `access: { api: { public: false } }`"],
  [/authorizedIPRanges/i, "access.api.allow", "list who may reach the API in access.api.allow"],
  [/^tags/i, "tags", "add the tag that it asks for"],
  [/^location$/i, "region", "use a region that it allows"],
  [/vmSize/i, "pools", "use a machine that it allows"],
  [/securityRules/i, "access.ssh.allow", "admit fewer addresses, or use a subnet of your own in network.existing"],
  [/subnets/i, "network", "use a subnet of your own in network.existing"],
];

function findingOf({ policyInfo = {}, evaluationDetails }: Evaluation, what: string) {
  const { policyAssignmentId = "", policyDefinitionReferenceId: part } = policyInfo;
  const tests = (evaluationDetails?.evaluatedExpressions ?? [])
    .map(({ path, expression, targetValue }) => ({ path: path || expression || "", targetValue }))
    .filter(({ path }) => path !== "type");
  const [, path, fix = "make the file meet it"] =
    REMEDIES.find(([tested]) => tests.some((each) => tested.test(each.path))) ?? [];
  return {
    // The body is not yet whole, and another policy may mend it on its way, as by adding a tag.
    severity: "warning" as const,
    path,
    message: `the policy ${policyAssignmentId.split("/").at(-1)}${part ? ` (${part})` : ""} is likely to deny ${what}`,
    evidence: tests.map(({ path, targetValue }) => `it tests ${path} against ${JSON.stringify(targetValue)}`),
    fix: `${fix}, or ask for an exemption from ${policyAssignmentId}`,
  };
}

export const policies: AzureRule = {
  id: "azure-policy",
  description: "Warns that Azure Policy is likely to deny a new cluster, its group, its network or its identities",
  looksAt: "the policies",
  async *check({ client, diff }) {
    const created = diff.intents.flatMap(({ action, resource }) => {
      const kind = JUDGED.find(({ name }) => name === resource.kind);
      return action === "create" && kind ? { ...resource, type: kind.type, apiVersion: kind.apiVersion } : [];
    });
    if (created.length === 0) return;
    const subscription = `/subscriptions/${client.subscription}`;
    const home = (await getGroup(client)) ? client.groupId : subscription;
    const denials = created.map(async ({ kind, name, props, type, apiVersion }) => {
      const isGroup = kind === resourceGroup.name;
      const own = armBody({
        ...(resolve(props, ({ resource }) => `${client.groupId}/providers/${resource}`) as object),
        tags: stamped(client, name, props.tags as Tags),
        "identity.userAssignedIdentities": undefined,
        "servicePrincipalProfile.secret": undefined,
      });
      const { agentPoolProfiles: pools } = (own.properties ?? {}) as Partial<ClusterProps>;
      const body = pools
        ? clusterMembers.lay(armBody({ agentPoolProfiles: pools.map(asProfile) }, own), props.passed as Passed)
        : own;
      const resourceContent = {
        ...body,
        name,
        type: isGroup ? "Microsoft.Resources/subscriptions/resourceGroups" : type,
      };
      const id = `${isGroup ? subscription : home}/providers/Microsoft.PolicyInsights/checkPolicyRestrictions`;
      // Few roles may ask, and what a policy denies is denied before it costs anything.
      const reply = await client
        .send("POST", pathOf({ id, apiVersion: "2024-10-01" }), {
          body: { resourceDetails: { resourceContent, apiVersion } },
        })
        .catch(unlessStatus(400, 403, 404, 409));
      const { contentEvaluationResult: result } = (reply?.body ?? {}) as {
        contentEvaluationResult?: { policyEvaluations?: Evaluation[] };
      };
      return (result?.policyEvaluations ?? [])
        .filter(
          ({ evaluationResult, effectDetails }) =>
            evaluationResult === "NonCompliant" && /^deny$/i.test(effectDetails?.policyEffect ?? "deny"),
        )
        .map((each) => findingOf(each, `the ${kind} ${name}`));
    });
    // A policy on regions or tags denies them all, and is named once.
    const all = (await Promise.all(denials)).flat();
    yield* all.filter(({ fix }, index) => all.findIndex((each) => each.fix === fix) === index);
  },
};
