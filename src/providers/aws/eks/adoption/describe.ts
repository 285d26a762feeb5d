import type { Cluster } from "@aws-sdk/client-eks";
import { type Description, importChoice, type Note, notImported } from "../../../../core/adoption/running.ts";
import { BUILT_IN_ADDONS } from "../../../../core/spec/spec.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { EVERYONE } from "../../../../core/util/cidr.ts";
import { failure } from "../../../../core/util/error.ts";
import { SECRET_NAME, withoutSecrets } from "../../../../core/util/secrets.ts";
import { SELF_MANAGED } from "../../catalog/eks-addons.ts";
import type { Aws } from "../../client/aws.ts";
import { CLUSTER_TAG } from "../../client/tags.ts";
import { tableOf } from "../../kinds/ec2/route-table.ts";
import { flatten, parseConfiguration, unflatten } from "../../kinds/eks/addon-configuration.ts";
import { logTypesIn } from "../../kinds/eks/cluster-security.ts";
import { isRunning } from "../../kinds/eks/common.ts";
import { leadEverywhere, routesOut } from "../../resolve/vpc.ts";
import { ADOPTED_NAMES } from "../fields.ts";
import { CLUSTER_ADMIN, POLICIES } from "../graph/access.ts";
import { CNI_ACCOUNT } from "../service-accounts.ts";
import { teamsTags } from "./owner.ts";
import { diskKeyOf, groupsByPool, poolsOf } from "./pools.ts";
import type { Running } from "./read.ts";

const some = <T>(list: T[]) => (list.length > 0 ? list : undefined);

function obstacleTo(cluster: Cluster): [why: string, fix: string] | undefined {
  const { name = "", tags = {}, status, kubernetesNetworkConfig, outpostConfig, connectorConfig } = cluster;
  const move = "make a new cluster with `slipway init`, and move the workloads";
  if (CLUSTER_TAG in tags) return ["it is Slipway's already", "use the file that it has"];
  if (!isRunning(cluster)) return [`it is ${status}`, "try again once it is ACTIVE"];
  if (!ADOPTED_NAMES.test(name))
    return ["a file's name has at most 63 characters, and ends in a letter or a digit", move];
  if (kubernetesNetworkConfig?.ipFamily === "ipv6") return ["its pods have IPv6, and Slipway's nodes only IPv4", move];
  return outpostConfig || connectorConfig ? ["its control plane does not run in the region", move] : undefined;
}

export function requireAdoptable(cluster: Cluster): void {
  const [why, fix = ""] = obstacleTo(cluster) ?? [];
  if (why)
    throw failure({ rule: "cannot-adopt", message: `the cluster ${cluster.name} cannot be adopted: ${why}`, fix });
}

/** The control plane's subnets are named apart only where no node is in them. */
function networkOf(running: Running) {
  const { resourcesVpcConfig: { vpcId, subnetIds: ofControlPlane = [] } = {} } = running.cluster;
  const ofNodes = [...new Set([...groupsByPool(running).values()].flatMap(({ subnets = [] }) => subnets))];
  const isApart = ofNodes.length > 0 && !ofNodes.some((id) => ofControlPlane.includes(id));
  if (isApart) return { vpcId, subnetIds: ofNodes, controlPlaneSubnetIds: ofControlPlane };
  // No node could join from a subnet that has no way out. The control plane stays in it all the same.
  const usable = ofControlPlane.filter((id) => leadEverywhere(routesOut(tableOf(id, running.vpc.tables))));
  const subnetIds = [...new Set([...usable, ...ofNodes])];
  return { vpcId, subnetIds: subnetIds.length > 0 ? subnetIds : ofControlPlane };
}

type Person = Running["people"][number];

/** Its lines in `access`. Undefined if they could not say all that it may do. */
function rightsOf({ principalArn: principal = "", policies, kubernetesGroups = [] }: Person) {
  // EKS's own services get their entries, and their policies, from EKS.
  if (principal.includes(":role/aws-service-role/")) return { admins: [], users: [] };
  const grants = policies.map(({ policyArn = "", accessScope }) => ({
    policy: policyArn.split("/").at(-1),
    namespaces: some(accessScope?.namespaces ?? []),
  }));
  const [first] = grants;
  if (grants.length === 1 && first?.policy === CLUSTER_ADMIN && !first.namespaces) {
    return { admins: [principal], users: [] };
  }
  const rows = grants.map(({ policy, namespaces }) => {
    const [role] = Object.entries(POLICIES).find(([, name]) => name === policy) ?? [];
    return { principal, role, namespaces };
  });
  if (rows.some(({ role }) => !role) || rows.length + kubernetesGroups.length === 0) return undefined;
  const [row = { principal }, ...others] = rows;
  return { admins: [], users: [{ ...row, groups: some(kubernetesGroups) }, ...others] };
}

/** A built-in of the same name would bring a role and settings of Slipway's. */
const isListable = ({ addonName = "" }: Running["addons"][number]) =>
  addonName === "metrics-server" || !BUILT_IN_ADDONS.some((name) => name === addonName);

/** The file would make the CNI's association a part of its add-on, which restarts it. */
const isPlain = ({ targetRoleArn, serviceAccount }: Running["identities"][number]) =>
  !targetRoleArn && serviceAccount !== CNI_ACCOUNT.serviceAccount;

/** What no file can describe. */
export function* leftRunning(running: Running): Iterable<Note> {
  const { cluster, groups, selfManaged, profiles, providers, looseMachines, addons, people, identities } = running;
  const left = (part: string, fix: string) => notImported(part, "it is left running as it is", fix);
  const working = [...groupsByPool(running).values()];
  for (const { nodegroupName, status } of groups.filter((group) => !working.includes(group))) {
    yield left(`the node group ${nodegroupName}, which is ${status},`, "delete it, and add a pool in its place");
  }
  for (const { AutoScalingGroupName: name } of selfManaged) {
    yield left(`the self-managed group ${name}`, "upgrade it yourself; or add a pool, and then drain and delete it");
  }
  if (!profiles) yield left("any Fargate profile", "to have them listed, allow eks:ListFargateProfiles");
  for (const name of profiles ?? []) {
    yield left(`the Fargate profile ${name}`, "keep it; or list its pods in aws.fargate, and then delete it");
  }
  if (!providers) yield left("any identity provider", "to have them listed, allow eks:ListIdentityProviderConfigs");
  for (const { name } of providers ?? []) {
    yield left(`the identity provider ${name}`, "its users still sign in; go on managing it as you do now");
  }
  if (cluster.computeConfig?.enabled) yield left("Auto Mode", "to manage it in the file, write aws.autoMode");
  if (looseMachines.length > 0) {
    yield left("whatever launches nodes outside any group, such as Karpenter,", "go on managing it as you do now");
  }
  for (const { addonName } of addons.filter((each) => !isListable(each))) {
    yield left(`the add-on ${addonName}`, "upgrade it yourself; or delete it, and list the built-in of that name");
  }
  for (const { principalArn } of people.filter((each) => !rightsOf(each))) {
    yield left(
      `the access entry of ${principalArn}`,
      "access.users has only the roles view, edit and admin, and groups",
    );
  }
  for (const { namespace, serviceAccount } of identities.filter((each) => !isPlain(each))) {
    yield left(`the Pod Identity of ${namespace}/${serviceAccount}`, "go on managing it as you do now");
  }
}

function* choicesFor({ cluster, addons }: Running): Iterable<Note> {
  const own = SELF_MANAGED.filter((name) => !addons.some(({ addonName }) => addonName === name));
  if (own.length > 0 && !cluster.computeConfig?.enabled) {
    const message = `EKS does not manage ${listOf(own, "or")} here, so Slipway neither installs nor upgrades that`;
    yield importChoice(
      "addons",
      message,
      "to have EKS take one over, list it in addons after adoption, with its settings as values",
    );
  }
  if (cluster.accessConfig?.authenticationMode !== "API") {
    const message = "the ConfigMap aws-auth goes on admitting whom it lists, and the file does not show them";
    yield importChoice(
      "access",
      message,
      "to manage them in the file, add them to access.admins, or with all their groups to access.users: an entry overrides aws-auth",
    );
  }
  if (!cluster.resourcesVpcConfig?.endpointPrivateAccess) {
    const message = "nodes reach the API by its public endpoint, unlike on a new cluster; Slipway keeps that setting";
    yield importChoice(
      "access.api",
      message,
      "an edit of access.api turns the private endpoint on, and opens it to the VPC",
    );
  }
}

function passedOf({ resourcesVpcConfig, upgradePolicy, zonalShiftConfig, ...cluster }: Cluster) {
  const { controlPlaneScalingConfig: scaling, remoteNetworkConfig: remote } = cluster;
  return {
    resourcesVpcConfig: { securityGroupIds: some(resourcesVpcConfig?.securityGroupIds ?? []) },
    upgradePolicy: upgradePolicy?.supportType === "STANDARD" ? upgradePolicy : undefined,
    zonalShiftConfig: zonalShiftConfig?.enabled ? zonalShiftConfig : undefined,
    controlPlaneScalingConfig: scaling?.tier === "standard" ? undefined : scaling,
    remoteNetworkConfig: remote?.remoteNodeNetworks?.length ? remote : undefined,
  };
}

/** In a list of variables, the name that tells of a secret is itself a value. */
function holdsSecret([path, value]: [string, unknown]): boolean {
  const text = JSON.stringify(value);
  const names = Array.isArray(value) ? value.map((item) => Object(item).name) : [];
  const own = typeof value === "string" && value !== "" ? JSON.parse(path).slice(-1) : [];
  return [...own, ...names].some((name) => SECRET_NAME.test(name ?? "")) || withoutSecrets(text) !== text;
}

/** A setting that the file lacks stays in EKS, so none that may be a secret has to be in it. */
function addonOf({ addonName: name, configurationValues }: Running["addons"][number]) {
  const all = [...flatten(parseConfiguration(configurationValues))];
  const plain = all.filter((setting) => !holdsSecret(setting));
  const notes = all.filter(holdsSecret).map(([path]) => {
    const setting = `the value ${JSON.parse(path).join(".")} of the add-on ${name}`;
    return notImported(setting, "it looks like a secret", "nothing is needed: it stays in EKS");
  });
  return { entry: plain.length > 0 ? { name, values: unflatten(new Map(plain)) } : name, notes };
}

export function describeRunning({ account, region }: Aws, running: Running): Description {
  const { cluster, addons, people, identities } = running;
  const { endpointPublicAccess = true, publicAccessCidrs = [EVERYONE] } = cluster.resourcesVpcConfig ?? {};
  const existing = networkOf(running);
  const tags = teamsTags(cluster.tags);
  const { pools, notes } = poolsOf(running, { subnetIds: existing.subnetIds, tags });
  const rights = people.flatMap((person) => rightsOf(person) ?? []);
  // With a version, the file would ask for the upgrade of pools that are behind.
  const isLevel = [...groupsByPool(running).values()].every((group) => group.version === cluster.version);
  const listed = addons.filter(isListable).map(addonOf);
  const fields = {
    name: cluster.name,
    target: "eks",
    region,
    version: isLevel ? cluster.version : undefined,
    protect: true,
    tags,
    logs: { types: some(logTypesIn(cluster.logging)) },
    encryption: { secrets: cluster.encryptionConfig?.[0]?.provider?.keyArn, disks: diskKeyOf(running) },
    network: { existing, serviceCidr: cluster.kubernetesNetworkConfig?.serviceIpv4Cidr },
    access: {
      api: endpointPublicAccess
        ? { allow: `${publicAccessCidrs}` === EVERYONE ? undefined : publicAccessCidrs }
        : { public: false },
      admins: some(rights.flatMap(({ admins }) => admins)),
      users: some(rights.flatMap(({ users }): object[] => users)),
    },
    controlPlane: { role: cluster.roleArn },
    pools,
    addons: some(listed.map(({ entry }) => entry)),
    identities: some(
      identities.filter(isPlain).map(({ namespace, serviceAccount, roleArn }) => ({
        serviceAccount: `${namespace}/${serviceAccount}`,
        role: roleArn,
      })),
    ),
    aws: { account, cluster: passedOf(cluster) },
  };
  return {
    title: `the EKS cluster ${cluster.name} (account ${account}, ${region})`,
    fields,
    notes: [...leftRunning(running), ...notes, ...listed.flatMap((each) => each.notes), ...choicesFor(running)],
  };
}
