import { once } from "node:events";
import { Agent as HttpAgent, type IncomingMessage, request as plainRequest } from "node:http";
import { Agent, request } from "node:https";
import { text } from "node:stream/consumers";
import { createSecureContext, type PeerCertificate, type SecureContext, type TLSSocket } from "node:tls";
import { shareWidely } from "../util/concurrency.ts";
import { reported } from "../util/events.ts";
import { proxyAgentFor } from "../util/proxy.ts";
import { attempt, fencedAgent } from "../util/scope.ts";

/** A kubeconfig's user that runs a program for its token. */
export interface ExecPlugin {
  apiVersion: string;
  command: string;
  args: string[];
  env?: { name: string; value: string }[];
  interactiveMode: "Never" | "IfAvailable";
}

/** Certificates and keys are base64, as in a kubeconfig. */
export interface Route {
  server: string;
  /** Empty for those that this machine trusts. */
  certificateAuthority: string;
  user: { "client-certificate-data"?: string; "client-key-data"?: string; exec?: ExecPlugin };
  /** Connect from this address only. If it is gone, so is the route, and nothing is sent. */
  localAddress?: string;
  /** The server is elsewhere, so HTTPS_PROXY and NO_PROXY have a say. */
  remote?: boolean;
  /** What only the kubeconfig of another tool asks for. */
  tls?: { servername?: string; rejectUnauthorized?: boolean };
  headers?: Record<string, string | string[]>;
  proxy?(signal: AbortSignal): HttpAgent;
}

export type Link = "DNS" | "the connection" | "TLS" | "authorisation";

export interface Form {
  asText?: boolean;
  /** Of the body. */
  type?: string;
  accept?: string;
}

interface Request extends Form {
  method: string;
  path: string;
  body?: object;
  token?: string;
  certificate?: { cert: string; key: string };
}

/** How long an endpoint has to show that it is alive. */
const SIGN_OF_LIFE_MS = 5000;
/** When a read that has no answer yet makes us ask whether the API is alive. */
const PROBE_AFTER_MS = 2000;
/** The API server gives up on a request after 60 s, its webhooks included, and then says why. */
const ANSWER_MS = 65_000;
/** These wait on a node, which may be dead though the API is not. */
const THROUGH_NODE = /\/(nodes|pods|services)\/[^/]+\/(log|proxy)\b/;

const silence = (ms: number) => new Error(`no answer within ${ms / 1000} s`);

export function tlsOf({ certificateAuthority, user, tls }: Route) {
  const decode = (data?: string) => (data ? Buffer.from(data, "base64") : undefined);
  const [cert, key] = [decode(user["client-certificate-data"]), decode(user["client-key-data"])];
  return { ca: decode(certificateAuthority), cert, key, ...tls };
}

/** Undefined if the way to the server is direct. */
export const proxyOf = ({ server, remote, proxy }: Route, signal: AbortSignal): HttpAgent | undefined =>
  proxy?.(signal) ?? (remote ? proxyAgentFor(server, { signal }) : undefined);

/** `kubectl proxy` serves plain HTTP. */
export const isPlain = ({ server }: Route): boolean => server.startsWith("http:");

export function transport(route: Route, signal: AbortSignal) {
  const { server, localAddress } = route;
  const tls = tlsOf(route);
  shareWidely(signal);
  const direct = new (isPlain(route) ? HttpAgent : Agent)({ keepAlive: true, localAddress });

  // Node would parse the keys again for each connection.
  const contexts = new Map<string | undefined, SecureContext>();
  function contextWith(certificate: Request["certificate"]): SecureContext {
    const context = contexts.get(certificate?.cert) ?? createSecureContext({ ...tls, ...certificate });
    contexts.set(certificate?.cert, context);
    return context;
  }

  async function exchange(
    { method, path, body, token, certificate, asText, type, accept }: Request,
    cut: AbortSignal,
    { onSent = () => {}, onResponse = () => {} } = {},
  ) {
    const payload = body && JSON.stringify(body);
    const headers = {
      ...route.headers,
      "content-type": type ?? (method === "PATCH" ? "application/merge-patch+json" : "application/json"),
      // Node leaves it out of a DELETE, whose options would then be lost.
      ...(payload && { "content-length": Buffer.byteLength(payload) }),
      ...(accept && { accept }),
      ...(token && { authorization: `Bearer ${token}` }),
    };
    const agent = fencedAgent(proxyOf(route, cut) ?? direct);
    const outgoing = (isPlain(route) ? plainRequest : request)(server + path, {
      method,
      agent,
      headers,
      signal: cut,
      timeout: ANSWER_MS,
      ...tls,
      ...certificate,
      ...(!isPlain(route) && { secureContext: contextWith(certificate) }),
    });
    outgoing
      .on("finish", onSent)
      .on("response", onResponse)
      .on("timeout", () => outgoing.destroy(silence(ANSWER_MS)));
    outgoing.on("proxyConnect", ({ statusCode, statusText }) => {
      if (statusCode !== 200) outgoing.destroy(new Error(`the proxy answers ${statusCode} ${statusText}`));
    });
    // Later errors also end the response, which reports them.
    outgoing.on("error", () => {});
    const [response] = (await once(outgoing.end(payload), "response")) as [IncomingMessage];
    // Empty on a resumed session.
    const shown: PeerCertificate | undefined = (response.socket as TLSSocket).getPeerCertificate?.();
    const status = response.statusCode ?? 0;
    const content = await text(response);
    const isJson = status < 300 || response.headers["content-type"]?.includes("json");
    // A health check says in plain text what fails.
    const plain = asText && response.headers["content-type"]?.startsWith("text/plain") && content;
    const parse = () => (isJson ? JSON.parse(content) : { message: plain || `${status} ${response.statusMessage}` });
    return { status, answer: asText && status < 300 ? content : parse(), shown };
  }

  /** A write may wait for webhooks once it is sent. A read may be slow while the API says that it is alive. */
  async function unlessSilent(call: Request, cut: AbortSignal) {
    const dead = new AbortController();
    const done = new AbortController();
    const deadline = setTimeout(() => dead.abort(silence(SIGN_OF_LIFE_MS)), SIGN_OF_LIFE_MS);
    let probe: NodeJS.Timeout | undefined;
    const isAlive = () => [deadline, probe].forEach(clearTimeout);
    const askIfAlive = () => {
      const { token, certificate } = call;
      // It fails while etcd does, and a read would then hang for the whole minute.
      const livez = { method: "GET", path: "/livez", token, certificate, asText: true };
      report(livez, () => exchange(livez, done.signal)).then(
        ({ status }) => status < 500 && isAlive(),
        () => {},
      );
    };
    const isRead = call.method === "GET";
    if (isRead && !THROUGH_NODE.test(call.path)) probe = setTimeout(askIfAlive, PROBE_AFTER_MS);
    try {
      return await exchange(call, AbortSignal.any([cut, dead.signal]), {
        onSent: isRead ? undefined : isAlive,
        onResponse: isAlive,
      });
    } finally {
      [deadline, probe].forEach(clearTimeout);
      done.abort();
    }
  }

  return (call: Request) =>
    attempt({ writes: call.method !== "GET", signal }, (cut) => report(call, () => unlessSilent(call, cut)));
}

const report = <T extends { status: number }>({ method, path }: Request, send: () => Promise<T>) =>
  reported<T>(
    { to: "kubernetes", request: () => `${method} ${path}`, answer: ({ status }) => ({ outcome: String(status) }) },
    send,
  );

/** Which link an exchange broke at. */
export function brokenLink(error: NodeJS.ErrnoException): { link: Link; reason: string } {
  const { code = "", message, syscall } = error.cause instanceof Error ? (error.cause as NodeJS.ErrnoException) : error;
  const isTls = /CERT|SSL|TLS|SIGNATURE|^EPROTO$/.test(code);
  const link = syscall === "getaddrinfo" ? "DNS" : isTls ? "TLS" : "the connection";
  return { link, reason: `${link} fails (${message || code})` };
}
