import type { Component } from "../core/spec/spec.ts";
import { addComponentFlag, type Components, noComponents } from "./component-flags.ts";
import { documentsIn } from "./documents.ts";
import { blank, type Draft, distinct } from "./draft.ts";
import { controlPlaneCount, countOf, type Importer, nameOf, versionOf } from "./importer.ts";
import { addMirror, type Registries } from "./kind/containerd.ts";
import { addKubeletFlag, listIn, noFields, pairsIn, splitFlag } from "./kubelet-flags.ts";
import { API_ON_LOOPBACK, localNodes, portOf } from "./local-nodes.ts";
import type { Setting } from "./setting.ts";

// The keys and defaults are those of k3d's Simple configuration, v1alpha2 to v1alpha5, and of k3s's flags.

type Node = ReturnType<typeof noFields> & { isWorker: boolean; index: number };

/** The nodes that filters such as `agent:0,2`, `server:*` or the older `agent[0]` name. */
function filtered(owner: Setting, nodes: Node[]): Node[] {
  const filters = owner.get("nodeFilters").texts();
  const fits = ({ isWorker, index }: Node, filter: string) => {
    const [, role, which = "*"] = /^(\w+?)s?(?:[:[]([^:\]]*).*)?$/.exec(filter) ?? [];
    const has = (part: string) => {
      const [from, to = from] = part.split("-").map(Number);
      return part === "*" || (index >= (from as number) && index <= (to || (part.endsWith("-") ? Infinity : 0)));
    };
    return role === "all" || (role === (isWorker ? "agent" : "server") && which.split(",").some(has));
  };
  return nodes.filter((node) => filters.length === 0 || filters.some((filter) => fits(node, filter)));
}

const COMPONENTS = new Map<string, Component>([
  ["kube-apiserver-arg", "apiServer"],
  ["kube-controller-manager-arg", "controllerManager"],
  ["kube-scheduler-arg", "scheduler"],
]);

interface Flags {
  kubernetes: Components;
  network: Draft;
  /** What k3s installs unasked, by its own names. */
  addons: Map<string, string>;
}

function disable(parts: string, setting: Setting, addons: Flags["addons"]): void {
  for (const part of listIn(parts)) {
    if (/^(traefik|metrics-server)$/.test(part)) addons.delete(part);
    else if (/^(servicelb|local-storage)$/.test(part)) {
      const message = "the cluster has a load balancer and a default StorageClass of its own";
      setting.differs(message, "name your own in a Service's loadBalancerClass and a claim's storageClassName");
    } else setting.lose("remove it with kubectl", `it disables ${part}`);
  }
}

function addFlag(setting: Setting, nodes: Node[], { kubernetes, network, addons }: Flags): void {
  const [, name = "", value = ""] = /^--([\w-]+)[= ]?["']?(.*?)["']?$/s.exec(setting.peek() ?? "") ?? [];
  const [inner, part] = splitFlag(value, setting);
  const component = COMPONENTS.get(name);
  if (name === "disable" || name === "no-deploy") disable(value, setting, addons);
  else if (component) addComponentFlag(kubernetes, component, inner, part);
  else if (name === "service-node-port-range") kubernetes.apiServer[name] = setting.as(value);
  else if (name === "kubelet-arg") for (const node of nodes) addKubeletFlag(node, inner, part);
  else if (name === "node-label") for (const node of nodes) addKubeletFlag(node, "node-labels", setting.part(value));
  else if (name === "node-taint") {
    // Control planes are tainted anyway while there are workers.
    const tainted = nodes.filter(({ isWorker }) => isWorker || !/^(CriticalAddonsOnly|node-role\.)/.test(value));
    for (const node of tainted) node.taints.push(setting.as(value));
  } else if (name === "cluster-cidr" || name === "service-cidr")
    network[name === "cluster-cidr" ? "podCidr" : "serviceCidr"] = setting.as(value);
  else if (name === "flannel-backend" && value === "none") network.cni = setting.as("none");
  else if (name === "disable-network-policy") network.policy = setting.as(false);
  else if (!(name === "tls-san" && /^(127\.0\.0\.1|localhost|0\.0\.0\.0)$/.test(value))) return;
  setting.skip();
}

/** Each forwarded port is a container. */
const MOST_IN_A_RANGE = 16;

function portsOf(port: Setting): unknown[] {
  const [numbers = "", protocol] = port.text()?.split("/") ?? [];
  const [inner, host, ...rest] = numbers.split(":").reverse();
  const address = rest.reverse().join(":") || undefined;
  const [, first, last] = (/^(\d+)-(\d+)$/.exec(inner ?? "") ?? []).map(Number);
  if (!first || !last || last < first) return [portOf(port, { address, host, inner, protocol })];
  if (last - first >= MOST_IN_A_RANGE) return port.lose("list the ports that you use in local.ports") ?? [];
  const shifted = (range: string | undefined, by: number) => range && String(Number.parseInt(range, 10) + by);
  return Array.from({ length: last - first + 1 }, (_, by) =>
    portOf(port, { address, host: shifted(host, by), inner: shifted(inner, by), protocol }),
  );
}

/** Nothing reads k3s's folders here, and a bare name is that of a volume. */
function mountOf(volume: Setting): Setting | undefined {
  const text = volume.peek() ?? "";
  if (/:\/(var\/lib|etc)\/rancher\/|:k3s-/.test(text)) {
    return volume.lose("list manifests under addons, and mirrors in registries; claims outlive the cluster anyway");
  }
  return /^[\w.-]{2,}:/.test(text) && !text.startsWith(".") ? volume.lose("mount a folder in local.mounts") : volume;
}

function registriesOf(section: Setting): Registries {
  const found: Registries = { registries: blank() };
  const create = section.get("create");
  if (create.form === "map" || create.flag()) {
    create.skip("name", "host", "image");
    const port = Number(create.get("hostPort").text()) || 5001;
    found.registry = create.as(port);
    create.note(
      `the registry is localhost:${port}, on this machine and in the cluster`,
      "use that name in your images",
      true,
    );
  }
  for (const config of documentsIn(section.get("config"))) {
    for (const [name, mirror] of config.get("mirrors").entries())
      addMirror(found, name, mirror.get("endpoint").texts(), mirror);
  }
  return found;
}

function draft(cluster: Setting): Draft {
  const [options, api] = [cluster.get("options"), cluster.get("kubeAPI")];
  // These steer k3d's own command, or have no effect on the cluster.
  options.skip(
    "kubeconfig.updateDefaultKubeconfig",
    "kubeconfig.switchCurrentContext",
    "k3d.wait",
    "k3d.timeout",
    "k3d.disableRollback",
    "k3d.disableImageVolume",
    "k3d.disableLoadbalancer",
  );
  cluster.skip("token");
  api.skipIf({ host: ["127.0.0.1", "localhost", "0.0.0.0"] });
  const address = api.get("hostIP").unless("127.0.0.1");
  if (address?.peek() === "0.0.0.0") address.differs(...API_ON_LOOPBACK);
  const some = (length: number, isWorker: boolean) =>
    Array.from({ length }, (_, index): Node => ({ ...noFields(), isWorker, index }));
  const servers = controlPlaneCount(cluster.get("servers"), countOf(cluster.get("servers"), 1));
  const nodes = [...some(servers, false), ...some(countOf(cluster.get("agents"), 0), true)];

  const addons = new Map([
    ["traefik", "ingress"],
    ["metrics-server", "metrics-server"],
  ]);
  const flags: Flags = {
    kubernetes: noComponents(),
    network: { cidr: cluster.get("subnet") },
    addons,
  };
  const k3s = options.get("k3s");
  for (const each of k3s.get("extraArgs").items()) addFlag(each.get("arg"), filtered(each, nodes), flags);
  for (const each of k3s.get("extraServerArgs").items()) addFlag(each, nodes.slice(0, servers), flags);
  for (const each of k3s.get("extraAgentArgs").items()) addFlag(each, nodes.slice(servers), flags);
  for (const each of k3s.get("nodeLabels").items()) {
    const pairs = pairsIn(each.get("label").text());
    for (const node of filtered(each, nodes)) for (const [key, value] of pairs) node.labels[key] = each.as(value);
  }
  const { controlPlane, pools } = localNodes(nodes.map(({ index: _, ...node }) => node));
  const { registries, registry } = registriesOf(cluster.get("registries"));
  const onEveryNode = (list: string, key: string) =>
    cluster
      .get(list)
      .items()
      .map((each) => each.skip("nodeFilters") ?? each.get(key));
  if (nodes.length > servers) {
    const message = "only workers run your pods, where k3s's servers do too";
    cluster.get("agents").note(message, "raise the pool's min if they lack room");
  }
  const apiPort = api.get("hostPort");
  const image = cluster.get("image");
  image.skipIf({ "": ["rancher/k3s:latest", "docker.io/rancher/k3s:latest"] });
  return {
    name: nameOf(cluster.either("metadata.name", "name"), "k3s-default"),
    target: "local",
    version: versionOf(image, "local"),
    network: flags.network,
    controlPlane: { count: servers > 1 ? servers : undefined, ...controlPlane },
    kubernetes: flags.kubernetes,
    registries,
    pools,
    addons: [...addons.values()],
    local: {
      ports: distinct(onEveryNode("ports", "port").flatMap(portsOf)),
      mounts: distinct(onEveryNode("volumes", "volume").map(mountOf)),
      registry,
      apiPort: apiPort.as(Number(apiPort.peek()) || apiPort.peek()),
    },
  };
}

export const k3d: Importer = {
  kinds: ["Simple"],
  draft,
  ways: [
    [/^registries/, "local.registry runs a registry, and registries names mirrors"],
    [/^network$/, "each cluster has a network of its own, which other containers can join"],
    [/^files/, "list a manifest under addons, and other files in local.mounts"],
    [/^options\.k3s/, "say it in kubernetes.apiServer, controllerManager or scheduler, or in a pool's kubelet"],
    [/^kubeAPI/, "the API listens on 127.0.0.1; from elsewhere, reach it through an SSH tunnel"],
  ],
  otherwise: "check its spelling; a pool's preBootstrap can change a node before it joins",
};
