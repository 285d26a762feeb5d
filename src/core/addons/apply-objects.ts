import { isDeepStrictEqual } from "node:util";
import { apiRetrySeconds, FEW, ignoring, KubeError } from "../kube/api.ts";
import { CRD, type Discovery, groupKind, type KubeObject, pathOf, titleOf } from "../kube/objects.ts";
import { gather } from "../util/concurrency.ts";
import { failure } from "../util/error.ts";
import type { Work } from "../util/events.ts";
import { retry } from "../util/wait.ts";
import { type Addon, stagesOf } from "./addon.ts";
import { ADDON_MARK } from "./records.ts";

/** A CRD is served within a second or two of its creation. */
const DISCOVERY_SECONDS = 15;

class UnknownKind extends Error {}

/** Applies objects on the server's side, taking over any field that they set. */
export async function applyObjects(kube: Discovery, addon: Addon, objects: KubeObject[], work: Work): Promise<void> {
  const coming = objects.filter((object) => groupKind(object) === CRD).map(({ metadata }) => metadata.name);
  const isComing = ({ apiVersion }: KubeObject) => coming.some((name) => name.endsWith(`.${apiVersion.split("/")[0]}`));

  async function apply(object: KubeObject) {
    const type = await kube.typeOf(object);
    if (!type) throw new UnknownKind(`the cluster has no kind ${object.kind} in ${object.apiVersion}`);
    const namespace = type.namespaced ? object.metadata.namespace || addon.namespace : undefined;
    const path = pathOf(type, { namespace, name: object.metadata.name });
    const present = await kube.api.get<KubeObject>(path).catch(ignoring(404));
    // What was there before, such as CoreDNS's ConfigMap, is changed but never becomes ours to delete.
    const mark = !present || present.metadata.annotations?.[ADDON_MARK] ? { [ADDON_MARK]: addon.name } : {};
    const annotations = { ...object.metadata.annotations, ...mark };
    if (addon.builtIn && present && hasOtherParameters(present, object)) {
      await kube.api.send("DELETE", path).catch(ignoring(404));
    }
    await kube.api.apply(path, {
      ...withEncodedData(object),
      metadata: { ...object.metadata, namespace, annotations },
    });
  }

  async function applyPatiently(object: KubeObject) {
    const retrySeconds = (error: unknown) =>
      error instanceof UnknownKind && isComing(object) ? DISCOVERY_SECONDS : refusalRetrySeconds(error);
    await retry(work, retrySeconds, () => apply(object)).catch((error) => {
      if (!(error instanceof UnknownKind || (error instanceof KubeError && error.status))) throw error;
      const fix =
        error instanceof UnknownKind
          ? "correct its apiVersion and kind, or list the add-on that brings its CRD before this one"
          : "correct the object, or delete it if the field is one that cannot change; then run `slipway apply` again";
      // The API quotes a value of the wrong type.
      const reason = object.kind === "Secret" ? error.message.replace(/, got .*/s, "") : error.message;
      const message = `the add-on ${addon.name} could not apply ${titleOf(object)}: ${reason}`;
      throw failure({ rule: "addon-refused", path: addon.path, message, fix });
    });
  }

  for (const stage of stagesOf(objects, (object) => object)) await gather(stage, applyPatiently, FEW);
}

/** A StorageClass cannot take others. It is only read when a volume is made, so it can be made again. */
const hasOtherParameters = (present: KubeObject, wanted: KubeObject): boolean =>
  wanted.kind === "StorageClass" &&
  Boolean(present.metadata.annotations?.[ADDON_MARK]) &&
  !isDeepStrictEqual(present.parameters, wanted.parameters);

/** The server does not track `stringData`, so a key that left it would stay in the Secret. */
export function withEncodedData(object: KubeObject): KubeObject {
  const { stringData, ...rest } = object;
  const entries = Object.entries(stringData ?? {});
  if (groupKind(object) !== "Secret" || entries.some(([, value]) => typeof value !== "string")) return object;
  const encoded = entries.map(([key, value]) => [key, Buffer.from(value).toString("base64")]);
  return { ...rest, data: { ...(object.data as object), ...Object.fromEntries(encoded) } };
}

/** A misspelt field is answered with a 500, as is a webhook that is still starting. Only the second will pass. */
const refusalRetrySeconds = (error: unknown) =>
  error instanceof KubeError && error.message.includes("failed to create typed patch object")
    ? 0
    : apiRetrySeconds(error);

/** Not by apply, which would strip the labels that another add-on's manifest gave it. */
export async function createNamespace({ api }: Discovery, { name, namespace }: Addon): Promise<void> {
  const metadata = { name: namespace, annotations: { [ADDON_MARK]: name } };
  await api.send("POST", "/api/v1/namespaces", { metadata }).catch(ignoring(409));
}
