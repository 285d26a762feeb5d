import { poolsOf } from "../../../../core/checks/rule.ts";
import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import type { Resource } from "../../../../core/engine/resource.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import type { Finding } from "../../../../core/util/error.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessUnasked } from "../../client/errors.ts";
import { fromList, isAdopted, kubernetesTag, ownership } from "../../client/tags.ts";
import { groupName } from "../../graph/facts.ts";
import { groupsIn } from "../../groups.ts";
import { launchTemplate } from "../../kinds/ec2/launch-template.ts";
import { instancesWhere } from "../../kinds/ec2/machine-tags.ts";
import { groupsWhere } from "../../kinds/ec2/security-group.ts";
import { where } from "../../kinds/ec2/tagging.ts";
import { allNodeGroups, nodeGroup } from "../../kinds/eks/node-group.ts";
import { getProfile } from "../../kinds/iam/instance-profile.ts";
import type { EksSpec } from "../fields.ts";
import { type Adopted, joinsClusterGroup } from "../graph/facts.ts";
import { lossesOf, securityGroupsOf, userDataOf } from "./pools.ts";
import { withTemplate } from "./read.ts";
import { BOOTSTRAP_SCRIPT } from "./user-data.ts";

// What an edit of an adopted cluster's pools would break, since the file does not know all that its nodes rest on.

export interface Edit {
  spec: EksSpec;
  adopted: Adopted;
  graph: Resource[];
  observed: readonly Live[];
}

async function firstReplacements(aws: Aws, { spec, graph, observed }: Edit): Promise<Finding[]> {
  const replaced = poolsOf(spec).flatMap(([pool, at]) => {
    const name = groupName(spec.name, pool.name);
    const old = liveOf(observed, nodeGroup).find((each) => each.name === name && isAdopted(each.props.tags));
    const getsTemplate = graph.some((each) => each.kind === launchTemplate.name && each.name === name);
    return old && getsTemplate ? { pool, at, name: old.outputs.name } : [];
  });
  const all = replaced.length > 0 ? await allNodeGroups(aws) : [];
  return gather(replaced, async ({ pool, at, name }): Promise<Finding> => {
    const group = await withTemplate(aws, all.find(({ nodegroupName }) => nodegroupName === name) ?? {});
    const rule = "adopted-pool-replaced";
    if (pool.image && pool.image === group.data?.ImageId && BOOTSTRAP_SCRIPT.test(userDataOf(group))) {
      const message = `the nodes of ${name} join by this image's bootstrap.sh, and new ones would be given only a NodeConfig for nodeadm`;
      const fix = "name an image that is built on Amazon Linux 2023, or remove this line";
      return { rule, severity: "error", path: `${at}.image`, message, fix };
    }
    const lost = lossesOf(group, spec.encryption.disks).map(([what]) => what);
    return {
      ...{ rule, severity: "warning", path: at },
      message: `the adopted node group ${name} is replaced by a group with another name, whose nodes get only what the file says`,
      ...(lost.length > 0 && { evidence: lost.map((what) => `import could not carry over ${what}`) }),
      fix: "first carry over what they need of its launch template, and of its Auto Scaling group's hooks and schedules",
    };
  });
}

/** Terraform's module gives nodes a security group of its own in the place of EKS's, and that admits only itself. */
async function cutOffPools(aws: Aws, { spec, adopted, observed }: Edit): Promise<Finding[]> {
  const running = groupsIn(observed).map(({ name }) => name);
  const coming = poolsOf(spec).filter(([{ name }]) => !running.includes(groupName(spec.name, name)));
  if (coming.length === 0) return [];
  const groups = await gather(await allNodeGroups(aws), (group) => withTemplate(aws, group));
  const ids = groups.flatMap(securityGroupsOf);
  const firewalls = ids.length > 0 ? await groupsWhere(aws, where({ "group-id": [...new Set(ids)] })) : [];
  const admits = (theirs: string[], own: string[]) =>
    theirs.some((id) => own.includes(id)) ||
    firewalls
      .flatMap(({ GroupId = "", IpPermissions = [] }) => (theirs.includes(GroupId) ? IpPermissions : []))
      .some(
        ({ IpProtocol, IpRanges = [], UserIdGroupPairs = [] }) =>
          (IpProtocol === "-1" && IpRanges.length > 0) ||
          UserIdGroupPairs.some(({ GroupId = "" }) => own.includes(GroupId)),
      );
  return coming.flatMap(([pool, at]) => {
    const own = [...pool.securityGroups, ...(joinsClusterGroup(pool, adopted) ? [adopted.clusterGroup] : [])];
    const closed = groups.find((group) => {
      const theirs = securityGroupsOf(group);
      return !admits(theirs.length > 0 ? theirs : [adopted.clusterGroup], own);
    });
    if (!closed) return [];
    const theirs = securityGroupsOf(closed).filter((id) => !observed.some((live) => live.id === id));
    return {
      ...{ rule: "pool-cut-off", severity: "error", path: at },
      message: `the security groups of ${closed.nodegroupName} admit none of this pool's, so its pods could not reach those there, such as CoreDNS`,
      fix: `give it "securityGroups: [${(theirs.length > 0 ? theirs : [adopted.clusterGroup]).join(", ")}]"`,
    };
  });
}

/** With the last managed group in a role, EKS takes that role out of aws-auth and the access entries. */
async function rolesInUse(aws: Aws, { spec, observed }: Edit): Promise<Finding[]> {
  const kept = spec.pools.flatMap(({ managed, role }) => (managed && role) || []);
  const leaving = liveOf(observed, nodeGroup).flatMap(({ props: { roleArn = "" } }) =>
    kept.includes(roleArn) || roleArn.includes(":role/slipway/") ? [] : roleArn,
  );
  if (leaving.length === 0) return [];
  const [groups, machines] = await Promise.all([
    allNodeGroups(aws),
    instancesWhere(aws, { "tag-key": kubernetesTag(aws.cluster) }),
  ]);
  const others = machines.filter(({ Tags }) => !("eks:nodegroup-name" in fromList(Tags)));
  const profiles = new Set(
    others.flatMap(({ IamInstanceProfile }) => IamInstanceProfile?.Arn?.split("/").at(-1) ?? []),
  );
  const inUse = await gather([...profiles], async (name) => {
    const { Roles = [] } = (await getProfile(aws, name).catch(unlessUnasked)) ?? {};
    return Roles.map(({ Arn }) => ({ name, arn: Arn }));
  });
  return [...new Set(leaving)]
    .filter((role) => !groups.some(({ nodeRole, tags }) => nodeRole === role && !ownership(aws, tags)))
    .flatMap((role) => {
      const names = inUse.flatMap(({ name, arn }) => (arn === role ? name : []));
      if (names.length === 0) return [];
      return {
        ...{ rule: "node-role-in-use", severity: "error", path: "pools" },
        message: `EKS stops admitting ${role} when its last managed group goes, and other nodes have it through the instance profile ${listOf(names, "and")}`,
        fix: 'keep a pool with that role, if only with "min: 0", until those nodes have gone or have another',
      };
    });
}

export const hazardsOf = async (aws: Aws, edit: Edit): Promise<Finding[]> =>
  (await Promise.all([firstReplacements, cutOffPools, rolesInUse].map((find) => find(aws, edit)))).flat();
