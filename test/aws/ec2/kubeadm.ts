import { createHash, randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:https";
import { Duplex } from "node:stream";
import { json } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { WebSocketServer } from "ws";
import { KEY_NAMES } from "../../../src/kubeadm/backup/file.ts";
import type { Emulator } from "../../emulator/index.ts";
import { selfSigned } from "../support/endpoint.ts";
import { standInKubernetes } from "../support/kubernetes.ts";
import { machines, putAsNode } from "./support.ts";

/**
 * A stand-in for what control planes would serve: the API at the load balancer's address, for certificates of the
 * administrators' group, and etcd's gateway through a pod's port. Each running control plane is a healthy member.
 */
export async function standInKubeadm(emulator: Emulator) {
  const host = `127.254.${randomInt(256)}.${randomInt(1, 255)}`;
  // The released build reads no range in NO_PROXY.
  vi.stubEnv("NO_PROXY", `${process.env.NO_PROXY ?? ""},${host}`);
  const { pem, certificate: certificateAuthority } = await selfSigned(`IP:${host},DNS:localhost,DNS:kubernetes`);
  const tls = { key: pem, cert: certificateAuthority, ca: certificateAuthority };
  const cluster = standInKubernetes();
  const seats = new Set<string>();
  const removed: string[] = [];
  /** The mirror pods, for a test to which their flags matter. */
  const apiServers: object[] = [];
  cluster.served.set("/metrics", "");
  cluster.served.set("/api/v1/namespaces/kube-system/configmaps/kubeadm-config", {
    metadata: { name: "kubeadm-config", namespace: "kube-system" },
    data: { ClusterConfiguration: "networking: {podSubnet: 10.244.0.0/16, serviceSubnet: 172.20.0.0/16}" },
  });

  async function etcdPods() {
    const items = (await machines("control-plane")).map(({ InstanceId: nodeName, PrivateIpAddress: hostIP = "" }) => {
      if (!removed.includes(hostIP)) seats.add(hostIP);
      return { metadata: { name: `etcd-${nodeName}` }, spec: { nodeName }, status: { hostIP } };
    });
    return { items };
  }

  const pods = createServer(tls, async (request, response) => {
    if (request.url?.endsWith("member/remove")) {
      const { ID } = await json(request);
      seats.delete(ID);
      removed.push(ID);
    }
    if (request.url?.endsWith("snapshot")) {
      const blobs = [Buffer.from("data"), createHash("sha256").update("data").digest()];
      return response.end(
        blobs.map((blob) => JSON.stringify({ result: { blob: blob.toString("base64") } })).join("\n"),
      );
    }
    const members = [...seats].map((ID) => ({ ID, peerURLs: [`https://${ID}:2380`] }));
    response.end(JSON.stringify({ members, leader: "another", header: { member_id: "this" } }));
  });

  const api = createServer({ ...tls, requestCert: true }, async (request, response) => {
    if (request.socket.getPeerCertificate().subject.O !== "kubeadm:cluster-admins")
      return response.writeHead(403).end();
    if (request.url?.includes("component%3Detcd")) return response.end(JSON.stringify(await etcdPods()));
    if (request.url?.includes("component%3Dkube-apiserver")) return response.end(JSON.stringify({ items: apiServers }));
    cluster.serve(request, response);
  });
  const forwards = new WebSocketServer({ noServer: true }).on("connection", (socket) => {
    const connection = new Duplex({
      read() {},
      write: (chunk, _, done) => socket.send(Buffer.concat([Buffer.of(0), chunk]), () => done()),
    });
    // The first message of the data channel holds the port.
    socket.send(Buffer.of(0, 0, 0));
    socket.on("message", (message) => connection.push(message.subarray(1))).on("close", () => connection.destroy());
    pods.emit("connection", connection);
  });
  api.on("upgrade", (request, ...rest) =>
    request.url.includes("/pods/etcd-")
      ? forwards.handleUpgrade(request, ...rest, (socket) => forwards.emit("connection", socket))
      : cluster.pods.upgrade(request, ...rest),
  );
  await once(api.listen(6443, host), "listening");
  onTestFinished(() => {
    for (const socket of forwards.clients) socket.terminate();
    api.close();
    api.closeAllConnections();
  });
  emulator.setClusterEndpoint({ url: `https://${host}:6443` });

  const keys = Object.fromEntries(KEY_NAMES.map((name) => [`keys/${name}`, pem]));
  return Object.assign(cluster, {
    ...{ host, certificateAuthority, removed, apiServers },
    /** What the first control plane does as it boots. */
    makeKeys: () => putAsNode({ ...keys, "shared/ca.crt": certificateAuthority }),
  });
}
