import {
  AddTagsCommand,
  DescribeTagsCommand,
  ElasticLoadBalancingV2Client,
  RemoveTagsCommand,
} from "@aws-sdk/client-elastic-load-balancing-v2";
import { fit } from "../../../../core/util/names.ts";
import { type Aws, onDemand } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { fromList, type Tagger, type Tags, toList } from "../../client/tags.ts";
import { madeAlready, type Tolerance } from "../kind.ts";

export const elb = onDemand(ElasticLoadBalancingV2Client, "elasticloadbalancing");

/** Of the API's load balancer and of its target group. Neither can be listed by tag, so they are found by this. */
export const balancerName = (cluster: string): string => fit(`${cluster}-api`.replace(/^internal-/, "internal"), 32);

/** Of the target group behind the listener that has the user's certificate. */
export const tlsGroupName = (cluster: string): string => fit(`${cluster}-api-tls`, 32);

/** What is new in EC2, or here, is not known everywhere at once. */
export const ELB_LAG: Tolerance[] = [
  [
    /^(\w+NotFound|InvalidSubnet\w*: .*internet gateway|InvalidSecurityGroup|ValidationError: .*(not valid|not found))/,
    120,
  ],
  [/^ResourceInUse/, 300],
  madeAlready(/^Duplicate/),
];

/** Undefined if it has gone. */
export async function tagsOf(aws: Aws, arn = ""): Promise<Tags | undefined> {
  const reply = await elb(aws)
    .send(new DescribeTagsCommand({ ResourceArns: [arn] }))
    .catch(unlessAbsent);
  return reply && fromList(reply.TagDescriptions?.[0]?.Tags);
}

export const elbTagger = (aws: Aws, { id }: { id: string }): Tagger => ({
  set: (tags) => elb(aws).send(new AddTagsCommand({ ResourceArns: [id], Tags: toList(tags) })),
  remove: (TagKeys) => elb(aws).send(new RemoveTagsCommand({ ResourceArns: [id], TagKeys })),
});
