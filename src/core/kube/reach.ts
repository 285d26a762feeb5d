import { EVERYONE } from "../util/cidr.ts";
import { failure } from "../util/error.ts";
import { type Run, task } from "../util/events.ts";
import { NotYet, retry } from "../util/wait.ts";
import { type Access, KubeError, kubeApi } from "./api.ts";
import { listNodes } from "./nodes.ts";
import type { Link } from "./transport.ts";

/** What is done on the way to a cluster's nodes. */
export interface ApiHooks {
  /** As soon as it is known how to reach the API. */
  onAccess(access: Access): Promise<unknown>;
  /** Once the API answers, and before any node is waited for. */
  beforeNodes?(access: Access): Promise<void>;
}

interface Reaching extends ApiHooks {
  fixes: Record<Link, string>;
  /** In seconds, where a link of this cloud takes longer than usual to work. */
  retrySeconds?: Partial<Record<Link, number>>;
}

/** A new name or a new grant takes some seconds to spread. A wrong certificate stays wrong. */
const SECONDS: Record<Link, number> = { DNS: 20, "the connection": 20, TLS: 0, authorisation: 20 };

/**
 * Waits until a managed API lets us in. If it does not, says which link fails, with the target's fix for that link.
 * `onAccess` comes before the API answers: on a private endpoint, kubectl may get through where we do not.
 */
export async function awaitApi(access: Access, run: Run, reaching: Reaching): Promise<void> {
  const { onAccess, beforeNodes, fixes, retrySeconds } = reaching;
  await onAccess(access);
  const secondsFor = (error: unknown) =>
    error instanceof KubeError ? { ...SECONDS, ...retrySeconds }[error.link ?? "the connection"] : 0;
  await task(run, { id: "api", title: "reach the Kubernetes API" }, (work) => {
    const api = kubeApi(access, run.signal);
    return retry(work, secondsFor, () => listNodes(api)).catch((error) => {
      if (!(error instanceof KubeError) || !error.link) throw error;
      const fix = `${fixes[error.link]}; the next \`slipway apply\` continues`;
      throw failure({ rule: error.code, message: error.message, fix });
    });
  });
  await beforeNodes?.(access);
}

/** What to do when the way to the API is barred. */
export function routeFixes(endpoint: { public: boolean; allow: string[] }) {
  const allowed = endpoint.allow.includes(EVERYONE)
    ? ""
    : "that access.api.allow has this machine's public address, and ";
  const inside =
    "the endpoint is private: run this from the cluster's network or one joined to it, or set HTTPS_PROXY to a proxy there";
  return {
    DNS: endpoint.public ? "check this machine's resolver, or set HTTPS_PROXY" : inside,
    "the connection": endpoint.public ? `check ${allowed}your firewall and HTTPS_PROXY` : inside,
    TLS: "something between here and the API shows another certificate than the cluster's: exempt this host from TLS inspection",
  };
}

/** For `waitUntil`: a failure of the API is one more reason to wait. */
export const despiteApiFailures =
  <T>(probe: () => Promise<T | NotYet>) =>
  () =>
    probe().catch((error) => (error instanceof KubeError ? new NotYet(error.message) : Promise.reject(error)));
