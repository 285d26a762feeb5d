import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { ARCHITECTURE, layout, upstreamRelease } from "../../../src/kubeadm/artifacts/release.ts";
import { workspace } from "../../support/cli.ts";
import { publishedRelease } from "../../support/release.ts";

// Machines that a test cannot be on, as their Docker describes them. It has nothing, and runs nothing.

const OTHER = ARCHITECTURE === "amd64" ? ["aarch64", "arm64"] : ["x86_64", "amd64"];
const servers = [];
let space = workspace();

beforeEach(() => {
  space.remove();
  space = workspace();
  mkdirSync(join(space.folder, "bin"));
  Object.assign(space.env, {
    PATH: `${join(space.folder, "bin")}:${process.env.PATH}`,
    SLIPWAY_RUNTIME: "docker",
    SLIPWAY_CACHE: join(space.folder, "cache"),
    XDG_STATE_HOME: join(space.folder, "state"),
  });
  dockerWith({});
});
afterEach(() => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
  space.remove();
});

function dockerWith({ says = "28.5.2 linux x86_64 []", subnet = "", hasImage = false, mtu = "" }) {
  const networks = [{ Name: "theirs", Id: "1", IPAM: { Config: [{ Subnet: subnet }] } }];
  const script = `#!/bin/sh
case "$*" in
  *MemTotal*) printf '%s\\n' ${8 * 2 ** 30} 6.10.14-linuxkit /var/lib/docker ;;
  info*) echo '${says}' ;;
  "image inspect"*) ${hasImage ? "echo present" : "exit 1"} ;;
  "network ls"*label*) ;;
  "network ls"*) echo ${subnet && "theirs"} ;;
  "network inspect"*mtu*bridge) echo ${mtu} ;;
  "network inspect"*) echo '${JSON.stringify(networks)}' ;;
  "volume create"*) ;;
  load*) cat >loaded.tar ;;
  create* | *" create "*) echo "$*" >>created && exit 1 ;;
esac`;
  writeFileSync(join(space.folder, "bin/docker"), script, { mode: 0o755 });
}

async function listening(server) {
  servers.push(server.listen(0, "127.0.0.1"));
  await once(server, "listening");
  return `127.0.0.1:${server.address().port}`;
}

function filesOf(versions, architectures = [ARCHITECTURE]) {
  const files = new Map(versions.flatMap((each) => [...publishedRelease(upstreamRelease(each), architectures)]));
  return ({ url }, response) => response.writeHead(files.has(url.slice(1)) ? 200 : 404).end(files.get(url.slice(1)));
}

const mirrorOf = async (...args) => `http://${await listening(createServer(filesOf(...args)))}`;
const write = (source, more = {}) =>
  space.write({ apiVersion: "slipway/v1", name: "laptop", target: "local", artifacts: { source }, ...more });

test("a certificate of a company's own CA is named as the cause at once, and the fix works", async () => {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(space.folder, name));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=company -addext";
  execFileSync("openssl", [...request.split(" "), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert], {
    stdio: "ignore",
  });
  let handshakes = 0;
  const server = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, filesOf(["v1.34.9"]));
  write(`https://${await listening(server.on("connection", () => handshakes++))}`);

  expect(await space.refusal("plan")).toMatchObject([
    { message: expect.stringContaining("inspects TLS"), fix: expect.stringContaining("NODE_EXTRA_CA_CERTS") },
  ]);
  expect(handshakes).toBe(1);
  space.env.NODE_EXTRA_CA_CERTS = cert;
  expect((await space.json("plan")).steps[0].name).toContain("v1.34.9");
});

test("a proxy that wants a password says so, and one on the loopback is of no use to nodes", async () => {
  const serve = filesOf(["v1.34.9"]);
  const mirror = createServer(serve);
  const proxy = createServer().on("connect", ({ headers }, socket) => {
    if (!headers["proxy-authorization"]) return socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    mirror.emit("connection", socket);
  });
  const address = await listening(proxy);
  write(`http://${await listening(mirror)}`);
  Object.assign(space.env, { http_proxy: `http://${address}`, no_proxy: "nowhere.test" });
  expect(await space.refusal("plan")).toMatchObject([{ message: expect.stringContaining("a user and a password") }]);

  space.env.http_proxy = `http://me:hunter2@${address}`;
  const { stderr, exitCode } = await space.slipway(["plan"]);
  expect([exitCode, stderr.includes("hunter2")]).toEqual([0, false]);
  expect(stderr).toContain("proxy-on-loopback");
});

test("the daemon's architecture decides what is downloaded and run, and a current Docker is told to drop nothing", async () => {
  const [machine, architecture] = OTHER;
  dockerWith({ says: `28.5.2 linux ${machine} []` });
  write(await mirrorOf(["v1.34.9"], [ARCHITECTURE, architecture]));
  await space.refusal("apply", "--yes");

  expect(readFileSync(join(space.folder, "loaded.tar"), "utf8")).toContain(`${architecture} layer of`);
  const created = readFileSync(join(space.folder, "created"), "utf8");
  expect(created).toContain(`--platform=linux/${architecture}`);
  expect(created).not.toMatch(/cap-drop|tmpfs=\/build/);
  const cached = readdirSync(space.env.SLIPWAY_CACHE, { recursive: true }).filter((path) => path.endsWith("/kubelet"));
  expect(cached).toEqual([expect.stringContaining(layout.binary("v1.34.9", "kubelet", architecture))]);

  write("packages");
  expect(await space.refusal("plan")).toMatchObject([{ fix: "use upstream or a mirror as artifacts.source" }]);
});

test.each([
  ["28.5.2 windows x86_64 []", "Windows containers"],
  ["28.5.2 linux x86_64 [name=seccomp name=userns]", "remaps users"],
])("a Docker that says %s is refused", async (says, cause) => {
  dockerWith({ says });
  write("packages");
  expect(await space.refusal("plan")).toMatchObject([{ message: expect.stringContaining(cause) }]);
});

test.each([
  ["1380", ["com.docker.network.driver.mtu=1380"]],
  ["", null],
])("where Docker's own network has the MTU %j, the cluster's gets %j", async (mtu, options) => {
  dockerWith({ hasImage: true, mtu });
  write(await mirrorOf(["v1.34.9"]));
  await space.refusal("apply", "--yes");
  const [made] = readFileSync(join(space.folder, "created"), "utf8").match(/^network create .*/m);
  expect(made.match(/\S+mtu\S*/g)).toEqual(options);
});

test("the default Service range moves out of the way of the machine's networks", async () => {
  const source = await mirrorOf(["v1.34.9"]);
  async function rangeBeside(subnet, more) {
    dockerWith({ subnet, hasImage: true });
    write(source, more);
    space.write("", "created");
    await space.refusal("apply", "--yes");
    return /"serviceCidr":"([^"]+)/.exec(readFileSync(join(space.folder, "created"), "utf8"))[1];
  }
  const usual = await rangeBeside("");
  const moved = await rangeBeside(usual);
  expect([moved === usual, moved.startsWith("172.")]).toEqual([false, false]);
  expect(await rangeBeside(usual, { network: { serviceCidr: usual } })).toBe(usual);
});

test("a rehearsal runs its cloud's default version where the source has it, and says where not", async () => {
  const ec2 = { target: "ec2", region: "eu-central-1" };
  write(await mirrorOf(["v1.34.9", "v1.36.2"]), ec2);
  expect((await space.json("plan", "--local")).steps[0].name).toContain("v1.36.2");

  write(await mirrorOf(["v1.34.9"]), ec2);
  const { stdout, stderr } = await space.slipway(["plan", "--local"]);
  expect(stdout).toContain("node image v1.34.9");
  expect(stderr).toContain("The rehearsal runs 1.34, where ec2 would run 1.36");
});
