import type { Aws } from "../aws.ts";
import { fail, notModelled } from "../error.ts";
import { SERVICES, signingName, writes } from "../services.ts";
import type { Fields, Operation } from "../wire/operation.ts";
import { writeQuery } from "../wire/query.ts";
import type { Reply } from "../wire/reply.ts";
import type { RawRequest } from "../wire/request.ts";
import { findText, readXmlOutput } from "../wire/xml.ts";
import { ReadCache } from "./cache.ts";
import { type MotoProcess, RESET } from "./process.ts";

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
    return this.#process.send(raw);
  }

  async reset(): Promise<void> {
    await this.forward(RESET);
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
    const { status, body } = await this.#process.send({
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
    if (status >= 500) fail("MotoFailure", `moto failed on ${service}:${action}\n${text.slice(-1500)}`, 501);
    if (!isJson) {
      if (status >= 400) fail(findText(text, "Code") ?? "Unknown", findText(text, "Message") ?? text, status);
      return readXmlOutput(operation, text);
    }
    const output: Fields = JSON.parse(text || "{}") ?? {};
    if (status >= 400) fail(String(output.__type), String(output.message ?? output.Message ?? ""), status);
    return output;
  }
}
