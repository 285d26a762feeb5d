import type { V1Deployment, V1Pod, V1StorageClass } from "@kubernetes/client-node";
import type { Step } from "../../core/driver.ts";
import { FEW, FIELD_MANAGER, ignoring, type KubeApi, serverVersion } from "../../core/kube/api.ts";
import { editedFields } from "../../core/kube/edits.ts";
import { list } from "../../core/kube/list.ts";
import { type KubeObject, pathOf, titleOf } from "../../core/kube/objects.ts";
import { isPodReady } from "../../core/kube/pods.ts";
import { hasSuccessors, isSuccessor } from "../../core/kube/successors.ts";
import { gather } from "../../core/util/concurrency.ts";
import { ENFORCER, enforcerObjects } from "../bootstrap/enforcer.ts";
import { KUBELET_ACCESS } from "../bootstrap/user-data.ts";
import { coreDnsObjects } from "./coredns.ts";
import { ESSENTIALS } from "./essentials.ts";
import { type Bootstrap, factsOf } from "./facts.ts";
import { joiningObjects } from "./joining.ts";
import { kubeProxyObjects } from "./kube-proxy.ts";
import { enforcersIn } from "./network-policy.ts";
import { SYSTEM } from "./rbac.ts";

// Puts back what the first boot put into the cluster. It goes through the API, since a node may have no shell.

/** The boot script applies the platform's manifests under this name, and sets their fields again at each upgrade. */
const BOOT_MANAGER = "kubectl";
/** What an add-on of the file sets is as the user wants it. */
const ADDON_MANAGERS = [FIELD_MANAGER, "helm"];
const DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class";

/** Every kind here has a regular plural. */
function pathsOf({ apiVersion, kind, metadata: { namespace, name } }: KubeObject) {
  const plural = kind.toLowerCase().replace(/s?$/, (end) => (end ? "ses" : "s"));
  const type = { apiVersion, kind, plural, namespaced: true, verbs: [] };
  return { all: pathOf(type, { namespace }), one: pathOf(type, { namespace, name }) };
}

/** A class that the user has made the default since stays the only one. */
async function besideOtherClasses(api: KubeApi, object: KubeObject): Promise<KubeObject> {
  const classes = await list<V1StorageClass>(api, pathsOf(object).all);
  if (!classes.some(({ metadata }) => metadata?.annotations?.[DEFAULT_CLASS] === "true")) return object;
  return { ...object, metadata: { ...object.metadata, annotations: { [DEFAULT_CLASS]: "false" } } };
}

interface Installed {
  object: KubeObject;
  /** Whether all its fields are Slipway's, and not only the essential ones. */
  isWhollyOurs?: boolean;
  /** The Deployment or DaemonSet that needs it. */
  user?: KubeObject;
}

const isWorkload = ({ kind }: KubeObject) => kind === "Deployment" || kind === "DaemonSet";

const component = (objects: KubeObject[]): Installed[] =>
  objects.map((object) => ({ object, user: objects.find(isWorkload) }));

const ofPlatform = (objects: KubeObject[]): Installed[] =>
  objects.map((object) => ({
    object,
    isWhollyOurs: !object.metadata.labels?.["slipway/once"],
    user: objects.find((each) => isWorkload(each) && each.metadata.name === object.metadata.name),
  }));

const PODS = `/api/v1/namespaces/${SYSTEM}/pods`;

function podsOf(api: KubeApi, workload: KubeObject): Promise<V1Pod[]> {
  const { matchLabels = {} } = (workload as V1Deployment).spec?.selector ?? {};
  return list<V1Pod>(api, PODS, {
    labelSelector: Object.entries(matchLabels)
      .map((pair) => pair.join("="))
      .join(),
  });
}

const containersOf = (workload: KubeObject) => (workload as V1Deployment).spec?.template.spec?.containers ?? [];

/** Another image stays, unless it cannot be pulled. */
async function imagePatch(api: KubeApi, wanted: KubeObject, live: KubeObject, version: string) {
  const [{ name, image } = {}] = containersOf(wanted);
  const other = containersOf(live).find((each) => each.name === name && each.image !== image);
  // In an upgrade the image moves on before the version is noted.
  if (!other || (await serverVersion(api)) !== version) return undefined;
  const fails = (await podsOf(api, wanted)).some(
    ({ spec, status }) =>
      spec?.containers.some((each) => each.image === other.image) &&
      status?.containerStatuses?.some((each) => each.name === name && /Image/.test(each.state?.waiting?.reason ?? "")),
  );
  const containers = containersOf(live).map((each) => (each === other ? { ...each, image } : each));
  return fails ? { spec: { template: { spec: { containers } } } } : undefined;
}

async function repairOf(api: KubeApi, { object, isWhollyOurs }: Installed, version: string) {
  const { all, one } = pathsOf(object);
  const live = await api.get<KubeObject>(one).catch(ignoring(404));
  if (!live) {
    async function create() {
      if (isWhollyOurs) return api.apply(one, object, BOOT_MANAGER);
      const fitted = object.kind === "StorageClass" ? await besideOtherClasses(api, object) : object;
      await api.send("POST", `${all}?fieldManager=kubeadm`, fitted).catch(ignoring(409));
    }
    return { why: "it has been deleted", run: create };
  }
  if (isWhollyOurs) {
    const edits = editedFields(object, live, [BOOT_MANAGER, ...ADDON_MANAGERS]);
    if (edits.length === 0) return undefined;
    return { why: `it has been edited: ${edits.join(", ")}`, run: () => api.apply(one, object, BOOT_MANAGER) };
  }
  if (live.metadata.managedFields?.some(({ manager = "" }) => ADDON_MANAGERS.includes(manager))) return undefined;
  const essentials = ESSENTIALS[object.kind];
  const patch = isWorkload(object) ? await imagePatch(api, object, live, version) : essentials?.mend(object, live);
  // Lists are replaced as a whole, so the patch holds only for the version that was read.
  const metadata = { resourceVersion: live.metadata.resourceVersion };
  const why = essentials?.what ?? "it has been given an image that cannot be pulled";
  return patch && { why, run: () => api.send("PATCH", one, { ...patch, metadata }) };
}

/** Pods that waited for the object would back off for minutes more. */
async function wake(api: KubeApi, workload: KubeObject, restored: KubeObject): Promise<void> {
  // Their tokens name the account that is gone, and never work again.
  if (restored.kind === "ServiceAccount") {
    const metadata = { annotations: { "kubectl.kubernetes.io/restartedAt": new Date().toISOString() } };
    return api.send("PATCH", pathsOf(workload).one, { spec: { template: { metadata } } }).catch(ignoring(404));
  }
  const waiting = (await podsOf(api, workload)).filter((pod) => !isPodReady(pod));
  await gather(waiting, ({ metadata }) => api.send("DELETE", `${PODS}/${metadata?.name}`).catch(ignoring(404)), FEW);
}

/** It has been removed for another that does its job, and the two would fight over each node's network. */
async function isReplaced(api: KubeApi, workload: KubeObject): Promise<boolean> {
  const { name } = workload.metadata;
  if (!hasSuccessors(name) || (await api.get(pathsOf(workload).one).catch(ignoring(404)))) return false;
  const names = await list(api, "/apis/apps/v1/daemonsets", { keep: ({ metadata }: KubeObject) => metadata.name });
  return names.some((other) => isSuccessor(name, other));
}

/** The DaemonSet says whether the enforcer is there, so it comes last and goes last. */
function enforcerStep(api: KubeApi, objects: KubeObject[], isWanted: boolean): Step {
  async function run() {
    for (const object of objects) {
      const { one } = pathsOf(object);
      await (isWanted ? api.apply(one, object, BOOT_MANAGER) : api.send("DELETE", one).catch(ignoring(404)));
    }
  }
  return isWanted
    ? { action: "install", name: ENFORCER, risks: ["disruption"], details: ["NetworkPolicies take effect"], run }
    : { action: "remove", name: ENFORCER, risks: ["exposure"], details: ["NetworkPolicies lose their effect"], run };
}

/** A step for each object that is gone or has lost what it needs. */
export async function systemRepairs(api: KubeApi, bootstrap: Bootstrap, version: string): Promise<Step[]> {
  const [facts, { ours, theirs }] = await Promise.all([factsOf(api, bootstrap, version), enforcersIn(api)]);
  const { networkPolicy, apiAddress } = bootstrap.cluster;
  const enforcer = enforcerObjects(apiAddress);
  const toggled = (networkPolicy ? !ours && !theirs : ours) ? [enforcerStep(api, enforcer, networkPolicy)] : [];
  const installed = [
    ...[joiningObjects(facts), kubeProxyObjects(facts), coreDnsObjects(facts), [KUBELET_ACCESS]].flatMap(component),
    ...ofPlatform(facts.platform.manifests as KubeObject[]),
    ...ofPlatform(networkPolicy && ours ? enforcer : []),
  ];
  async function stepFor(each: Installed): Promise<Step | undefined> {
    const { object, user } = each;
    const found = await repairOf(api, each, version);
    async function run() {
      await (await repairOf(api, each, version))?.run();
      if (user && user !== object && object.kind !== "Service") await wake(api, user, object);
    }
    return found && { action: "restore", name: titleOf(object), details: [found.why], run };
  }
  const workloads = installed.map(({ object }) => object).filter(isWorkload);
  const replaced = await gather(workloads, async (each) => ((await isReplaced(api, each)) ? each : undefined));
  const wanted = installed.filter(({ user }) => !user || !replaced.includes(user));
  return [...(await gather(wanted, stepFor, FEW)), ...toggled];
}
