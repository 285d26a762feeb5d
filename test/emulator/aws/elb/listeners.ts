import { randomBytes } from "node:crypto";
import type { Aws } from "../aws.ts";
import { fail } from "../error.ts";
import { layer } from "../rule.ts";
import {
  balancerAt,
  forwardsTo,
  fromPairs,
  itemsOf,
  listenerAt,
  listeners,
  targetGroupAt,
  toPairs,
  usersOf,
} from "./state.ts";

export const balancerListeners = layer("elasticloadbalancing", {
  CreateListener({ Tags, ...input }, aws) {
    const { LoadBalancerArn = "", Port } = input;
    const { VpcId } = balancerAt(aws, LoadBalancerArn).item;
    for (const arn of forwardsTo(input)) {
      if (targetGroupAt(aws, arn).item.VpcId !== VpcId)
        fail("InvalidConfigurationRequest", "The target group is in another VPC");
      if (usersOf(aws, arn).some((user) => user !== LoadBalancerArn)) {
        fail("TargetGroupAssociationLimit", "A target group can be associated with only one load balancer");
      }
    }
    const twin = itemsOf(listeners(aws)).find((each) => each.LoadBalancerArn === LoadBalancerArn && each.Port === Port);
    if (twin && `${forwardsTo(twin)}` !== `${forwardsTo(input)}`)
      fail("DuplicateListener", "A listener already exists on this port");
    const ListenerArn = `${LoadBalancerArn.replace(":loadbalancer/", ":listener/")}/${randomBytes(8).toString("hex")}`;
    const item = twin ?? { ...input, ListenerArn };
    if (!twin)
      listeners(aws).set(ListenerArn, {
        item,
        tags: fromPairs(Tags),
        attributes: { "tcp.idle_timeout.seconds": "350" },
      });
    return { Listeners: [item] };
  },
  ModifyListener({ ListenerArn = "", ...input }, aws) {
    return { Listeners: [Object.assign(listenerAt(aws, ListenerArn).item, input)] };
  },
  DescribeListeners({ LoadBalancerArn, ListenerArns }, aws) {
    if (ListenerArns) return { Listeners: ListenerArns.map((arn) => listenerAt(aws, arn).item) };
    balancerAt(aws, LoadBalancerArn);
    return { Listeners: itemsOf(listeners(aws)).filter((each) => each.LoadBalancerArn === LoadBalancerArn) };
  },
  DeleteListener({ ListenerArn = "" }, aws) {
    listenerAt(aws, ListenerArn);
    listeners(aws).delete(ListenerArn);
    return {};
  },
  DescribeListenerAttributes: ({ ListenerArn }, aws) => ({
    Attributes: toPairs(listenerAt(aws, ListenerArn).attributes),
  }),
  ModifyListenerAttributes: ({ ListenerArn, Attributes }, aws) => ({
    Attributes: toPairs(Object.assign(listenerAt(aws, ListenerArn).attributes, fromPairs(Attributes))),
  }),
});

function tagsAt(aws: Aws, arn: string): Record<string, string> {
  const find = arn.includes(":listener/") ? listenerAt : arn.includes(":targetgroup/") ? targetGroupAt : balancerAt;
  return find(aws, arn).tags;
}

export const balancerTags = layer("elasticloadbalancing", {
  DescribeTags({ ResourceArns = [] }, aws) {
    if (ResourceArns.length > 20) fail("ValidationError", "At most 20 resources can be named in one call");
    return {
      TagDescriptions: ResourceArns.map((ResourceArn) => ({ ResourceArn, Tags: toPairs(tagsAt(aws, ResourceArn)) })),
    };
  },
  AddTags({ ResourceArns = [], Tags }, aws) {
    for (const arn of ResourceArns) Object.assign(tagsAt(aws, arn), fromPairs(Tags));
    return {};
  },
  RemoveTags({ ResourceArns = [], TagKeys = [] }, aws) {
    for (const arn of ResourceArns) for (const key of TagKeys) delete tagsAt(aws, arn)[key];
    return {};
  },
});
