import type { Driver, Resolved } from "../../../core/driver.ts";
import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { CONTROL_PLANE } from "../../../core/kube/nodes.ts";
import { generationsIn, type Rollable, WHY_ROLLED } from "../../../core/plan/node-images.ts";
import { compareVersions } from "../../../core/plan/upgrade-route.ts";
import { caught, SlipwayError } from "../../../core/util/error.ts";
import type { Work } from "../../../core/util/events.ts";
import { retry } from "../../../core/util/wait.ts";
import { bootStateIn } from "../../../kubeadm/bootstrap/console.ts";
import type { Aws } from "../client/aws.ts";
import { awaitGone } from "../client/waiting.ts";
import { consoleOf } from "../diagnoses/evidence.ts";
import { type Group, groupsIn } from "../groups.ts";
import { imagesOf, rollablePools } from "../images.ts";
import {
  describeScalingGroup,
  generationIn,
  hashIn,
  replaceInstance,
  versionIn,
} from "../kinds/autoscaling/machines.ts";
import { scalingGroup } from "../kinds/autoscaling/scaling-group.ts";
import { launchTemplate } from "../kinds/ec2/launch-template.ts";
import { networkInterface } from "../kinds/ec2/network-interface.ts";
import { volume } from "../kinds/ec2/volume.ts";
import { retrySecondsOf } from "../kinds/kind.ts";
import { poolVersions } from "../resolve/pools.ts";
import type { Ec2Spec } from "./fields.ts";
import { etcdName, memberName, VERSION_TAG } from "./graph/facts.ts";
import { choose } from "./resolve/choice.ts";
import { isControlPlane } from "./resolve/control-plane.ts";
import { stored } from "./resolve/stored.ts";

const MOST_MEMBERS = 5;

export const ec2Versions: Driver<Ec2Spec>["versions"] = {
  running({ name, pools }, observed) {
    const controlPlane = stored(observed, VERSION_TAG);
    return controlPlane ? { controlPlane, pools: poolVersions(name, pools, groupsIn(observed)) } : undefined;
  },
  // The source is asked whenever a control plane is to be replaced, which covers upgrades.
  offered: async (asked) => asked,
};

/** The settings, as HASH@VERSION, that a group's machines were launched with. */
const launchedWith = ({ outputs }: Group) => outputs.instanceIds.flatMap((id) => outputs.launchedWith?.[id] ?? []);

export const oldestControlPlane = (observed: readonly Live[]): string | undefined =>
  groupsIn(observed)
    .filter(isControlPlane)
    .flatMap(launchedWith)
    .flatMap((settings) => versionIn(settings) ?? [])
    .sort(compareVersions)[0];

export function controlPlaneGenerations(observed: readonly Live[]) {
  const groups = groupsIn(observed).filter(isControlPlane);
  const templates = liveOf(observed, launchTemplate).filter(({ props }) => props.interfaceId);
  const settings = [...groups.flatMap(launchedWith), ...templates.map(({ props }) => props.nodeSettings)];
  return generationsIn(settings.map(generationIn));
}

export function ec2Rollable(aws: Aws, { controlPlane, pools }: Ec2Spec, observed: readonly Live[]): Rollable[] {
  const machines = { machines: [controlPlane.machine], os: "al2023" as const };
  const controlPlanes = groupsIn(observed)
    .filter(isControlPlane)
    .slice(0, 1)
    .map((group) => ({
      pool: CONTROL_PLANE,
      ...controlPlaneGenerations(observed),
      ...imagesOf(aws, group, (zones) => choose(aws, machines, "controlPlane", zones)),
    }));
  return [...controlPlanes, ...rollablePools(aws, pools, observed, (pool, at, zones) => choose(aws, pool, at, zones))];
}

/** Ends a group's machine. Its successor gets the same interface, once that is free. */
export async function retire(aws: Aws, { outputs }: Group, work: Work): Promise<void> {
  for (const id of outputs.instanceIds) {
    await retry(work, retrySecondsOf(scalingGroup), async (isRetry) => {
      const state = isRetry ? await stateOf(id) : "InService";
      if (state && !state.startsWith("Terminat")) await replaceInstance(aws, id);
    });
    await awaitGone(work, 15, () => stateOf(id));
  }

  async function stateOf(id: string): Promise<string | undefined> {
    const group = await describeScalingGroup(aws, outputs.scalingGroup);
    return group?.Instances?.find(({ InstanceId }) => InstanceId === id)?.LifecycleState;
  }
}

/** A console that cannot be read shows no failure. */
async function hasFailed(aws: Aws, group: Group | undefined): Promise<boolean> {
  const [id] = group?.outputs.instanceIds ?? [];
  const lines = id && (await consoleOf(aws, id).catch(caught(SlipwayError)));
  return Array.isArray(lines) && bootStateIn(lines).stage === "failed";
}

/** A group launches from the newest template, so a machine is outdated if it was launched with other `settings`. */
export function controlPlaneOf(
  aws: Aws,
  spec: Ec2Spec,
  observed: readonly Live[],
  settings: string,
): Resolved["controlPlane"] {
  const places = Array.from({ length: MOST_MEMBERS }, (_, index) => ({
    name: memberName(spec.name, index),
    hasData: liveOf(observed, volume).some(({ name }) => name === etcdName(spec.name, index)),
  }));
  const machines = places.slice(0, spec.controlPlane.count).map(({ name }) => {
    const group = groupsIn(observed).find((each) => each.name === name && !each.broken);
    const old = group && launchedWith(group).find((each) => each !== settings);
    const why = (other: string) =>
      versionIn(other) !== versionIn(settings)
        ? `it runs ${versionIn(other)}`
        : hashIn(other) === hashIn(settings)
          ? WHY_ROLLED
          : "its machine, its disk, its script, the SSH key, its audit log or its settings for Kubernetes changed";
    return {
      name,
      address: liveOf(observed, networkInterface).find((each) => each.name === name)?.outputs.address ?? "",
      outdated: old && why(old),
      hasFailed: () => hasFailed(aws, group),
      retire: async (work: Work) => group && retire(aws, group, work),
    };
  });
  // By their volumes, since a member whose machine is gone still has its seat.
  const leaving = places.slice(spec.controlPlane.count).flatMap(({ name, hasData }) => (hasData ? name : []));
  return { machines, leaving };
}
