import { type DeferredValue, isOpen, piecesOf, placeholder } from "../../../../core/export/deferred-value.ts";
import { GUARDED, keepReason } from "../../../../core/export/exporter.ts";
import { block, call, fromApi, raw, template } from "../../../../core/export/terraform/hcl.ts";
import { snakeCase, unlessEmpty } from "../../../../core/export/words.ts";
import { fromList, PROTECT_TAG } from "../../client/tags.ts";
import { packUserData } from "../../ec2/bootstrap/stored-files.ts";
import { retention } from "../../export/cloudformation/guard.ts";
import { type AwsExporters, ec2Tags, tagArgument } from "../../export/exporter.ts";
import { descriptionOf, withPassedData } from "../../passed/launch-template.ts";
import { dataOf } from "./launch-data.ts";

const EXTENSIONS: [start: string, extension: string][] = [
  ["#cloud-config", "yaml"],
  ["MIME", "mime"],
  ["<powershell>", "ps1"],
  ["", "toml"],
];

const variableOf = (deferred: DeferredValue) => snakeCase(isOpen(deferred) ? deferred.name : deferred.output);

/** A file that people can read, and the expression that makes user data of it. */
function userDataFile(name: string, text: string, packed: boolean | undefined) {
  if (!text) return {};
  const holes = piecesOf(text).filter((piece) => typeof piece !== "string");
  const [, extension] = EXTENSIONS.find(([start]) => text.startsWith(start)) ?? [];
  const path = `user-data/${name}.${extension}${holes.length > 0 ? ".tftpl" : ""}`;
  const place = raw(`"\${path.module}/${path}"`);
  const values = Object.fromEntries(holes.map((deferred) => [variableOf(deferred), placeholder(deferred)]));
  const [read, content] =
    holes.length > 0 ? [call("templatefile", place, values), template(text, variableOf)] : [call("file", place), text];
  return { expression: call(packed ? "base64gzip" : "base64encode", read), file: [path, content] as [string, string] };
}

/** gzip's header names the system that wrote it. */
const UNKNOWN_SYSTEM = { offset: 9, value: 0xff };

function stackUserData(text: string, packed: boolean | undefined) {
  if (!packed) return text ? { "Fn::Base64": text } : undefined;
  const bytes = packUserData(text);
  bytes[UNKNOWN_SYSTEM.offset] = UNKNOWN_SYSTEM.value;
  return bytes.toString("base64");
}

const TEMPLATE_RENAMES = {
  SecurityGroupIds: "vpc_security_group_ids",
  Groups: "security_groups",
  SecondaryPrivateIpAddressCount: "ipv4_address_count",
  LicenseSpecifications: "license_specification",
};

export const machineExporters = {
  launchTemplate(props, it) {
    const { tags, Tags } = ec2Tags(it, props.tags);
    const ours = dataOf(it, it.name, { ...props, userData: [], packed: false });
    const { TagSpecifications = [], ...data } = withPassedData(ours, props.passed);
    const description = descriptionOf(ours, props.passed);
    const text = props.userData.join("");
    // All control planes boot the same.
    const { expression, file } = userDataFile(props.interfaceId ? "control_plane" : it.label, text, props.packed);
    const atLaunch = {
      for_each: TagSpecifications.map(({ ResourceType }) => ResourceType),
      content: block({ resource_type: raw("tag_specifications.value"), tags: fromList(TagSpecifications[0]?.Tags) }),
    };
    const settings = fromApi({ ...data, UserData: expression }, TEMPLATE_RENAMES);
    return {
      topic: "nodes",
      terraform: {
        type: "aws_launch_template",
        body: { name: it.name, description, ...settings, dynamic: block(atLaunch, "tag_specifications"), tags },
        attributes: { version: "latest_version" },
        file,
      },
      cloudformation: {
        type: "AWS::EC2::LaunchTemplate",
        properties: {
          LaunchTemplateName: it.name,
          VersionDescription: description,
          LaunchTemplateData: { ...data, UserData: stackUserData(text, props.packed), TagSpecifications },
          TagSpecifications: [{ ResourceType: "launch-template", Tags }],
        },
        attributes: { version: "LatestVersionNumber" },
      },
    };
  },

  networkInterface({ subnetId, address, description, groupIds, ...props }, it) {
    const { tags, Tags } = ec2Tags(it, props.tags);
    return {
      topic: "nodes",
      terraform: {
        type: "aws_network_interface",
        body: { description, subnet_id: subnetId, private_ips: address && [address], security_groups: groupIds, tags },
        attributes: { address: "private_ip" },
        // etcd knows its members by these addresses.
        lifecycle: { keep: GUARDED },
      },
      cloudformation: {
        type: "AWS::EC2::NetworkInterface",
        properties: {
          Description: description,
          SubnetId: subnetId,
          PrivateIpAddress: address,
          GroupSet: groupIds,
          Tags,
        },
        attributes: { address: "PrimaryPrivateIpAddress" },
      },
    };
  },

  keyPair({ publicKey, ...props }, it) {
    const { tags } = ec2Tags(it, props.tags);
    const ask = `aws ec2 describe-key-pairs --region ${it.region} --key-names ${it.name} --output text`;
    return {
      topic: "security",
      label: "ssh",
      terraform: {
        type: "aws_key_pair",
        body: { key_name: it.name, public_key: publicKey, tags },
        attributes: { name: "key_name" },
        id: it.name,
        lifecycle: { ignore: { public_key: it.live && "An import cannot read the key back." } },
      },
      cloudformation: {
        type: "AWS::EC2::KeyPair",
        // Without the file's tags: another would replace it, and CloudFormation refuses that of what has a name.
        properties: { KeyName: it.name, PublicKeyMaterial: publicKey, Tags: ec2Tags(it, {}).Tags },
      },
      untagged: unlessEmpty(props.tags) && {
        what: "The SSH key",
        command: `aws ec2 create-tags --region ${it.region} --resources "$(${ask} --query 'KeyPairs[0].KeyPairId')" --tags ${tagArgument(tags)}`,
      },
    };
  },

  volume({ zone, sizeGiB, key, ...props }, it) {
    const { tags, Tags } = ec2Tags(it, props.tags);
    const request = { AvailabilityZone: zone, Size: sizeGiB, VolumeType: "gp3", Encrypted: true, KmsKeyId: key };
    const protect = PROTECT_TAG in tags;
    return {
      topic: "storage",
      terraform: {
        type: "aws_ebs_volume",
        body: { ...fromApi(request, { VolumeType: "type" }), tags },
        lifecycle: { keep: keepReason(protect) },
      },
      cloudformation: {
        type: "AWS::EC2::Volume",
        properties: { ...request, Tags },
        policies: retention(protect),
      },
    };
  },
} satisfies Partial<AwsExporters>;
