import type { V1APIResourceList, V1APIService, V1ObjectMeta, V1RuleWithOperations } from "@kubernetes/client-node";
import { KubeError, unlessApiFails } from "../../kube/api.ts";
import { ONLY_METADATA } from "../../kube/list.ts";
import { caught } from "../../util/error.ts";
import type { Evidence } from "../diagnosis.ts";
import { someOf } from "../evidence.ts";
import { NAMESPACE } from "./objects.ts";

// A dry run passes through admission as a real write does, and stores nothing.

/** A webhook that works may still panic on an empty object, so only a failure to reach it counts. */
const UNREACHED = /dial|x509|tls:|no endpoints|service "\S+" not found|could not find the requested|deadline|Timeout/;

/** The first resource that the rule names in full, with its path's parts. */
async function resourceOf(
  { get, list }: Evidence,
  { apiGroups = [], apiVersions = [], resources = [] }: V1RuleWithOperations,
) {
  const group = apiGroups.find((each) => each !== "*") ?? "";
  const version = apiVersions.find((each) => each !== "*") ?? "v1";
  // An aggregated API is free to ignore dryRun.
  const apis = await list<V1APIService>("/apis/apiregistration.k8s.io/v1/apiservices").catch(unlessApiFails);
  if (!apis || apis.some(({ spec }) => spec?.service && spec.group === group)) return undefined;
  const root = group ? `/apis/${group}/${version}` : `/api/${version}`;
  const served = await get<V1APIResourceList>(root).catch(unlessApiFails);
  const found = served?.resources.find(({ name }) => !name.includes("/") && resources.includes(name));
  if (!found) return undefined;
  const pathIn = (namespace?: string) =>
    `${root}${found.namespaced && namespace ? `/namespaces/${namespace}` : ""}/${found.name}`;
  return { ...found, apiVersion: served?.groupVersion, pathIn };
}

/** What the API says against an empty edit of an object that this rule matches, and against making an empty one. */
export async function refusalsOf(evidence: Evidence, rule: V1RuleWithOperations): Promise<string[]> {
  const resource = await resourceOf(evidence, rule);
  if (!resource) return [];
  const { apiVersion, kind, pathIn } = resource;
  const api = await evidence.api;
  const matches = (operation: string) => rule.operations?.some((each) => each === operation || each === "*");
  async function attempt(method: "POST" | "PATCH", path: string, body: object) {
    const answer = await api.send<unknown>(method, `${path}?dryRun=All`, body).catch(caught(KubeError));
    return answer instanceof KubeError ? [answer.message] : [];
  }
  // The answer to an edit would hold the Secret.
  const mayEdit = matches("UPDATE") && kind !== "Secret";
  const bounds = { most: mayEdit ? 1 : 0, accept: ONLY_METADATA };
  const [one] = (await someOf<{ metadata: V1ObjectMeta }>(evidence, pathIn(), {}, bounds).catch(unlessApiFails)) ?? [];
  const empty = { apiVersion, kind, metadata: { generateName: "slipway-probe-" } };
  const [ofEdit = [], ofCreation = []] = await Promise.all([
    one && attempt("PATCH", `${pathIn(one.metadata.namespace)}/${one.metadata.name}`, {}),
    matches("CREATE") ? attempt("POST", pathIn(NAMESPACE), empty) : [],
  ]);
  return [...ofEdit, ...ofCreation.filter((message) => UNREACHED.test(message))];
}
