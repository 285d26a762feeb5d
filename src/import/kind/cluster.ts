import { posix } from "node:path";
import { type Draft, distinct } from "../draft.ts";
import { controlPlaneCount, type Importer, nameOf, versionOf } from "../importer.ts";
import { noFields } from "../kubelet-flags.ts";
import { localNodes, portOf } from "../local-nodes.ts";
import { agreed, type Setting } from "../setting.ts";
import { registriesOf } from "./containerd.ts";
import { addPatches, type ClusterFields, patchesOf } from "./patches.ts";

// The keys and defaults are those of kind's configuration, v1alpha4 and v1alpha3.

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

interface Mount {
  setting: Setting;
  from: string;
  at: string;
  isReadOnly: boolean;
}

const mountsOf = (node: Setting): Mount[] =>
  node
    .get("extraMounts")
    .items()
    .map((setting) => {
      setting.skipIf({ selinuxRelabel: false, propagation: "None" });
      const [from = "", at = ""] = [setting.get("hostPath").text(), setting.get("containerPath").text()];
      // The runtime would take a bare name for a volume's.
      const path = /^([./~$]|[A-Za-z]:)/.test(from) ? from : `./${from}`;
      return { setting, from: path, at, isReadOnly: setting.get("readOnly").flag() ?? false };
    });

/** A file reaches a component of kind's in two steps: into the node, and from there into its pod. */
function filesOf({ volumes, apiServer, controllerManager, scheduler }: ClusterFields, mounts: Mount[]): Draft {
  const flags = [apiServer, controllerManager, scheduler].flatMap((each) => Object.values(each) as Setting[]);
  const files: Draft = {};
  const moved = (path: string, from = "", to = "") =>
    `${path}/`.startsWith(`${from.replace(/\/$/, "")}/`) ? to + path.slice(from.replace(/\/$/, "").length) : undefined;
  for (const volume of volumes) {
    for (const inPod of flags.flatMap((flag) => flag.peek() ?? [])) {
      const onNode = moved(inPod, volume.get("mountPath").peek(), volume.get("hostPath").peek());
      const mount = mounts.find(({ at }) => onNode && moved(posix.normalize(onNode), at, "") !== undefined);
      if (!onNode || !mount) continue;
      files[inPod] = volume.as(moved(posix.normalize(onNode), mount.at, mount.from.replace(/\/$/, "")));
      volume.skip();
    }
  }
  return files;
}

function draft(cluster: Setting): Draft {
  const networking = cluster.get("networking");
  networking.skipIf({
    ipFamily: "ipv4",
    kubeProxyMode: "iptables",
    apiServerPort: [0, -1],
    apiServerAddress: "127.0.0.1",
  });
  if (networking.get("apiServerAddress").peek() === "0.0.0.0") {
    const message = "the API listens on 127.0.0.1 only, and not on every address of this machine";
    networking.get("apiServerAddress").differs(message, "from elsewhere, reach it through an SSH tunnel");
  }
  const fields: ClusterFields = {
    featureGates: Object.fromEntries(cluster.get("featureGates").entries()),
    ...{ apiServer: {}, controllerManager: {}, scheduler: {}, kubeProxy: {}, volumes: [] },
  };
  const apis = cluster.get("runtimeConfig");
  const switches = apis.entries().map(([api, value]) => `${api}=${value.text()}`);
  if (switches.length > 0) fields.apiServer["runtime-config"] = apis.part(switches.join());
  const mode = networking.get("kubeProxyMode");
  if (/^(ipvs|nftables)$/.test(mode.peek() ?? "")) fields.kubeProxy.mode = mode;

  const listed = cluster.get("nodes").items();
  const isWorker = (node: Setting) => node.get("role").choice({ worker: true, "control-plane": false }) ?? false;
  const first = listed.find((node) => !isWorker(node));
  const common = patchesOf(cluster);
  const nodes = (first ? listed : [undefined, ...listed]).map((node) => {
    const own = noFields();
    addPatches([...common, ...(node ? patchesOf(node) : [])], own, node === first, fields);
    Object.assign(own.labels, Object.fromEntries(node?.get("labels").entries() ?? []));
    return { ...own, isWorker: node !== undefined && isWorker(node) };
  });
  const { controlPlane, pools } = localNodes(nodes);
  const mounts = listed.flatMap(mountsOf);
  const { registries, registry } = registriesOf(cluster.get("containerdConfigPatches"));
  const image = agreed(
    listed.map((node) => node.get("image")),
    "version",
  );
  const { volumes: _, ...kubernetes } = fields;
  const count = controlPlaneCount(cluster.get("nodes"), nodes.filter(({ isWorker }) => !isWorker).length);
  const [hasOwnPlugin, port] = [networking.get("disableDefaultCNI"), networking.get("apiServerPort")];
  return {
    name: nameOf(cluster.get("name"), "kind"),
    target: "local",
    version: image && /(^|\/)kindest\/node:|\$|\{\{/.test(image.peek() ?? "") ? versionOf(image, "local") : undefined,
    network: {
      podCidr:
        networking.get("podSubnet").peek() === "10.244.0.0/16"
          ? networking.skip("podSubnet")
          : networking.get("podSubnet"),
      serviceCidr: networking.get("serviceSubnet"),
      cni: hasOwnPlugin.flag() ? hasOwnPlugin.as("none") : undefined,
    },
    controlPlane: { count: count > 1 ? count : undefined, ...controlPlane },
    kubernetes: { ...kubernetes, files: filesOf(fields, mounts) },
    registries,
    pools,
    local: {
      ports: distinct(listed.flatMap(portsOf)),
      mounts: distinct(
        mounts.map(({ setting, from, at, isReadOnly }) => setting.as(`${from}:${at}${isReadOnly ? ":ro" : ""}`)),
      ),
      registry,
      apiPort: /^(0|-1)$/.test(port.peek() ?? "") ? undefined : port,
    },
  };
}

export const kind: Importer = {
  kinds: ["Cluster", "Config"],
  draft,
  ways: [
    [/ipFamily/, "Slipway makes IPv4 clusters only"],
    [/kubeProxyMode/, "delete the DaemonSet kube-proxy once your network plugin runs; Slipway then leaves it deleted"],
    [/apiServerAddress|certSANs/, "the API listens on 127.0.0.1; from elsewhere, reach it through an SSH tunnel"],
    [/\.image$/, "Slipway builds its own node image: set version, and add to it in a pool's preBootstrap"],
    [/\.extraVolumes/, "name each file that the component reads in kubernetes.files"],
    [/\.extraMounts/, "local.mounts has only a path on each side, and ro"],
    [/kubeadmConfigPatches/, "say it in kubernetes.apiServer, controllerManager or scheduler, or in a pool's kubelet"],
  ],
  otherwise: "a pool's preBootstrap can change a node before it joins",
};
