import type { Cluster } from "@aws-sdk/client-eks";
import { liveOf } from "../../../../core/engine/observe.ts";
import type { Passed } from "../../../../core/passthrough/model.ts";
import { cluster } from "../../kinds/eks/cluster.ts";
import { nodeGroup } from "../../kinds/eks/node-group.ts";
import { removedFrom } from "../../passed/edits.ts";
import { CLUSTER, NODE_GROUP } from "../../passed/requests.ts";
import { type AwsRule, pathOfGroup } from "./situation.ts";

export const stayingMembers: AwsRule = {
  id: "member-stays",
  description: "A passed member has left the file, and AWS has no default to take it back to. This is a warning",
  looksAt: "the members that were passed",
  async *check({ spec, diff }) {
    for (const intent of diff.intents) {
      const { kind, name, props } = intent.resource;
      const request = { [cluster.name]: CLUSTER, [nodeGroup.name]: NODE_GROUP }[kind];
      if (!request || intent.action !== "update") continue;
      const path = request === CLUSTER ? request.field : `${pathOfGroup(spec, name)}.${request.field}`;
      const { passed }: { passed?: Passed } = intent.live.props;
      for (const { name, from } of removedFrom(request, props.passed as Passed, passed).filter(({ stays }) => stays)) {
        const message = `${path}.${name} is no longer in the file, and stays at ${JSON.stringify(from)}`;
        yield { severity: "warning", path, message, fix: "to change it, pass the value that you want" };
      }
    }
  },
};

export const oneWayMembers: AwsRule = {
  id: "member-cannot-change",
  description: "A passed member would go back on a step that EKS takes in one direction only",
  looksAt: "the members that were passed",
  isGuard: true,
  async *check({ spec, observed }) {
    const live: Cluster = liveOf(observed, cluster).find(({ broken }) => !broken)?.props.passed ?? {};
    const given: Cluster = (spec.target === "eks" && spec.aws.cluster) || {};
    const members = [
      ["accessConfig.authenticationMode", "API", (of: Cluster) => of.accessConfig?.authenticationMode],
      [
        "resourcesVpcConfig.controlPlaneEgressMode",
        "CUSTOMER_ROUTED",
        (of: Cluster) => of.resourcesVpcConfig?.controlPlaneEgressMode,
      ],
    ] as const;
    for (const [name, last, valueIn] of members) {
      const [from, to] = [valueIn(live), valueIn(given)];
      if (from !== last || to === undefined || to === last) continue;
      const path = `${CLUSTER.field}.${name}`;
      yield { path, message: `EKS cannot take ${name} from ${from} back to ${to}`, fix: `write ${from}, or remove it` };
    }
  },
};
