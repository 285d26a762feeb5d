import type { CallName } from "./calls.ts";

export type Quota =
  | "networks"
  | "publicAddresses"
  | "natGateways"
  | "firewallRules"
  | "loadBalancers"
  | "roles"
  | "clusters"
  | "nodePools"
  | "scalingGroups"
  | "gp3TiB"
  | "vcpus";

export interface Refusal {
  code: string;
  message: string;
  status?: number;
}

/** What can go wrong, in words that fit every cloud. All of it is off unless set. */
export interface Faults {
  seed?: number;
  /** Multiplies the cloud's real times: at 0.01, nine minutes take 5.4 s. */
  delayScale?: number;
  /** The share of calls, 0 to 1, that are throttled before they do anything. */
  throttle?: number;
  /** The share of calls that get a 5xx before they do anything. */
  serverErrors?: number;
  /** The share of successful writes whose connection is cut in place of the reply. */
  lostReplies?: number;
  /** Confines the three shares above to some calls. */
  only?: (call: CallName) => boolean;
  /** A new resource stays unseen for between half of this and all of it. */
  staleMs?: number;
  /** What these creates of EC2 make is also missing from the next list, however late that is asked for. */
  missedOnce?: (action: string) => boolean;
  pageSize?: number;
  quotas?: Partial<Record<Quota, number>>;
  /** By AWS's quota code. `quotas.vcpus` is the limit of each class that is not named here. */
  vcpuQuotas?: Record<string, number>;
  /** The account is on AWS's free plan, and launches only the machine types that are eligible. */
  freePlan?: boolean;
  /** Answers chosen calls with an error of the test's own, such as a denied permission. */
  refuse?: (call: CallName) => Refusal | undefined;
  /** Fails work that the cloud has accepted, with a reason of the test's own. */
  failing?: Partial<Record<"launch" | "healthCheck" | "addonUpdate", Refusal>>;
  /** Confines private endpoints of some services to these zones. With none, the region lacks the service. */
  endpointZones?: Record<string, string[]>;
  /** The add-ons of EKS that the region does not offer. */
  absentAddons?: string[];
}

/** Every passing fault at once, at rates that a client with retries can outlast. */
export const EVERY_FAULT: Faults = {
  delayScale: 0.002,
  throttle: 0.05,
  serverErrors: 0.03,
  lostReplies: 0.05,
  staleMs: 200,
  pageSize: 2,
};
