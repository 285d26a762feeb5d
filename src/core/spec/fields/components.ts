import { KUBE_PROXY_FIELDS } from "../../catalog/kube-proxy.ts";
import { hasCredentials } from "../../util/urls.ts";
import {
  compound,
  converted,
  either,
  field,
  flag,
  map,
  nonEmptyList,
  part,
  section,
  type Type,
  text,
} from "../declare.ts";
import { invalid } from "../words.ts";
import { modelled } from "./kubelet.ts";
import { labelKey, labelValue } from "./kubernetes.ts";

// What can be said of Kubernetes itself where Slipway runs kubeadm.

const OF_NODES = { edit: "new nodes", rehearsal: "kept" } as const;

/** So that moving a line replaces no nodes. */
const sorted = <T>(type: Type<Record<string, T>>) =>
  converted(type, (values) => Object.fromEntries(Object.entries(values).sort(([a], [b]) => (a < b ? -1 : 1))));

const flagName = (example: string) =>
  text("a flag's name", example, (name) =>
    /^[a-z][a-z0-9-]*$/.test(name)
      ? undefined
      : invalid(name, "a flag's name", `write it in lower case without the leading dashes, as in "${example}: ..."`),
  );

const flags = (of: string, name: string, value: string, aliases: string) =>
  field(sorted(map(flagName(name), text("text, with commas between several values", value, /^/))), `Flags of ${of}.`, {
    ...OF_NODES,
    aliases,
  });

const BELOW = /^\/(etc\/[\w-][\w.-]*|opt|srv)(\/[\w-][\w.-]*)+$/;
const TAKEN =
  /^\/(opt\/cni|etc\/(slipway|containerd|cni|systemd|cloud|kubernetes\/(manifests|[^/]+\.conf|pki\/(etcd|(ca|sa|apiserver[\w-]*|front-proxy[\w-]*|encryption|audit-policy|authentication)\.(crt|key|pub|yaml|json))|pki$)))(\/|$)/;

/** Whether `kubernetes.files` may have a file there. */
export const isNodePath = (path: string): boolean => BELOW.test(path) && !TAKEN.test(path);

const nodePath = text("a path on the node", "/etc/kubernetes/extra/admission.yaml", (path) => {
  const fix = "use a path such as /etc/kubernetes/extra/NAME, of letters, digits and . _ -";
  if (!BELOW.test(path)) return invalid(path, "a file in a folder of /etc, or below /opt or /srv", fix);
  return TAKEN.test(path) ? invalid(path, "free: the node keeps its own files there", fix) : undefined;
});

const inline = compound({ content: part(text("a file's text", "kind: Policy", /^/), "Its text.", { required: true }) });

export const kubernetes = field(
  section({
    featureGates: field(
      sorted(map(text("a feature gate's name", "SomeGate", /^[A-Z][A-Za-z0-9]*$/), flag)),
      "Feature gates for the control plane, every kubelet and kube-proxy.",
      OF_NODES,
    ),
    apiServer: flags("the API server", "event-ttl", "3h", "kubeAPIServer"),
    controllerManager: flags("the controller manager", "node-monitor-grace-period", "1m", "kubeControllerManager"),
    scheduler: flags("the scheduler", "v", "2", "kubeScheduler"),
    files: field(
      sorted(map(nodePath, either(text("the path of a file", "./admission.yaml"), inline))),
      "Files for the API server, controller manager and scheduler. Each key is a path on the node, and its value is a file on this machine, or `{ content: TEXT }`. Editing a file's text is a change too.",
      { ...OF_NODES, aliases: "fileAssets" },
    ),
    kubeProxy: field(
      modelled("KubeProxyConfiguration", KUBE_PROXY_FIELDS, ["mode", "nftables"]),
      "Fields of KubeProxyConfiguration.",
      { edit: "in place", rehearsal: "kept", aliases: "kubeProxyMode" },
    ),
  }),
  "Flags and settings of Kubernetes' components, which override Slipway's. An edit replaces the control planes one at a time.",
  { ...OF_NODES, aliases: "kubeadmConfigPatches" },
);

const mirror = text("a registry's URL", "https://mirror.example.com", (url) => {
  if (hasCredentials(url)) {
    const message = "the mirror's URL holds credentials, which would be readable in every node's user data";
    return { rule: "credentials-in-url", message, fix: 'remove the part up to "@", and use imagePullSecrets' };
  }
  const isSound = /^https?:\/\/[^\s\p{Cc}?#@]+$/iu.test(url) && URL.canParse(url);
  return isSound ? undefined : invalid(url, "a registry's URL", "write it as https://HOST[:PORT][/PATH], or with http");
});

const registry = text("a registry's host, as images name it", "docker.io", /^[a-z0-9][a-z0-9.-]*(:\d{1,5})?$/);

export const registries = field(
  sorted(map(registry, either(mirror, nonEmptyList(mirror)))),
  "For each image registry, the mirrors that nodes try first, in order.",
  { ...OF_NODES, aliases: "registryMirrors mirrors containerdConfigPatches" },
);

export const controlPlaneLabels = field(map(labelKey, labelValue), "Labels on each control plane.", {
  aliases: "nodeLabels",
  edit: "in place",
  rehearsal: "kept",
});
