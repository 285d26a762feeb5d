import { shellWord } from "../../kubeadm/bootstrap/shell.ts";
import type { Setting } from "../setting.ts";
import { entriesFor, type Role } from "./roles.ts";
import { FOR_DEBIAN, IN_USER_DATA, looksSecret, NOT_ON_DEBIAN, writing } from "./user-data.ts";

// A hook is a unit of systemd, which kOps starts at every boot.

const HAS_TYPE = /\.(service|timer|socket|mount|automount|swap|path|target|slice)$/;

function nameOf(hook: Setting, index: number, isOfGroup: boolean): string {
  const name = hook.get("name").text() ?? `kops-hook-${index}${isOfGroup ? "-ig" : ""}`;
  return HAS_TYPE.test(name) ? name : `${name}.service`;
}

function unitOf(hook: Setting): string | undefined {
  const manifest = hook.get("manifest").text();
  const needs = Object.entries({ Requires: "requires", Before: "before" }).flatMap(([directive, key]) =>
    hook
      .get(key)
      .texts()
      .map((unit) => `${directive}=${unit}\n`),
  );
  if (hook.get("useRawManifest").flag() || !manifest) return manifest;
  return `${needs.length > 0 ? `[Unit]\n${needs.join("")}` : ""}[Service]\n${manifest}`;
}

/** None of these is there yet when `preBootstrap` runs, though a unit may well come before them. */
const COMES_LATER =
  /^(?![ \t]*(?:Before=|Description=|#)).*\b(docker|containerd|ctr|crictl|nerdctl|kubelet|kubectl|protokube|kops-configuration)\b/m;

const AS_DAEMON_SET = "run it as a privileged DaemonSet, in a manifest under addons";

function commandsOf(name: string, hook: Setting, role: Role): { write?: string; run: string } | undefined {
  if (!/^\w[\w@:.-]*$/.test(name)) return hook.lose("correct its name", "systemd takes no such name for a unit");
  if (hook.get("disabled").flag() || hook.get("enabled").flag() === false) {
    return hook.skip() ?? { run: `systemctl disable --now ${shellWord(name)} || true\n` };
  }
  if (hook.get("execContainer").exists) return hook.lose(AS_DAEMON_SET, "it runs a container");
  const unit = unitOf(hook);
  if (!unit) return undefined;
  const [, later] = COMES_LATER.exec(unit) ?? [];
  if (later) return hook.lose(AS_DAEMON_SET, `it needs ${later}, which a node lacks while preBootstrap runs`);
  if (looksSecret(unit)) return hook.lose(...IN_USER_DATA);
  if (role === "controlPlane" && FOR_DEBIAN.test(unit)) return hook.lose(...NOT_ON_DEBIAN);
  hook.note(
    "hooks are units that preBootstrap starts, and as with kOps a node joins even if one fails",
    "check that they suit the pool's os, and on control planes Amazon Linux 2023",
  );
  // kOps does not wait either. A unit may never end, or come after the boot that preBootstrap is part of.
  const run = `systemctl add-wants multi-user.target ${name}\nsystemctl restart --no-block ${name}\n`;
  return { write: writing(`/etc/systemd/system/${name}`, unit, "644"), run };
}

/** The part of a `preBootstrap` that sets up the hooks of a group and of the cluster. */
export function hooksOf(role: Role, specs: Setting[]): string[] {
  const hooks = entriesFor(role, specs, "hooks", nameOf).flatMap(([name, hook]) => commandsOf(name, hook, role) ?? []);
  // All units are written first, since one may need a later one.
  const writes = hooks.flatMap(({ write }) => write ?? []);
  return [...writes, ...(writes.length > 0 ? ["systemctl daemon-reload\n"] : []), ...hooks.map(({ run }) => run)];
}
