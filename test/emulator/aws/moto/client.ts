import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { buffer } from "node:stream/consumers";
import type { Aws } from "../aws.ts";
import { fail, notModelled } from "../error.ts";
import { SERVICES, signingName, writes } from "../services.ts";
import type { Fields, Operation } from "../wire/operation.ts";
import { writeQuery } from "../wire/query.ts";
import type { Reply } from "../wire/reply.ts";
import type { RawRequest } from "../wire/request.ts";
import { findText, readXmlOutput } from "../wire/xml.ts";
import { ReadCache } from "./cache.ts";
import type { MotoProcess } from "./process.ts";

/** The last link of every chain of rules. */
export class Moto {
  readonly #process: MotoProcess;
  readonly #cache = new ReadCache();

  constructor(process: MotoProcess) {
    this.#process = process;
  }

  /** A read's answer is whole, not a page, and is shared: copy it to change it. */
  async call(operation: Operation, input: Fields, aws: Aws): Promise<Fields> {
    const { service, action } = operation;
    if (["eks", "autoscaling", "elasticloadbalancing", "tagging", "sqs", "events"].includes(service))
      notModelled(`${service}:${action}`);
    if (writes(action) || service === "sts") {
      this.#cache.forgetAfter(operation);
      return this.#ask(operation, input, aws);
    }
    return this.#cache.read(operation, `${aws.region} ${JSON.stringify(input)}`, () =>
      this.#askAll(operation, input, aws),
    );
  }

  /** For services without rules, which may change anything: a load balancer makes network interfaces. */
  forward(raw: RawRequest): Promise<Reply> {
    if (raw.method !== "GET") this.#cache.forgetAll();
    return this.#send(raw);
  }

  async reset(): Promise<void> {
    await this.forward({ method: "POST", path: "/moto-api/reset", headers: {}, body: "" });
  }

  async #askAll(operation: Operation, input: Fields, aws: Aws): Promise<Fields> {
    const { NextToken, Marker, ...page } = await this.#ask(operation, input, aws);
    if (!NextToken && !(Marker && page.IsTruncated)) return page;
    const rest = await this.#askAll(operation, { ...input, NextToken, Marker }, aws);
    for (const [name, items] of Object.entries(page)) {
      if (Array.isArray(items)) rest[name] = items.concat(rest[name] ?? []);
    }
    return rest;
  }

  async #ask(operation: Operation, input: Fields, aws: Aws): Promise<Fields> {
    const { service, action } = operation;
    const { protocol, version } = SERVICES[service];
    const isJson = protocol === "json";
    const scope = `${aws.accessKey}/20200101/${aws.region}/${signingName(service)}/aws4_request`;
    const { status, body } = await this.#send({
      method: "POST",
      path: "/",
      headers: {
        authorization: `AWS4-HMAC-SHA256 Credential=${scope}, SignedHeaders=host, Signature=0`,
        "content-type": isJson ? "application/x-amz-json-1.1" : "application/x-www-form-urlencoded",
        ...(isJson && { "x-amz-target": `${version}.${action}` }),
      },
      body: isJson ? JSON.stringify(input) : `Action=${action}&Version=${version}&${writeQuery(operation, input)}`,
    });
    const text = body.toString();
    if (status >= 500) fail("MotoFailure", `moto failed on ${service}:${action}\n${this.#process.log()}`, 501);
    if (!isJson) {
      if (status >= 400) fail(findText(text, "Code") ?? "Unknown", findText(text, "Message") ?? text, status);
      return readXmlOutput(operation, text);
    }
    const output: Fields = JSON.parse(text || "{}") ?? {};
    if (status >= 400) fail(String(output.__type), String(output.message ?? output.Message ?? ""), status);
    return output;
  }

  async #send({ method, path, headers, body }: RawRequest): Promise<Reply> {
    const { "transfer-encoding": _chunked, expect: _expect, ...kept } = headers;
    const sized = { ...kept, "content-length": Buffer.byteLength(body) };
    const sent = request({ host: "127.0.0.1", port: this.#process.port, method, path, headers: sized, agent: false });
    const [response] = (await once(sent.end(body), "response")) as [IncomingMessage];
    return { status: response.statusCode ?? 500, headers: response.headers, body: await buffer(response) };
  }
}
