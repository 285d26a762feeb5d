import { shellWord } from "../../kubeadm/bootstrap/shell.ts";
import type { Setting } from "../setting.ts";
import { filesOf } from "./file-assets.ts";
import { hooksOf } from "./hooks.ts";
import type { Role } from "./roles.ts";

/** kOps sets these on every node. A kubelet with protectKernelDefaults does not start without them. */
const KUBELET_SYSCTLS = ["vm.overcommit_memory=1", "kernel.panic=10", "kernel.panic_on_oops=1"];

const protectsKernel = (specs: Setting[]): boolean =>
  specs.map((spec) => spec.get("kubelet.protectKernelDefaults").peek()).find(Boolean) === "true";

/** A `preBootstrap`, from a group and the cluster. cloud-init runs each script by itself, and so does this. */
export function scriptOf(role: Role, ...specs: Setting[]): string | undefined {
  const settings = [
    ...(role === "node" && protectsKernel(specs) ? KUBELET_SYSCTLS : []),
    ...specs.toReversed().flatMap((spec) => spec.get("sysctlParameters").texts()),
  ];
  const sysctls = `printf '%s\\n' ${settings.map(shellWord).join(" ")} >/etc/sysctl.d/99-pool.conf\nsysctl --system\n`;
  const scripts = specs
    .flatMap((spec) => spec.get("additionalUserData").items())
    .filter((part) => part.get("type").choice({ "text/x-shellscript": true }))
    .map((part) => part.skip("name") ?? part.get("content").text() ?? "");
  const setUp = [...(settings.length > 0 ? [sysctls] : []), ...filesOf(role, specs), ...hooksOf(role, specs)];
  if (setUp.length === 0 && scripts.length <= 1) return scripts[0];
  const apart = scripts.map((script, index) => {
    const path = `/var/tmp/user-data-${index + 1}`;
    return `printf %s ${shellWord(script)} >${path}\nchmod +x ${path}\n${path} || true\n`;
  });
  return [...setUp, ...apart].join("");
}
