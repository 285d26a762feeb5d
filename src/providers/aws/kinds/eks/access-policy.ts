import {
  AssociateAccessPolicyCommand,
  DisassociateAccessPolicyCommand,
  paginateListAssociatedAccessPolicies,
} from "@aws-sdk/client-eks";
import { IN_THE_NAME, risksWhere } from "../../../../core/engine/kind.ts";
import { FREE } from "../../../../core/plan/meters.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { allPages } from "../../client/reading.ts";
import { ownership } from "../../client/tags.ts";
import { anyOrder, awsKind } from "../kind.ts";
import { entryId, isInUse, listEntries } from "./access-entry.ts";
import { EKS_LAG } from "./common.ts";

interface Props {
  principalArn: string;
  policyArn: string;
  /** None: the whole cluster. */
  namespaces: string[];
}

export const accessPolicyName = (entry: string, policyArn: string): string => `${entry}/${policyArn.split("/").at(-1)}`;

const found = (name: string, props: Props) => ({
  name,
  id: `${props.policyArn} for ${props.principalArn}`,
  props,
  outputs: {},
  uses: [entryId(props.principalArn)],
});

export const scopeOf = (namespaces: string[]) =>
  namespaces.length > 0 ? { type: "namespace" as const, namespaces } : { type: "cluster" as const };

const widens = (from: string[] = [], to: string[] = []) =>
  from.length > 0 && (to.length === 0 || to.some((namespace) => !from.includes(namespace)));

export function policiesOf({ eks, cluster: clusterName }: Aws, principalArn: string) {
  const pages = paginateListAssociatedAccessPolicies({ client: eks }, { clusterName, principalArn });
  return allPages(pages, (page) => page.associatedAccessPolicies).catch(unlessAbsent);
}

async function associate({ eks, cluster: clusterName }: Aws, name: string, props: Props) {
  const { principalArn, policyArn, namespaces } = props;
  const accessScope = scopeOf(namespaces);
  await eks.send(new AssociateAccessPolicyCommand({ clusterName, principalArn, policyArn, accessScope }));
  return found(name, props);
}

export const accessPolicy = awsKind<Props, object>({
  name: "aws.eks-access-policy",
  seconds: 1,
  fields: { namespaces: anyOrder("update"), principalArn: IN_THE_NAME, policyArn: IN_THE_NAME },
  usage: FREE,
  permissions: {
    always: [["eks", "eks", "ListAssociatedAccessPolicies"]],
    create: [["eks", "eks", "AssociateAccessPolicy"]],
    later: [["eks", "eks", "DisassociateAccessPolicy"]],
    unseenOffline: true,
  },
  risks: ({ action, live, wanted, observed }) =>
    risksWhere({
      exposure:
        action === "create"
          ? isInUse(observed)
          : action === "update" && widens(live?.props.namespaces, wanted.namespaces),
    }),
  tolerates: [...EKS_LAG, [/^ResourceNotFoundException/, 60]],
  find: async (aws) =>
    gather(await listEntries(aws), async ({ principalArn = "", type, tags }) => {
      const owner = ownership(aws, tags);
      if (!owner || type !== "STANDARD") return undefined;
      const policies = await policiesOf(aws, principalArn);
      return policies?.map(({ policyArn = "", accessScope }) =>
        found(accessPolicyName(owner.name, policyArn), {
          principalArn,
          policyArn,
          namespaces: accessScope?.namespaces ?? [],
        }),
      );
    }),
  create: associate,
  update: (aws, { name }, props) => associate(aws, name, props),
  async delete({ eks, cluster: clusterName }, { props: { principalArn, policyArn } }) {
    await eks.send(new DisassociateAccessPolicyCommand({ clusterName, principalArn, policyArn })).catch(unlessAbsent);
  },
});
