import { minorOf, versionsOf } from "../core/catalog/versions.ts";
import { quote } from "../core/spec/words.ts";
import { asLabel } from "../core/util/names.ts";
import { definitionOf, type Target } from "../providers/index.ts";
import { blank, type Draft } from "./draft.ts";
import { Carried, type Setting } from "./setting.ts";
import { variableIn } from "./variables.ts";

/** Reads one tool's files. */
export interface Importer {
  /** The `kind` of the document that describes a cluster, in each version of the format. */
  kinds: string[];
  /** `others` are the file's other documents. */
  draft(cluster: Setting, others: Setting[]): Draft;
  /** The nearest way to say what is not imported, by a pattern for its path. The first that fits counts. */
  ways: [path: RegExp, way: string][];
  otherwise: string;
}

/** A cluster's or a pool's name as a DNS label. `wanted` is the part of its text that is meant. */
export function nameOf(setting: Setting, fallback: string, wanted = setting.peek()): string {
  const written = setting.text();
  if (written === undefined || wanted === undefined) return fallback;
  if (variableIn(wanted) || /<.+>/.test(wanted)) return wanted;
  const name = asLabel(wanted) || fallback;
  if (name !== written) {
    setting.note(`${quote(written)} is named ${name} here, since names are DNS labels`, "edit the name if you like");
  }
  return name;
}

/** The Kubernetes version in a text such as an image's tag. One that the target no longer runs is left to its default. */
export function versionOf(setting: Setting, target: Target, keepsPatch = false): Carried<string> | undefined {
  const text = setting.peek();
  if (text === undefined) return undefined;
  const [exact, minor = ""] = /(?<![\d.])(1\.\d+)(?:\.\d+)?/.exec(text) ?? [];
  // A word such as CLUSTER_VERSION waits for sed, and `check` marks it.
  if (!exact) return setting.as(variableIn(text) ?? /^[A-Z]+(?:_[A-Z]+)+$|^<.+>$/.exec(text)?.[0]);
  const [oldest] = versionsOf(definitionOf({ target }).checks.limits.versions.table);
  if (!oldest || minorOf(minor) >= minorOf(oldest.version)) return setting.as(keepsPatch ? exact : minor);
  return setting.differs(
    `Kubernetes ${minor} is too old for ${target}, so the cluster gets the default version`,
    `check that your workloads run on it, or set version to ${oldest.version} or later`,
  );
}

/** A pool's sizes, of which those are left out that follow from `min`. */
export function sizesOf(least: Setting, most: Setting, wanted?: Setting, usual = 2): Draft {
  const [max, desired] = [most.scalar(), wanted?.scalar()];
  const min = least.scalar() ?? desired ?? (typeof max === "number" ? Math.min(usual, max) : usual);
  const unlessMin = (size: unknown) => (String(size) === String(min) ? undefined : size);
  return { min, max: unlessMin(max), desired: unlessMin(desired) };
}

/** One in kubectl's spelling, from Kubernetes' own object. */
export function taintOf(taint: Setting): Carried<string> | undefined {
  if (taint.form === "scalar") return taint.as(taint.text());
  const [key, value, effect] = ["key", "value", "effect"].map((part) => taint.get(part).text());
  return taint.as(key && `${key}${value ? `=${value}` : ""}:${effect}`);
}

/** One more than a local cluster may have, so that `check` says so. */
const MOST_NODES = 101;

export const countOf = (setting: Setting, usual: number): number =>
  /^\d+$/.test(setting.peek() ?? "") ? Math.min(Number(setting.text()), MOST_NODES) : usual;

/** 1, 3 or 5, since an even number of etcd members survives no more failures than one fewer. */
export function controlPlaneCount(setting: Setting, count: number): number {
  const odd = Math.min(count | 1, 5);
  if (odd !== count) {
    const message = `the cluster has ${odd} control planes instead of ${count}, since etcd needs a majority`;
    setting.note(message, "set controlPlane.count to 1, 3 or 5", true);
  }
  return odd;
}

/** Control planes share their labels, so a key keeps the first of its values. */
export function controlPlaneLabels(ofEach: Draft[]): Draft {
  const labels = blank();
  for (const [key, label] of ofEach.flatMap(Object.entries)) {
    if (!(label instanceof Carried)) continue;
    labels[key] ??= label;
    const { value } = labels[key] as Carried;
    if (label.value === value) continue;
    label.from.lose("set it with `kubectl label node`", `all control planes have ${key}=${value}`);
  }
  return labels;
}

/** The statements of an IAM policy, each with only the members that the file gave it. */
export function statementsOf(document: Setting): Setting[] {
  document.skip("Version", "Id");
  const statements = document.get("Statement");
  return statements.form === "map" ? [statements] : statements.items();
}

/** The ARN of one of AWS's own policies, in the region's partition. */
export function awsPolicy(name: string, region = ""): string {
  const partition = region.startsWith("cn-") ? "aws-cn" : region.startsWith("us-gov-") ? "aws-us-gov" : "aws";
  return `arn:${partition}:iam::aws:policy/${name}`;
}
