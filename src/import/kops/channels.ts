import { posix } from "node:path";
import { asLabel } from "../../core/util/names.ts";
import type { Setting } from "../setting.ts";

// An entry of `spec.addons` is a manifest, or a channel: kOps's own index of manifests, which only it can read.

const NOW_BUILT_IN = new Map([
  ["kubernetes-dashboard", "dashboard"],
  ["monitoring-standalone", "metrics-server"],
  ["ingress-nginx", "ingress"],
  ["cluster-autoscaler", "autoscaler"],
]);

const IS_CHANNEL = /(^|[/_.-])(addons?|channels?)\.ya?ml$/;

function manifestOf(entry: Setting, index: number): unknown {
  const place = entry.get("manifest").text();
  if (place === undefined) return undefined;
  if (/^[\w-]+$/.test(place)) {
    const fix = `list ${NOW_BUILT_IN.get(place) ?? "its chart"} under addons`;
    return entry.lose(fix, `${place} is a channel of kOps's own repository`);
  }
  if (IS_CHANNEL.test(place)) return entry.lose("list each manifest that it names under addons", "it is a channel");
  if (!place.startsWith("https://")) {
    return entry.lose("copy it beside the cluster file, and list it under addons", "only an https URL is downloaded");
  }
  const message = "the URLs of spec.addons are taken for plain manifests";
  entry.note(message, "in the place of one whose kind is Addons, list each manifest that it names");
  return entry.as({ name: `${asLabel(posix.parse(place).name, 40) || "manifest"}-${index + 1}`, manifest: place });
}

export const manifestsOf = (spec: Setting): unknown[] => spec.get("addons").items().map(manifestOf);
