import { bringsOwnCni } from "../../../../core/addons/cni.ts";
import { type Ref, type Resource, ref } from "../../../../core/engine/resource.ts";
import { API_PORT, CONTROL_PLANE } from "../../../../core/kube/nodes.ts";
import { CNI_TAG, PROTECT_TAG } from "../../client/tags.ts";
import { needsAws } from "../../graph/addon-settings.ts";
import { CHOICE_TAG, writeChoice } from "../../graph/facts.ts";
import { addLogGroup } from "../../graph/logs.ts";
import { sshRules } from "../../graph/pools.ts";
import { addAddonRole, addFirewall, addRules } from "../../graph/security.ts";
import { scalingGroup } from "../../kinds/autoscaling/scaling-group.ts";
import { launchTemplate } from "../../kinds/ec2/launch-template.ts";
import { networkInterface } from "../../kinds/ec2/network-interface.ts";
import { volume } from "../../kinds/ec2/volume.ts";
import { tagNoting } from "../../passed/edits.ts";
import {
  CHOSEN_FOR_TAG,
  controlPlaneSettingsOf,
  etcdName,
  memberName,
  RANGES_TAG,
  THEIRS_TAG,
  theirsOnRecord,
  VERSION_TAG,
} from "./facts.ts";
import {
  addIdentity,
  addPieces,
  controlPlaneBoot,
  ETCD_PORTS,
  machineTagsOf,
  type Setting,
  templateProps,
} from "./machines.ts";
import { auditStatements, backupStatements, cloudControllerStatements, nodeStatements } from "./policies.ts";
import { SECURITY_TAG, sendsAudit, writeSecurity } from "./security.ts";

/** Ten times etcd's default quota, which leaves room for its log and snapshots. */
const ETCD_GIB = 20;

/** For each member an address, a disk, and a group of one that keeps a machine on them. Returns the first two. */
export function addControlPlanes(setting: Setting, balancerGroup: Resource<{ id: string }>, backups: Ref<string>) {
  const { graph, spec, facts, network, nodes } = setting;
  const { add } = graph;
  const tags = { ...graph.tags, ...spec.controlPlane.tags };
  const theirGroups = [...new Set(spec.controlPlane.securityGroups)];
  const { choice, members } = facts.controlPlane;
  const identity = addIdentity(
    setting,
    CONTROL_PLANE,
    {
      node: [
        ...nodeStatements(graph, "controlPlane", setting.keyArn),
        ...backupStatements(backups),
        ...(sendsAudit(facts.security) ? auditStatements(graph) : []),
      ],
      "cloud-controller": cloudControllerStatements(graph),
    },
    spec.controlPlane,
  );
  // Within an account, the role's trust is all the leave that the control planes need to assume it.
  for (const { kind, name } of spec.addons) {
    if (kind === "builtIn" && needsAws(name)) addAddonRole(graph, spec, name, { for: identity.roleArn });
  }
  const { group, groupId } = addFirewall(graph, CONTROL_PLANE, {
    vpcId: network.vpcId,
    description: "The control planes",
    open: [{ port: API_PORT, from: [balancerGroup] }, ...sshRules(spec.access.ssh)],
    tags: spec.controlPlane.tags,
  });
  const etcd = addRules(graph, group, [{ port: ETCD_PORTS, from: [group] }]);
  const theirs = theirsOnRecord(spec);
  const security = writeSecurity(facts.security);
  const stored = {
    [VERSION_TAG]: facts.version,
    [RANGES_TAG]: `${spec.network.podCidr} ${spec.network.serviceCidr}`,
    ...(theirs && { [THEIRS_TAG]: theirs }),
    ...(bringsOwnCni(spec) && { [CNI_TAG]: "none" }),
    ...(security && { [SECURITY_TAG]: security }),
    ...(spec.protect && { [PROTECT_TAG]: "true" }),
  };
  const nodeSettings = controlPlaneSettingsOf(spec, facts, facts.controlPlane.generation);
  const boot = controlPlaneBoot(spec, facts.version, facts.security, setting.moreFiles);
  const pieces = addPieces(setting, boot);
  const common = templateProps(setting, choice, spec.controlPlane, boot.text);
  const ready = [...network.wayOut, ...identity.ready, ...nodes.ready, ...etcd, ...addLogGroup(graph, facts.logGroup)];

  return members.map(({ zone, subnetId, address }, index) => {
    const name = memberName(spec.name, index);
    const disk = add(volume, etcdName(spec.name, index), {
      zone,
      sizeGiB: ETCD_GIB,
      key: spec.encryption.disks,
      tags: { ...tags, ...stored },
    });
    const place = {
      subnetId:
        subnetId ?? (network.controlPlaneSubnets ?? network.subnets).find((each) => each.zone === zone)?.id ?? "",
      address,
    };
    const fixed = add(
      networkInterface,
      name,
      {
        ...place,
        description: `Control plane ${index + 1} of ${spec.name}`,
        groupIds: [nodes.groupId, groupId, ...theirGroups],
        tags: { ...tags, ...tagNoting(theirGroups) },
      },
      { sources: { subnetId: "network.existing" } },
    );
    const template = add(
      launchTemplate,
      name,
      {
        ...common,
        machine: spec.controlPlane.machine,
        instanceProfile: identity.profile,
        nodeSettings,
        interfaceId: ref(fixed, "id"),
        groupIds: [],
      },
      { after: pieces },
    );
    const props = {
      min: 1,
      max: 1,
      desired: 1,
      initialSize: 1,
      zone,
      subnetIds: [],
      machines: [],
      spot: false,
      templateId: ref(template, "id"),
      templateVersion: ref(template, "version"),
      // Two machines cannot share the interface, so the group stays and its machine is replaced.
      nodeSettings: CONTROL_PLANE,
      machineTags: machineTagsOf(graph, spec.controlPlane.tags),
      tags: { ...tags, [CHOICE_TAG]: writeChoice(choice), [CHOSEN_FOR_TAG]: nodeSettings },
    };
    add(scalingGroup, name, props, { after: [disk, ...ready] });
    return { address: ref(fixed, "address"), volumeId: ref(disk, "id") };
  });
}
