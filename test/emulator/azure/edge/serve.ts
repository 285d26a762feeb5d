import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import type { Call, CallName } from "../../calls.ts";
import type { Arm } from "../arm.ts";
import { DELAYS } from "../delays.ts";
import { ArmError } from "../error.ts";
import { locationName } from "../locations.ts";
import { type Request, readRequest } from "../request.ts";
import { groupOf, isFields, nameOf } from "../resource.ts";
import { type Answer, errorReply } from "../router.ts";
import { checkToken, signIn } from "./sign-in.ts";

type Outcome = Answer & Pick<Call, "fault">;

function nameCall(arm: Arm, { id, method, namespace, types, isNamed, body }: Request): CallName {
  const sent = isFields(body) && typeof body.location === "string" ? body.location : undefined;
  const location =
    sent ?? /\/locations\/([^/]+)/.exec(id)?.[1] ?? arm.find(id)?.location ?? arm.find(groupOf(id))?.location;
  const reads = method === "GET" || method === "HEAD" || (method === "POST" && /^(list|check)/.test(nameOf(id)));
  const verb = method === "GET" && !isNamed ? "LIST" : method;
  return {
    service: namespace,
    action: `${verb} ${types}`,
    region: locationName(location === "global" ? "" : (location ?? "")),
    writes: !reads,
  };
}

/** Why a call is turned away before it can do anything, if it is. */
function rejection(arm: Arm, call: CallName, authorization: string | undefined): Outcome | undefined {
  const { conditions } = arm;
  try {
    checkToken(arm, authorization, call.region);
  } catch (error) {
    return errorReply(error);
  }
  const refusal = conditions.faults.refuse?.(call);
  if (refusal) return { ...errorReply(new ArmError(refusal.code, refusal.message, refusal.status)), fault: "refused" };
  if (conditions.strikes("throttle", call)) {
    const code = call.service === "Microsoft.ContainerService" ? "Throttled" : "TooManyRequests";
    const retryAfter = Math.round(DELAYS.throttle * (conditions.faults.delayScale ?? 0));
    const error = Object.assign(new ArmError(code, "The request limit has been exceeded.", 429), { retryAfter });
    return { ...errorReply(error), fault: "throttled" };
  }
  if (!conditions.strikes("serverErrors", call)) return undefined;
  return {
    ...errorReply(new ArmError("InternalServerError", "Encountered internal server error.", 500)),
    fault: "serverError",
  };
}

/** Text that is not JSON stays text, which no kind accepts. */
function parse(sent: string): unknown {
  try {
    return JSON.parse(sent);
  } catch {
    return sent || undefined;
  }
}

function send(response: ServerResponse, { status, headers, body }: Answer): void {
  const type = body ? { "content-type": "application/json; charset=utf-8" } : {};
  response.writeHead(status, { ...type, ...headers }).end(JSON.stringify(body));
}

/** Serves a client: sign-in, faults, the log and the hook. */
export async function serve(
  arm: Arm,
  answerInTurn: (request: Request) => Promise<Answer>,
  message: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const time = Date.now();
  const { conditions } = arm;
  const { method = "GET", headers } = message;
  const url = new URL(arm.origin + message.url);
  const sent = await text(message);
  const signedIn = signIn(arm, url.pathname, sent);
  if (signedIn) return send(response, signedIn);

  const request = readRequest({ method, url, headers, body: parse(sent) });
  const name = nameCall(arm, request);
  const outcome: Outcome = rejection(arm, name, headers.authorization) ?? (await answerInTurn(request));
  const { status, error } = outcome;
  const wrote = name.writes && status < 300;
  const fault = wrote && conditions.strikes("lostReplies", name) ? "lostReply" : outcome.fault;
  const call: Call = {
    ...name,
    status,
    error,
    fault,
    time,
    durationMs: Date.now() - time,
    path: request.id,
    body: request.body,
  };
  conditions.calls.push(call);
  if (wrote) await conditions.afterWrite?.(call);
  await conditions.beforeReply?.(call);
  if (fault === "lostReply") response.destroy();
  else send(response, outcome);
}
