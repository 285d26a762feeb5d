import {
  CreateFargateProfileCommand,
  DeleteFargateProfileCommand,
  DescribeFargateProfileCommand,
  type FargateProfile,
  paginateListFargateProfiles,
} from "@aws-sdk/client-eks";
import { DISRUPTS_IF_REMOVED, IN_THE_NAME } from "../../../../core/engine/kind.ts";
import { byUse } from "../../../../core/plan/meters.ts";
import type { Aws } from "../../client/aws.ts";
import { gaveUp, unlessAbsent } from "../../client/errors.ts";
import { allPages } from "../../client/reading.ts";
import type { Tags } from "../../client/tags.ts";
import { awaitAws, underWay } from "../../client/waiting.ts";
import { PASS_ROLE } from "../../permissions/grants.ts";
import { rightsOf } from "../iam/policy-attachment.ts";
import { roleId } from "../iam/role.ts";
import { anyOrder, MADE_BY_KARPENTER, MADE_BY_KUBERNETES, taggedKind } from "../kind.ts";
import { childrenOf, deleteOnce, EKS_LAG, eksTagger, issuesOf, THE_CLUSTER } from "./common.ts";

interface Props {
  cluster: string;
  roleArn: string;
  subnetIds: string[];
  selector: { namespace: string; labels?: Record<string, string> };
  tags: Tags;
}

export async function describeProfile({ eks, cluster: clusterName }: Aws, fargateProfileName: string) {
  const request = new DescribeFargateProfileCommand({ clusterName, fargateProfileName });
  return (await eks.send(request).catch(unlessAbsent))?.fargateProfile;
}

/** Also those that others made. */
export const fargateProfileNames = ({ eks, cluster: clusterName }: Aws) =>
  allPages(paginateListFargateProfiles({ client: eks }, { clusterName }), (page) => page.fargateProfileNames);

export const profileRequest = (fargateProfileName: string, props: Props, tags: Tags) => ({
  clusterName: props.cluster,
  fargateProfileName,
  podExecutionRoleArn: props.roleArn,
  subnets: props.subnetIds,
  selectors: [props.selector],
  tags,
});

const UNUSABLE: Record<string, string> = {
  CREATE_FAILED: "EKS could not create it",
  DELETING: "it is being deleted",
  DELETE_FAILED: "EKS could not delete it",
};

/** It cannot be edited. Its successor is made first, and takes the pods that its deletion stops. */
export const fargateProfile = taggedKind<FargateProfile, Props, { name: string; arn: string }>({
  name: "aws.eks-fargate-profile",
  seconds: 120,
  rare: true,
  fields: { cluster: "replace", roleArn: "replace", subnetIds: anyOrder("replace"), selector: IN_THE_NAME },
  usage: () => [byUse("Fargate's pods", "for the CPU and memory that each asks for")],
  permissions: {
    always: [
      ["eks", "eks", "ListFargateProfiles"],
      ["fargateProfiles", "eks", "DescribeFargateProfile"],
    ],
    create: [["eks", "eks", "CreateFargateProfile TagResource"], ...PASS_ROLE],
    later: [
      ["fargateProfiles", "eks", "TagResource UntagResource DeleteFargateProfile"],
      ["fargateServiceRole", "iam", "CreateServiceLinkedRole"],
    ],
  },
  risks: DISRUPTS_IF_REMOVED,
  // EKS refuses to make or delete one while another is coming or going, which EKS_LAG waits out.
  tolerates: [...EKS_LAG, [/^InvalidParameterException: Misconfigured PodExecutionRole/, 120]],
  tagger: eksTagger,
  list: (aws) => childrenOf(aws, () => fargateProfileNames(aws), describeProfile),
  holder: (aws, name) => describeProfile(aws, name).then((found) => found && (found.tags ?? {})),
  read: ({ fargateProfileName: name = "", fargateProfileArn: arn = "", subnets = [], status = "", ...item }) => ({
    id: arn,
    props: { cluster: item.clusterName, roleArn: item.podExecutionRoleArn, subnetIds: subnets, tags: item.tags },
    outputs: { name, arn },
    // A controller that still ran on it would make again what `destroy` deletes.
    uses: [
      THE_CLUSTER,
      MADE_BY_KARPENTER,
      MADE_BY_KUBERNETES,
      ...subnets,
      ...[roleId, rightsOf].map((of) => of(item.podExecutionRoleArn)),
    ],
    pending: status === "CREATING",
    broken: UNUSABLE[status],
    neverReady: status === "CREATING" || status === "CREATE_FAILED",
  }),
  create: async ({ eks }, props, { freeName, tags }) =>
    (await eks.send(new CreateFargateProfileCommand(profileRequest(freeName, props, tags)))).fargateProfile ?? {},
  ready: (aws, { outputs }, work) =>
    awaitAws(work, 20, async () => {
      const found = (await describeProfile(aws, outputs.name)) ?? {};
      const unusable = UNUSABLE[found.status ?? ""];
      if (unusable) throw gaveUp(issuesOf(found) ?? unusable);
      return found.status === "ACTIVE" ? found : underWay("EKS is creating the profile");
    }),
  delete: (aws, { outputs: { name } }, work) =>
    deleteOnce(
      work,
      30,
      () => describeProfile(aws, name),
      () => aws.eks.send(new DeleteFargateProfileCommand({ clusterName: aws.cluster, fargateProfileName: name })),
    ),
});
