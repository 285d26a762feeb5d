import { randomUUID } from "node:crypto";
import type { OutgoingHttpHeaders } from "node:http";
import type { AwsError } from "../error.ts";
import { type Protocol, SERVICES } from "../services.ts";
import { QUERY_CODES } from "../sqs.ts";
import type { Fields, Operation } from "./operation.ts";
import { element, escapeXml, writeXmlOutput } from "./xml.ts";

export interface Reply {
  status: number;
  headers: OutgoingHttpHeaders;
  body: Buffer | string;
  error?: string;
}

const CONTENT_TYPES: Record<Protocol, string> = {
  ec2: "text/xml;charset=UTF-8",
  query: "text/xml",
  json: "application/x-amz-json-1.1",
  rest: "application/json",
  s3: "application/xml",
};

function datesAsSeconds(this: Fields, key: string, value: unknown): unknown {
  const original = this[key];
  return original instanceof Date ? original.getTime() / 1000 : value;
}

export function outputReply(operation: Operation, output: Fields): Reply {
  const { protocol } = SERVICES[operation.service];
  const requestId = randomUUID();
  const isXml = protocol === "ec2" || protocol === "query";
  return {
    status: 200,
    headers: { "content-type": CONTENT_TYPES[protocol], "x-amzn-requestid": requestId },
    body: isXml ? writeXmlOutput(operation, output, requestId) : JSON.stringify(output, datesAsSeconds),
  };
}

export function errorReply(protocol: Protocol, { code, message, status }: AwsError): Reply {
  const requestId = randomUUID();
  const detail = element("Code", code) + element("Message", escapeXml(message));
  const blame = element("Type", status < 500 ? "Sender" : "Receiver");
  const bodies: Record<Protocol, string> = {
    ec2: element("Response", element("Errors", element("Error", detail)) + element("RequestID", requestId)),
    query: element("ErrorResponse", element("Error", blame + detail) + element("RequestId", requestId)),
    s3: element("Error", detail + element("RequestId", requestId)),
    json: JSON.stringify({ __type: code, message }),
    rest: JSON.stringify({ message }),
  };
  const headers = {
    "content-type": CONTENT_TYPES[protocol],
    "x-amzn-requestid": requestId,
    "x-amzn-errortype": code,
    ...(QUERY_CODES[code] && { "x-amzn-query-error": `${QUERY_CODES[code]};Sender` }),
  };
  return { status, headers, body: bodies[protocol], error: code };
}
