import { type Input, ref } from "../../../../core/engine/resource.ts";
import { API_PORT } from "../../../../core/kube/nodes.ts";
import { PRIVATE_RANGES } from "../../../../core/util/cidr.ts";
import { addFirewall } from "../../graph/security.ts";
import { balancerName } from "../../kinds/elb/common.ts";
import { listener, listenerName } from "../../kinds/elb/listener.ts";
import { loadBalancer } from "../../kinds/elb/load-balancer.ts";
import { targetGroup } from "../../kinds/elb/target-group.ts";
import { dnsRecord } from "../../kinds/route53/record.ts";
import { zoneAssociation } from "../../kinds/route53/zone-association.ts";
import { parameter } from "../../kinds/ssm/parameter.ts";
import { zonesPath } from "../bootstrap/contract.ts";
import { apiName } from "./facts.ts";
import type { Setting } from "./machines.ts";

// The way to the API for people. Nodes go straight to the control planes, so no allow-list can lock them out.

export function addApiFirewall({ graph, spec, network: { vpcId, cidrs } }: Setting) {
  const { api } = spec.access;
  // The users of a private endpoint come from a VPN or a peered network too.
  const open = [
    { port: API_PORT, from: api.public ? api.allow : [...cidrs, ...PRIVATE_RANGES], toPrivateApi: !api.public },
  ];
  return addFirewall(graph, "api", { vpcId, description: "The load balancer of the Kubernetes API", open }).group;
}

/** Returns the names under which the API answers. */
export function addApi(setting: Setting, groupId: Input<string>, addresses: Input<string>[]): Input<string>[] {
  const { graph, spec, network } = setting;
  const { add, tags } = graph;
  const name = balancerName(spec.name);
  const { public: isPublic } = spec.access.api;
  const subnets = isPublic ? network.publicSubnets : (network.controlPlaneSubnets ?? network.subnets);
  const subnetIds = subnets
    .filter((each) => each === subnets.find(({ zone }) => zone === each.zone))
    .map(({ id }) => id);
  const balancer = add(
    loadBalancer,
    name,
    { public: isPublic, subnetIds, groupIds: [groupId], crossZone: true, tags },
    { after: isPublic ? network.wayIn : [] },
  );
  const targets = add(targetGroup, name, {
    vpcId: network.vpcId,
    port: API_PORT,
    addresses,
    tags,
    healthCheck: { path: "/readyz", seconds: 10, threshold: 2 },
    // With the client's address kept, a pod on a control plane could not call through the load balancer.
    attributes: { "preserve_client_ip.enabled": "false", "deregistration_delay.timeout_seconds": "30" },
  });
  const route = { balancerArn: ref(balancer, "arn"), port: API_PORT, targetGroupArn: ref(targets, "arn"), tags };
  add(listener, listenerName(name, API_PORT), route);

  const target = { dnsName: ref(balancer, "dnsName"), zoneId: ref(balancer, "zoneId") };
  return [target.dnsName, ...addRecord(setting, target)];
}

function addRecord({ graph, spec, facts, network }: Setting, target: Input<{ dnsName: string; zoneId: string }>) {
  const { add, named, tags } = graph;
  const name = apiName(spec);
  const { zoneId } = facts;
  if (!spec.dns || !name || !zoneId) return [];
  const value = { zoneId, name, private: spec.dns.private };
  const after = [add(parameter, named(`zone-${zoneId}`), { path: `${zonesPath(spec.name)}/${zoneId}`, value, tags })];
  add(dnsRecord, name, { zoneId, target }, { after });
  if (spec.dns.private && !spec.network.existing)
    add(zoneAssociation, zoneId, { zoneId, vpcId: network.vpcId }, { after });
  return [name];
}
