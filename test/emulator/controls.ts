import type { Call, WriteHook } from "./calls.ts";
import { type ClusterEndpoint, type Conditions, type Credentials, daysAgo } from "./conditions.ts";
import type { Faults } from "./faults.ts";

/** The switches that every cloud's stand-in gives a test. */
export interface Controls {
  /** Every client call since the last reset, in the order of their answers. */
  readonly calls: readonly Call[];
  /** Replaces all faults: `{}` switches them off. */
  setFaults(faults: Faults): void;
  setCredentials(state: Credentials): void;
  /** What every managed cluster hands out as its API server. It must be on this machine. */
  setClusterEndpoint(endpoint: ClusterEndpoint): void;
  /** Tells the cloud, which cannot see into clusters, that a network plugin of the user's own runs in them. */
  runOwnCni(): void;
  afterWrite(hook: WriteHook | undefined): void;
  /** Every reply waits for the hook, as it would for a distant cloud. */
  beforeReply(hook: Conditions["beforeReply"]): void;
  /** Every maker publishes another machine image, built so many days ago. */
  publishImages(daysOld?: number): void;
  /** Moves the cloud's clock forward, so that a test of delays need not sleep. */
  skip(ms: number): void;
}

/** Extend the result with `Object.assign`: a spread would freeze `calls`. */
export function controls(current: () => Conditions): Controls {
  return {
    get calls() {
      return current().calls;
    },
    setFaults: (faults) => current().setFaults(faults),
    setCredentials(state) {
      current().credentials = state;
    },
    setClusterEndpoint(endpoint) {
      if (!/^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(endpoint.url).hostname)) {
        throw new Error(`A cluster's endpoint must be on loopback, not ${endpoint.url}`);
      }
      current().clusterEndpoint = endpoint;
    },
    runOwnCni() {
      current().hasOwnCni = true;
    },
    afterWrite(hook) {
      current().afterWrite = hook;
    },
    beforeReply(hook) {
      current().beforeReply = hook;
    },
    publishImages: (daysOld = 0) => void current().imageReleases.push(daysAgo(daysOld)),
    skip: (ms) => current().timeline.skip(ms),
  };
}
