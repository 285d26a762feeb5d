import { chmodSync, copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { PACKAGED_VERSIONS } from "../../src/core/catalog/versions.ts";
import { layout } from "../../src/kubeadm/artifacts/release.ts";
import { obtainRelease } from "../../src/kubeadm/artifacts/source.ts";
import { ROOT, workspace } from "./cli.ts";

export const VERSION = PACKAGED_VERSIONS[0];
export const BUSYBOX = "busybox:1.37";

/** The folder of the packages source, built on first use. Served over HTTP, it is a mirror. */
export const packagesFolder = (version = VERSION) =>
  obtainRelease("packages", version, { progress() {}, signal: new AbortController().signal });

/** A real local cluster, driven through the command line and looked at with the real kubectl. */
export function localCluster(name, fields = {}, { runtime = "podman", env = {}, prefix = [] } = {}) {
  const space = workspace({ env: { SLIPWAY_RUNTIME: runtime, ...env }, prefix });
  let file = { apiVersion: "slipway/v1", name, target: "local", artifacts: { source: "packages" }, ...fields };
  space.write(file);

  async function kubectlProgram() {
    const program = join(space.folder, "kubectl");
    if (!existsSync(program)) {
      copyFileSync(join(await packagesFolder(), layout.binary(VERSION, "kubectl")), program);
      chmodSync(program, 0o755);
    }
    return program;
  }
  async function kubectl(args, options = {}) {
    const flags = ["--context", `slipway-local-${name}`, "--cache-dir", join(space.folder, "cache")];
    return (await space.run(await kubectlProgram(), [...flags, ...args], { reject: true, ...options })).stdout;
  }
  const containers = async (...args) => (await space.run(runtime, args, { reject: true })).stdout;
  const get = async (...args) => JSON.parse(await kubectl(["get", ...args, "--output", "json"]));

  return {
    ...space,
    name,
    kubectl,
    kubectlProgram,
    get,
    /** The container runtime's command line. */
    containers,
    edit(changes) {
      file = { ...file, ...changes };
      space.write(file);
    },
    apply: (...flags) => space.json("apply", "--yes", ...flags),
    destroy: (...flags) => space.json("destroy", "--yes", ...flags),
    create: (...objects) =>
      kubectl(["apply", "-f", "-"], { input: objects.map((object) => `---\n${stringify(object)}`).join("") }),
    available: (deployment) =>
      kubectl(["rollout", "status", "--timeout", "120s", `deployment/${deployment}`]).catch(async () => {
        throw new Error(await kubectl(["describe", "pods", "--selector", `app=${deployment}`]));
      }),
    shell: (deployment, script) => kubectl(["exec", `deployment/${deployment}`, "--", "sh", "-c", script]),
    async readyNodes() {
      const isReady = (node) =>
        node.status.conditions.some(({ type, status }) => type === "Ready" && status === "True");
      return (await get("nodes")).items.filter(isReady).map((node) => node.metadata.name);
    },
    /** What one etcd member says of its cluster. */
    async etcdOn(node) {
      const tls = ["--cacert", "ca.crt", "--cert", "healthcheck-client.crt", "--key", "healthcheck-client.key"];
      const call = ["curl", "-fsS", ...tls, "--data", "{}", "https://127.0.0.1:2379/v3/cluster/member/list"];
      const { header, members } = JSON.parse(
        await containers("exec", "--workdir", "/etc/kubernetes/pki/etcd", node, ...call),
      );
      return {
        id: header.cluster_id,
        members: members.map(({ name, isLearner }) => (isLearner ? "learner" : name)).sort(),
      };
    },
    /** Runs the example workload. Returns the nodes of the server, by its own answer, and of the client. */
    async hello() {
      await kubectl(["apply", "-f", join(ROOT, "examples/hello.yaml")]);
      await this.available("hello-client");
      const [, server, client] = /^hello from (\S+)\n(\S+)$/.exec(
        await this.shell("hello-client", "wget -qO- http://hello; echo $NODE"),
      );
      return { server, client };
    },
    /** Every container, network and volume that the runtime has, whoever made it, and the host's routes. */
    async everything() {
      const lists = await Promise.all([
        containers("ps", "--all", "--format", "{{.Names}}"),
        ...["network", "volume"].map((type) => containers(type, "ls", "--format", "{{.Name}}")),
        space.run("ip", ["route"], { reject: true }).then(({ stdout }) => stdout),
      ]);
      return lists
        .flatMap((text) => text.split("\n"))
        .filter(Boolean)
        .sort();
    },
    async cleanUp() {
      if (file.protect) {
        this.edit({ protect: false });
        await space.slipway(["apply", "--yes", "--no-wait"]);
      }
      await space.slipway(["destroy", "--yes", "--delete-volumes"]);
      space.remove();
    },
  };
}

/** One pod that sleeps, unless `container` says otherwise. */
export const deployment = (name, container = {}, pod = {}) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: {
        terminationGracePeriodSeconds: 1,
        containers: [{ name, image: BUSYBOX, command: ["sleep", "inf"], ...container }],
        ...pod,
      },
    },
  },
});

export const actionsOf = ({ changes }) => changes.map(({ action, name }) => `${action} ${name}`).sort();
