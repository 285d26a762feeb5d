import { execFileSync } from "node:child_process";
import { CompositeEngine, TemplateContent } from "@aws/cloudformation-validate";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { refusal } from "../support/operations.ts";
import { exported, manyFiles, STORIES } from "./support/files.ts";

/** Warnings about a zone, an ARN or a statement that the cluster file itself names. */
const FROM_THE_FILE = ["W2512", "W3010", "W9002", "W9013"];

test("the stories and random files pass AWS's validator", async () => {
  const engine = new CompositeEngine();
  const complaints = new Set();
  for (const fields of (await manyFiles(8, 2)).filter(({ target }) => target !== "aks")) {
    const { files } = await exported(fields, "cloudformation");
    const { diagnostics } = engine.validateTemplate(new TemplateContent(files["template.yaml"], "template.yaml"), {
      pseudoParameterOverrides: { region: fields.region },
    });
    for (const { ruleId, message } of diagnostics)
      if (!ruleId.startsWith("I") && !FROM_THE_FILE.includes(ruleId)) complaints.add(`${ruleId} ${message}`);
  }
  engine.free();
  expect([...complaints]).toEqual([]);
});

test("the deploy command pins each image, so that no update replaces machines unasked", async () => {
  const { files, deploy, chores } = await exported(STORIES[1], "cloudformation");
  const { Resources, Conditions } = parse(files["template.yaml"]);
  const [isPinned, { Ref: pin }] = Resources.PoolOneLaunchTemplate.Properties.LaunchTemplateData.ImageId["Fn::If"];
  expect(Conditions[isPinned]).toEqual({ "Fn::Not": [{ "Fn::Equals": [{ Ref: pin }, ""] }] });
  expect(deploy).toContain(`--parameter-overrides ${pin}="$${pin}"`);
  expect(chores[0].command).toMatch(new RegExp(`^${pin}=.*get-parameter.*/aws/service/eks/optimized-ami/`, "s"));
});

test("a template goes through a bucket only if it has to, and is refused beyond CloudFormation's limits", async () => {
  for (const story of STORIES.slice(0, 2)) {
    const { files, deploy } = await exported(story, "cloudformation");
    expect(deploy.includes("--s3-bucket")).toBe(Buffer.byteLength(files["template.yaml"]) > 51_200);
  }
  const ingress = Array.from({ length: 50 }, (_, index) => ({ port: 8000 + index, from: ["10.0.0.0/8"] }));
  const pools = Array.from({ length: 10 }, (_, index) => ({ name: `pool${index}`, ingress }));
  expect(await refusal(exported({ ...STORIES[1], pools }, "cloudformation"))).toMatchObject({
    rule: "template-too-large",
    message: expect.stringContaining("resources"),
  });
});

test("one script tags what a template cannot, and users' tags stay text in it", async () => {
  const note = "a b=c:d";
  const { files, chores } = await exported({ ...STORIES[1], tags: { note } }, "cloudformation");
  expect(chores.filter(({ when }) => when === "after")).toMatchObject([{ command: "sh tag.sh" }]);
  const recording = `aws() { printf '%s\\n' "$@"; }\n${files["tag.sh"]}`;
  const words = execFileSync("sh", ["-c", recording], { encoding: "utf8" }).split("\n");
  expect(words).toEqual(expect.arrayContaining(["create-tags", "tag-instance-profile"]));
  const tags = words.filter((_, index) => words[index - 1] === "--tags").map((word) => JSON.parse(word));
  expect(tags).toEqual(Array(2).fill(expect.arrayContaining([{ Key: "note", Value: note }])));
});

test("other tags leave the key pair as it is, since CloudFormation would have to replace it", async () => {
  const keyWith = async (tags) => {
    const { files } = await exported({ ...STORIES[0], tags }, "cloudformation");
    expect(files["tag.sh"]).toMatch(new RegExp(`describe-key-pairs.*"Value":"${tags.team}"`));
    return parse(files["template.yaml"]).Resources.SshKeyPair.Properties;
  };
  expect(await keyWith({ team: "one" })).toEqual(await keyWith({ team: "two", more: "yes" }));
});
