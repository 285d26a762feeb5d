import { expect, test } from "vitest";
import { changesOf } from "../../../src/core/engine/changes.ts";
import { diff } from "../../../src/core/engine/diff.ts";
import { declare } from "../../../src/core/engine/kind.ts";
import { explain } from "../../../src/core/plan/explain.ts";
import { nodeGroup } from "../../../src/providers/aws/kinds/eks/node-group.ts";
import { pool } from "../../../src/providers/azure/kinds/pool.ts";

/** The change that a plan shows for an edit of a pool whose nodes run. */
function explained(kind, props, edit) {
  const live = { kind: kind.name, name: "web", id: "web", props, outputs: { size: 1, instanceIds: ["i-1"] } };
  const difference = diff([kind], [declare(kind, "web", { ...props, ...edit })], [live]);
  return explain(changesOf(difference, [kind]), difference, [kind], () => true)[0];
}

test("an AKS pool words its bookkeeping, and says which update restarts its nodes", () => {
  const props = { osSKU: "Ubuntu", orchestratorVersion: "1.33.1", pinned: ["maxPods"], tags: {} };
  const unpinned = explained(pool, props, { pinned: [] });
  expect(unpinned.edits).toEqual([{ field: "settings that the file gives", from: ["maxPods"], to: [] }]);
  expect(unpinned.disruption).toBeUndefined();
  expect(explained(pool, props, { orchestratorVersion: "1.34" }).disruption).toContain("drains and restarts its nodes");
});

test("a node group shows what its fingerprint stands for, and no tag of Slipway's own", () => {
  const props = { nodeSettings: "aaa@1.33", machines: ["t3.medium"], tags: { "slipway-choice": "old" } };
  const edit = { nodeSettings: "bbb@1.34", machines: ["m6i.large"], tags: { "slipway-choice": "new" } };
  expect(explained(nodeGroup, props, edit)).toMatchObject({
    reason: "new nodes are needed to change machines and version",
    edits: [
      { field: "machines", from: ["t3.medium"], to: ["m6i.large"] },
      { field: "version", from: "1.33", to: "1.34" },
    ],
  });
});
