import { documentsIn } from "./documents.ts";
import { type Draft, distinct } from "./draft.ts";
import { controlPlaneCount, type Importer, nameOf, versionOf } from "./importer.ts";
import { addMirror, type Registries } from "./kind/containerd.ts";
import { addKubeletFlag, gatesIn, noFields, pairsIn } from "./kubelet-flags.ts";
import { localNodes, portOf } from "./local-nodes.ts";
import type { Setting } from "./setting.ts";

// The keys and defaults are those of k3d's Simple configuration, v1alpha2 to v1alpha5, and of k3s's flags.

/** More nodes than a cluster file may have, so that `check` says so, and few enough to list. */
const MOST_NODES = 5001;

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

type Component = "apiServer" | "controllerManager" | "scheduler";

const COMPONENTS: Record<string, Component | undefined> = {
  "kube-apiserver-arg": "apiServer",
  "kube-controller-manager-arg": "controllerManager",
  "kube-scheduler-arg": "scheduler",
};

interface Flags {
  kubernetes: Record<Component | "featureGates", Draft>;
  network: Draft;
  /** What k3s installs unasked, by its own names. */
  addons: Map<string, string>;
}

function addFlag(setting: Setting, nodes: Node[], { kubernetes, network, addons }: Flags): void {
  const [, name = "", value = ""] = /^--([\w-]+)[= ]?["']?(.*?)["']?$/s.exec(setting.peek() ?? "") ?? [];
  const [, inner = "", innerValue = ""] = /^(?:--)?([^=]*)=?(.*)$/s.exec(value) ?? [];
  const component = COMPONENTS[name];
  const part = setting.part(innerValue);
  if (name === "disable" || name === "no-deploy") for (const [each] of pairsIn(value)) addons.delete(each);
  else if (component && inner === "feature-gates") Object.assign(kubernetes.featureGates, gatesIn(part));
  else if (component) kubernetes[component][inner] = part;
  else if (name === "kubelet-arg") for (const node of nodes) addKubeletFlag(node, inner, part);
  else if (name === "node-label") for (const node of nodes) node.labels[inner] = setting.as(innerValue);
  else if (name === "node-taint") for (const node of nodes) node.taints.push(setting.as(value));
  else if (name === "cluster-cidr" || name === "service-cidr")
    network[name === "cluster-cidr" ? "podCidr" : "serviceCidr"] = setting.as(value);
  else if (name === "flannel-backend" && value === "none") network.cni = setting.as("none");
  else if (name === "disable-network-policy") network.policy = setting.as(false);
  else if (!(name === "tls-san" && /^(127\.0\.0\.1|localhost)$/.test(value))) return;
  setting.skip();
}

function registriesOf(section: Setting): Registries {
  const found: Registries = { registries: {} };
  const create = section.get("create");
  if (create.form === "map" || create.flag()) {
    create.skip("name", "host", "image");
    const port = Number(create.get("hostPort").text()) || 5001;
    found.registry = create.as(port);
    create.note(
      `the registry is localhost:${port}, on this machine and in the cluster`,
      "use that name in your images",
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
    "kubeconfig",
    "k3d.wait",
    "k3d.timeout",
    "k3d.disableRollback",
    "k3d.disableImageVolume",
    "k3d.disableLoadbalancer",
  );
  cluster.skip("token");
  api.skipIf({ hostIP: ["127.0.0.1", "0.0.0.0"], host: ["127.0.0.1", "localhost", "0.0.0.0"] });
  const countOf = (setting: Setting, usual: number) =>
    /^\d+$/.test(setting.peek() ?? "") ? Math.min(Number(setting.text()), MOST_NODES) : usual;
  const some = (length: number, isWorker: boolean) =>
    Array.from({ length }, (_, index): Node => ({ ...noFields(), isWorker, index }));
  const servers = controlPlaneCount(cluster.get("servers"), countOf(cluster.get("servers"), 1));
  const nodes = [...some(servers, false), ...some(countOf(cluster.get("agents"), 0), true)];

  const addons = new Map([
    ["traefik", "ingress"],
    ["metrics-server", "metrics-server"],
  ]);
  const flags: Flags = {
    kubernetes: { featureGates: {}, apiServer: {}, controllerManager: {}, scheduler: {} },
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
  const ports = onEveryNode("ports", "port").map((port) => {
    const [numbers = "", protocol] = port.text()?.split("/") ?? [];
    const [inner, host, ...address] = numbers.split(":").reverse();
    return portOf(port, { address: address.reverse().join(":") || undefined, host, inner, protocol });
  });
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
      ports: distinct(ports),
      mounts: distinct(onEveryNode("volumes", "volume")),
      registry,
      apiPort: api.get("hostPort"),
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
  otherwise: "a pool's preBootstrap can change a node before it joins",
};
