import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { type Cidr, formatCidr, parseCidr } from "../../../core/util/cidr.ts";
import { runtimeSubnets } from "../kinds/network.ts";
import type { Runtime } from "./runtime.ts";

/** The ranges that mean something to this machine already: its interfaces, its routes, and the runtime's networks. */
export async function rangesInUse(runtime: Runtime): Promise<Cidr[]> {
  const interfaces = Object.values(networkInterfaces()).flatMap((all) => (all ?? []).map(({ cidr }) => cidr ?? ""));
  const ranges = [...interfaces, ...(await routes()), ...(await runtimeSubnets(runtime))];
  // A VPN's default route is often two halves of the address space. It takes no range for itself.
  return ranges
    .flatMap((text) => parseCidr(text) ?? [])
    .filter(({ prefix }) => prefix >= 8)
    .map(formatCidr);
}

async function routes(): Promise<Cidr[]> {
  if (process.platform !== "linux") return [];
  const rows = (await readFile("/proc/net/route", "utf8")).trim().split("\n").slice(1);
  const number = (hex = "") => Buffer.from(hex, "hex").readUInt32LE();
  return rows.map((row) => {
    const columns = row.split(/\s+/);
    return formatCidr({ first: number(columns[1]), prefix: Math.clz32(~number(columns[7])) });
  });
}

/** The system's code for why a program could not listen there. */
export async function whyNotListening(address: string, port: number): Promise<string | undefined> {
  const server = createServer().listen(port, address);
  return once(server, "listening").then(
    async () => void (await once(server.close(), "close")),
    (error) => error.code,
  );
}

export async function freeLoopbackPort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
