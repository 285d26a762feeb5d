import type { PeerCertificate } from "node:tls";
import { SlipwayError } from "../util/error.ts";
import { currentScope } from "../util/scope.ts";
import { brokenLink, type Form, type Link, type Route, transport } from "./transport.ts";

/** How to reach a cluster's API. */
export interface Access extends Route {
  /** What Slipway itself sends where the kubeconfig's user is a plugin. */
  token?(): Promise<string | undefined>;
  /** The same, for a plugin that gives certificates. PEM, both. */
  certificate?(): Promise<{ cert: string; key: string } | undefined>;
}

export class KubeError extends SlipwayError {
  constructor(
    message: string,
    /** Undefined if there was no answer. */
    readonly status?: number,
    /** What fails on the way to the API, if something does. */
    readonly link?: Link,
  ) {
    const rule = status === undefined ? "api-unreachable" : "api-refused";
    super([
      { rule, severity: "error", message, fix: "run `slipway apply`, which repairs what it can and reports the rest" },
    ]);
  }
}

export interface KubeApi {
  /** `accept` asks for another form of the answer, such as a Table. */
  get<T>(path: string, accept?: string): Promise<T>;
  text(path: string): Promise<string>;
  /** The certificate that the API has shown, once it has answered. */
  serverCertificate(): PeerCertificate | undefined;
  /** A PATCH is a JSON merge patch. */
  send<T = void>(method: "POST" | "PATCH" | "DELETE", path: string, body?: object): Promise<T>;
  /** Server-side apply. It takes over each field that `object` has, and refuses unknown ones. */
  apply(path: string, object: object, manager?: string): Promise<void>;
}

export const FIELD_MANAGER = "slipway";

export function kubeApi(access: Access, signal: AbortSignal): KubeApi {
  const exchange = transport(access, signal);
  let serverCertificate: PeerCertificate | undefined;

  async function call(method: string, path: string, body?: object, form: Form = {}) {
    const [token, certificate] = await Promise.all([access.token?.(), access.certificate?.()]);
    const request = { method, path, body, token, certificate, ...form };
    const { status, answer, shown } = await exchange(request).catch((error) => {
      signal.throwIfAborted();
      currentScope().stop.throwIfAborted();
      if (error instanceof SlipwayError) throw error;
      const { link, reason } = brokenLink(error);
      throw new KubeError(`the Kubernetes API at ${access.server} does not answer: ${reason}`, undefined, link);
    });
    if (shown?.valid_to) serverCertificate = shown;
    if (status < 300) return answer;
    const causes: { message: string }[] = answer.details?.causes ?? [];
    const message = [
      answer.message,
      ...causes.map((cause) => cause.message).filter((each) => !answer.message?.includes(each)),
    ].join(" ");
    if (status !== 401 && status !== 403) throw new KubeError(message, status);
    throw new KubeError(`authorisation fails at ${access.server}: ${message}`, status, "authorisation");
  }

  return {
    get: (path, accept) => call("GET", path, undefined, { accept }),
    text: (path) => call("GET", path, undefined, { asText: true }),
    send: call,
    apply: (path, object, manager = FIELD_MANAGER) =>
      call("PATCH", `${path}?fieldManager=${manager}&force=true&fieldValidation=Strict`, object, {
        type: "application/apply-patch+yaml",
      }),
    serverCertificate: () => serverCertificate,
  };
}

/** Such as v1.34.3, or v1.34.3-eks-1a2b3c. */
export const serverVersion = async (api: KubeApi): Promise<string> =>
  (await api.get<{ gitVersion: string }>("/version")).gitVersion;

export const isForbidden = (error: unknown): error is KubeError => error instanceof KubeError && error.status === 403;

/** For `catch`: lets these statuses pass as no error. */
export const ignoring =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (error instanceof KubeError && statuses.includes(error.status ?? 0)) return undefined;
    throw error;
  };

/** For `catch`: lets any failure of the API pass as no answer. */
export function unlessApiFails(error: unknown): undefined {
  if (!(error instanceof KubeError)) throw error;
}

/** For `retry`: an API that is starting, busy or was overtaken by another writer deserves a minute. */
export const apiRetrySeconds = (error: unknown): number =>
  error instanceof KubeError && (error.status === undefined || [409, 429].includes(error.status) || error.status >= 500)
    ? 60
    : 0;

/** For `gather`: how many requests the API gets at a time. */
export const FEW = 8;
