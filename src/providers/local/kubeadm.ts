import { isDeepStrictEqual } from "node:util";
import type { Kubeadm, Resolved } from "../../core/driver.ts";
import { type Live, liveOf } from "../../core/engine/observe.ts";
import { KubeError } from "../../core/kube/api.ts";
import { CONTROL_PLANE } from "../../core/kube/nodes.ts";
import { WHY_ROLLED } from "../../core/plan/node-images.ts";
import { failure } from "../../core/util/error.ts";
import { cleaningUp } from "../../core/util/scope.ts";
import { controlPlaneDigest, WHY_RETUNED } from "../../kubeadm/bootstrap/own-settings.ts";
import { folderOf, foldersSince } from "./claims.ts";
import type { LocalSpec } from "./fields.ts";
import { controlPlaneAddresses } from "./graph/addresses.ts";
import { type LocalFacts, lastRoll, madeWith, SETTINGS_LABEL } from "./graph/facts.ts";
import { claimsName } from "./graph/index.ts";
import { machinesOf, resourceName } from "./graph/machines.ts";
import { apiProxy } from "./kinds/api-proxy.ts";
import { node } from "./kinds/node.ts";
import { volume } from "./kinds/volume.ts";
import { helperContainer } from "./node-image/builder.ts";
import { hasImage, versionOfImage } from "./node-image/image.ts";
import { isControlPlane, recordedFacts, runningControlPlanes } from "./observed.ts";
import { generationOf } from "./rolls.ts";
import { removeObject } from "./runtime/objects.ts";
import type { Runtime } from "./runtime/runtime.ts";

export function controlPlaneOf(
  runtime: Runtime,
  spec: LocalSpec,
  facts: LocalFacts,
  observed: readonly Live[],
): Resolved["controlPlane"] {
  const names = machinesOf(spec).map(({ name }) => name);
  const present = liveOf(observed, node).filter(isControlPlane);
  const machines = controlPlaneAddresses(facts.subnet, spec.controlPlane.count).map((address, index) => {
    const name = names[index] as string;
    const live = present.find((each) => each.name === name);
    const { image = facts.image } = live?.props ?? {};
    const isRolled = live && generationOf(live) < (lastRoll(facts, CONTROL_PLANE)?.generation ?? 0);
    const hasOtherMounts = live && !isDeepStrictEqual(madeWith(live).mounts ?? [], spec.local?.mounts ?? []);
    const isRetuned = live && live.props.labels?.[SETTINGS_LABEL] !== controlPlaneDigest(spec);
    const logsOtherwise = live && recordedFacts([live])?.auditDays !== facts.auditDays;
    const edited = [
      hasOtherMounts && "it has other mounts",
      isRetuned && WHY_RETUNED,
      logsOtherwise && "its audit log is to change",
    ].find((why) => typeof why === "string");
    const outdated = isRolled ? WHY_ROLLED : image === facts.image ? edited : `it runs ${versionOfImage(image)}`;
    return {
      name,
      address,
      outdated,
      hasFailed: async () => live?.props.state === "failed",
      retire: () => removeObject(runtime, "container", name),
    };
  });
  // By their volumes, since a member whose container is gone still has its seat.
  const leaving = liveOf(observed, volume)
    .flatMap(({ name }) => /^(.*)\.etcd$/.exec(name)?.[1] ?? [])
    .filter((name) => !machines.some((machine) => machine.name === name));
  return { machines, leaving: leaving.sort() };
}

export const localKubeadm = (runtime: Runtime): Kubeadm => ({
  async readSecret(observed, name) {
    const [keeper] = runningControlPlanes(observed);
    if (!keeper) throw new KubeError("no control plane is running");
    return runtime.run(["exec", keeper.name, "cat", `/slipway/keys/${name}`]);
  },

  async lostVolumes(observed, volumes, takenAt) {
    const onNodes = volumes.filter(({ path }) => path !== undefined);
    const hasClaims = observed.some(({ name }) => name === claimsName(runtime.cluster));
    const folders = hasClaims && onNodes.length > 0 ? await foldersSince(runtime, takenAt) : new Set();
    return onNodes.filter((each) => !folders.has(folderOf(each)));
  },

  async reseed(observed, { secrets, snapshot }, work) {
    const { image } = recordedFacts(observed) as LocalFacts;
    const stores = ["keys", "shared"].map((part) => ({ part, name: resourceName(runtime.cluster, part) }));
    const exists = ({ name }: { name: string }) => liveOf(observed, volume).some((live) => live.name === name);
    if (!stores.every(exists) || !(await hasImage(runtime, image))) {
      const message = "the cluster lacks its node image or a volume for its keys";
      throw failure({ rule: "no-cluster", message, fix: "run `slipway apply --no-wait`, and then restore" });
    }
    // The proxy too, which trusts the CA that it started with.
    for (const { name } of [...liveOf(observed, apiProxy), ...liveOf(observed, node)]) {
      await removeObject(runtime, "container", name);
    }

    const { tarOf } = await import("../../kubeadm/artifacts/tar.ts");
    const input = tarOf([
      { name: "keys/snapshot", file: snapshot },
      ...Object.entries(secrets).map(([name, text]) => ({
        name: `${name === "ca.crt" ? "shared" : "keys"}/${name}`,
        text,
      })),
    ]);
    const { name: helper, create } = helperContainer(runtime, "restore");
    await runtime.run([
      ...[...create, "--interactive", "--network=none", "--entrypoint=sh"],
      ...stores.map(({ part, name }) => `--volume=${name}:/slipway/${part}`),
      ...[image, "-c", "cd /slipway && rm -f shared/join && umask 077 && tar -x --no-same-permissions && sync -f keys"],
    ]);
    await runtime
      .run(["start", "--attach", "--interactive", helper], { input, signal: work.signal })
      .finally(() => cleaningUp(() => removeObject(runtime, "container", helper)));
  },
});
