import {
  type AccessEntry,
  CreateAccessEntryCommand,
  DeleteAccessEntryCommand,
  DescribeAccessEntryCommand,
  paginateListAccessEntries,
  UpdateAccessEntryCommand,
} from "@aws-sdk/client-eks";
import { atCreation, IN_THE_NAME, type Proposal, risksWhere } from "../../../../core/engine/kind.ts";
import { FREE } from "../../../../core/plan/meters.ts";
import { oncePerLook } from "../../../../core/util/look.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { allPages, shared } from "../../client/reading.ts";
import { stamped, type Tags } from "../../client/tags.ts";
import { partOfCluster } from "../../permissions/grants.ts";
import { rightsOf } from "../iam/policy-attachment.ts";
import { roleId } from "../iam/role.ts";
import { anyOrder, taggedKind } from "../kind.ts";
import { childrenOf, EKS_LAG, eksTagger, hasEntries, inOurCluster, THE_CLUSTER } from "./common.ts";

interface Props {
  cluster: string;
  principalArn: string;
  type: "STANDARD" | "EC2_LINUX" | "EC2_WINDOWS" | "FARGATE_LINUX";
  /** For our own roles. An entry does not admit a later role of the same ARN. Kept in a tag. */
  roleUniqueId?: string;
  /** Of Kubernetes. Absent: they are others' to set. */
  groups?: string[];
  tags: Tags;
}

export const ROLE_TAG = "slipway-role-id";

export const entryId = (principalArn: string | undefined): string => `access entry of ${principalArn}`;

/** A cluster that has pools may be in use. */
export const isInUse = (observed: Proposal["observed"]): boolean =>
  observed.some(({ outputs }) => "instanceIds" in outputs);

const describe = oncePerLook(
  async ({ eks, cluster: clusterName }: Aws, principalArn: string) =>
    (await eks.send(new DescribeAccessEntryCommand({ clusterName, principalArn })).catch(unlessAbsent))?.accessEntry,
);

/** All of the cluster's access entries, whoever made them. */
export const listEntries = shared((aws) =>
  childrenOf(
    aws,
    (clusterName) =>
      allPages(paginateListAccessEntries({ client: aws.eks }, { clusterName }), (page) => page.accessEntries),
    describe,
    hasEntries,
  ),
);

async function create({ eks }: Aws, { cluster, principalArn, type, roleUniqueId, groups }: Props, owned: Tags) {
  const tags = roleUniqueId ? { ...owned, [ROLE_TAG]: roleUniqueId } : owned;
  const request = { clusterName: cluster, principalArn, type, kubernetesGroups: groups, tags };
  return (await eks.send(new CreateAccessEntryCommand(request))).accessEntry ?? {};
}

async function remove({ eks, cluster: clusterName }: Aws, principalArn: string | undefined) {
  await eks.send(new DeleteAccessEntryCommand({ clusterName, principalArn })).catch(unlessAbsent);
}

export const accessEntry = taggedKind<AccessEntry, Props, { arn: string; principalArn: string }>({
  name: "aws.eks-access-entry",
  seconds: 1,
  // As an update, the entry is made anew under its nodes. A replacement would take them down first.
  fields: {
    cluster: "replace",
    roleUniqueId: "update",
    groups: { effect: "update", same: (wanted, live) => !wanted || anyOrder("update").same(wanted, live) },
    principalArn: IN_THE_NAME,
    type: atCreation("it follows from the principal"),
  },
  usage: FREE,
  permissions: partOfCluster(
    "ListAccessEntries DescribeAccessEntry",
    "CreateAccessEntry",
    "UpdateAccessEntry DeleteAccessEntry",
  ),
  exclusive: true,
  // Nodes stop without theirs. To take away a person's is to tighten a guard.
  risks: ({ action, live, wanted, observed }) =>
    risksWhere({
      disruption: action !== "update" && live?.partOf,
      exposure: isInUse(observed) && wanted.groups?.some((group) => !live?.props.groups?.includes(group)),
    }),
  tolerates: EKS_LAG,
  tagger: eksTagger,
  list: listEntries,
  holder: async (aws, _name, { principalArn }) =>
    typeof principalArn === "string"
      ? inOurCluster(aws, async (_, cluster) => {
          const found = hasEntries(cluster) ? await describe(aws, principalArn) : undefined;
          return found && (found.tags ?? {});
        })
      : undefined,
  read: ({ accessEntryArn: arn = "", principalArn = "", clusterName: cluster, type, kubernetesGroups, tags }) => ({
    id: entryId(principalArn),
    partOf: type === "STANDARD" ? undefined : rightsOf(principalArn),
    props: { cluster, principalArn, roleUniqueId: tags?.[ROLE_TAG], groups: kubernetesGroups, tags },
    outputs: { arn, principalArn },
    uses: [THE_CLUSTER, roleId(principalArn)],
  }),
  create: (aws, props, { tags }) => create(aws, props, tags),
  async update(aws, { name }, props, { changed }) {
    if (changed.includes("groups")) {
      const { cluster: clusterName, principalArn, groups: kubernetesGroups } = props;
      // EKS resets what an update leaves out, and role bindings may name a username that someone has set.
      const { username } = (await describe(aws, principalArn)) ?? {};
      await aws.eks.send(new UpdateAccessEntryCommand({ clusterName, principalArn, kubernetesGroups, username }));
    }
    if (!changed.includes("roleUniqueId")) return undefined;
    await remove(aws, props.principalArn);
    return { arn: (await create(aws, props, stamped(aws, name, props.tags))).accessEntryArn ?? "" };
  },
  delete: (aws, { props }) => remove(aws, props.principalArn),
});
