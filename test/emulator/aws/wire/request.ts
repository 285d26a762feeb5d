import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { fail } from "../error.ts";
import { s3Action } from "../s3.ts";
import { isService, type Protocol, ROUTE_53, SERVICES } from "../services.ts";
import { type Fields, isFields, membersOf, type Operation, operationsOf, readScalar, schemasIn } from "./operation.ts";
import { readQuery } from "./query.ts";

export interface RawRequest {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  body: Buffer | string;
}

export interface AwsRequest extends RawRequest {
  service: string;
  region: string;
  accessKey: string;
  action: string;
  protocol: Protocol;
  url: URL;
  params: URLSearchParams;
}

export async function readRequest(message: IncomingMessage): Promise<AwsRequest> {
  const { method = "GET", url: path = "/", headers } = message;
  const body = Buffer.concat(await message.toArray());
  const url = new URL(`http://emulator${path}`);
  const isForm = headers["content-type"]?.startsWith("application/x-www-form-urlencoded");
  const params = isForm ? new URLSearchParams(body.toString()) : url.searchParams;
  const target = headers["x-amz-target"]?.toString().split(".");

  // One port serves every service and region, so both come from the signature's scope. It is not verified.
  const scope = /Credential=([^,\s]+)/.exec(headers.authorization ?? "")?.[1] ?? params.get("X-Amz-Credential");
  const version = target?.[0] ?? params.get("Version");
  const unsigned = Object.entries(SERVICES).find(([, info]) => info.version === version)?.[0] ?? "unknown";
  const [accessKey = "", , region = "us-east-1", signedFor = unsigned] = scope?.split("/") ?? [];
  const service = version === SERVICES.elb.version ? "elb" : signedFor;

  const route = service === "eks" ? routeOf(method, url)?.operation.action : FORWARDED[service]?.(method, url);
  const action = route ?? target?.at(-1) ?? params.get("Action") ?? `${method} ${url.pathname}`;
  const protocol = isService(service)
    ? SERVICES[service].protocol
    : service === "s3"
      ? "s3"
      : target
        ? "json"
        : "query";
  return { method, path, headers, body, service, region, accessKey, action, protocol, url, params };
}

/** Services that go to moto as they came, but whose calls are known by their actions. */
const FORWARDED: Record<string, typeof route53Action> = { route53: route53Action, s3: s3Action };

function route53Action(method: string, { pathname }: URL): string | undefined {
  return schemasIn(ROUTE_53).find(([, , , traits]) => {
    const [verb, path = ""] = (typeof traits === "object" && traits.http) || [];
    return verb === method && new RegExp(`^${path.replace(/\{\w+\}/g, "[^/]+")}/?$`).test(pathname);
  })?.[2];
}

function routeOf(method: string, url: URL): { operation: Operation; labels: Fields } | undefined {
  const parts = url.pathname.split("/");
  for (const operation of operationsOf("eks").values()) {
    const pattern = operation.http?.[0] === method ? operation.http[1].split("/") : [];
    if (pattern.length !== parts.length) continue;
    if (!pattern.every((part, index) => part.startsWith("{") || part === parts[index])) continue;
    const labels = pattern.flatMap((part, index) =>
      part.startsWith("{") ? [[part.slice(1, -1), decodeURIComponent(parts[index] ?? "")]] : [],
    );
    return { operation, labels: Object.fromEntries(labels) };
  }
  return undefined;
}

function readJson(body: Buffer | string): Fields {
  try {
    const parsed: unknown = JSON.parse(body.toString() || "{}");
    return isFields(parsed) ? parsed : {};
  } catch {
    return fail("SerializationException", "The request body is not valid JSON.");
  }
}

export function readInput(operation: Operation, request: AwsRequest): Fields {
  if (request.protocol === "json") return readJson(request.body);
  if (request.protocol !== "rest") return readQuery(operation, request.params);
  const input = { ...readJson(request.body), ...routeOf(request.method, request.url)?.labels };
  for (const [name, member] of membersOf(operation.input)) {
    const { httpQuery } = member.getMergedTraits();
    const values = httpQuery ? request.url.searchParams.getAll(httpQuery) : [];
    if (values[0] !== undefined) input[name] = member.isListSchema() ? values : readScalar(member, values[0]);
  }
  return input;
}
