import { createHash, createHmac } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import type { RequestListener } from "node:http";
import { createServer, request } from "node:https";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { parse } from "yaml";

/** What EKS and STS check of a token, written from their specifications and with none of the SDK. */
export function isValidToken(token: string, { cluster = "shop", secret = "emulator" } = {}): boolean {
  if (!token.startsWith("k8s-aws-v1.")) return false;
  const { host, protocol, searchParams: query } = new URL(Buffer.from(token.slice(11), "base64url").toString());
  const signature = query.get("X-Amz-Signature");
  query.delete("X-Amz-Signature");
  query.sort();
  const hash = (text: string) => createHash("sha256").update(text).digest("hex");
  const sign = (key: string | Buffer, text: string) => createHmac("sha256", key).update(text).digest();
  const scope = (query.get("X-Amz-Credential") ?? "").split("/").slice(1);
  const request = ["GET", "/", query, `host:${host}\nx-k8s-aws-id:${cluster}\n`, "host;x-k8s-aws-id", hash("")].join(
    "\n",
  );
  const text = ["AWS4-HMAC-SHA256", query.get("X-Amz-Date"), scope.join("/"), hash(request)].join("\n");
  const expected = sign(scope.reduce<string | Buffer>(sign, `AWS4${secret}`), text).toString("hex");
  return (
    protocol === "https:" &&
    host.startsWith("sts.") &&
    query.get("Action") === "GetCallerIdentity" &&
    signature === expected
  );
}

/** A CA that is its own server too. `pem` holds the key, and then the certificate. */
export async function selfSigned(names: string, days = 1) {
  const { stdout: pem } = await execa("openssl", [
    ...["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-days", `${days}`],
    ...["-subj", "/CN=kubernetes", "-addext", `subjectAltName=${names}`, "-keyout", "-"],
  ]);
  return { pem, certificate: `${pem.slice(pem.indexOf("-----BEGIN CERTIFICATE"))}\n` };
}

/** An EKS endpoint on loopback, until the test ends. It hands `serve` the requests that carry a valid token. */
export async function startEndpoint(serve: RequestListener, atEnd = onTestFinished, isValid = isValidToken) {
  const { pem, certificate: certificateAuthority } = await selfSigned("IP:127.0.0.1,DNS:localhost");
  const server = createServer({ key: pem, cert: certificateAuthority }, (request, response) => {
    if (isValid(request.headers.authorization?.replace("Bearer ", "") ?? "")) return serve(request, response);
    response.writeHead(401, { "content-type": "application/json" }).end('{"message":"Unauthorized"}');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  atEnd(() => {
    server.close();
    server.closeAllConnections();
  });
  return { url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`, certificateAuthority };
}

/** As a managed API does, it checks the token and then acts as an administrator. */
export async function endpointOf(local, isValid = isValidToken, aliases = new Map()) {
  const { clusters, users } = parse(await readFile(local.env.KUBECONFIG, "utf8"));
  const { server, "certificate-authority-data": ca } = clusters[0].cluster;
  const { "client-certificate-data": cert, "client-key-data": key } = users[0].user;
  const tls = Object.fromEntries(
    Object.entries({ ca, cert, key }).map(([name, data]) => [name, Buffer.from(data, "base64")]),
  );
  const tunnel = ({ url, headers: { authorization, host: _host, ...headers } }, near) => {
    near.on("error", () => {});
    if (!isValid(authorization?.replace("Bearer ", "") ?? "")) return near.end("HTTP/1.1 401 Unauthorized\r\n\r\n");
    const onward = request(server + url, { headers, ...tls }).on("error", () => near.destroy());
    onward.on("response", () => near.destroy()).end();
    onward.on("upgrade", (answer, far, head) => {
      const lines = Object.entries(answer.headers).map(([name, value]) => `${name}: ${value}\r\n`);
      near.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join("")}\r\n`);
      near.write(head);
      pipeline(near, far, near, () => {});
    });
  };
  // `aliases` shows nodes under the names that the cloud gave their machines, since no Node can be renamed.
  const shown = (text) => [...aliases].reduce((all, [name, alias]) => all.replaceAll(name, alias), text);
  const meant = (text) => [...aliases].reduce((all, [name, alias]) => all.replaceAll(alias, name), text);
  async function forwardWithAliases(incoming, response) {
    const { accept, "content-type": type } = incoming.headers;
    const body = Buffer.from(meant(await text(incoming)));
    const headers = { ...(accept && { accept }), ...(type && { "content-type": type }), "content-length": body.length };
    const onward = request(server + meant(incoming.url), { method: incoming.method, headers, ...tls });
    const [answer] = await once(onward.end(body), "response");
    response.writeHead(answer.statusCode, { "content-type": answer.headers["content-type"] ?? "text/plain" });
    for await (const line of createInterface(answer)) response.write(`${shown(line)}\n`);
    response.end();
  }
  const forward = (incoming, response) => {
    if (aliases.size > 0) return forwardWithAliases(incoming, response).catch(() => response.destroy());
    if (incoming.socket.server.listenerCount("upgrade") === 0) incoming.socket.server.on("upgrade", tunnel);
    const { authorization: _token, host: _host, ...headers } = incoming.headers;
    const onward = request(server + incoming.url, { method: incoming.method, headers, ...tls }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward).on("error", () => response.destroy());
  };
  return startEndpoint(forward, onTestFinished, isValid);
}
