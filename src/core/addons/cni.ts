import type { KubeObject } from "../kube/objects.ts";
import { isSuccessor } from "../kube/successors.ts";
import { type Addon as Entry, isOwn, type Spec } from "../spec/spec.ts";
import { type Addon, runsPods } from "./addon.ts";
import { valueAt } from "./values.ts";

// Which of the user's own add-ons make a pod network.

export const bringsOwnCni = ({ network }: Pick<Spec, "network">): boolean => network.cni === "none";

/** As their makers name charts and manifests, with or without a version and an extension. */
const PLUGINS =
  /^(calico|tigera|cilium|(kube-)?flannel|canal|antrea|kube-ovn|weave(-net)?|aws-vpc-cni)(-(operator|cni|vxlan|typha|etcd|bpf))?([-:]v?\d.*)?(\.(ya?ml|json|tgz))?$/i;

const lastPartOf = (source: string) => source.replace(/[?#].*/, "").replace(/^.*[/\\](?=.)|[/\\]$/g, "");

/** kube-router is left out, since it often runs as a firewall alone. */
function isPartOfPlugin({ apiVersion, kind, metadata: { name } }: KubeObject): boolean {
  if (kind === "DaemonSet") return name !== "kube-router" && isSuccessor("flannel", name);
  return kind === "Deployment"
    ? name === "tigera-operator"
    : `${apiVersion} ${kind}` === "operator.tigera.io/v1 Installation";
}

/** Whether it is a well-known network plugin. `read` has the manifests' objects, where those have been read. */
export function isNetworkPlugin(entry: Entry, read: readonly Addon[] = []): boolean {
  if (!isOwn(entry)) return false;
  const source = entry.kind === "chart" ? entry.chart : entry.manifest;
  const { objects = [] } = read.find(({ name }) => name === entry.name) ?? {};
  return [entry.name, lastPartOf(source)].some((name) => PLUGINS.test(name)) || objects.some(isPartOfPlugin);
}

/** Cilium can work on top of another plugin. */
export const isChained = (entry: Entry): boolean =>
  entry.kind === "chart" && (valueAt(entry.values, "cni.chainingMode") ?? "none") !== "none";

const writesCniFiles = ({ objects }: Addon) =>
  objects.some((object) => object.kind === "DaemonSet" && JSON.stringify(object).includes("/etc/cni"));

const isInert = ({ name, chart, objects }: Addon) => (chart ? /(^|-)crds?$/.test(name) : !objects.some(runsPods));

/**
 * With `cni: none`, the add-ons that go in before any node is Ready: the plugin, and the CRDs and settings that head the
 * list. Where none is well known, it is one that looks like a plugin, or else the first that runs pods.
 */
export function cniAmong(spec: Spec, addons: readonly Addon[]): Addon[] {
  if (!bringsOwnCni(spec)) return [];
  const entries = spec.addons.filter(isOwn);
  const own = addons.filter(({ name }) => entries.some((entry) => entry.name === name));
  const known = own.filter(({ name }) => entries.some((entry) => entry.name === name && isNetworkPlugin(entry, own)));
  const active = own.find((addon) => !isInert(addon));
  const likely = own.find((addon) => /(^|-)cni$/.test(addon.name)) ?? own.find(writesCniFiles) ?? active;
  const plugin = known.length > 0 ? known : own.filter((addon) => addon === likely);
  const heading = own.slice(0, active && own.indexOf(active));
  return own.filter((addon) => heading.includes(addon) || plugin.includes(addon));
}
