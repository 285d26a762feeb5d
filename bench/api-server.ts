import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmod, copyFile, readdir, readFile, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { PACKAGED_VERSIONS } from "../src/core/catalog/versions.ts";
import { batchesOf } from "../src/core/util/collections.ts";
import { imageArchive } from "../src/kubeadm/artifacts/oci.ts";
import { layout } from "../src/kubeadm/artifacts/release.ts";
import { obtainRelease } from "../src/kubeadm/artifacts/source.ts";

const VERSION = PACKAGED_VERSIONS[0] as string;
/** etcd takes no more in one transaction. */
const MOST_WRITES = 128;

/** An object, and its key in etcd below /registry. */
export type Stored = [key: string, object: object];

export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Unpacks the API server's image, which has etcd too, and returns how to start a program of it. */
async function unpack(folder: string) {
  const source = await obtainRelease("packages", VERSION, { progress() {}, signal: new AbortController().signal });
  const [manifest, ...blobs] = await imageArchive(source, { api: `registry.k8s.io/kube-apiserver:${VERSION}` });
  const { Layers } = JSON.parse((manifest as { text: string }).text)[0];
  for (const blob of blobs)
    if (Layers.includes(blob.name) && "file" in blob) await execa("tar", ["-xf", blob.file, "-C", folder]);
  await copyFile(join(source, layout.binary(VERSION, "kubectl")), join(folder, "kubectl"));
  await chmod(join(folder, "kubectl"), 0o755);
  // They need the image's C library, which may be newer than this machine's.
  const libraries = join(
    folder,
    "usr/lib",
    (await readdir(join(folder, "usr/lib"))).find((name) => name.endsWith("-linux-gnu")) ?? "",
  );
  const loader = join(libraries, (await readdir(libraries)).find((name) => name.startsWith("ld-linux")) ?? "");
  return (program: string, flags: Record<string, string | number>) =>
    execa(
      loader,
      [
        "--library-path",
        libraries,
        join(folder, program),
        ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
      ],
      { cwd: folder, stdio: "ignore", reject: false },
    );
}

async function until(works: () => Promise<unknown>): Promise<void> {
  for (let left = 300; !(await works().then(Boolean, (error) => left === 0 && Promise.reject(error))); left--)
    await sleep(1000);
}

/**
 * Runs `body` beside a real etcd and kube-apiserver on loopback, whose context is `bench` in `folder`/kubeconfig. The
 * objects go straight into etcd, with their status: through the API that would take two requests for each.
 */
export async function withApiServer(
  folder: string,
  objects: Stored[],
  body: (url: string) => Promise<void>,
  flags = {},
): Promise<void> {
  const start = await unpack(folder);
  const [etcd, peer, port] = [
    `http://127.0.0.1:${await freePort()}`,
    `http://127.0.0.1:${await freePort()}`,
    await freePort(),
  ];
  const running = [
    start("usr/bin/etcd", {
      "listen-client-urls": etcd,
      "advertise-client-urls": etcd,
      "listen-peer-urls": peer,
      "unsafe-no-fsync": "true",
    }),
  ];
  try {
    await until(() => fetch(`${etcd}/health`));
    for (const batch of batchesOf(objects, MOST_WRITES)) {
      const success = batch.map(([key, object]) => ({
        requestPut: { key: btoa(`/registry/${key}`), value: btoa(JSON.stringify(object)) },
      }));
      const reply = await fetch(`${etcd}/v3/kv/txn`, { method: "POST", body: JSON.stringify({ success }) });
      const said = await reply.text();
      if (!reply.ok) throw new Error(said);
    }

    const token = randomUUID();
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    await writeFile(join(folder, "key.pem"), privateKey.export({ type: "sec1", format: "pem" }));
    await writeFile(join(folder, "tokens.csv"), `${token},bench,1,system:masters\n`);
    running.push(
      start("usr/local/bin/kube-apiserver", {
        ...{ "etcd-servers": etcd, "cert-dir": ".", "token-auth-file": "tokens.csv", "authorization-mode": "RBAC" },
        ...{ "bind-address": "127.0.0.1", "advertise-address": "127.0.0.1", "secure-port": port },
        ...{
          "allow-privileged": "true",
          "endpoint-reconciler-type": "none",
          "service-cluster-ip-range": "172.20.0.0/16",
        },
        ...{ "service-account-key-file": "key.pem", "service-account-signing-key-file": "key.pem" },
        "service-account-issuer": "https://kubernetes.default.svc",
        ...flags,
      }),
    );
    await until(() => readFile(join(folder, "apiserver.crt")));
    const name = "bench";
    const kubeconfig = {
      clusters: [{ name, cluster: { server: `https://127.0.0.1:${port}`, "certificate-authority": "apiserver.crt" } }],
      users: [{ name, user: { token } }],
      contexts: [{ name, context: { cluster: name, user: name } }],
    };
    await writeFile(join(folder, "kubeconfig"), JSON.stringify(kubeconfig));
    await until(() =>
      execa(join(folder, "kubectl"), ["--kubeconfig=kubeconfig", `--context=${name}`, "get", "--raw=/readyz"], {
        cwd: folder,
      }),
    );
    await body(`https://127.0.0.1:${port}`);
  } finally {
    for (const program of running) program.kill("SIGKILL");
    await Promise.all(running);
  }
}
