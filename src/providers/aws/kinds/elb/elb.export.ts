import { block, fromApi } from "../../../../core/export/terraform/hcl.ts";
import { snakeCase } from "../../../../core/export/words.ts";
import { API_PORT } from "../../../../core/kube/nodes.ts";
import { toList } from "../../client/tags.ts";
import type { AwsExporters } from "../../export/exporter.ts";
import { listenerRequest } from "./listener.ts";
import { CROSS_ZONE } from "./load-balancer.ts";
import { checkOf, type Protocol, targetGroupRequest } from "./target-group.ts";

const ELB = "AWS::ElasticLoadBalancingV2";

const targetGroupOf =
  (protocol: Protocol): AwsExporters["targetGroup"] =>
  ({ vpcId, port, addresses, healthCheck, attributes, ...props }, it) => {
    const [tags, arn, check] = [it.stamp(props.tags), it.self("arn"), checkOf(healthCheck)];
    const request = targetGroupRequest(it.name, protocol, { vpcId, port });
    // The provider calls "preserve_client_ip.enabled" by its first part, and "HealthCheckIntervalSeconds" `interval`.
    const settings = Object.entries(attributes).map(([key, value]) => [key.split(".")[0], value]);
    const checks = Object.entries(check).map(([key, value]) => [
      snakeCase(key.replace(/^HealthCheck|(Seconds|Count)$/g, "")),
      value,
    ]);
    const body = {
      ...fromApi(request),
      ...Object.fromEntries(settings),
      health_check: block(Object.fromEntries(checks)),
      tags,
    };
    return {
      topic: "cluster",
      terraform: [
        { type: "aws_lb_target_group", body },
        ...addresses.map((address, index) => ({
          type: "aws_lb_target_group_attachment",
          suffix: `${index + 1}`,
          body: { target_group_arn: arn, target_id: address, port },
          id: `${arn},${address},${port}`,
        })),
      ],
      cloudformation: {
        type: `${ELB}::TargetGroup`,
        properties: {
          ...request,
          ...check,
          Targets: addresses.map((Id) => ({ Id, Port: port })),
          TargetGroupAttributes: toList(attributes),
          Tags: toList(tags),
        },
        attributes: { arn: "Ref" },
      },
    };
  };

export const elbExporters = {
  loadBalancer({ subnetIds, groupIds, crossZone, ...props }, it) {
    const tags = it.stamp(props.tags);
    const request = { Name: it.name, Type: "network", Subnets: subnetIds, SecurityGroups: groupIds };
    const own = { internal: !props.public, enable_cross_zone_load_balancing: crossZone, tags };
    return {
      topic: "cluster",
      terraform: { type: "aws_lb", body: { ...fromApi(request, { Type: "load_balancer_type" }), ...own } },
      cloudformation: {
        type: `${ELB}::LoadBalancer`,
        properties: {
          ...request,
          Scheme: props.public ? "internet-facing" : "internal",
          LoadBalancerAttributes: toList({ [CROSS_ZONE]: `${crossZone}` }),
          Tags: toList(tags),
        },
        attributes: { arn: "Ref", dnsName: "DNSName", zoneId: "CanonicalHostedZoneID" },
      },
      shows: {
        cluster_endpoint: {
          description: "The URL of the Kubernetes API",
          value: `https://${it.self("dnsName")}:${API_PORT}`,
        },
      },
    };
  },

  targetGroup: targetGroupOf("TCP"),
  tlsTargetGroup: targetGroupOf("TLS"),

  listener(props, it) {
    const tags = it.stamp(props.tags);
    const request = listenerRequest(props);
    const members = { ...request, Certificates: undefined, CertificateArn: props.certificate };
    return {
      topic: "cluster",
      terraform: { type: "aws_lb_listener", body: { ...fromApi(members, { DefaultActions: "default_action" }), tags } },
      cloudformation: { type: `${ELB}::Listener`, properties: { ...request, Tags: toList(tags) } },
    };
  },
} satisfies Partial<AwsExporters>;
