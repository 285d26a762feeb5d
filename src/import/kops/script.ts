import { shellWord } from "../../kubeadm/bootstrap/shell.ts";
import type { Setting } from "../setting.ts";

/** A `preBootstrap`, from a group and the cluster. cloud-init runs each script by itself, and so does this. */
export function scriptOf(...specs: Setting[]): string | undefined {
  const settings = specs.toReversed().flatMap((spec) => spec.get("sysctlParameters").texts());
  const sysctls = `printf '%s\\n' ${settings.map(shellWord).join(" ")} >/etc/sysctl.d/99-pool.conf\nsysctl --system\n`;
  const scripts = specs
    .flatMap((spec) => spec.get("additionalUserData").items())
    .filter((part) => part.get("type").choice({ "text/x-shellscript": true }))
    .map((part) => part.skip("name") ?? part.get("content").text() ?? "");
  if (settings.length === 0 && scripts.length <= 1) return scripts[0];
  const apart = scripts.map((script, index) => {
    const path = `/var/tmp/user-data-${index + 1}`;
    return `printf %s ${shellWord(script)} >${path}\nchmod +x ${path}\n${path} || true\n`;
  });
  return [...(settings.length > 0 ? [sysctls] : []), ...apart].join("");
}
