import { type Draft, textsBy } from "../draft.ts";
import { isDiscoveryTag } from "../machines.ts";
import type { Setting } from "../setting.ts";
import { scriptOf } from "./script.ts";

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
  const lists = specs.map((spec) => spec.get("additionalSecurityGroups").items());
  const isShared = (id: Setting) => lists.every((list) => list.some((other) => other.peek() === id.peek()));
  for (const id of lists.flat()) {
    if (isShared(id)) id.skip();
    else id.lose("list it for all in controlPlane.securityGroups", ALL_ALIKE);
  }
  return lists[0]?.filter(isShared) ?? [];
}

const FOR_DEBIAN = /^[^#\n]*\b(apt|apt-get|dpkg|snap)\s/m;

/** A script that fails keeps a control plane from starting, so one that is plainly for another system stays behind. */
function sharedScriptOf(specs: Setting[], cluster: Setting): string | undefined {
  const [script, ...others] = specs.map((spec) => scriptOf(spec, cluster));
  const sources = specs
    .flatMap((spec) => [spec.get("additionalUserData"), spec.get("sysctlParameters")])
    .filter(({ exists }) => exists);
  const fix = "write one script for Amazon Linux 2023 in controlPlane.preBootstrap";
  const fault = others.some((other) => other !== script)
    ? ALL_ALIKE
    : FOR_DEBIAN.test(script ?? "") && "it uses Debian's package tools, and control planes run Amazon Linux 2023";
  for (const source of fault ? sources : []) source.lose(fix, fault || undefined);
  if (fault || specs.length === 0) return scriptOf(cluster);
  const message = "this script runs on Amazon Linux 2023, and a control plane starts only once it has succeeded";
  sources.find(({ path }) => path.endsWith("UserData"))?.note(message, "check controlPlane.preBootstrap");
  return script;
}

export const controlPlaneExtras = (specs: Setting[], cluster: Setting): Draft => ({
  tags: tagsOf(specs, cluster),
  securityGroups: securityGroupsOf(specs),
  preBootstrap: sharedScriptOf(specs, cluster),
});
