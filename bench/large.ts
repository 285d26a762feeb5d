import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { freePort, withApiServer } from "./api-server.ts";
import { largeCluster } from "./large-cluster.ts";
import { seconds, table } from "./measure.ts";
import { fileOf } from "./scale.ts";
import { atSite, type Site } from "./site.ts";

const NODES = [250, 1000];
const POOLS = 10;
const PODS_A_NODE = 30;
const MOST_MEGABYTES = 250;

/** Lets the API server take the tokens of the stand-in for Entra, which it cannot verify itself. Returns its flags. */
async function admittingTokens(folder: string) {
  const webhook = createServer(async (request, reply) => {
    const status = { authenticated: true, user: { username: "bench", groups: ["system:masters"] } };
    reply.setHeader("content-type", "application/json");
    reply.end(JSON.stringify({ ...((await json(request)) as object), status }));
  });
  await once(webhook.unref().listen(0, "127.0.0.1"), "listening");
  const [name, server] = ["webhook", `http://127.0.0.1:${(webhook.address() as AddressInfo).port}`];
  const config = {
    clusters: [{ name, cluster: { server } }],
    contexts: [{ name, context: { cluster: name } }],
    "current-context": name,
  };
  await writeFile(join(folder, "webhook.json"), JSON.stringify(config));
  return { "authentication-token-webhook-config-file": "webhook.json" };
}

function fileWith(nodes: number, more = {}) {
  const file = fileOf("aks", POOLS);
  const pools = file.pools.map((pool) => ({ ...pool, min: nodes / POOLS, max: nodes / POOLS, ...more }));
  return { ...file, network: { podCidr: "100.64.0.0/12" }, pools };
}

/** A cell for each command. */
async function measureAt({ cloud, folder, slipway, write }: Site, nodes: number): Promise<string[]> {
  const cells: string[] = [];
  async function measure(command: string, hasRead: (result: Record<string, unknown[]>) => boolean) {
    const { cpu, megabytes, stdout } = await slipway(command, "--json");
    // An API that was not reached would make for very good figures.
    if (!hasRead(JSON.parse(stdout))) throw new Error(`${command} did not read the cluster: ${stdout.slice(0, 2000)}`);
    cells.push(`${seconds(cpu)} / ${megabytes.toFixed(0)} MB${megabytes < MOST_MEGABYTES ? "" : ", missed"}`);
  }
  await write(fileWith(nodes));
  await slipway("apply", "--yes", "--no-wait");
  const labelsOf = (node: number) => ({ "slipway/pool": `p${node % POOLS}` });
  const objects = largeCluster({ nodes, pods: nodes * PODS_A_NODE, labelsOf }, await freePort());
  async function measureAll(url: string) {
    cloud.setClusterEndpoint({ url, certificateAuthority: await readFile(join(folder, "apiserver.crt"), "utf8") });
    await measure("status", (status) => status.nodes?.length === nodes);
    await measure("plan", (plan) => plan.unseen?.length === 0);
    await write(fileWith(nodes, { machine: "Standard_D4s_v5" }));
    await measure("plan", (plan) => plan.unseen?.length === 0 && plan.rolls?.length === POOLS);
  }
  await withApiServer(folder, objects, measureAll, await admittingTokens(folder));
  return cells;
}

/** The commands that read a whole cluster, on a real API server. The cloud is the stand-in for Azure. */
export async function benchLarge(): Promise<void> {
  const rows: string[][] = [];
  for (const nodes of NODES) {
    const cells = await atSite("aks", (site) => measureAt(site, nodes));
    rows.push([`${nodes} nodes, ${nodes * PODS_A_NODE} pods`, ...cells]);
  }
  table(
    `A large cluster: CPU / memory, whose goal is ${MOST_MEGABYTES} MB`,
    ["Cluster", "`status`", "`plan`", "`plan` that replaces every node"],
    rows,
  );
}
