import type { Guards, Step } from "../../../core/driver.ts";
import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { PRIVATE_RANGES } from "../../../core/util/cidr.ts";
import { gather } from "../../../core/util/concurrency.ts";
import { retry } from "../../../core/util/wait.ts";
import type { Aws } from "../client/aws.ts";
import { ownership, PROTECT_TAG } from "../client/tags.ts";
import { resourceName } from "../graph/builder.ts";
import { ingressRule } from "../kinds/ec2/ingress-rule.ts";
import { securityGroup } from "../kinds/ec2/security-group.ts";
import { ec2Tagger } from "../kinds/ec2/tagging.ts";
import { volume } from "../kinds/ec2/volume.ts";
import { loadBalancer } from "../kinds/elb/load-balancer.ts";
import { retrySecondsOf } from "../kinds/kind.ts";
import type { Ec2Spec } from "./fields.ts";
import { etcdName, PRIVATE_LIST_TAG } from "./graph/facts.ts";

/** Only our own rules count: one that was added by hand is drift, which a silent file must not keep. */
export function apiGuards(aws: Aws, observed: readonly Live[]): Guards {
  const group = liveOf(observed, securityGroup).find(({ name }) => name === resourceName(aws.cluster, "api"));
  const sources = liveOf(observed, ingressRule)
    .filter(({ props }) => props.groupId === group?.id && ownership(aws, props.tags))
    .flatMap(({ props }) => props.from ?? []);
  const ranges = [...new Set(sources)].sort();
  const isListed = group?.props.tags?.[PRIVATE_LIST_TAG] !== undefined;
  const [balancer] = liveOf(observed, loadBalancer);
  // A run may have died between two load balancers. The rules then tell what it was about.
  const isPublic = balancer?.props.public ?? !(isListed || ranges.some((range) => PRIVATE_RANGES.includes(range)));
  if (!isPublic) return { api: { public: false, allow: [] }, privateAllow: isListed ? ranges : [] };
  return ranges.length > 0 ? { api: { public: true, allow: ranges } } : {};
}

/** The volumes of members that leave are in no graph, and under `--no-wait` they stay. They must not go on protecting. */
export function unprotectLeaving(aws: Aws, spec: Ec2Spec, observed: readonly Live[]): Step[] {
  const staying = Array.from({ length: spec.controlPlane.count }, (_, index) => etcdName(spec.name, index));
  const tagged = liveOf(observed, volume).filter(
    ({ name, props }) => !staying.includes(name) && props.tags?.[PROTECT_TAG],
  );
  if (spec.protect || tagged.length === 0) return [];
  const run: Step["run"] = (work) =>
    gather(tagged, (live) => retry(work, retrySecondsOf(volume), () => ec2Tagger(aws, live).remove([PROTECT_TAG])));
  return [{ action: "unprotect", name: "the etcd volumes of control planes that leave", risks: ["exposure"], run }];
}
