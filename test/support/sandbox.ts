import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { vi } from "vitest";
import { ROOT } from "./cli.ts";

/** A network namespace that has only a loopback, and ends with the test. `prefix` runs a command in it. */
export async function networkNamespace() {
  const holder = execa("unshare", ["--net", "sh", "-c", "ip link set lo up && echo up && cat"], { reject: false });
  await once(holder.stdout, "data");
  const prefix = ["nsenter", `--net=/proc/${holder.pid}/ns/net`];
  const start = (args, options) => execa(prefix[0], [prefix[1], ...args], options);
  return { pid: holder.pid, prefix, start, shell: (script) => start(["sh", "-ec", script]), stop: () => holder.kill() };
}

export const HOST = "198.51.100.2";
export const OUTSIDE = "198.51.100.1";

/** A host whose default route leads to one other machine, which serves `folder` and knows no way to the nodes. */
export async function hostWithOutside(folder) {
  const [host, outside] = [await networkNamespace(), await networkNamespace()];
  await host.shell(`ip link add uplink type veth peer name uplink netns ${outside.pid}`);
  await outside.shell(`ip address add ${OUTSIDE}/24 dev uplink; ip link set uplink up`);
  await host.shell(`ip address add ${HOST}/24 dev uplink; ip link set uplink up; ip route add default via ${OUTSIDE}`);
  const server = outside.start([process.execPath, join(ROOT, "test/support/outside-world.js"), folder, OUTSIDE], {
    reject: false,
  });
  await once(server.stdout, "data");
  return {
    ...host,
    stop() {
      for (const stop of [() => server.kill(), outside.stop, host.stop]) stop();
    },
  };
}

/** A Docker daemon of the test's own, in the namespace: the machine's, or the one that comes first in `PATH`. */
export async function dockerIn(namespace, PATH = process.env.PATH) {
  const folder = mkdtempSync(join(tmpdir(), "slipway-docker-"));
  const env = { DOCKER_HOST: `unix://${folder}/socket`, PATH };
  const places = ["--data-root", `${folder}/data`, "--exec-root", `${folder}/run`, "--pidfile", `${folder}/pid`];
  async function start() {
    const daemon = namespace.start(["dockerd", "--host", env.DOCKER_HOST, "--dns", OUTSIDE, ...places], {
      env,
      reject: false,
      forceKillAfterDelay: 60_000,
    });
    await vi.waitFor(() => execa("docker", ["version"], { env }), { timeout: 60_000, interval: 300 });
    return async () => {
      daemon.kill();
      await daemon;
    };
  }
  let end = await start();
  return {
    env,
    async restart() {
      await end();
      end = await start();
    },
    async stop() {
      await end();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
