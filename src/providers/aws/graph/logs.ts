import type { Resource } from "../../../core/engine/resource.ts";
import { DEFAULT_RETENTION_DAYS } from "../../../core/spec/fields/security.ts";
import { logGroup, type Retention } from "../kinds/logs/log-group.ts";
import type { Builder } from "./builder.ts";

export type Logs = { types?: string[]; retentionDays?: number };

/** The group of a new cluster in an empty account. */
export const presumedLogGroup = ({
  types,
  retentionDays = DEFAULT_RETENTION_DAYS,
}: Logs = {}): Retention | undefined => (types?.length === 0 ? undefined : { retentionDays });

/** Whatever writes to the group comes after it, or it would make one without tags or a retention. */
export function addLogGroup(graph: Builder, retention: Retention | undefined): Resource[] {
  if (!retention) return [];
  const sources = { retentionDays: "logs.retentionDays" };
  return [graph.add(logGroup, graph.named("logs"), { ...retention, tags: graph.tags }, { sources })];
}
