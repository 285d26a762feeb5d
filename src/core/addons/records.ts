import type { V1SecretList } from "@kubernetes/client-node";
import { ignoring, type KubeApi } from "../kube/api.ts";
import type { KubeObject, ObjectRef } from "../kube/objects.ts";

/** The label of an add-on's record, and the annotation of each object that it created, with the add-on's name. */
export const ADDON_MARK = "slipway/addon";

/** On an object that outlives its add-on, with the reason. */
export const KEEP_MARK = "slipway/keep";

/** Helm's annotation of each object of a release. A chart's release has its add-on's name. */
export const HELM_RELEASE_MARK = "meta.helm.sh/release-name";

/** Secrets, because a fingerprint covers passwords, and would let a reader test guesses at them. */
const RECORD_STORE = "/api/v1/namespaces/kube-system/secrets";
export const ADDON_RECORDS = `${RECORD_STORE}?labelSelector=${encodeURIComponent(ADDON_MARK)}`;

/** What the cluster remembers of an add-on. Objects enter it before they are made, and leave it after they have gone. */
export interface AddonRecord {
  name: string;
  /** In the order of installation. */
  position: number;
  /** Absent until the add-on has been seen healthy. */
  fingerprint?: string;
  objects: ObjectRef[];
  /** Helm's, of the add-on's name. `source` is a fingerprint of the chart's address. */
  release?: { namespace: string; source: string; version?: string };
  /** As of the last installation that ended. Absent in the records of Slipway 0.1, where any update counts as a restart. */
  workloads?: Workload[];
  /** What a built-in's chart came to, less its CRDs, so that an edit shows without Helm. Absent in those records too. */
  rendered?: KubeObject[];
}

/** An object that runs pods. Its fingerprint leaves out the number of them. */
export interface Workload {
  fingerprint: string;
  replicas: number;
}

const secretName = (addon: string) => `slipway-addon-${addon}`;

export async function readRecords(api: KubeApi): Promise<AddonRecord[]> {
  const { items = [] } = await api.get<V1SecretList>(ADDON_RECORDS);
  return items.flatMap(({ data }) => (data?.record ? JSON.parse(Buffer.from(data.record, "base64").toString()) : []));
}

export const readRecord = async (api: KubeApi, name: string): Promise<AddonRecord | undefined> =>
  (await readRecords(api)).find((record) => record.name === name);

export const writeRecord = (api: KubeApi, record: AddonRecord): Promise<void> =>
  api.apply(`${RECORD_STORE}/${secretName(record.name)}`, {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: secretName(record.name), labels: { [ADDON_MARK]: record.name } },
    data: { record: Buffer.from(JSON.stringify(record)).toString("base64") },
  });

export const deleteRecord = (api: KubeApi, name: string): Promise<void> =>
  api.send("DELETE", `${RECORD_STORE}/${secretName(name)}`).catch(ignoring(404));
