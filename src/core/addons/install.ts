import type { Live } from "../engine/observe.ts";
import type { Access } from "../kube/api.ts";
import { isObject } from "../kube/manifest.ts";
import { CRD, type Discovery, groupKind, type KubeObject, type ObjectRef, refOf } from "../kube/objects.ts";
import { failure } from "../util/error.ts";
import type { Work } from "../util/events.ts";
import { type Addon, type Chart, fingerprintOf, isRelease } from "./addon.ts";
import { applyObjects, createNamespace } from "./apply-objects.ts";
import { workloadsIn } from "./changes.ts";
import { awaitHealth } from "./health.ts";
import type { Charts } from "./helm/charts.ts";
import { contentsOf, uninstallRelease, upgradeRelease } from "./helm/release.ts";
import { distinct, findUnwanted, prune } from "./prune.ts";
import { type AddonRecord, deleteRecord, readRecord, writeRecord } from "./records.ts";
import { overlaid } from "./values.ts";

/** The cluster that add-ons go into. */
export interface Destination {
  kube: Discovery;
  access: Access;
  /** The control plane's, such as v1.34.3. */
  version: string;
  built: readonly Live[];
  charts: Charts;
  /** No node may be Ready yet, so that health is for the caller to see to later. */
  isBeforeNodes?: boolean;
  /** What the file's other add-ons have, so that an object that is shared, or moves between two, stays. */
  wantedBesides(addon: string): ObjectRef[];
  /** Is told what was not deleted, and why. */
  onKept(addon: string, kept: string[]): void;
}

/** The add-on's namespace, and the objects that it applies itself. */
export const refsOf = ({ namespace }: Addon, objects: KubeObject[]): ObjectRef[] => [
  { apiVersion: "v1", kind: "Namespace", namespace, name: namespace },
  ...objects.map((object) => refOf(object, namespace)),
];

/** Makes the add-on what the file says, from any state in which an earlier run may have left it. */
export async function installAddon(to: Destination, addon: Addon, position: number, work: Work): Promise<void> {
  const { kube } = to;
  const [objects, before] = await Promise.all([objectsOf(to, addon, work), readRecord(kube.api, addon.name)]);
  let record: AddonRecord = {
    ...(before ?? { objects: [], workloads: [] }),
    name: addon.name,
    position,
    fingerprint: undefined,
  };
  const save = (changes: Partial<AddonRecord>) => {
    record = { ...record, ...changes };
    return writeRecord(kube.api, record);
  };
  if (record.release && !(isRelease(addon) && record.release.namespace === addon.namespace)) {
    record = await dropRelease(to, record, work);
  }

  const own = refsOf(addon, objects);
  await save({ objects: distinct([...record.objects, ...own]) });
  await createNamespace(kube, addon);
  await applyObjects(kube, addon, objects, work);
  const {
    all = [],
    removable = [],
    objects: released = [],
  } = isRelease(addon) ? await installRelease(to, addon, record, save, work) : {};
  await pruneAllBut([...own, ...all], to, record, work);
  await save({ objects: distinct([...own, ...removable]) });
  if (!to.isBeforeNodes) await awaitHealth(kube, addon, [...own, ...all], work);
  await save({
    fingerprint: addon.fingerprint,
    workloads: workloadsIn([...objects, ...released], addon.namespace),
    rendered: addon.chart?.adapt && objects.filter((each) => groupKind(each) !== CRD && !addon.objects.includes(each)),
  });
}

export async function removeAddon(from: Destination, name: string, work: Work): Promise<void> {
  const before = await readRecord(from.kube.api, name);
  if (!before) return;
  const record = { ...before, fingerprint: undefined };
  await writeRecord(from.kube.api, record);
  await pruneAllBut([], from, await dropRelease(from, record, work), work);
  await deleteRecord(from.kube.api, name);
}

async function objectsOf(
  { kube, charts, version, built }: Destination,
  addon: Addon,
  work: Work,
): Promise<KubeObject[]> {
  const { chart } = addon;
  if (!chart?.adapt) return addon.complete?.(built) ?? addon.objects;
  const values = overlaid((await chart.lateValues?.(built, kube.api)) ?? {}, chart.values);
  const rendered = await charts.render({ ...addon, chart: { ...chart, values } }, version, work);
  return [...chart.adapt(rendered.filter(isObject), built), ...addon.objects];
}

async function installRelease(
  { kube, access, charts }: Destination,
  addon: Addon & { chart: Chart },
  record: AddonRecord,
  save: (changes: Partial<AddonRecord>) => Promise<void>,
  work: Work,
) {
  const { name, namespace, path, chart } = addon;
  const present = await contentsOf(kube.api, addon);
  if (present.revision && !record.release) {
    const message = `the namespace ${namespace} has a Helm release ${name} that Slipway did not install`;
    throw failure({ rule: "name-taken", path, message, fix: "rename the add-on, or uninstall that release" });
  }
  // A file that names no version keeps the one that is installed.
  const address = fingerprintOf(chart.source.chart, chart.source.repo);
  const installed = record.release?.source === address ? record.release.version : undefined;
  const release = { namespace, source: address, version: installed };
  const held = distinct([...record.objects, ...present.removable]);
  await save({ release, objects: held });

  work.progress("running Helm");
  const source = { ...chart.source, version: chart.source.version ?? installed };
  const call = { about: addon, values: chart.values, access, held };
  await charts.using({ ...addon, chart: { ...chart, source } }, work, (file) =>
    upgradeRelease(kube, addon, { ...call, chart: file }, work),
  );
  const contents = await contentsOf(kube.api, addon);
  await save({ release: { ...release, version: contents.revision?.chart.metadata.version } });
  return contents;
}

/** Uninstalls the record's release, if it has one. What Helm was kept from deleting is still in the record. */
async function dropRelease({ kube, access }: Destination, record: AddonRecord, work: Work): Promise<AddonRecord> {
  if (!record.release) return record;
  const release = { name: record.name, namespace: record.release.namespace };
  const { removable } = await contentsOf(kube.api, release);
  const remains = { ...record, objects: distinct([...record.objects, ...removable]) };
  await writeRecord(kube.api, remains);
  work.progress("running Helm");
  await uninstallRelease(kube.api, release, { access, leaving: await findUnwanted(kube, removable, []) }, work);
  return { ...remains, release: undefined };
}

async function pruneAllBut(wanted: ObjectRef[], from: Destination, { name, objects }: AddonRecord, work: Work) {
  const leaving = await findUnwanted(from.kube, objects, [...wanted, ...from.wantedBesides(name)]);
  from.onKept(name, await prune(from.kube, name, leaving, work));
}
