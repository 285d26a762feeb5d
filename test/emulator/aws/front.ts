import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import pLimit from "p-limit";
import type { Call } from "../calls.ts";
import type { Conditions } from "../conditions.ts";
import { enforce } from "./access/enforce.ts";
import { credentialsOf } from "./access/principals.ts";
import { ACCESS_KEY, Aws, type World } from "./aws.ts";
import { rejection } from "./edge/rejections.ts";
import { AwsError } from "./error.ts";
import { inventory } from "./inventory.ts";
import { Moto } from "./moto/client.ts";
import { startMoto } from "./moto/process.ts";
import { runLayers } from "./rule.ts";
import { EDGE, RULES } from "./rules.ts";
import { enforceBucketPolicy, tagNewBucket } from "./s3.ts";
import { isService, writes } from "./services.ts";
import { operationOf } from "./wire/operation.ts";
import { errorReply, outputReply, type Reply } from "./wire/reply.ts";
import { type AwsRequest, readInput, readRequest } from "./wire/request.ts";

async function answer(world: World, request: AwsRequest): Promise<Reply> {
  try {
    await world.conditions.timeline.catchUp();
    const aws = new Aws(world, request.region, request.accessKey || undefined);
    const operation = isService(request.service) ? operationOf(request.service, request.action) : undefined;
    const input = operation ? readInput(operation, request) : {};
    await enforce(aws, request, input);
    if (request.service === "s3") await enforceBucketPolicy(aws, request);
    if (operation) return outputReply(operation, await runLayers([...EDGE, ...RULES], operation, input, aws));
    const reply = await world.moto.forward(request);
    if (request.action === "CreateBucket" && reply.status < 300) await tagNewBucket(aws, request);
    return reply;
  } catch (error) {
    if (error instanceof AwsError) return errorReply(request.protocol, error);
    // 501 is the one 5xx that clients do not retry.
    const detail = error instanceof Error ? `${error.stack}` : String(error);
    return errorReply(request.protocol, new AwsError("EmulatorBug", detail, 501));
  }
}

export async function startFront(initial: Conditions) {
  const motoProcess = await startMoto();
  const moto = new Moto(motoProcess);
  const newWorld = (conditions: Conditions): World => ({ moto, rules: RULES, conditions, state: new Map() });
  let world = newWorld(initial);
  // A rule's check and the write that it guards must not be split by another call.
  const inTurn = pLimit(1);

  async function serve(message: IncomingMessage, response: ServerResponse): Promise<void> {
    const time = Date.now();
    const { conditions } = world;
    world.url = `http://${message.headers.host}`;
    const request = await readRequest(message);
    const { service, action, region } = request;
    const name = { service, action, region, writes: writes(action) };
    const rejected = rejection(conditions, name, request.protocol);
    const reply = rejected ? errorReply(request.protocol, rejected.error) : await inTurn(() => answer(world, request));

    const wrote = name.writes && reply.status < 300;
    const fault = wrote && conditions.strikes("lostReplies", name) ? "lostReply" : rejected?.fault;
    const call: Call = {
      ...name,
      status: reply.status,
      error: reply.error,
      fault,
      time,
      durationMs: Date.now() - time,
    };
    conditions.calls.push(call);
    if (wrote) await conditions.afterWrite?.(call);
    await conditions.beforeReply?.(call);
    if (fault === "lostReply") response.destroy();
    else response.writeHead(reply.status, reply.headers).end(reply.body);
  }

  const server = createServer({ keepAliveTimeout: 0 }, (message, response) => {
    serve(message, response).catch((error: unknown) => {
      response.destroy();
      // A client killed in mid-request is expected. A test's hook that throws must be seen.
      if (message.complete) throw error;
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    env: {
      AWS_ENDPOINT_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
      AWS_ACCESS_KEY_ID: ACCESS_KEY,
      AWS_SECRET_ACCESS_KEY: "emulator",
      AWS_EC2_METADATA_DISABLED: "true",
    },
    setCaller(arn: string): void {
      world.callerArn = arn;
    },
    credentialsOf: (role: string, region = "us-east-1") => inTurn(() => credentialsOf(new Aws(world, region), role)),
    inventory: (region: string) =>
      inTurn(async () => {
        await world.conditions.timeline.catchUp();
        return inventory(new Aws(world, region));
      }),
    reset: (conditions: Conditions) =>
      inTurn(() => {
        world = newWorld(conditions);
        return moto.reset();
      }),
    async stop(): Promise<void> {
      server.close();
      server.closeAllConnections();
      await motoProcess.stop();
    },
  };
}
