import { z } from "zod";
import { SUBSCRIPTION } from "./account.ts";
import type { Arm } from "./arm.ts";
import { ArmError, fail, notModelled } from "./error.ts";
import { checkTags, type Kind, TAGS } from "./kind.ts";
import { changedTags } from "./kinds/groups.ts";
import { checkUnlocked } from "./kinds/locks.ts";
import { checkPolicies } from "./kinds/policies.ts";
import { registrationOf } from "./kinds/subscription.ts";
import { begin, started } from "./operations.ts";
import { checkPreconditions, page, type Reply, type Request, readBody } from "./request.ts";
import { groupOf, nameOf, parentOf, type Resource, same, TYPES, touch } from "./resource.ts";
import { HANDLERS, KINDS } from "./routes.ts";

const kindOf = (type: string) => KINDS.find((kind) => same(kind.type, type));
const withoutLast = (path: string) => path.slice(0, path.lastIndexOf("/"));
const show = (arm: Arm, resource: Resource) => kindOf(resource.type)?.show?.(arm, resource) ?? resource;

function mustFind(arm: Arm, id: string, code = "ResourceNotFound"): Resource {
  return arm.find(id) ?? fail(code, `The Resource '${id}' was not found.`, 404);
}

/** A role may be given in one, although it is no resource. */
const KUBERNETES_NAMESPACE = /(?<=\/managedClusters\/[^/]+)\/namespaces\/[^/]+$/i;

/** What ARM checks before any provider sees a request. */
function checkPath(arm: Arm, { id, method, scope, namespace, url }: Request): void {
  const version = url.searchParams.get("api-version");
  if (!version) fail("MissingApiVersionParameter", "The api-version query parameter is required for all requests.");
  if (!/^\d{4}-\d\d-\d\d(-preview)?$/.test(version))
    fail("InvalidApiVersionParameter", `The api-version '${version}' is invalid.`);
  const subscription = /^\/subscriptions\/([^/]+)/i.exec(id)?.[1] ?? SUBSCRIPTION;
  if (subscription !== SUBSCRIPTION)
    fail("SubscriptionNotFound", `The subscription '${subscription}' could not be found.`, 404);
  const groupId = groupOf(id);
  const group = arm.find(groupId);
  if (groupId && !group && !(method === "PUT" && groupId === id)) {
    fail("ResourceGroupNotFound", `Resource group '${nameOf(groupId)}' could not be found.`, 404);
  }
  if (/\/providers\//i.test(scope)) mustFind(arm, scope.replace(KUBERNETES_NAMESPACE, ""));
  if (method !== "PUT" && method !== "PATCH") return;
  if (group?.properties.provisioningState === "Deleting") {
    fail("ResourceGroupBeingDeleted", `The resource group '${group.name}' is in deprovisioning state.`, 409);
  }
  if (group?.properties.provisioningState === "MovingResources") {
    fail("ResourceGroupBeingMoved", `Resources are being moved in the group '${group.name}'.`, 409);
  }
  if (registrationOf(arm, namespace) !== "Registered") {
    fail("MissingSubscriptionRegistration", `The subscription is not registered to use namespace '${namespace}'.`, 409);
  }
}

function setTags(arm: Arm, resource: Resource, tags: Record<string, string> | undefined): void {
  kindOf(resource.type)?.checkIdle?.(arm, resource.id);
  checkTags(tags);
  resource.tags = tags ?? resource.tags;
  touch(resource);
}

/** The tags API takes no ETag. */
function serveTags(arm: Arm, { id, method, scope, body }: Request): Reply {
  const resource = mustFind(arm, scope);
  if (method !== "GET") setTags(arm, resource, method === "DELETE" ? {} : changedTags(resource.tags, body));
  const properties = { tags: resource.tags ?? {} };
  return { status: 200, body: { id, name: "default", type: "Microsoft.Resources/tags", properties } };
}

function patch(arm: Arm, request: Request, resource: Resource): Reply {
  checkPreconditions(request, resource.eTag ?? resource.etag ?? `${request.headers["if-match"]}`);
  setTags(arm, resource, readBody(z.object({ tags: TAGS.optional() }), request.body).tags);
  const isSlow = resource.type === TYPES.cluster;
  const reply = isSlow ? started(arm, begin(arm, resource, "Updating", "updateCluster"), false) : { status: 200 };
  return { ...reply, body: show(arm, resource) };
}

function serveKind(arm: Arm, request: Request, kind: Kind): Reply {
  const { id, method, isNamed, types, scope } = request;
  const parent = isNamed ? parentOf(id) : withoutLast(id);
  const isChild = types.includes("/");
  if (isChild)
    mustFind(arm, parent, /federatedIdentityCredentials|TXT/.test(kind.type) ? "ParentResourceNotFound" : undefined);
  if (!isNamed && method === "GET") {
    const resources = kind.list?.(arm, request) ?? arm.all(kind.type, isChild ? parent : scope);
    return page(
      arm,
      request,
      resources.map((each) => show(arm, each)),
    );
  }
  const existing = arm.find(id);
  if (isNamed && method === "PUT" && kind.put) {
    return { ...kind.put(arm, request, existing), body: show(arm, mustFind(arm, id)) };
  }
  if (isNamed && method === "DELETE") {
    if (!existing) return { status: 204 };
    if (kind.remove) return kind.remove(arm, request, existing);
    arm.remove(id);
    return { status: 200 };
  }
  const resource = mustFind(arm, id, kind.missing);
  if (method === "GET") return { status: 200, body: show(arm, resource) };
  if (method === "HEAD") return { status: 204 };
  return method === "PATCH" && resource.location
    ? patch(arm, request, resource)
    : notModelled(`${method} ${kind.type}`);
}

function route(arm: Arm, request: Request): Reply {
  checkPath(arm, request);
  checkUnlocked(arm, request);
  checkPolicies(arm, request);
  const { id, method } = request;
  const type = `${request.namespace}/${request.types}`;
  const handler = HANDLERS.find(([pattern]) => pattern.test(`${method} ${type}`))?.[1];
  if (handler) return handler(arm, request);
  if (same(type, "Microsoft.Resources/tags")) return serveTags(arm, request);
  const kind = kindOf(type);
  if (kind) return serveKind(arm, request, kind);
  const action = method === "POST" ? kindOf(withoutLast(type))?.actions?.[nameOf(id)] : undefined;
  return action ? action(arm, request, mustFind(arm, withoutLast(id))) : notModelled(`${method} ${type}`);
}

export type Answer = Reply & { error?: string };

export function errorReply(error: unknown): Answer {
  // 501 is the one 5xx that clients do not retry.
  const detail = error instanceof Error ? `${error.stack}` : String(error);
  const { code, message, target, status, isFlat, retryAfter } =
    error instanceof ArmError ? error : new ArmError("EmulatorBug", detail, 501);
  return {
    status,
    error: code,
    headers: retryAfter === undefined ? {} : { "retry-after": `${retryAfter}` },
    body: isFlat ? { code, details: null, message, subcode: "", target } : { error: { code, message, target } },
  };
}

export function answer(arm: Arm, request: Request): Answer {
  try {
    const reply = route(arm, request);
    // A copy, since the state moves on while a reply waits for a hook.
    return { ...reply, body: reply.body && JSON.parse(JSON.stringify(reply.body)) };
  } catch (error) {
    return errorReply(error);
  }
}
