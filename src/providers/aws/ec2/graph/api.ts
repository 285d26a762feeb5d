import { type Input, ref } from "../../../../core/engine/resource.ts";
import { API_PORT } from "../../../../core/kube/nodes.ts";
import { PRIVATE_RANGES } from "../../../../core/util/cidr.ts";
import { addFirewall } from "../../graph/security.ts";
import { balancerName, tlsGroupName } from "../../kinds/elb/common.ts";
import { listener, listenerName } from "../../kinds/elb/listener.ts";
import { loadBalancer } from "../../kinds/elb/load-balancer.ts";
import { targetGroup, tlsTargetGroup } from "../../kinds/elb/target-group.ts";
import { dnsRecord } from "../../kinds/route53/record.ts";
import { zoneAssociation } from "../../kinds/route53/zone-association.ts";
import { parameter } from "../../kinds/ssm/parameter.ts";
import { zonesPath } from "../bootstrap/contract.ts";
import { TLS_POLICY } from "../fields.ts";
import { apiName, PRIVATE_LIST_TAG } from "./facts.ts";
import type { Setting } from "./machines.ts";

// The way to the API for people. Nodes go straight to the control planes, so no allow-list can lock them out.

const TLS_PORT = 443;

export function addApiFirewall({ graph, spec, network: { vpcId, cidrs } }: Setting) {
  const { api } = spec.access;
  const isListed = api.allow.length > 0;
  // The users of a private endpoint come from a VPN or a peered network too.
  const from = isListed ? api.allow : [...cidrs, ...PRIVATE_RANGES];
  const ports = api.certificate ? [API_PORT, TLS_PORT] : [API_PORT];
  return addFirewall(graph, "api", {
    vpcId,
    description: "The load balancer of the Kubernetes API",
    open: ports.map((port) => ({ port, from, toPrivateApi: !isListed })),
    tags: isListed && !api.public ? { [PRIVATE_LIST_TAG]: "true" } : {},
  }).group;
}

/** Returns the names under which the API answers. */
export function addApi(setting: Setting, groupId: Input<string>, addresses: Input<string>[]): Input<string>[] {
  const { graph, spec, network } = setting;
  const { add, tags } = graph;
  const name = balancerName(spec.name);
  const { public: isPublic, certificate } = spec.access.api;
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
  const controlPlanes = {
    vpcId: network.vpcId,
    port: API_PORT,
    addresses,
    tags,
    healthCheck: { path: "/readyz", seconds: 10, threshold: 2 },
    // With the client's address kept, a pod on a control plane could not call through the load balancer.
    attributes: { "preserve_client_ip.enabled": "false", "deregistration_delay.timeout_seconds": "30" },
  };
  const route = { balancerArn: ref(balancer, "arn"), tags };
  const targets = add(targetGroup, name, controlPlanes);
  add(listener, listenerName(name, API_PORT), { ...route, port: API_PORT, targetGroupArn: ref(targets, "arn") });
  // A client's certificate ends at a listener that decrypts, so the first one stays for those who sign in with one.
  if (certificate) {
    const targetGroupArn = ref(add(tlsTargetGroup, tlsGroupName(spec.name), controlPlanes), "arn");
    const tls = { certificate, securityPolicy: TLS_POLICY };
    add(listener, listenerName(name, TLS_PORT), { ...route, port: TLS_PORT, targetGroupArn, ...tls });
  }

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
