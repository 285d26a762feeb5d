import type { RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import {
  CreateLaunchTemplateCommand,
  CreateLaunchTemplateVersionCommand,
  DeleteLaunchTemplateCommand,
  DescribeLaunchTemplateVersionsCommand,
  type LaunchTemplate,
  paginateDescribeLaunchTemplates,
  type ResponseLaunchTemplateData,
} from "@aws-sdk/client-ec2";
import { risksWhere } from "../../../../core/engine/kind.ts";
import { FREE } from "../../../../core/plan/meters.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { oncePerLook } from "../../../../core/util/look.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { allPages } from "../../client/reading.ts";
import { DISK_KEY_TAG, fromList, ofCluster, TAGS } from "../../client/tags.ts";
import {
  descriptionOf,
  lessPassedData,
  livePassedData,
  PASSED_DATA,
  withPassedData,
} from "../../passed/launch-template.ts";
import { inEc2 } from "../../permissions/grants.ts";
import { explainNodeSettings } from "../autoscaling/machines.ts";
import { profileId } from "../iam/instance-profile.ts";
import { anyOrder, EC2_LAG, madeAlready, taggedKind } from "../kind.ts";
import { dataOf, diskKeyOf, mergedData, type Props, propsOf } from "./launch-data.ts";
import { ec2Tagger, type Filters, tagged, where } from "./tagging.ts";

export const templatesWhere = (aws: Aws, filters: Filters) =>
  allPages(paginateDescribeLaunchTemplates({ client: aws.ec2 }, filters), (page) => page.LaunchTemplates);

async function versionAt({ ec2 }: Aws, LaunchTemplateId: string | undefined, version: string) {
  const request = new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId, Versions: [version] });
  const [found] = (await ec2.send(request)).LaunchTemplateVersions ?? [];
  const whole = (found?.LaunchTemplateData ?? {}) as RequestLaunchTemplateData;
  const data = lessPassedData(whole, found?.VersionDescription) as ResponseLaunchTemplateData;
  return { data, passed: livePassedData(whole, found?.VersionDescription) };
}

/** Less what a file passed. */
export const dataAt = oncePerLook(
  async (aws: Aws, id: string | undefined, version: string) => (await versionAt(aws, id, version)).data,
);

type Item = LaunchTemplate & Partial<Awaited<ReturnType<typeof versionAt>>>;

export interface LaunchTemplateOutputs {
  id: string;
  version: string;
}

/** An edit adds a version. Groups name theirs by number, so it reaches no machine by itself. */
export const launchTemplate = taggedKind<Item, Props, LaunchTemplateOutputs>({
  name: "aws.launch-template",
  seconds: 1,
  fields: {
    imageId: "update",
    instanceProfile: "update",
    keyName: "update",
    machine: "update",
    interfaceId: "update",
    tenancy: "update",
    hostnames: "update",
    nodeSettings: "update",
    packed: "update",
    groupIds: anyOrder("update"),
    disks: anyOrder("update"),
    diskKey: "update",
    metadata: "update",
    userData: { effect: "update", same: (wanted, live) => wanted.join("") === live?.join("") },
    machineTags: TAGS,
    passed: PASSED_DATA.rule,
  },
  usage: FREE,
  explain: (all, ...props) => explainNodeSettings(PASSED_DATA.explain(all), ...props),
  permissions: inEc2("launch-template", {
    find: "DescribeLaunchTemplates DescribeLaunchTemplateVersions DescribeInstances DescribeVolumes DescribeNetworkInterfaces",
    create: "CreateLaunchTemplate",
    later: "CreateLaunchTemplateVersion DeleteLaunchTemplate",
  }),
  risks: ({ action, live, wanted }) =>
    risksWhere({
      disruption: action === "replace" || action === "delete",
      exposure: (wanted.metadata?.hops ?? 0) > (live?.props.metadata?.hops ?? Infinity),
    }),
  outputsChangedByUpdate: ["version"],
  tolerates: [...EC2_LAG, madeAlready(/^InvalidLaunchTemplateName\.AlreadyExists/)],
  tagger: ec2Tagger,
  list: async (aws) =>
    gather(await templatesWhere(aws, ofCluster(aws)), async (template) => {
      // EKS launches from a copy, which may carry our tags.
      if ("eks:nodegroup-name" in fromList(template.Tags)) return undefined;
      const latest = await versionAt(aws, template.LaunchTemplateId, `${template.LatestVersionNumber}`).catch(
        unlessAbsent,
      );
      return latest && { ...template, ...latest };
    }),
  async holder(aws, name) {
    const [template] = await templatesWhere(aws, where({ "launch-template-name": name }));
    return template && fromList(template.Tags);
  },
  read: ({ LaunchTemplateId: id = "", LatestVersionNumber, Tags, data = {}, passed }) => ({
    id,
    props: {
      ...propsOf(data),
      diskKey: DISK_KEY_TAG in fromList(Tags) ? diskKeyOf(data) : undefined,
      passed,
      tags: fromList(Tags),
    },
    outputs: { id, version: `${LatestVersionNumber}` },
    // The machines hold these, and their group holds the template.
    uses: [
      ...(data.SecurityGroupIds ?? []),
      profileId(data.IamInstanceProfile?.Name),
      data.NetworkInterfaces?.[0]?.NetworkInterfaceId ?? "",
    ],
  }),
  async create(aws, props, creation) {
    const ours = dataOf(aws, creation.name, props);
    const request = new CreateLaunchTemplateCommand({
      LaunchTemplateName: creation.name,
      LaunchTemplateData: withPassedData(ours, props.passed),
      VersionDescription: descriptionOf(ours, props.passed),
      ClientToken: crypto.randomUUID(),
      ...tagged("launch-template", creation),
    });
    return (await aws.ec2.send(request)).LaunchTemplate ?? {};
  },
  async update(aws, { id, name }, props, { changed }) {
    if (changed.every((field) => field === "tags")) return undefined;
    const ours = dataOf(aws, name, props);
    const request = {
      LaunchTemplateId: id,
      LaunchTemplateData: withPassedData(
        mergedData(ours, await dataAt(aws, id, "$Latest"), changed.includes("diskKey")),
        props.passed,
      ),
      VersionDescription: descriptionOf(ours, props.passed),
      ClientToken: crypto.randomUUID(),
    };
    const { LaunchTemplateVersion } = await aws.ec2.send(new CreateLaunchTemplateVersionCommand(request));
    return { version: `${LaunchTemplateVersion?.VersionNumber}` };
  },
  async delete({ ec2 }, { id }) {
    await ec2.send(new DeleteLaunchTemplateCommand({ LaunchTemplateId: id })).catch(unlessAbsent);
  },
});
