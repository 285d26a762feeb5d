import { posix } from "node:path";
import { isNodePath } from "../../core/spec/fields/components.ts";
import type { Components } from "../component-flags.ts";
import { blank, type Draft, distinct } from "../draft.ts";
import { Setting } from "../setting.ts";

interface Mount {
  setting: Setting;
  from: string;
  at: string;
  isReadOnly: boolean;
}

const mountsIn = (node: Setting): Mount[] =>
  node
    .get("extraMounts")
    .items()
    .map((setting) => {
      setting.skipIf({ selinuxRelabel: false, propagation: "None" });
      const [from = "", at = ""] = [setting.get("hostPath").text(), setting.get("containerPath").text()];
      // The runtime would take a bare name for a volume's.
      const path = /^([./~$]|[A-Za-z]:|$)/.test(from) ? from : `./${from}`;
      return { setting, from: path, at, isReadOnly: setting.get("readOnly").flag() ?? false };
    });

/** Where a path is once the folder or file `from` is at `to`, if it is within that. */
function moved(path: string, from = "?", to = ""): string | undefined {
  const [old, next] = [from.replace(/\/$/, ""), to.replace(/\/$/, "")];
  return `${path}/`.startsWith(`${old}/`) ? next + path.slice(old.length) : undefined;
}

/** kubeadm mounts these into the components unasked. */
const SEEN_ANYWAY = /^\/etc\/(kubernetes\/pki|ssl\/certs|ca-certificates)\//;

/**
 * A file reaches a component of kind's in two steps: into the node, and from there into its pod. Here it takes one, so
 * the flags that name such files are rewritten where their place is not free.
 */
export function mountsAndFiles(nodes: Setting[], volumes: Setting[], components: Components): Record<string, unknown> {
  const mounts = nodes.flatMap(mountsIn);
  const files: Draft = blank();
  const copied = new Set<Mount>();
  for (const flags of [components.apiServer, components.controllerManager, components.scheduler]) {
    for (const [name, flag] of Object.entries(flags)) {
      const inPod = flag instanceof Setting ? flag.peek() : undefined;
      if (!inPod?.startsWith("/")) continue;
      const volume = volumes.findLast((each) => moved(inPod, each.get("mountPath").peek()) !== undefined);
      const onNode = volume
        ? moved(inPod, volume.get("mountPath").peek(), volume.get("hostPath").peek())
        : SEEN_ANYWAY.test(inPod) && inPod;
      if (!onNode) continue;
      const isLog = name === "audit-log-path";
      const mount = mounts.findLast(
        ({ at }) => !isLog && moved(posix.normalize(onNode), at || undefined) !== undefined,
      );
      // Slipway mounts the folder of an audit log itself.
      if (mount || (isLog && onNode === inPod && inPod.startsWith("/var/log/"))) {
        volume?.skip("name", "hostPath", "mountPath", "readOnly", "pathType");
      }
      if (!mount) continue;
      const path = isNodePath(inPod) ? inPod : `/etc/kubernetes/extra/${name}${posix.extname(inPod)}`;
      const source = moved(posix.normalize(onNode), mount.at, mount.from);
      const message = `${source} is copied to the control planes, so \`check\` fails while it is missing`;
      (flag as Setting).note(message, "see that it is there; a path starts from the cluster file");
      files[path] = (flag as Setting).as(source);
      flags[name] = (flag as Setting).as(path);
      if (mount.at === onNode || moved(path, mount.at) !== undefined) copied.add(mount);
    }
  }
  const kept = mounts.filter(({ at, from }) => ![...copied].some((each) => each.at === at && each.from === from));
  const isEverywhere = ({ at }: Mount) => mounts.filter((each) => each.at === at).length >= nodes.length;
  for (const { setting } of kept.filter((mount) => !isEverywhere(mount))) {
    const message = "every node gets each mount, and not only the nodes that list it";
    setting.note(message, "keep pods that share it on one node with a node selector");
  }
  const spelt = kept.map(({ setting, from, at, isReadOnly }) => setting.as(`${from}:${at}${isReadOnly ? ":ro" : ""}`));
  return { files, mounts: distinct(spelt) };
}
