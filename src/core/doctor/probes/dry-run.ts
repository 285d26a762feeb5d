import type { V1APIResourceList, V1ObjectMeta, V1RuleWithOperations } from "@kubernetes/client-node";
import { KubeError, unlessApiFails } from "../../kube/api.ts";
import { ONLY_METADATA } from "../../kube/list.ts";
import { caught } from "../../util/error.ts";
import type { Evidence } from "../diagnosis.ts";
import { someOf } from "../evidence.ts";
import { NAMESPACE } from "./objects.ts";

// A dry run passes through admission as a real write does, and stores nothing.

/** The first resource that the rule names in full, with its path's parts. */
async function resourceOf(
  { get }: Evidence,
  { apiGroups = [], apiVersions = [], resources = [] }: V1RuleWithOperations,
) {
  const group = apiGroups.find((each) => each !== "*") ?? "";
  const version = apiVersions.find((each) => each !== "*") ?? "v1";
  const root = group ? `/apis/${group}/${version}` : `/api/${version}`;
  const served = await get<V1APIResourceList>(root).catch(unlessApiFails);
  const found = served?.resources.find(({ name }) => !name.includes("/") && resources.includes(name));
  if (!found) return undefined;
  const pathIn = (namespace?: string) =>
    `${root}${found.namespaced && namespace ? `/namespaces/${namespace}` : ""}/${found.name}`;
  return { ...found, apiVersion: served?.groupVersion, pathIn };
}

/** What the API says against making an empty object that this rule matches, and against an empty edit of one. */
export async function refusalsOf(evidence: Evidence, rule: V1RuleWithOperations): Promise<string[]> {
  const resource = await resourceOf(evidence, rule);
  if (!resource) return [];
  const { apiVersion, kind, pathIn } = resource;
  const api = await evidence.api;
  const attempt = (method: "POST" | "PATCH", path: string, body: object) =>
    api.send<unknown>(method, `${path}?dryRun=All`, body).catch(caught(KubeError));
  async function edit() {
    // The answer would hold the Secret.
    if (kind === "Secret") return undefined;
    const bounds = { most: 1, accept: ONLY_METADATA };
    const [one] =
      (await someOf<{ metadata: V1ObjectMeta }>(evidence, pathIn(), {}, bounds).catch(unlessApiFails)) ?? [];
    return one && attempt("PATCH", `${pathIn(one.metadata.namespace)}/${one.metadata.name}`, {});
  }
  const empty = { apiVersion, kind, metadata: { generateName: "slipway-probe-" } };
  const answers = await Promise.all([attempt("POST", pathIn(NAMESPACE), empty), edit()]);
  return answers.flatMap((answer) => (answer instanceof KubeError ? answer.message : []));
}
