import { KUBELET_FIELDS } from "../../../../core/catalog/kubelet.ts";
import { poolsOf, rule } from "../../../../core/checks/rule.ts";
import { childPath } from "../../../../core/spec/path.ts";
import type { EksSpec } from "../fields.ts";
import { BOTTLEROCKET_SETTINGS } from "../graph/bottlerocket-kubelet.ts";

function* untaken(os: string, name: string, value: unknown): Iterable<string[]> {
  if (os === "windows" || !BOTTLEROCKET_SETTINGS[name]) return yield [name];
  for (const key of Object.keys(Object(value))) {
    if (/^(pid$|containerfs\.|allocatableMemory\.)/.test(key)) yield [name, key];
  }
}

export const kubeletOfSystem = rule(
  { "kubelet-setting-not-for-os": "Bottlerocket has no setting for a field of `kubelet`, and Windows takes none" },
  function* (spec: EksSpec) {
    for (const [{ os, kubelet = {} }, at] of poolsOf(spec).filter(([{ os }]) => os !== "al2023")) {
      const known = Object.entries(kubelet).filter(([name]) => Object.hasOwn(KUBELET_FIELDS, name));
      for (const steps of known.flatMap(([name, value]) => [...untaken(os, name, value)])) {
        yield {
          rule: "kubelet-setting-not-for-os",
          path: steps.reduce(childPath, `${at}.kubelet`),
          uses: [`${at}.os`],
          message: `${os === "windows" ? "Windows" : "Bottlerocket"} nodes cannot be given ${steps.join(".")}`,
          fix: 'remove it, or write "os: al2023"',
          underline: "key",
        };
      }
    }
  },
);
