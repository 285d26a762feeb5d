import {
  CreateListenerCommand,
  DeleteListenerCommand,
  type Listener,
  ModifyListenerCommand,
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
  port: number;
  targetGroupArn: string;
  /** With these it ends TLS. Otherwise it passes TCP on. */
  certificate?: string;
  securityPolicy?: string;
  tags: Tags;
}

export const listenerName = (balancer: string, port: number | undefined): string => `${balancer}-${port}`;

const protocolOf = ({ certificate, securityPolicy }: Props) =>
  certificate
    ? { Protocol: "TLS" as const, SslPolicy: securityPolicy, Certificates: [{ CertificateArn: certificate }] }
    : { Protocol: "TCP" as const };

export const listenerRequest = (props: Props) => ({
  LoadBalancerArn: props.balancerArn,
  ...protocolOf(props),
  Port: props.port,
  DefaultActions: [{ Type: "forward" as const, TargetGroupArn: props.targetGroupArn }],
});

function found(name: string, item: Listener, tags: Tags | undefined) {
  const { ListenerArn: id = "", LoadBalancerArn: balancerArn = "", Port: port, DefaultActions: [action] = [] } = item;
  const targetGroupArn = action?.TargetGroupArn ?? action?.ForwardConfig?.TargetGroups?.[0]?.TargetGroupArn ?? "";
  const tls = { certificate: item.Certificates?.[0]?.CertificateArn, securityPolicy: item.SslPolicy };
  return {
    name,
    id,
    props: { balancerArn, port, targetGroupArn, ...(tls.certificate && tls), tags },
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
  fields: {
    balancerArn: "replace",
    targetGroupArn: "replace",
    certificate: "update",
    securityPolicy: "update",
    tags: TAGS,
    port: IN_THE_NAME,
  },
  usage: FREE,
  permissions: {
    ...inElb("listener/net", {
      find: "DescribeListeners",
      create: "CreateListener",
      later: "ModifyListener DeleteListener",
    }),
    // It is made on its load balancer, which has to be the cluster's.
    create: [
      ["tagged", ELB, "CreateListener"],
      ["madeInElb", ELB, "AddTags"],
    ],
  },
  exclusive: true,
  // One on another port than the API's, and without a certificate, was opened by hand.
  risks: ({ action, live }) =>
    risksWhere({ disruption: action !== "update" && (live?.props.port === API_PORT || live?.props.certificate) }),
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
  async update(aws, live, props, { changed }) {
    if (changed.some((field) => field !== "tags")) {
      await elb(aws).send(new ModifyListenerCommand({ ListenerArn: live.id, ...protocolOf(props) }));
    }
    await retag(elbTagger(aws, live), props.tags, live.props.tags ?? {});
    return { ...live, props };
  },
  async delete(aws, { id }) {
    await elb(aws)
      .send(new DeleteListenerCommand({ ListenerArn: id }))
      .catch(unlessAbsent);
  },
});
