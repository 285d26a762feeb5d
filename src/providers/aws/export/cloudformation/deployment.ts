import type { ExportedCluster, ManualStep, Rendering } from "../../../../core/export/exporter.ts";
import { pascalCase } from "../../../../core/export/words.ts";
import type { AwsOpen, AwsShape, StackResource } from "../exporter.ts";
import { guardCommands, guardSteps, stackName } from "./guard.ts";
import { UPDATE_FILE, updateScript } from "./update.ts";

const FILE = "tag.sh";

const TAG_STEP: ManualStep = {
  when: "after",
  text: "Tag the resources that CloudFormation cannot tag, or `slipway plan` lists their tags as changes:",
  command: `sh ${FILE}`,
};

/** Adds a script for the tags that a template cannot carry, if there are any. */
export function withTagScript(rendering: Rendering, shapes: AwsShape[]): Rendering {
  const steps = shapes.flatMap(({ untagged }) => (untagged ? `\n# ${untagged.what}\n${untagged.command}\n` : []));
  if (steps.length === 0) return rendering;
  const script = `#!/bin/sh\n# Tags what CloudFormation cannot. Run it after each deployment.\nset -e\n${steps.join("")}`;
  return {
    ...rendering,
    files: new Map([...rendering.files, [FILE, script]]),
    manualSteps: [...rendering.manualSteps, TAG_STEP],
  };
}

export const TEMPLATE_FILE = "template.yaml";

const NEXT_LINE = " \\\n  ";

const inTurn = (...commands: string[]) => commands.join(" &&\n");

/** The command that makes the stack, and what has to be at hand for it. */
export function deploymentOf(
  exported: ExportedCluster,
  resources: ReadonlyMap<string, StackResource>,
  opens: AwsOpen[],
  needsBucket: boolean,
): Pick<Rendering, "manualSteps" | "deploy"> & { scripts: [path: string, text: string][] } {
  const { cluster, region } = exported;
  const given = opens
    .filter((open) => !open.cloudformation?.pseudo && open.default === undefined)
    .map((open) => ({ ...open, name: pascalCase(open.name) }));
  const setting = ({ name, description, cloudformation: { newestImage } = {} }: AwsOpen): ManualStep => ({
    when: "before",
    text: `Set $${name}${description.startsWith("The ") ? ` to t${description.slice(1)}` : `. ${description}`}${newestImage ? ":" : "."}`,
    command:
      newestImage &&
      `${name}=$(aws ssm get-parameter --region ${region} --query Parameter.Value --output text${NEXT_LINE}--name ${newestImage})`,
  });
  const bucket: ManualStep = {
    when: "before",
    text: "Set $Bucket to an S3 bucket of yours: a template of this size has to go through one.",
  };
  const command = (template: string) =>
    [
      `aws cloudformation deploy --region ${region} --stack-name ${stackName(cluster)}`,
      `--template-file ${template} --capabilities CAPABILITY_NAMED_IAM`,
      ...(needsBucket ? ['--s3-bucket "$Bucket"'] : []),
    ].join(NEXT_LINE);
  const script = updateScript(exported, resources, command(TEMPLATE_FILE));
  const byScript = `${needsBucket ? 'Bucket="$Bucket" ' : ""}sh ${UPDATE_FILE}`;
  const why =
    " Its script keeps the sizes that an autoscaler has set, and gives a managed group a new launch template in a step of its own, as EKS demands.";
  const update: ManualStep = {
    when: "change",
    text: `An update sets the guard first. It keeps the parameters that it is not given, and has to be able to roll back.${script ? why : ""}`,
    command: inTurn(...guardCommands(exported), script ? byScript : command(TEMPLATE_FILE)),
  };
  const overrides = given.map(({ name }, index) => `${index === 0 ? "--parameter-overrides" : " "} ${name}="$${name}"`);
  return {
    scripts: script ? [[UPDATE_FILE, script]] : [],
    manualSteps: [
      ...given.map(setting),
      ...(needsBucket ? [bucket] : []),
      update,
      ...guardSteps(exported, TEMPLATE_FILE, command),
    ],
    // A rollback would end the machines that can say why they failed.
    deploy: inTurn(
      [command(TEMPLATE_FILE), "--disable-rollback", ...overrides].join(NEXT_LINE),
      ...guardCommands(exported),
    ),
  };
}
