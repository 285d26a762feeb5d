import { definitionOf } from "../../providers/index.ts";
import { minorOf } from "../catalog/versions.ts";
import { type KubeObject, titleOf } from "../kube/objects.ts";
import { hasAddon, isOwn, type Spec } from "../spec/spec.ts";
import { listOf } from "../spec/words.ts";
import { caught, type Finding, SlipwayError } from "../util/error.ts";
import type { Work } from "../util/events.ts";
import { isUrl } from "../util/urls.ts";
import { type Addon, fingerprintOf } from "./addon.ts";
import { type Charts, chartsFrom } from "./helm/charts.ts";
import { chartAddon, manifestAddon } from "./own.ts";
import type { Legacy } from "./recipes.ts";
import { overlaid } from "./values.ts";

/** For asking which add-ons there are, and from where, which no version changes. */
export const ANY_VERSION = "1.0";

/** Those of the file's built-in add-ons that have a part inside the cluster. */
export function builtInAddons(spec: Spec, version: string, legacy?: Legacy): Addon[] {
  const minor = minorOf(version);
  return spec.addons.flatMap((entry, index) => {
    const parts = entry.kind === "builtIn" && definitionOf(spec).builtIns[entry.name]?.(spec, minor, legacy);
    if (!parts) return [];
    const { chart, kinds, lateValues, adapt = (rendered) => rendered, namespace = "kube-system", objects = [] } = parts;
    // Without a chart, the entry's settings are the provider's to take.
    const values = chart ? overlaid(parts.values ?? {}, entry.values) : {};
    const pinned = chart && entry.version ? [entry.version] : [];
    return {
      name: entry.name,
      path: `addons[${index}]`,
      builtIn: true,
      namespace,
      objects,
      chart: chart && {
        source: { ...chart, version: entry.version ?? chart.version },
        values,
        kinds,
        lateValues,
        adapt,
      },
      // Not Slipway's version of the chart: a newer Slipway leaves a running add-on alone until the cluster's changes.
      fingerprint: fingerprintOf(minor, namespace, values, objects, ...pinned, ...(parts.adaptedTo ?? [])),
    };
  });
}

const impliedAddons = (spec: Spec) => definitionOf(spec).impliedAddons?.(spec) ?? [];

/** Those that go in through the Kubernetes API, known from the file alone. */
export const addonsInside = (spec: Spec): { name: string }[] => [
  ...impliedAddons(spec),
  ...builtInAddons(spec, ANY_VERSION),
  ...spec.addons.filter(isOwn),
];

/** The add-ons of a file, as far as they can be known without a cluster. */
export interface Declared {
  /** Those that go in through the Kubernetes API, for a control plane of this version. Built-ins come first. */
  at(version: string, legacy?: Legacy): Addon[];
  /** For what is the same in every version: names, charts and objects. */
  all: Addon[];
  charts: Charts;
  findings: Finding[];
}

/** A managed cluster's file has no `artifacts`, yet its charts can come from a mirror. */
function mirrorOf(spec: Spec): string | undefined {
  const source = spec.artifacts ? spec.artifacts.source : process.env.SLIPWAY_ARTIFACTS;
  return source && isUrl(source) ? source : undefined;
}

/** Whether nodes get no image but Kubernetes' own: they reach no registry, and there is no mirror. */
const isCutOff = (spec: Spec) => !mirrorOf(spec) && definitionOf(spec).reachesNoRegistry?.(spec) === true;

/** A rehearsal goes on without the add-on. */
function withoutImages(spec: Spec, { name, path }: Addon): Finding {
  const rehearses = "rehearsal" in spec;
  return {
    rule: "addon-needs-images",
    severity: rehearses ? "warning" : "error",
    path,
    message: `the nodes reach no registry, so the add-on ${name} ${rehearses ? "is left out" : "cannot get its images"}`,
    fix: "use the upstream source with an open network, or a mirror that `slipway mirror` has filled",
  };
}

/** NodePools and their node classes, whether they are for Karpenter or for a cloud that runs it. */
const asksForMachines = ({ apiVersion, kind }: KubeObject) =>
  apiVersion.startsWith("karpenter.sh/") || kind.endsWith("NodeClass");

/** The built-in Karpenter and the add-ons that are only its NodePools. Other add-ons' pods may need their nodes. */
export const bringsNodes = (spec: Spec, { name, builtIn, objects }: Addon): boolean =>
  hasAddon(spec, "karpenter") &&
  (builtIn ? name === "karpenter" : objects.length > 0 && objects.every(asksForMachines));

/** A rehearsal has no Karpenter, and so none of its kinds. */
function withoutNodePools(addon: Addon, findings: Finding[]): Addon {
  const { name, path, namespace } = addon;
  const leftOut = addon.objects.filter(asksForMachines);
  if (leftOut.length === 0) return addon;
  const message = `a rehearsal launches no machines, so it leaves out ${listOf(leftOut.map(titleOf), "and")} of the add-on ${name}`;
  findings.push({ rule: "nodepool-left-out", severity: "warning", path, message, fix: "try those in the cloud" });
  const objects = addon.objects.filter((object) => !asksForMachines(object));
  return { ...addon, objects, fingerprint: fingerprintOf(namespace, objects) };
}

/** Reads every manifest, and every chart that is on this machine. What cannot be read is a finding. */
export async function declaredAddons(spec: Spec, work: Work, cutOff = isCutOff(spec)): Promise<Declared> {
  const mirror = mirrorOf(spec);
  const read = spec.addons.map(async (addon, index) => {
    const path = `addons[${index}]`;
    if (!isOwn(addon)) return [];
    const reading = addon.kind === "chart" ? chartAddon(addon, path) : manifestAddon(addon, path, mirror, work);
    return reading.catch(caught(SlipwayError));
  });
  const outcomes = (await Promise.all(read)).flat();
  work.signal.throwIfAborted();
  const findings = outcomes.flatMap((each) => (each instanceof SlipwayError ? each.findings : []));
  const own = outcomes
    .filter((each): each is Addon => !(each instanceof SlipwayError))
    .map((addon) => ("rehearsal" in spec ? withoutNodePools(addon, findings) : addon));
  if (cutOff) findings.push(...builtInAddons(spec, ANY_VERSION).map((addon) => withoutImages(spec, addon)));
  const at = (version: string, legacy?: Legacy) => [
    ...impliedAddons(spec),
    ...(cutOff ? [] : builtInAddons(spec, version, legacy)),
    ...own,
  ];
  return { at, all: at(ANY_VERSION), charts: chartsFrom(mirror), findings };
}
