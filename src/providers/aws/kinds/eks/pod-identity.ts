import {
  CreatePodIdentityAssociationCommand,
  DeletePodIdentityAssociationCommand,
  DescribePodIdentityAssociationCommand,
  type PodIdentityAssociation,
  paginateListPodIdentityAssociations,
  UpdatePodIdentityAssociationCommand,
} from "@aws-sdk/client-eks";
import { DISRUPTS_IF_REMOVED, IN_THE_NAME } from "../../../../core/engine/kind.ts";
import { FREE } from "../../../../core/plan/meters.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { allPages } from "../../client/reading.ts";
import type { Tags } from "../../client/tags.ts";
import { PASS_ROLE, partOfCluster } from "../../permissions/grants.ts";
import { roleId } from "../iam/role.ts";
import { taggedKind } from "../kind.ts";
import { childrenOf, EKS_LAG, eksTagger, inOurCluster, THE_CLUSTER } from "./common.ts";

interface Props {
  cluster: string;
  namespace: string;
  serviceAccount: string;
  roleArn: string;
  tags: Tags;
}

export async function describeAssociation({ eks, cluster: clusterName }: Aws, associationId: string) {
  const request = new DescribePodIdentityAssociationCommand({ clusterName, associationId });
  return (await eks.send(request).catch(unlessAbsent))?.association;
}

export const associations = (aws: Aws, of: { namespace?: string; serviceAccount?: string }) =>
  childrenOf(
    aws,
    (clusterName) =>
      allPages(paginateListPodIdentityAssociations({ client: aws.eks }, { clusterName, ...of }), (page) =>
        page.associations?.map(({ associationId = "" }) => associationId),
      ),
    describeAssociation,
  );

async function dissociate({ eks, cluster: clusterName }: Aws, associationId: string | undefined): Promise<void> {
  await eks.send(new DeletePodIdentityAssociationCommand({ clusterName, associationId })).catch(unlessAbsent);
}

/** Deletes a service account's association, if it is with this very role. */
export async function releaseAccount(
  aws: Aws,
  { roleArn, ...account }: Omit<Props, "cluster" | "tags">,
): Promise<void> {
  for (const found of await associations(aws, account)) {
    if (found.roleArn === roleArn) await dissociate(aws, found.associationId);
  }
}

export const podIdentity = taggedKind<PodIdentityAssociation, Props, { arn: string }>({
  name: "aws.eks-pod-identity",
  seconds: 1,
  fields: { cluster: "replace", roleArn: "update", namespace: IN_THE_NAME, serviceAccount: IN_THE_NAME },
  usage: FREE,
  permissions: partOfCluster(
    "ListPodIdentityAssociations DescribePodIdentityAssociation",
    "CreatePodIdentityAssociation",
    "UpdatePodIdentityAssociation DeletePodIdentityAssociation",
    PASS_ROLE,
  ),
  risks: DISRUPTS_IF_REMOVED,
  exclusive: true,
  tolerates: EKS_LAG,
  tagger: eksTagger,
  // An add-on's association is the add-on's, whatever tags it was handed.
  list: async (aws) => (await associations(aws, {})).filter(({ ownerArn }) => !ownerArn),
  async holder(aws, _name, props) {
    const account = { namespace: `${props.namespace}`, serviceAccount: `${props.serviceAccount}` };
    const [found] = (await inOurCluster(aws, () => associations(aws, account))) ?? [];
    return found && (found.tags ?? {});
  },
  read: ({ associationId: id = "", associationArn: arn = "", clusterName: cluster, roleArn, tags }) => ({
    id,
    props: { cluster, roleArn, tags },
    outputs: { arn },
    uses: [THE_CLUSTER, roleId(roleArn)],
  }),
  async create({ eks }, { cluster: clusterName, namespace, serviceAccount, roleArn }, { tags }) {
    const request = new CreatePodIdentityAssociationCommand({ clusterName, namespace, serviceAccount, roleArn, tags });
    return (await eks.send(request)).association ?? {};
  },
  async update({ eks }, { id: associationId }, { cluster: clusterName, roleArn }, { changed }) {
    if (!changed.includes("roleArn")) return;
    await eks.send(new UpdatePodIdentityAssociationCommand({ clusterName, associationId, roleArn }));
  },
  delete: (aws, { id }) => dissociate(aws, id),
});
