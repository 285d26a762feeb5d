import { type Draft, fingerprintOf, textsBy } from "../draft.ts";
import { isDiscoveryTag } from "../machines.ts";
import type { Setting } from "../setting.ts";
import { componentFilesOf } from "./file-assets.ts";
import { securityGroupsIn } from "./network.ts";
import { scriptOf } from "./script.ts";
import { FOR_DEBIAN, NOT_ON_DEBIAN } from "./user-data.ts";

// kOps gives each control plane a group of its own. Slipway's are all alike, so only what the groups share comes over.

const ALL_ALIKE = "the control planes differ in it, and Slipway's are all alike";

function tagsOf(specs: Setting[], cluster: Setting): Draft {
  const valueIn = (spec: Setting, key: string) => new Map(spec.get("cloudLabels").entries()).get(key)?.peek();
  const isLeftOut = (key: string, value: Setting) => {
    if (isDiscoveryTag(key, value) || valueIn(cluster, key) === value.peek()) return true;
    if (specs.every((spec) => valueIn(spec, key) === value.peek())) return false;
    value.lose("put one value for all in controlPlane.tags", ALL_ALIKE);
    return true;
  };
  return Object.assign({}, ...specs.map((spec) => textsBy(spec.get("cloudLabels"), isLeftOut)));
}

function securityGroupsOf(specs: Setting[]): Setting[] {
  const lists = specs.map(securityGroupsIn);
  const isShared = (id: Setting) => lists.every((list) => list.some((other) => other.peek() === id.peek()));
  for (const id of lists.flat()) {
    if (isShared(id)) id.skip();
    else id.lose("list it for all in controlPlane.securityGroups", ALL_ALIKE);
  }
  return lists[0]?.filter(isShared) ?? [];
}

/** A script that fails keeps a control plane from starting, so one that is plainly for another system stays behind. */
function sharedScriptOf(specs: Setting[], cluster: Setting): string | undefined {
  const [script, ...others] = specs.map((spec) => scriptOf("controlPlane", spec, cluster));
  const ofGroups = (...keys: string[]) =>
    specs.flatMap((spec) => keys.map((key) => spec.get(key))).filter(({ exists }) => exists);
  const sources = ofGroups("additionalUserData", "sysctlParameters", "hooks", "fileAssets");
  const [fix, onDebian] = NOT_ON_DEBIAN;
  const isForDebian = ofGroups("additionalUserData")
    .flatMap((parts) => parts.items())
    .some((part) => FOR_DEBIAN.test(part.get("content").peek() ?? ""));
  const fault = others.some((other) => other !== script) ? ALL_ALIKE : isForDebian && onDebian;
  for (const source of fault ? sources : []) source.lose(fix, fault || undefined);
  if (fault || specs.length === 0) return scriptOf("controlPlane", cluster);
  const message = "this script runs on Amazon Linux 2023, and a control plane starts only once it has succeeded";
  sources.find(({ path }) => path.endsWith("UserData"))?.note(message, "check controlPlane.preBootstrap");
  return script;
}

export const controlPlaneExtras = (specs: Setting[], cluster: Setting): Draft => ({
  tags: tagsOf(specs, cluster),
  securityGroups: securityGroupsOf(specs),
  preBootstrap: sharedScriptOf(specs, cluster),
});

/** `kubernetes.files`, from the cluster's file assets and from those that all the groups have. */
export function sharedFilesOf(specs: Setting[], cluster: Setting): Draft {
  const ofEach = specs.map((spec) => componentFilesOf([spec, cluster], cluster));
  const isAlike = new Set(ofEach.map(fingerprintOf)).size <= 1;
  for (const assets of isAlike ? [] : specs.map((spec) => spec.get("fileAssets"))) {
    if (assets.exists) assets.lose("put one text for all in kubernetes.files", ALL_ALIKE);
  }
  return (isAlike && ofEach[0]) || componentFilesOf([cluster], cluster);
}
