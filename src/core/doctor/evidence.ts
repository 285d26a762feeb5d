import { type Access, type KubeApi, KubeError, kubeApi } from "../kube/api.ts";
import { list, type Page } from "../kube/list.ts";
import { listNodes, type Node } from "../kube/nodes.ts";
import { provisionerOf } from "../kube/provisioned.ts";
import { caught } from "../util/error.ts";
import type { Evidence, Examination } from "./diagnosis.ts";

const CHECK_ACCESS = "check this machine's network and credentials, and access.api in the cluster file";

export const KUBERNETES_ALONE: Examination = {
  machines: [],
  diagnoses: [],
  apiFixes: { DNS: CHECK_ACCESS, "the connection": CHECK_ACCESS, TLS: CHECK_ACCESS, authorisation: CHECK_ACCESS },
};

type Given = Partial<
  Pick<Evidence, "machines" | "apiFixes" | "observed" | "advice" | "since" | "probing" | "namespace">
> &
  Pick<Examination, "isPartial"> & {
    /** Nodes that are about to be removed. */
    ignores?(node: Node): boolean;
  };

/** Evidence for one look. With an API and no `Access`, no probe can be started. */
export function evidenceOf(way: Promise<Access> | KubeApi, signal: AbortSignal, given: Given = {}): Evidence {
  const { machines = [], apiFixes = KUBERNETES_ALONE.apiFixes, observed = [], advice = [], since = 0 } = given;
  const api = way instanceof Promise ? way.then((access) => kubeApi(access, signal)) : Promise.resolve(way);
  api.catch(() => {});
  const answers = new Map<string, Promise<unknown>>();
  function once<T>(key: string, read: (api: KubeApi) => Promise<T>): Promise<T> {
    if (!answers.has(key)) answers.set(key, api.then(read));
    return answers.get(key) as Promise<T>;
  }
  const get = <T>(path: string) => once(path, (api) => api.get<T>(path));
  const isOurs = (node: Node) =>
    given.isPartial || machines.length === 0 || provisionerOf(node) || machines.some((machine) => machine.is(node));
  return {
    ...{ observed, since, advice, machines, apiFixes, api, get, signal },
    access: way instanceof Promise ? way : undefined,
    namespace: given.namespace,
    probing: given.probing ?? { readOnly: true },
    list: <Item>(path: string) => once(`all of ${path}`, (api) => list<Item>(api, path)),
    text: async (path) => (await api).text(path),
    serverCertificate: () => get("/version").then(async () => (await api).serverCertificate()),
    running: machines.filter(({ state }) => state === "running"),
    nodes: () =>
      once("nodes", async (api) => (await listNodes(api)).filter((node) => isOurs(node) && !given.ignores?.(node))),
  };
}

/** What a kubelet answers through the API, or why it does not. A busy one that has kept silent is asked once more. */
export const fromKubelet = ({ text }: Evidence, path: string): Promise<string | KubeError> =>
  text(path)
    .catch((error) => (error instanceof KubeError && error.status === undefined ? text(path) : Promise.reject(error)))
    .catch(caught(KubeError));

interface Bounds<Item> {
  most: number;
  pages?: number;
  fits?(item: Item): boolean;
  accept?: string;
}

/** Up to `most` items that `fits`, from the first pages only. So the cost does not grow with the cluster. */
export async function someOf<Item>(
  { api }: Evidence,
  path: string,
  query: Record<string, string>,
  { most, pages = 1, fits, accept }: Bounds<Item>,
): Promise<Item[]> {
  const found: Item[] = [];
  const asked = new URLSearchParams({ ...query, limit: `${fits ? 250 : most}` });
  for (let page = 0; page < pages && found.length < most; page++) {
    const { items, metadata } = await (await api).get<Page<Item>>(`${path}?${asked}`, accept);
    found.push(...(items ?? []).filter(fits ?? (() => true)));
    if (!metadata?.continue) break;
    asked.set("continue", metadata.continue);
  }
  return found.slice(0, most);
}
