import type { Subnet } from "@aws-sdk/client-ec2";
import { hasAddon } from "../../../core/spec/spec.ts";
import { listOf } from "../../../core/spec/words.ts";
import type { Finding } from "../../../core/util/error.ts";
import { hasPublicIngress } from "../built-ins.ts";
import { fromList, isTaggedFor, kubernetesTag } from "../client/tags.ts";
import type { AwsSpec } from "../spec.ts";
import { SUBNETS } from "./existing-network.ts";
import { isPublic, type UsersVpc } from "./vpc.ts";

// What keeps the cloud controller from making a Service's load balancer. `apply` does not wait for one.

/** What Elastic Load Balancing demands of each subnet. */
const FREE_ADDRESSES = 8;

/** It looks at all of the VPC's subnets, named in the file or not, but for those that only other clusters have tagged. */
const isOpenTo = (cluster: string, { Tags }: Subnet): boolean =>
  isTaggedFor(cluster, Tags) || !Object.keys(fromList(Tags)).some((key) => key.startsWith(kubernetesTag("")));

/** The one that it takes in each zone: by the role's tag, then by the cluster's, then by id. */
function chosenAmong(subnets: Subnet[], cluster: string, role: string): Subnet[] {
  const rank = ({ Tags }: Subnet) => 2 * Number(role in fromList(Tags)) + Number(isTaggedFor(cluster, Tags));
  const bestLast = subnets.toSorted((a, b) => rank(a) - rank(b) || `${b.SubnetId}`.localeCompare(`${a.SubnetId}`));
  return [...new Map(bestLast.map((each) => [each.AvailabilityZone, each])).values()];
}

const idsOf = (subnets: Subnet[]) => subnets.map(({ SubnetId }) => `${SubnetId}`);

/** `zones` are those of the nodes. */
export function* unfitForBalancers(spec: AwsSpec, vpc: UsersVpc, zones: string[]): Iterable<Finding> {
  const { name } = spec;
  const finding = { rule: "no-load-balancer", severity: "warning", path: SUBNETS } as const;
  const hasIngress = hasAddon(spec, "ingress");
  const facesOut = hasPublicIngress(spec);
  const whose = hasIngress ? "the add-on ingress" : "a Service of type LoadBalancer";
  const role = `kubernetes.io/role/${facesOut ? "elb" : "internal-elb"}`;
  const suiting = vpc.subnets.filter(({ SubnetId }) => !facesOut || isPublic(SubnetId, vpc.tables));
  const open = suiting.filter((subnet) => isOpenTo(name, subnet));
  if (suiting.length === 0) {
    const message = `${whose} would never get its address: its load balancer faces the internet, and ${vpc.vpc.VpcId} has no public subnet`;
    const fix =
      "add a subnet with a route to an internet gateway; or, for an internal load balancer, set access.api.public to false or install ingress as a chart of your own";
    yield { ...finding, message, fix };
  } else if (open.length === 0) {
    const message = `${whose} would get no load balancer, since each${facesOut ? " public" : ""} subnet is tagged for other clusters only`;
    yield { ...finding, message, fix: `tag ${listOf(idsOf(suiting), "or")} with ${kubernetesTag(name)}=shared` };
  } else if (hasIngress) {
    const chosen = chosenAmong(open, name, role);
    const full = chosen.filter(({ AvailableIpAddressCount = 0 }) => AvailableIpAddressCount < FREE_ADDRESSES);
    const unserved = zones.filter((zone) => !chosen.some(({ AvailabilityZone }) => AvailabilityZone === zone));
    if (full.length > 0) {
      const message = `${whose} would get no load balancer: the controller takes ${listOf(idsOf(full), "and")}, with fewer than ${FREE_ADDRESSES} free addresses`;
      yield { ...finding, message, fix: `tag a subnet that has room, in the same zone, with ${role}=1` };
    } else if (unserved.length > 0) {
      const message = `the load balancer of ${whose} would reach no node in ${listOf(unserved, "or")}, where it finds no${facesOut ? " public" : ""} subnet`;
      yield { ...finding, message, fix: `add one there, or tag one with ${kubernetesTag(name)}=shared` };
    }
  }
}

/** The AWS Load Balancer Controller takes the subnets with the role's tag, or if none has it, those that lead the right way. */
export function* unfitForController(spec: AwsSpec, vpc: UsersVpc): Iterable<Finding> {
  for (const facesOut of hasAddon(spec, "load-balancer-controller") ? [true, false] : []) {
    const role = `kubernetes.io/role/${facesOut ? "elb" : "internal-elb"}`;
    const tagged = vpc.subnets.filter(({ Tags }) => ["1", ""].includes(fromList(Tags)[role] ?? "none"));
    const candidates =
      tagged.length > 0 ? tagged : vpc.subnets.filter(({ SubnetId }) => isPublic(SubnetId, vpc.tables) === facesOut);
    const usable = candidates.filter(
      (each) => isOpenTo(spec.name, each) && (each.AvailableIpAddressCount ?? 0) >= FREE_ADDRESSES,
    );
    const zones = new Set(usable.map(({ AvailabilityZone }) => AvailabilityZone)).size;
    // A VPC without a public subnet is meant to have no such balancer.
    if (zones > 1 || (facesOut && candidates.length === 0)) continue;
    yield {
      rule: "no-load-balancer",
      severity: "warning",
      path: SUBNETS,
      message: `load-balancer-controller finds subnets in ${zones === 0 ? "no zone" : "one zone"} for an ${facesOut ? "internet-facing" : "internal"} load balancer, and an Ingress needs two`,
      fix: `in two zones, tag a ${facesOut ? "public" : "private"} subnet that has ${FREE_ADDRESSES} free addresses with ${role}=1 and ${kubernetesTag(spec.name)}=shared`,
    };
  }
}
