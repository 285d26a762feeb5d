import type { InsightSummary } from "@aws-sdk/client-eks";
import type { Call, CallName, WriteHook } from "./calls.ts";
import { Dice } from "./dice.ts";
import type { Faults } from "./faults.ts";
import { Timeline } from "./timeline.ts";

export type Credentials = "valid" | "expired" | "invalid";

export interface ClusterEndpoint {
  url: string;
  /** The API server's certificate authority, as PEM. */
  certificateAuthority?: string;
  /** What AKS puts in a local account's kubeconfig, as PEM. */
  clientCertificate?: string;
  clientKey?: string;
}

export const daysAgo = (days: number): Date => new Date(Date.now() - days * 86_400_000);

/** What a test has switched on and what it has seen. One for all clouds. */
export class Conditions {
  faults: Faults = {};
  dice = new Dice();
  credentials: Credentials = "valid";
  /** Nothing listens on port 1. */
  clusterEndpoint: ClusterEndpoint = { url: "https://127.0.0.1:1" };
  hasOwnCni = false;
  afterWrite: WriteHook | undefined;
  beforeReply: ((call: Call) => Promise<void>) | undefined;
  /** What machines have written to their consoles, by their ids. */
  readonly consoles = new Map<string, string>();
  /** When each release of the machine images was built. The last is the one that new machines get. */
  readonly imageReleases = [daysAgo(7)];
  /** What EKS has found in every cluster. */
  insights: InsightSummary[] = [];
  passesHealthCheck = (_address: string | undefined) => true;
  readonly timeline = new Timeline();
  readonly calls: Call[] = [];

  setFaults(faults: Faults): void {
    this.faults = faults;
    this.dice = new Dice(faults.seed);
  }

  strikes(fault: "throttle" | "serverErrors" | "lostReplies", call: CallName): boolean {
    const share = this.faults[fault];
    if (!share || this.faults.only?.(call) === false) return false;
    return this.dice.roll(`${fault} ${call.service} ${call.action}`) < share;
  }

  /** Runs a task after a real cloud's delay, scaled. */
  after(seconds: number, task: () => unknown): void {
    this.timeline.after(seconds * 1000 * (this.faults.delayScale ?? 0), task);
  }
}
