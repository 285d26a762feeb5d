import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { EnvHttpProxyAgent, fetch, type Response } from "undici";
import { failure, SlipwayError } from "../../core/util/error.ts";
import { reported, type Work } from "../../core/util/events.ts";
import { atMost, TooLarge } from "../../core/util/files.ts";
import { checkedProxy } from "../../core/util/proxy.ts";
import { bareUrl, hasCredentials } from "../../core/util/urls.ts";
import { retry } from "../../core/util/wait.ts";
import { MOST_DOCUMENT_BYTES } from "./files.ts";
import { networkFault } from "./network-fault.ts";

const RETRY_SECONDS = 20;

export class HttpError extends Error {
  constructor(readonly response: Response) {
    super(`${response.status} ${response.statusText}`);
  }
}

/** The bytes arrived, but they are not what was published. */
export class WrongContent extends Error {}

class BadAddress extends Error {}

const isFinal = (error: unknown) =>
  networkFault(error).fix !== undefined ||
  [WrongContent, TooLarge, BadAddress, SlipwayError].some((Class) => error instanceof Class) ||
  (error instanceof HttpError && error.response.status < 500 && ![408, 429].includes(error.response.status));

export type Request = (url: string, signal: AbortSignal) => Promise<Response>;

let dispatcher: EnvHttpProxyAgent | undefined;

/** Given to the agent, which would otherwise read the same variables unchecked. */
function proxyIn(name: string): string {
  const proxy = process.env[name] ?? process.env[name.toUpperCase()];
  return proxy ? checkedProxy(proxy) : "";
}

export async function get(url: string, signal: AbortSignal, headers: Record<string, string> = {}): Promise<Response> {
  // The errors of `fetch` would quote such an address.
  if (!URL.canParse(url) || hasCredentials(url)) throw new BadAddress("the URL is not valid, or holds credentials");
  dispatcher ??= new EnvHttpProxyAgent({
    httpProxy: proxyIn("http_proxy"),
    httpsProxy: proxyIn("https_proxy"),
    headersTimeout: 30_000,
    bodyTimeout: 60_000,
  });
  const response = await reported(
    {
      to: "download",
      request: () => `GET ${bareUrl(url)}`,
      answer: ({ status }) => ({ outcome: String(status) }),
    },
    () => fetch(url, { dispatcher, signal, headers }),
  );
  if (response.ok) return response;
  await response.body?.cancel();
  throw new HttpError(response);
}

/** The body's chunks, which end in TooLarge past the limit. */
export const bodyOf = ({ body }: Response, mostBytes: number): AsyncIterable<Uint8Array> =>
  // Locked at once: a body that nobody reads yet is cancelled when its response is garbage-collected.
  atMost(mostBytes, body?.values() ?? Readable.from([]));

export const textOf = (response: Response): Promise<string> => text(bodyOf(response, MOST_DOCUMENT_BYTES));

/** Runs a whole transfer again after a passing fault, and names the URL if it fails for good. */
export async function transfer<T>(url: string, work: Work, attempt: () => Promise<T>): Promise<T> {
  let firstFault: number | undefined;
  const start = performance.now();
  // Counted from the first fault, which may come minutes into a large file.
  const retrySeconds = (error: unknown) => {
    firstFault ??= (performance.now() - start) / 1000;
    return isFinal(error) ? 0 : firstFault + RETRY_SECONDS;
  };
  try {
    return await retry(work, retrySeconds, attempt);
  } catch (error) {
    work.signal.throwIfAborted();
    if (error instanceof SlipwayError) throw error;
    const missing = error instanceof HttpError && error.response.status === 404;
    const { reason, fix } = networkFault(error);
    throw failure(
      {
        rule:
          error instanceof TooLarge
            ? "download-too-large"
            : error instanceof WrongContent
              ? "download-corrupt"
              : missing
                ? "download-missing"
                : "download-failed",
        message: `could not download ${bareUrl(url)}: ${reason}`,
        path: missing ? "version" : "artifacts.source",
        fix: missing
          ? "choose a version that this source has"
          : (fix ??
            "check the source, the network and HTTPS_PROXY, then run the same command again; finished files are kept"),
      },
      { cause: error },
    );
  }
}
