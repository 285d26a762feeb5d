import { type AccountRule, changing, coming, type Situation } from "../../../../core/checks/account.ts";
import { poolsOf } from "../../../../core/checks/rule.ts";
import { removalsOf } from "../../../../core/engine/converge.ts";
import type { Diff } from "../../../../core/engine/diff.ts";
import { liveOf } from "../../../../core/engine/observe.ts";
import { within } from "../../../../core/plan/pool-size.ts";
import { peakOf, type Replacement } from "../../../../core/surge/replacement.ts";
import { sum } from "../../../../core/util/collections.ts";
import type { Aws } from "../../client/aws.ts";
import { groupName } from "../../graph/facts.ts";
import { groupsIn, isGroup } from "../../groups.ts";
import type { GroupProps } from "../../kinds/autoscaling/machines.ts";
import type { Disk, Props as TemplateProps } from "../../kinds/ec2/launch-data.ts";
import { launchTemplate } from "../../kinds/ec2/launch-template.ts";
import type { AwsKind } from "../../kinds/kind.ts";
import type { AwsSpec } from "../../spec.ts";

export type AwsSituation = Situation<Aws, AwsSpec>;
export type AwsRule = AccountRule<Aws, AwsSpec>;

/** A group of machines that is to be made or to grow. */
export interface Growth {
  kind: string;
  name: string;
  props: GroupProps;
  /** Its pool's, or `controlPlane`. */
  path: string;
  /** How many machines `apply` launches. */
  now: number;
  /** How many more than today it has at its maximum. */
  atMost: number;
  /** The roll in which its machines take the place of others. */
  roll?: Replacement;
  /** The ids of its machines that end before their successors are launched. */
  ending?: string[];
}

/** What is deleted before its successor is made, and so frees its share of a quota. */
export function clearedFirst(situation: AwsSituation) {
  const { first, early } = removalsOf(situation, situation.diff);
  return [...first, ...early];
}

/** How many more of these kinds there are at the peak of `apply`. */
export function netGain(situation: AwsSituation, kinds: readonly AwsKind[]): number {
  const cleared = clearedFirst(situation);
  return sum(kinds.map((kind) => coming(situation.diff, kind).length - liveOf(cleared, kind).length));
}

/** A group and its launch template share their name. */
export const pathOfGroup = (spec: AwsSpec, name: string): string =>
  poolsOf(spec).find(([pool]) => groupName(spec.name, pool.name) === name)?.[1] ?? "controlPlane";

export function templateOf({ resources }: AwsSituation, group: string): Partial<TemplateProps> & { disks: Disk[] } {
  return { disks: [], ...resources.find(({ kind, name }) => kind === launchTemplate.name && name === group)?.props };
}

/** Only a control plane's template has a machine, and its group stays while that is replaced. */
const changesMachine = ({ intents }: Diff, group: string): boolean =>
  intents.some(
    (intent) =>
      intent.action === "update" &&
      intent.resource.name === group &&
      intent.differences.some(({ field }) => field === "machine"),
  );

export function growthOf(situation: AwsSituation): Growth[] {
  const { spec, diff, replacements = [] } = situation;
  return diff.intents.flatMap((intent): Growth[] => {
    const { kind, name } = intent.resource;
    const roll = replacements.find(({ successors }) => successors.includes(intent.resource));
    if ((intent.action === "keep" && !roll) || !isGroup(intent.resource)) return [];
    const wanted = intent.resource.props as unknown as GroupProps;
    // A control plane's machine is in its template.
    const machines =
      spec.target === "ec2" && wanted.machines.length === 0 ? [spec.controlPlane.machine] : wanted.machines;
    const props = { ...wanted, machines };
    const path = pathOfGroup(spec, name);
    if (roll) {
      const now = Math.max(roll.size - roll.made, 0);
      return [{ kind, name, props, path, now, atMost: props.max - roll.made, roll }];
    }
    if (intent.action !== "update") return [{ kind, name, props, path, now: props.initialSize, atMost: props.max }];
    if (changesMachine(diff, name)) {
      const ending = groupsIn([intent.live]).flatMap(({ outputs }) => outputs.instanceIds);
      return [{ kind, name, props, path, now: props.max, atMost: props.max, ending }];
    }
    const { desired = 0, max = 0 } = intent.live.props as Partial<GroupProps>;
    const now = Math.max((props.desired ?? within(props, desired)) - desired, 0);
    return now > 0 || props.max > max ? [{ kind, name, props, path, now, atMost: props.max - desired }] : [];
  });
}

/** Whether any machine is about to start. A control plane's new one shows only in its template. */
export const launches = (situation: AwsSituation): boolean =>
  growthOf(situation).length > 0 ||
  changing(situation.diff, launchTemplate).some(({ name, props }) =>
    liveOf(situation.observed, launchTemplate).some(
      (live) => live.name === name && live.props.imageId !== props.imageId,
    ),
  );

export const oldInstancesOf = ({ roll }: Growth): string[] =>
  groupsIn(roll?.old ?? []).flatMap(({ outputs }) => outputs.instanceIds);

/** How much more of something these groups take at the peak of `apply`, given what a new and an old machine take. */
export const peakOfAll = (
  groups: Growth[],
  replacements: Replacement[] | undefined,
  use: (growth: Growth, roll?: Replacement) => [perNew: number, perOld: number],
): number =>
  sum(
    groups.map((each) => {
      const roll = replacements?.find(({ pool }) => pool === each.roll?.pool);
      return peakOf(roll ?? each.now, ...use(each, roll));
    }),
  );
