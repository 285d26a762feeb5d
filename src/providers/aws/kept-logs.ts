import type { Step, Volumes } from "../../core/driver.ts";
import { retry } from "../../core/util/wait.ts";
import type { Aws } from "./client/aws.ts";
import { unless } from "./client/errors.ts";
import { ID_TAG, KEPT_TAG, ownership } from "./client/tags.ts";
import { retrySecondsOf } from "./kinds/kind.ts";
import { deleteLogGroup, describeLogGroup, keepLogGroup, logGroup } from "./kinds/logs/log-group.ts";

/** Adds the log group, which outlives `destroy` as volumes do, and under the same `mark`. */
export async function withLogGroup(
  aws: Aws,
  volumes: Volumes,
  fate: "keep" | "delete",
  mark: string,
): Promise<Volumes> {
  // A caller under the policy of an earlier release may not look, and has made none.
  const found = await describeLogGroup(aws).catch(unless(/^AccessDenied/));
  if (!found) return volumes;
  const { [ID_TAG]: id, [KEPT_TAG]: keptFrom } = found.tags;
  const owner = ownership(aws, found.tags);
  const isOurs = owner && !owner.managedBy && (!id || mark.endsWith(`/${id}`));
  if (!isOurs && keptFrom !== mark) return volumes;

  const retrySeconds = retrySecondsOf(logGroup);
  const marking: Step = {
    action: "mark",
    name: "the log group as kept from this cluster",
    risks: [],
    run: (work) => retry(work, retrySeconds, () => keepLogGroup(aws, found.arn, mark)),
  };
  const deletion: Step = {
    action: "delete",
    name: "the log group",
    risks: ["deletion"],
    run: (work) => retry(work, retrySeconds, () => deleteLogGroup(aws)),
  };
  const { all, before = [], after = [] } = volumes;
  return {
    ...volumes,
    all: [...all, { kind: logGroup.name, name: found.name }],
    resourceIds: [found.arn],
    before: isOurs ? [...before, marking] : before,
    // A control plane that still ran would make it again.
    after: fate === "delete" ? [...after, deletion] : after,
  };
}
