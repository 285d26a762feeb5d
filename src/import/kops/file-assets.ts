import { isUtf8 } from "node:buffer";
import { isNodePath } from "../../core/spec/fields/components.ts";
import type { Draft } from "../draft.ts";
import type { Setting } from "../setting.ts";
import { entriesFor, type Role } from "./roles.ts";
import { IN_USER_DATA, isOnlyCertificates, looksSecret, writing } from "./user-data.ts";

interface Asset {
  setting: Setting;
  path: string;
  content: string;
}

function pathOf(asset: Setting): string {
  const name = asset.get("name").text();
  return asset.get("path").text() ?? `/srv/kubernetes/assets/${name}`;
}

function contentOf(asset: Setting): string | undefined {
  const written = asset.get("content").text() ?? "";
  if (!asset.get("isBase64").flag()) return written;
  if (/[^A-Za-z\d+/=\s]/.test(written)) return asset.lose("fill in its content, and import again", "it is not base64");
  const bytes = Buffer.from(written, "base64");
  if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString();
  return asset.lose("have a preBootstrap download it", "it is not text");
}

const assetsFor = (role: Role, specs: Setting[]): Asset[] =>
  entriesFor(role, specs, "fileAssets", pathOf).flatMap(([path, setting]) => {
    const content = contentOf(setting);
    return content === undefined ? [] : { setting, path, content };
  });

/** Those that a flag of the control plane names, and those that these name in turn. */
function ofComponents(assets: Asset[], cluster: Setting): Asset[] {
  const flags = ["kubeAPIServer", "kubeControllerManager", "kubeScheduler"].flatMap((key) =>
    cluster
      .get(key)
      .entries()
      .map(([, flag]) => flag.peek()),
  );
  const named = new Set(assets.filter(({ path }) => flags.includes(path)));
  for (const { content } of named) for (const asset of assets) if (content.includes(asset.path)) named.add(asset);
  return [...named];
}

/** Kubernetes 1.24 dropped these versions of an audit policy, whose fields are those of v1. */
const OLD_AUDIT = /^(apiVersion: *["']?audit\.k8s\.io\/v1)(?:alpha|beta)1/m;

function inlined({ setting, path, content }: Asset): [string, unknown] {
  setting.skip("mode");
  if (OLD_AUDIT.test(content)) {
    setting.note("the audit policy is of audit.k8s.io/v1, the only version that is left", "it needs no edit", true);
  }
  if (looksSecret(content)) {
    setting.note(`${path} may hold a secret`, "before you commit, move it to a file that kubernetes.files names");
  }
  return [path, setting.as({ content: content.replace(OLD_AUDIT, "$1") })];
}

/** `kubernetes.files`. `specs` are a control plane's group, if there is one, and the cluster. */
export const componentFilesOf = (specs: Setting[], cluster: Setting): Draft =>
  Object.fromEntries(
    ofComponents(assetsFor("controlPlane", specs), cluster)
      .filter(({ path }) => isNodePath(path))
      .map(inlined),
  );

/** A file there would clash with kubeadm's, or is for a program that kOps set up in its own way. */
const TAKEN =
  /^\/(etc\/(slipway|docker|containerd|cni|kubernetes\/(manifests|pki)|sysconfig\/(kubelet|docker|containerd)|systemd\/system\/(kubelet|containerd|docker))|var\/lib\/kubelet\/(config\.yaml|kubelet\.conf|kubeconfig))\b/;

function commandOf({ setting, path, content }: Asset): string | undefined {
  const mode = setting.get("mode").text() ?? "0440";
  if (!path.startsWith("/") || !/^[0-7]{3,4}$/.test(mode)) {
    return setting.lose("give it a path from the root, and a mode such as 0644");
  }
  if (TAKEN.test(path)) {
    const fix = "use registries, a pool's kubelet or a manifest under addons";
    return setting.lose(fix, "Slipway sets up the program that reads this path");
  }
  if (looksSecret(content)) return setting.lose(...IN_USER_DATA);
  return writing(path, content, mode) + (path.startsWith("/etc/sysctl.d/") ? "sysctl --system\n" : "");
}

/** A file that the control plane reads may be a list of tokens, which no pattern tells. So it stays out of user data. */
function commandIfPublic(asset: Asset, role: Role): string | undefined {
  const { setting, path, content } = asset;
  if (role === "controlPlane" && isNodePath(path)) return undefined;
  if (isOnlyCertificates(content) || (role === "node" && setting.get("roles").exists)) return commandOf(asset);
  if (isNodePath(path)) {
    return setting.note(`only control planes get ${path}`, "if pools need it too, write it in their preBootstrap");
  }
  const fix = "list it in kubernetes.files at a path such as /etc/kubernetes/extra/NAME, and name that in the flag";
  return setting.lose(fix, "the control plane's programs would not see this path");
}

/** The part of a `preBootstrap` that writes the other files. The last of `specs` is the cluster. */
export function filesOf(role: Role, specs: Setting[]): string[] {
  const assets = assetsFor(role, specs);
  const named = ofComponents(assets, specs.at(-1) as Setting);
  return assets.flatMap((asset) => (named.includes(asset) ? commandIfPublic(asset, role) : commandOf(asset)) ?? []);
}
