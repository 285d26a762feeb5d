import {
  CreateListenerCommand,
  DeleteListenerCommand,
  type Listener,
  paginateDescribeListeners,
} from "@aws-sdk/client-elastic-load-balancing-v2";
import { IN_THE_NAME, risksWhere } from "../../../../core/engine/kind.ts";
import { API_PORT } from "../../../../core/kube/nodes.ts";
import { FREE } from "../../../../core/plan/meters.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { oncePerLook, readAhead } from "../../../../core/util/look.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { allPages } from "../../client/reading.ts";
import { ownership, retag, stamped, TAGS, type Tags, toList } from "../../client/tags.ts";
import { ELB, inElb } from "../../permissions/grants.ts";
import { awsKind } from "../kind.ts";
import { ELB_LAG, elb, elbTagger, tagsOf } from "./common.ts";
import { listBalancers, namedBalancers } from "./load-balancer.ts";

interface Props {
  balancerArn: string;
  /** TCP. */
  port: number;
  targetGroupArn: string;
  tags: Tags;
}

export const listenerName = (balancer: string, port: number | undefined): string => `${balancer}-${port}`;

export const listenerRequest = ({ balancerArn, port, targetGroupArn }: Props) => ({
  LoadBalancerArn: balancerArn,
  Protocol: "TCP" as const,
  Port: port,
  DefaultActions: [{ Type: "forward" as const, TargetGroupArn: targetGroupArn }],
});

function found(name: string, item: Listener, tags: Tags | undefined) {
  const { ListenerArn: id = "", LoadBalancerArn: balancerArn = "", Port: port, DefaultActions: [action] = [] } = item;
  const targetGroupArn = action?.TargetGroupArn ?? action?.ForwardConfig?.TargetGroups?.[0]?.TargetGroupArn ?? "";
  return {
    name,
    id,
    props: { balancerArn, port, targetGroupArn, tags },
    outputs: {},
    uses: [balancerArn, targetGroupArn],
  };
}

const listenersOf = oncePerLook((aws: Aws, LoadBalancerArn: string | undefined) =>
  allPages(paginateDescribeListeners({ client: elb(aws) }, { LoadBalancerArn }), (page) => page.Listeners).catch(
    unlessAbsent,
  ),
);

/** Every listener of our load balancer counts, with tags or without: a port opened by hand is drift. */
export const listener = awsKind<Props, object>({
  name: "aws.listener",
  seconds: 1,
  fields: { balancerArn: "replace", targetGroupArn: "replace", tags: TAGS, port: IN_THE_NAME },
  usage: FREE,
  permissions: {
    ...inElb("listener/net", { find: "DescribeListeners", create: "CreateListener", later: "DeleteListener" }),
    // It is made on its load balancer, which has to be the cluster's.
    create: [
      ["tagged", ELB, "CreateListener"],
      ["madeInElb", ELB, "AddTags"],
    ],
  },
  exclusive: true,
  // Another port than the API's was opened by hand.
  risks: ({ action, live }) => risksWhere({ disruption: action !== "update" && live?.props.port === API_PORT }),
  tolerates: ELB_LAG,
  async find(aws) {
    readAhead(() => [namedBalancers(aws).then((all) => gather(all, (each) => listenersOf(aws, each.LoadBalancerArn)))]);
    return gather(await listBalancers(aws), async ({ LoadBalancerArn, tags }) => {
      const owner = ownership(aws, tags);
      if (!owner) return undefined;
      return gather((await listenersOf(aws, LoadBalancerArn)) ?? [], async (each) =>
        found(listenerName(owner.name, each.Port), each, await tagsOf(aws, each.ListenerArn)),
      );
    });
  },
  async create(aws, name, props) {
    const tags = stamped(aws, name, props.tags);
    const request = new CreateListenerCommand({ ...listenerRequest(props), Tags: toList(tags) });
    return found(name, (await elb(aws).send(request)).Listeners?.[0] ?? {}, tags);
  },
  async update(aws, live, props) {
    await retag(elbTagger(aws, live), props.tags, live.props.tags ?? {});
    return { ...live, props };
  },
  async delete(aws, { id }) {
    await elb(aws)
      .send(new DeleteListenerCommand({ ListenerArn: id }))
      .catch(unlessAbsent);
  },
});
