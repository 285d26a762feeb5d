import type { V1ManagedFieldsEntry, V1ObjectMeta } from "@kubernetes/client-node";
import { unlessApiFails } from "../kube/api.ts";
import { ONLY_METADATA } from "../kube/list.ts";
import { caught, SlipwayError } from "../util/error.ts";
import { withoutSecrets } from "../util/secrets.ts";
import { isUpTo } from "./chain.ts";
import { type ChainLink, type Evidence, type Machine, secondsSince } from "./diagnosis.ts";
import { someOf } from "./evidence.ts";
import { insideOf } from "./inside.ts";

// Most faults begin with a change. The API notes who last set each field of an object, and when. A node that can be
// looked into compares itself with what it was when it booted.

const SYSTEM = "namespaces/kube-system";
const ADMISSION = "/apis/admissionregistration.k8s.io/v1";
const FLOW = "/apis/flowcontrol.apiserver.k8s.io/v1";
const RBAC = "/apis/rbac.authorization.k8s.io/v1";

// Tools make these when they install a cluster, so only an edit counts.
const ADDONS = [
  ...["configmaps", "services"].map((kind) => `/api/v1/${SYSTEM}/${kind}`),
  ...["daemonsets", "deployments"].map((kind) => `/apis/apps/v1/${SYSTEM}/${kind}`),
];
const SETTINGS = [
  ...["/api/v1/namespaces", "/api/v1/nodes", "/apis/storage.k8s.io/v1/storageclasses"],
  ...[`${RBAC}/clusterroles`, `${RBAC}/clusterrolebindings`],
];

/** These restrict what others may do, so a new one counts too. */
const RULES = [
  ...["mutating", "validating"].map((type) => `${ADMISSION}/${type}webhookconfigurations`),
  ...[`${ADMISSION}/validatingadmissionpolicybindings`, `${FLOW}/flowschemas`, `${FLOW}/prioritylevelconfigurations`],
  ...["/api/v1/limitranges", "/api/v1/resourcequotas", `/apis/networking.k8s.io/v1/${SYSTEM}/networkpolicies`],
];

/** What people and their pipelines use, as against the controllers that write all the time. */
const TOOLS = /^(kubectl|helm|k9s|HashiCorp|Terraform|argocd|kustomize-controller)/;

const RECENT_SECONDS = 3600;
const BOUNDS = { most: 250, pages: 8, accept: ONLY_METADATA };
const MOST_CHANGES = 3;
const MOST_FIELDS = 3;

/** The paths to the leaves of a set of managed fields. They hold no value. */
const pathsIn = (fields: object = {}): string[] =>
  Object.entries(fields).flatMap(([key, inner]) => {
    if (key === "." || key.includes("last-applied-configuration")) return [];
    const below = pathsIn(inner);
    if (!key.startsWith("f:")) return below;
    return below.length > 0 ? below.map((path) => `${key.slice(2)}.${path}`) : key.slice(2);
  });

function changeOf(path: string, metadata: V1ObjectMeta, { manager, time, fieldsV1 }: V1ManagedFieldsEntry) {
  const age = secondsSince(time);
  const isNew = age >= secondsSince(metadata.creationTimestamp) - 0.5;
  if (!TOOLS.test(manager ?? "") || age > RECENT_SECONDS || (isNew && !RULES.includes(path))) return [];
  const object = [path.split("/").at(-1), metadata.namespace, metadata.name].filter(Boolean).join("/");
  const when = age < 120 ? `${Math.max(Math.round(age), 0)} s` : `${Math.round(age / 60)} min`;
  const fields = isNew ? [] : [...new Set(pathsIn(fieldsV1))];
  // A tool that applies whole objects owns all their fields, whichever it has changed.
  const which = fields.length > 0 && fields.length <= MOST_FIELDS ? `: ${fields.join(", ")}` : "";
  return { age, line: `${when} ago, ${manager} ${isNew ? "made" : "changed"} ${object}${which}` };
}

/** No object keeps a machine from booting, and a fault of the add-ons would show before that of a workload. */
async function changesInApi(evidence: Evidence, link: ChainLink): Promise<string[]> {
  if (isUpTo("boot", link) || !(await evidence.nodes().catch(unlessApiFails))) return [];
  const mayBeOfAddons = isUpTo("add-ons", link) && !isUpTo("api", link);
  const changes = [...(mayBeOfAddons ? ADDONS : []), ...SETTINGS, ...RULES].map(async (path) => {
    const changesOf = ({ metadata }: { metadata: V1ObjectMeta }) =>
      (metadata.managedFields ?? []).flatMap((entry) => changeOf(path, metadata, entry));
    const fits = (item: { metadata: V1ObjectMeta }) => changesOf(item).length > 0;
    const changed = await someOf(evidence, path, {}, { ...BOUNDS, fits }).catch(unlessApiFails);
    return (changed ?? []).flatMap(changesOf);
  });
  return (await Promise.all(changes))
    .flat()
    .sort((a, b) => a.age - b.age)
    .slice(0, MOST_CHANGES)
    .map(({ line }) => line);
}

/** The lines of a node's own `diff`, in words. */
export const inWords = (edits: string[]): string[] =>
  edits.map((line) => withoutSecrets(line.replace(/^</, "removed from").replace(/^>/, "added to")));

export const filesIn = (edits: string[]) => [...new Set(edits.map((line) => line.slice(2).split(": ")[0]))];

/** Such changes are common on a healthy node, so they are no finding by themselves. */
async function changesOn(machine: Machine): Promise<string[]> {
  const inside = await insideOf(machine).catch(caught(SlipwayError));
  if (typeof inside !== "function") return [];
  const keys = filesIn(inside("edits.keys")).join(", ");
  const lines = [...(keys ? [`changed ${keys}`] : []), ...inWords(inside("edits.network"))];
  return lines.map((line) => `since ${machine.name} booted, ${line}`);
}

const MOST_LINES = 6;

/** What has lately been changed in what the cluster runs on. These are facts, and blame nothing. */
export async function recentChanges(evidence: Evidence, link: ChainLink): Promise<string[]> {
  const [inApi, onNodes] = await Promise.all([
    changesInApi(evidence, link),
    Promise.all(evidence.running.map(changesOn)),
  ]);
  return [...inApi, ...onNodes.flat().slice(0, MOST_LINES)];
}
