import { bringsOwnCni } from "../../../../core/addons/cni.ts";
import { cannotChange } from "../../../../core/engine/changes.ts";
import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import { kubeApi, unlessApiFails } from "../../../../core/kube/api.ts";
import { list } from "../../../../core/kube/list.ts";
import type { KubeObject } from "../../../../core/kube/objects.ts";
import { isSuccessor } from "../../../../core/kube/successors.ts";
import type { Finding } from "../../../../core/util/error.ts";
import { currentScope } from "../../../../core/util/scope.ts";
import type { Aws } from "../../client/aws.ts";
import { CNI_TAG } from "../../client/tags.ts";
import { volume } from "../../kinds/ec2/volume.ts";
import { ec2Access } from "../access.ts";
import type { Ec2Spec } from "../fields.ts";
import { stored } from "./stored.ts";

async function hasReplacedFlannel(aws: Aws, observed: readonly Live[]): Promise<boolean> {
  const api = kubeApi(await ec2Access(aws, observed), currentScope().stop);
  const names = await list(api, "/apis/apps/v1/daemonsets", { keep: ({ metadata }: KubeObject) => metadata.name });
  return !names.includes("flannel") && names.some((name) => isSuccessor("flannel", name));
}

/** `network.cni` cannot change, except to say that another plugin has already taken flannel's place. */
export async function otherCni(aws: Aws, spec: Ec2Spec, observed: readonly Live[]): Promise<Finding[]> {
  const running = stored(observed, CNI_TAG) ?? "default";
  if (liveOf(observed, volume).length === 0 || running === spec.network.cni) return [];
  const isOwn = bringsOwnCni(spec);
  if (isOwn && (await hasReplacedFlannel(aws, observed).catch(unlessApiFails))) return [];
  const message = `network.cni cannot change from ${running} to ${spec.network.cni} in a cluster that exists`;
  const until = isOwn ? " until your plugin runs and the DaemonSet flannel is deleted" : "";
  return [cannotChange("network.cni", message, `put ${running} back${until}`)];
}
