import { chmodSync, cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { runProgram } from "../../../src/core/util/program.ts";
import { FACTS_LABEL } from "../../../src/providers/local/graph/facts.ts";
import { network } from "../../../src/providers/local/kinds/network.ts";
import { node } from "../../../src/providers/local/kinds/node.ts";
import { buildNodeImage } from "../../../src/providers/local/node-image/build.ts";
import { ENTRYPOINT, hasImage, nodeImageName } from "../../../src/providers/local/node-image/image.ts";
import { ROOT } from "../cli.ts";
import { localCluster, packagesFolder, VERSION } from "../cluster.ts";
import { lendMkfs, loopDisks } from "./disks.ts";

const OWNER = "t-ec2-machines";
const work = { progress() {}, signal: new AbortController().signal, replaces: [] };

/** Containers in place of EC2's machines, on a network that is the VPC's range and has no way out. */
export async function containerMachines(scratch, { cidr, gateway, environment }) {
  const runtime = { program: "podman", cluster: OWNER, run: (args, options) => runProgram("podman", args, options) };
  const image = nodeImageName("packages", VERSION);
  if (!(await hasImage(runtime, image)))
    await buildNodeImage(runtime, image, { folder: await packagesFolder(), version: VERSION }, work);

  const folder = (...names) => {
    mkdirSync(join(scratch, ...names), { recursive: true });
    return join(scratch, ...names);
  };
  const surroundings = folder("surroundings");
  cpSync(join(import.meta.dirname, "stand-ins"), surroundings, { recursive: true });
  await lendMkfs(surroundings);
  const disks = loopDisks(folder("volumes"));
  const variables = Object.entries(environment).map((pair) => pair.join("="));
  writeFileSync(join(surroundings, "environment.conf"), `[Manager]\nDefaultEnvironment=${variables.join(" ")}\n`);
  writeFileSync(join(surroundings, "gateway"), gateway);
  const entrypoint = join(surroundings, "entrypoint");
  const original = readFileSync(join(ROOT, "src/providers/local/node-image/entrypoint.sh"), "utf8");
  writeFileSync(entrypoint, original.replace(/^exec /m, "source /surroundings/machine.sh\nexec "));
  chmodSync(entrypoint, 0o755);

  // They carry the labels of a local cluster, whose `destroy` therefore clears up, after a killed run too.
  const owner = localCluster(OWNER);
  await owner.destroy();
  const vpc = await network.create(runtime, OWNER, { subnet: cidr, isolated: true, labels: {} }, work);

  const propsOf = new Map();
  const labels = { [FACTS_LABEL]: JSON.stringify({ subnet: cidr, tags: {} }) };

  return {
    // With the endpoints that systemd gives to all else, or the scripts would turn to the real ones.
    shell: (id, script) =>
      runtime.run(["exec", ...variables.map((each) => `--env=${each}`), id, "bash", "-ec", script]),
    console: (id) => runtime.run(["logs", id]).catch(String),
    boot({ id, address, userData }) {
      const volumes = Object.entries({
        [ENTRYPOINT]: entrypoint,
        "/surroundings": surroundings,
        "/devices": folder(id, "devices"),
        "/var/tmp": folder(id, "tmp"),
        "/slipway/disk": folder(id, "disk"),
        "/usr/share/slipway-containerd": folder("nothing"),
      }).map(([at, name]) => ({ name, at }));
      const place = { image, network: OWNER, networkId: vpc.outputs.id, address, isolated: true, volumes, labels };
      propsOf.set(id, { ...place, favoured: true, mounts: [], userData: gunzipSync(userData).toString() });
      return node.create(runtime, id, propsOf.get(id), work);
    },
    /** Pulls the plug, and starts them again. */
    async restart(ids) {
      await runtime.run(["kill", ...ids]);
      await runtime.run(["wait", ...ids]);
      await Promise.all(
        ids.map((name) => node.update(runtime, { name, props: { state: "exited" } }, propsOf.get(name))),
      );
    },
    plugIn: (id, volumeId) => disks.plugIn(folder(id, "devices"), volumeId),
    async remove(id) {
      await runtime.run(["rm", "--force", "--time", "0", id]);
      rmSync(folder(id), { recursive: true });
    },
    cleanUp: () => owner.cleanUp().finally(disks.release),
  };
}
