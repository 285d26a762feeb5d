import { expect, onTestFinished, test } from "vitest";
import { workspace } from "../../support/cli.ts";
import { inTerminal, SLIPWAY } from "../../support/terminal.ts";

async function shown(command, more) {
  const space = workspace();
  onTestFinished(space.remove);
  space.write(`apiVersion: slipway/v1\nname: kubeadm-ha\ntarget: ec2\nregion: us-east-1\n${more}`);
  const { text } = await inTerminal(space, `${SLIPWAY} ${command} --offline`).ended();
  const lines = text.split("\n");
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
  return lines;
}

const LABELS = `labels: { ${"a".repeat(60)}: b }`;

test.each([
  `min: many, ${LABELS}`,
  `${LABELS}, min: many`,
  `${LABELS}, min: many, taints: [${"c".repeat(60)}:NoSchedule]`,
])("in a terminal, a long line is cut around its fault, and the carets stay under it: %s", async (fields) => {
  const lines = await shown("check", `pools:\n  - { name: web, ${fields} }`);
  const at = lines.findIndex((line) => line.includes("^"));
  expect(lines[at - 1].slice(lines[at].indexOf("^"), lines[at].length)).toBe("many");
});

test("a long resource name is indented less, and stays whole", async () => {
  expect((await shown("plan --all", "")).map((line) => line.trim())).toContain(
    "kubeadm-ha-us-east-1-control-plane/AmazonEC2ContainerRegistryPullOnly",
  );
});
