import { createRequire } from "node:module";

export interface Sdks {
  ec2: typeof import("@aws-sdk/client-ec2");
  autoscaling: typeof import("@aws-sdk/client-auto-scaling");
  eks: typeof import("@aws-sdk/client-eks");
  elasticloadbalancing: typeof import("@aws-sdk/client-elastic-load-balancing-v2");
  /** Classic load balancers, whose calls are signed like the others' and differ by their version. */
  elb: typeof import("@aws-sdk/client-elastic-load-balancing");
  events: typeof import("@aws-sdk/client-eventbridge");
  freetier: typeof import("@aws-sdk/client-freetier");
  iam: typeof import("@aws-sdk/client-iam");
  kms: typeof import("@aws-sdk/client-kms");
  logs: typeof import("@aws-sdk/client-cloudwatch-logs");
  pricing: typeof import("@aws-sdk/client-pricing");
  servicequotas: typeof import("@aws-sdk/client-service-quotas");
  sqs: typeof import("@aws-sdk/client-sqs");
  ssm: typeof import("@aws-sdk/client-ssm");
  sts: typeof import("@aws-sdk/client-sts");
  tagging: typeof import("@aws-sdk/client-resource-groups-tagging-api");
}

export type Service = keyof Sdks;
export type Protocol = "ec2" | "query" | "json" | "rest" | "s3";

interface ServiceInfo {
  /** The SDK's package, whose schemas drive the wire formats. */
  sdk: Record<string, unknown>;
  protocol: Protocol;
  /** The `Version` parameter, or for JSON the prefix of `X-Amz-Target`. */
  version: string;
  defaultPageSize: number;
}

const load = createRequire(import.meta.url);

function service(name: string, protocol: Protocol, version: string, defaultPageSize: number): ServiceInfo {
  return { sdk: load(`@aws-sdk/client-${name}`), protocol, version, defaultPageSize };
}

/** The services that the front understands, by signing name. Any other goes to moto as it came. */
export const SERVICES: Record<Service, ServiceInfo> = {
  ec2: service("ec2", "ec2", "2016-11-15", 1000),
  autoscaling: service("auto-scaling", "query", "2011-01-01", 50),
  eks: service("eks", "rest", "2017-11-01", 100),
  elasticloadbalancing: service("elastic-load-balancing-v2", "query", "2015-12-01", 400),
  elb: service("elastic-load-balancing", "query", "2012-06-01", 400),
  events: service("eventbridge", "json", "AWSEvents", 100),
  freetier: service("freetier", "json", "AWSFreeTierService", 100),
  iam: service("iam", "query", "2010-05-08", 100),
  kms: service("kms", "json", "TrentService", 100),
  logs: service("cloudwatch-logs", "json", "Logs_20140328", 50),
  pricing: service("pricing", "json", "AWSPriceListService", 100),
  servicequotas: service("service-quotas", "json", "ServiceQuotasV20190624", 100),
  sqs: service("sqs", "json", "AmazonSQS", 1000),
  ssm: service("ssm", "json", "AmazonSSM", 10),
  sts: service("sts", "query", "2011-06-15", 100),
  tagging: service("resource-groups-tagging-api", "json", "ResourceGroupsTaggingAPI_20170126", 100),
};

/** Route 53 goes to moto as it came, but its calls are known by their actions. */
export const ROUTE_53: Record<string, unknown> = load("@aws-sdk/client-route-53");

export const signingName = (service: string): string => (service === "elb" ? "elasticloadbalancing" : service);

export function isService(name: string): name is Service {
  return Object.hasOwn(SERVICES, name);
}

export function writes(action: string): boolean {
  return !/^(Describe|Get|List|Search|Simulate|Decode|AssumeRole|GET |HEAD )/.test(action);
}
