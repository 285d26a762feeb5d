import {
  DeleteLifecycleHookCommand,
  DescribeLifecycleHooksCommand,
  PutLifecycleHookCommand,
} from "@aws-sdk/client-auto-scaling";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { DRAIN_HOOK } from "../../ec2/bootstrap/contract.ts";

export type DrainHook = typeof DRAIN_HOOK;

/** A node that cannot answer ends all the same, once the time is up. */
export const hookRequest = ({ name, seconds }: DrainHook) => ({
  LifecycleHookName: name,
  LifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING",
  HeartbeatTimeout: seconds,
  DefaultResult: "CONTINUE",
});

/** Other people's hooks are not looked at. */
export async function drainHookOf(aws: Aws, AutoScalingGroupName: string | undefined): Promise<DrainHook | undefined> {
  const request = new DescribeLifecycleHooksCommand({ AutoScalingGroupName, LifecycleHookNames: [DRAIN_HOOK.name] });
  const [hook] = (await aws.autoscaling.send(request).catch(unlessAbsent))?.LifecycleHooks ?? [];
  return hook && { name: DRAIN_HOOK.name, seconds: hook.HeartbeatTimeout ?? 0 };
}

export async function setDrainHook(
  { autoscaling }: Aws,
  AutoScalingGroupName: string | undefined,
  hook?: DrainHook | null,
) {
  if (hook) await autoscaling.send(new PutLifecycleHookCommand({ AutoScalingGroupName, ...hookRequest(hook) }));
  else
    await autoscaling.send(
      new DeleteLifecycleHookCommand({ AutoScalingGroupName, LifecycleHookName: DRAIN_HOOK.name }),
    );
}
