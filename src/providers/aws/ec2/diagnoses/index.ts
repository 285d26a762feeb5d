import { JOIN_SECONDS } from "../../../../core/doctor/boot.ts";
import { type Diagnosis, ofEach, type Problem, secondsSince } from "../../../../core/doctor/diagnosis.ts";
import { liveOf } from "../../../../core/engine/observe.ts";
import { API_PORT } from "../../../../core/kube/nodes.ts";
import { type AwsEvidence, barrier, controlPlanesIn, endOf, firewallsOf, runningIn } from "../../diagnoses/evidence.ts";
import { AWS_DIAGNOSES } from "../../diagnoses/index.ts";
import { tcp } from "../../kinds/ec2/firewall.ts";
import { listener } from "../../kinds/elb/listener.ts";
import { loadBalancer } from "../../kinds/elb/load-balancer.ts";
import { targetGroup, targetsOf } from "../../kinds/elb/target-group.ts";
import { backupOverdue } from "./backups.ts";

const PEER_PORT = tcp(2380);

const etcdFirewall: Diagnosis<AwsEvidence> = {
  id: "etcd-security-group",
  link: "control-plane",
  description: "Security groups keep etcd's members from each other",
  async look(_, cloud) {
    const firewalls = await firewallsOf(cloud);
    const members = controlPlanesIn(cloud);
    return ofEach(members, (member) => {
      const peers = members.filter((other) => other !== member);
      const found = peers.map((peer) => barrier(firewalls, endOf(member), endOf(peer), PEER_PORT)).find(Boolean);
      return found && { ...found, message: "is kept from the other etcd members by a security group" };
    });
  },
};

const balancerBroken: Diagnosis<AwsEvidence> = {
  id: "load-balancer-broken",
  link: "api",
  description: "The API's load balancer has failed, lacks its listener or its targets, or is kept from them",
  async look({ observed }, cloud): Promise<Problem[]> {
    const [balancer] = liveOf(observed, loadBalancer);
    const hasTargets = liveOf(observed, targetGroup).some(({ props }) => props.addresses?.length);
    const common = { fix: "run `slipway apply`, which restores it", breaks: ["api" as const], lasting: true };
    if (!balancer) return [{ ...common, message: "the API has no load balancer" }];
    if (balancer.broken)
      return [{ ...common, message: "the API's load balancer has failed", evidence: [balancer.broken] }];
    const listens = liveOf(observed, listener).some(({ props }) => props.port === API_PORT);
    const lacking = listens ? !hasTargets && "target" : "listener";
    if (lacking) return [{ ...common, message: `the API's load balancer has no ${lacking}` }];

    const firewalls = await firewallsOf(cloud);
    const from = { groupIds: balancer.props.groupIds ?? [] };
    const barriers = controlPlanesIn(cloud).map((machine) => barrier(firewalls, from, endOf(machine), tcp(API_PORT)));
    const [first] = barriers;
    if (!first || !barriers.every(Boolean)) return [];
    return [{ ...common, ...first, message: "a security group keeps the load balancer from the control planes" }];
  },
};

const targetUnhealthy: Diagnosis<AwsEvidence> = {
  id: "target-unhealthy",
  link: "api",
  description: "A running control plane fails the load balancer's check of /readyz, or is not among its targets",
  async look({ observed }, cloud) {
    const [group] = liveOf(observed, targetGroup);
    const targets = group ? await targetsOf(cloud.aws, group.id) : [];
    const isDown = !targets.some(({ TargetHealth }) => TargetHealth?.State === "healthy");
    return ofEach(controlPlanesIn(cloud), ({ instance: { PrivateIpAddress: address }, startedAt, inspect }) => {
      const health = targets.find(({ Target }) => Target?.Id === address)?.TargetHealth;
      if (health?.State === "healthy") return undefined;
      const common = { breaks: isDown ? ["api" as const] : [], follows: ["api" as const] };
      if (!health) return { ...common, message: "is not a target of the load balancer", fix: "run `slipway apply`" };
      return {
        ...common,
        message: "does not pass the load balancer's check of /readyz",
        evidence: [[`${address} is ${health.State}`, health.Reason, health.Description].filter(Boolean).join(": ")],
        fix: `see its boot with \`${inspect}\`; if that ended well, terminate the machine, and its replacement takes over its etcd volume`,
        severity: isDown ? "error" : undefined,
        starting: health.State === "initial" || secondsSince(startedAt) < JOIN_SECONDS,
        // Without a majority of members, none of them is ready.
        follows: isDown ? ["api", "a control plane"] : ["api"],
      };
    });
  },
};

const VXLAN = { protocol: "udp", number: 8472 } as const;

const nodeFirewall: Diagnosis<AwsEvidence> = {
  id: "node-security-group",
  link: "reach",
  description: "Security groups keep a node from a control plane's API, or cut off its kubelet or its pod network",
  async look(_, cloud) {
    const firewalls = await firewallsOf(cloud);
    return ofEach(runningIn(cloud), (machine) => {
      const node = endOf(machine);
      const others = controlPlanesIn(cloud).filter((other) => other !== machine);
      const barriers = others.map(endOf).flatMap((controlPlane) => [
        { what: "is kept from the API", found: barrier(firewalls, node, controlPlane, tcp(API_PORT)) },
        { what: "is cut off from the pod network", found: barrier(firewalls, controlPlane, node, VXLAN) },
        { what: "has its kubelet hidden from the API", found: barrier(firewalls, controlPlane, node, tcp(10250)) },
      ]);
      const { what, found } = barriers.find((each) => each.found) ?? {};
      return found && { ...found, message: `${what} by a security group` };
    });
  },
};

export const EC2_DIAGNOSES: Diagnosis<AwsEvidence>[] = [
  ...AWS_DIAGNOSES,
  etcdFirewall,
  balancerBroken,
  targetUnhealthy,
  nodeFirewall,
  backupOverdue,
];
