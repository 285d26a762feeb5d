import type { Pool } from "../spec/spec.ts";
import type { Finding } from "../util/error.ts";
import type { ManualStep, Rendering } from "./exporter.ts";

/** A format cannot tell an edit of `desired` from the autoscaler's work, and undoing that would terminate nodes. */
export const desiredSteps = <P extends Pool>(pools: readonly P[], isAutoscaled: (pool: P) => boolean): ManualStep[] =>
  pools.flatMap((pool, index) => {
    if (pool.desired === undefined || !isAutoscaled(pool)) return [];
    const text = `The pool ${pool.name} is autoscaled, so its \`desired\` of ${pool.desired} applies only when it is created. To resize it later, change its \`min\` and \`max\`.`;
    return { when: "change", text, path: `pools[${index}].desired` };
  });

/** The edits since an earlier export that a deployment would pass over in silence. That export's README tells them. */
export const undeployedEdits = ({ manualSteps }: Rendering, earlierReadme: string | undefined): Finding[] =>
  manualSteps.flatMap(({ path, text }) => {
    if (!path || earlierReadme === undefined || earlierReadme.includes(text)) return [];
    const message = `deploying this export does not apply ${path} to what already runs`;
    return { rule: "edit-not-deployed", severity: "warning", path, message, fix: text };
  });
