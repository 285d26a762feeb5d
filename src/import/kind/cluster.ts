import { noComponents } from "../component-flags.ts";
import { type Draft, distinct, textsBy } from "../draft.ts";
import { gatesOf } from "../feature-gates.ts";
import { controlPlaneCount, countOf, type Importer, nameOf, versionOf } from "../importer.ts";
import { noFields } from "../kubelet-flags.ts";
import { API_ON_LOOPBACK, localNodes, portOf } from "../local-nodes.ts";
import { agreed, type Setting } from "../setting.ts";
import { registriesOf } from "./containerd.ts";
import { mountsAndFiles } from "./mounts.ts";
import { addClusterPatches, addKubeletPatches, addRegistration, ofKind, patchesOf } from "./patches.ts";

// The keys and defaults are those of kind's configuration, v1alpha2 to v1alpha4.

function portsOf(node: Setting): unknown[] {
  return node
    .get("extraPortMappings")
    .items()
    .map((mapping) => {
      const [address, host, inner, protocol] = ["listenAddress", "hostPort", "containerPort", "protocol"].map((key) =>
        mapping.get(key).text(),
      );
      return portOf(mapping, { address, host, inner, protocol });
    });
}

const ONLY_IPV4 = "Slipway makes IPv4 clusters only";

/** A dual-stack cluster has a range of each family. */
function ipv4Of(ranges?: Setting): unknown {
  const all = ranges?.peek()?.split(",") ?? [];
  if (!ranges || !all.some((range) => range.includes("::"))) return ranges;
  ranges.lose(ONLY_IPV4, "it has a range of IPv6");
  return ranges.as(all.find((range) => !range.includes("::"))?.trim());
}

/** Nodes have one version, whatever their images' digests. */
function versionAmong(nodes: Setting[]): unknown {
  const images = nodes.map((node) => node.get("image"));
  const usual = images.filter((image) => /(^|\/)kindest\/node:|\$|\{\{/.test(image.peek() ?? ""));
  const tagOf = (image: Setting) => image.peek()?.split("@")[0];
  for (const image of usual.slice(1)) if (tagOf(image) === tagOf(usual[0] as Setting)) image.skip();
  const first = agreed(
    usual.filter(({ isUnread }) => isUnread),
    "version",
  );
  return first && versionOf(first, "local");
}

/** `common` are the patches for every node. Returns also those that are about the whole cluster. */
function nodesOf(listed: Setting[], common: Setting[]) {
  const isWorker = (node?: Setting) => node?.get("role").choice({ worker: true, "control-plane": false }) ?? false;
  const patches = new Map<Setting | undefined, Setting[]>(listed.map((node) => [node, patchesOf(node)]));
  const first = listed.find((node) => !isWorker(node));
  // kubeadm hands the first node's configuration of the kubelet to all others.
  const shared = [...common, ...(patches.get(first) ?? [])];
  const used = new Set<Setting>();
  const nodes = (first ? listed : [undefined, ...listed]).flatMap((node) => {
    const [fields, own] = [noFields(), patches.get(node) ?? []];
    Object.assign(fields.labels, node && textsBy(node.get("labels")));
    addKubeletPatches([...shared, ...own], fields);
    for (const patch of addRegistration([...common, ...own], fields, node === first)) {
      used.add(patch);
      const taints = patch.get("nodeRegistration.taints");
      if (taints.form === "list" && !taints.exists && !isWorker(node) && listed.some(isWorker)) {
        taints.lose(
          "give pods that are to run there a toleration",
          "control planes are tainted while there are workers",
        );
      }
    }
    return Array(node ? countOf(node.get("replicas"), 1) : 1).fill({ ...fields, isWorker: isWorker(node) });
  });
  const all = [...common, ...[...patches.values()].flat()];
  for (const patch of [...ofKind(all, "InitConfiguration"), ...ofKind(all, "JoinConfiguration")]) {
    if (used.has(patch)) continue;
    const message =
      "a patch that kind ignores is left out: InitConfiguration is for the first node, and JoinConfiguration for the others";
    patch.differs(message, "if it was meant to count, say it in that node's pool or in controlPlane");
  }
  return { nodes, patches: all };
}

function draft(cluster: Setting): Draft {
  const networking = cluster.get("networking");
  networking.skipIf({ ipFamily: "ipv4", kubeProxyMode: "iptables" });
  const address = networking.get("apiServerAddress").unless("127.0.0.1");
  if (address?.peek() === "0.0.0.0") address.differs(...API_ON_LOOPBACK);

  const components = noComponents();
  Object.assign(components.featureGates, gatesOf(cluster.get("featureGates").entries()));
  const apis = cluster.get("runtimeConfig");
  const switches = apis.entries().map(([api, value]) => `${api}=${value.text() ?? value.skip() ?? ""}`);
  if (switches.length > 0) components.apiServer["runtime-config"] = apis.part(switches.join());
  const mode = networking.get("kubeProxyMode");
  if (/^(ipvs|nftables)$/.test(mode.peek() ?? "")) components.kubeProxy.mode = mode;

  // Slipway always has a proxy before its control planes.
  const isProxy = (node: Setting) => node.get("role").choice({ "external-load-balancer": true });
  const listed = cluster
    .get("nodes")
    .items()
    .filter((node) => !isProxy(node));
  const { nodes, patches } = nodesOf(listed, patchesOf(cluster));
  const { controlPlane, pools } = localNodes(nodes);
  const { files, mounts } = mountsAndFiles(listed, addClusterPatches(patches, components), components);
  const { registries, registry } = registriesOf(cluster.get("containerdConfigPatches"));
  const count = controlPlaneCount(cluster.get("nodes"), nodes.filter(({ isWorker }) => !isWorker).length);
  const ranges = [
    ...ofKind(patches, "ClusterConfiguration")
      .reverse()
      .map((patch) => patch.get("networking")),
    networking,
  ];
  const rangeOf = (key: string, field: string) =>
    agreed(
      ranges.map((each) => each.get(key)),
      field,
    );
  const hasOwnPlugin = networking.get("disableDefaultCNI");
  return {
    name: nameOf(cluster.get("name"), "kind"),
    target: "local",
    version: versionAmong(listed),
    network: {
      podCidr: ipv4Of(rangeOf("podSubnet", "network.podCidr")?.unless("10.244.0.0/16")),
      serviceCidr: ipv4Of(rangeOf("serviceSubnet", "network.serviceCidr")),
      cni: hasOwnPlugin.flag() ? hasOwnPlugin.as("none") : undefined,
    },
    controlPlane: { count: count > 1 ? count : undefined, ...controlPlane },
    kubernetes: { ...components, files },
    registries,
    pools,
    local: {
      ports: distinct(listed.flatMap(portsOf)),
      mounts,
      registry,
      apiPort: networking.get("apiServerPort").unless(0, -1),
    },
  };
}

export const kind: Importer = {
  kinds: ["Cluster", "Config"],
  draft,
  ways: [
    [/ipFamily/, ONLY_IPV4],
    [/kubeProxyMode/, "delete the DaemonSet kube-proxy once your network plugin runs; Slipway then leaves it deleted"],
    [/apiServerAddress|certSANs/, "the API listens on 127.0.0.1; from elsewhere, reach it through an SSH tunnel"],
    [/\.image$/, "Slipway builds its own node image: set version, and add to it in a pool's preBootstrap"],
    [/\.extraVolumes/, "name each file that the component reads in kubernetes.files"],
    [/\.extraMounts/, "local.mounts has only a path on each side, and ro"],
    [/\.etcd\b/, "etcd runs on the control planes, with kubeadm's settings"],
    [/\.imageRepository$/, "name a mirror in artifacts.source, and those for your own images in registries"],
    [/kubeadmConfigPatches/, "say it in kubernetes.apiServer, controllerManager or scheduler, or in a pool's kubelet"],
  ],
  otherwise: "check its spelling; a pool's preBootstrap can change a node before it joins",
};
