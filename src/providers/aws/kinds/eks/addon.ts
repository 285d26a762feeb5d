import { isDeepStrictEqual } from "node:util";
import {
  type Addon,
  CreateAddonCommand,
  DeleteAddonCommand,
  DescribeAddonCommand,
  paginateDescribeAddonVersions,
  paginateListAddons,
  UpdateAddonCommand,
} from "@aws-sdk/client-eks";
import minor from "semver/functions/minor.js";
import rsort from "semver/functions/rsort.js";
import { type Found, IN_THE_NAME, type Proposal, risksWhere } from "../../../../core/engine/kind.ts";
import { FREE } from "../../../../core/plan/meters.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { CORE_ADDONS, KNOWN_EKS_ADDONS, knownAddon, NODE_ADDONS, SELF_MANAGED } from "../../catalog/eks-addons.ts";
import type { Aws } from "../../client/aws.ts";
import { gaveUp, unlessAbsent } from "../../client/errors.ts";
import { allPages } from "../../client/reading.ts";
import { isAdopted, type Tags } from "../../client/tags.ts";
import { awaitAws, underWay } from "../../client/waiting.ts";
import { POLICY_SETTING } from "../../eks/network-policy.ts";
import { PASS_ROLE, partOfCluster } from "../../permissions/grants.ts";
import { taggedKind } from "../kind.ts";
import { type Configuration, parseConfiguration, withEdits } from "./addon-configuration.ts";
import {
  awaitUpdate,
  childrenOf,
  deleteOnce,
  describeCluster,
  EKS_LAG,
  eksTagger,
  inOurCluster,
  issuesOf,
  THE_CLUSTER,
  THE_NODES,
} from "./common.ts";
import { describeAssociation, releaseAccount } from "./pod-identity.ts";

/** Without a name, all that EKS offers. */
export function offeredAddons({ eks }: Aws, addonName: string | undefined, kubernetesVersion: string | undefined) {
  return allPages(
    paginateDescribeAddonVersions({ client: eks }, { addonName, kubernetesVersion }),
    (page) => page.addons,
  );
}

export const addonOffers = async (aws: Aws, addonName: string, kubernetesVersion: string | undefined) =>
  (await offeredAddons(aws, addonName, kubernetesVersion)).flatMap(({ addonVersions = [] }) => addonVersions);

/** The newest offer of each minor version between these two, in the order that leads from the one to the other. */
async function versionsBetween(aws: Aws, addonName: string, from: string, to: string): Promise<string[]> {
  const offers = await addonOffers(aws, addonName, (await describeCluster(aws))?.version);
  const between = rsort(offers.flatMap(({ addonVersion }) => addonVersion ?? []))
    .filter((version) => (minor(version) - minor(from)) * (minor(version) - minor(to)) < 0)
    .filter((version, _, newestFirst) => version === newestFirst.find((each) => minor(each) === minor(version)));
  return minor(from) < minor(to) ? between.reverse() : between;
}

export interface AddonIdentity {
  serviceAccount: string;
  roleArn: string;
}

interface Props {
  cluster: string;
  /** Absent: EKS's default for a new one, and whatever one that exists has. */
  version?: string;
  configuration: Configuration;
  identities?: AddonIdentity[];
  /** The role that EKS names on its service account. One that others gave it does not count. */
  irsaRole?: string;
  /** Where EKS puts its service accounts. Default: kube-system. */
  namespace?: string;
  /** Only read. EKS may report the settings of an update that failed. */
  updateFailed?: boolean;
  tags: Tags;
}

/** On an add-on whose role for IRSA is the file's, so that it goes when it leaves the file. */
export const IRSA_TAG = "slipway-irsa";

type Item = Addon & Pick<Props, "identities">;

/** It cannot be healthy before there are nodes, so nothing waits for it, and it stops before the nodes do. */
export const needsNodes = (name = ""): boolean => !NODE_ADDONS.includes(name);

/** These have no CRDs, whose objects would go with them. */
const HOLD_NO_DATA = [...CORE_ADDONS, "aws-ebs-csi-driver", "metrics-server", "external-dns"];

const isNeededByOthers = (name = "") => KNOWN_EKS_ADDONS.some((other) => knownAddon(other).needs === name);

/** In an adopted cluster, EKS's add-on takes the place of one that may have been edited. */
const overwritesOwn = (name: string, observed: Proposal["observed"]) =>
  SELF_MANAGED.includes(name) && observed.some(({ props }: Found<{ tags: Tags }>) => isAdopted(props.tags));

const byAccount = (identities: AddonIdentity[] = []) =>
  Object.fromEntries(identities.map(({ serviceAccount, roleArn }) => [serviceAccount, roleArn]));

export const describeAddon = async ({ eks, cluster: clusterName }: Aws, addonName: string) =>
  (await eks.send(new DescribeAddonCommand({ clusterName, addonName })).catch(unlessAbsent))?.addon;

/** Also those that others made. */
export const allAddons = (aws: Aws): Promise<Addon[]> =>
  childrenOf(
    aws,
    (clusterName) => allPages(paginateListAddons({ client: aws.eks }, { clusterName }), (page) => page.addons),
    describeAddon,
  );

async function withIdentity(aws: Aws, addon: Addon): Promise<Item> {
  const identities = await gather(addon.podIdentityAssociations ?? [], async (arn) => {
    const { serviceAccount, roleArn } = (await describeAssociation(aws, arn.replace(/.*\//, ""))) ?? {};
    return serviceAccount && roleArn ? { serviceAccount, roleArn } : undefined;
  });
  return { ...addon, identities };
}

export const enforces = ({ configuration }: Partial<Props> = {}): boolean =>
  `${configuration?.[POLICY_SETTING]}` === "true";

const isBusy = ({ status }: Addon) => status === "CREATING" || status === "UPDATING";

const whyBroken = (addon: Addon) =>
  /^(CREATE_FAILED|DELET)/.test(addon.status ?? "") ? (issuesOf(addon) ?? `it is ${addon.status}`) : undefined;

export async function whyUnhealthy(aws: Aws, name: string): Promise<string | undefined> {
  const found = await describeAddon(aws, name);
  if (!found) return "it was deleted";
  const broken = whyBroken(found);
  if (broken) throw gaveUp(`the add-on ${name} failed: ${broken}`);
  return found.status === "ACTIVE" ? undefined : (issuesOf(found) ?? `it is ${found.status}`);
}

const settingsOf = (addonName: string, { cluster, version, configuration, irsaRole }: Props) =>
  ({
    clusterName: cluster,
    addonName,
    addonVersion: version,
    configurationValues: JSON.stringify(configuration),
    serviceAccountRoleArn: irsaRole,
    resolveConflicts: "OVERWRITE",
  }) as const;

/** EKS moves the VPC CNI by one minor version a call. It is read again, since an earlier try may have moved it. */
async function stopsBefore(aws: Aws, name: string, wanted: string | undefined): Promise<string[]> {
  if (name !== "vpc-cni" || !wanted) return [];
  return versionsBetween(aws, name, (await describeAddon(aws, name))?.addonVersion ?? wanted, wanted);
}

/** Named as EKS names it. Unless the file pins it, it starts at EKS's default version, and moves only in an upgrade. */
export const addon = taggedKind<Item, Props, { arn: string }>({
  name: "aws.eks-addon",
  seconds: 30,
  // Nodes start beside a new add-on.
  overlaps: () => true,
  fields: {
    cluster: "replace",
    configuration: "update",
    identities: { effect: "update", same: (wanted, live) => isDeepStrictEqual(byAccount(wanted), byAccount(live)) },
    irsaRole: "update",
    namespace: IN_THE_NAME,
    updateFailed: "update",
    version: { effect: "update", same: (wanted, live) => !wanted || wanted === live },
  },
  usage: FREE,
  permissions: partOfCluster("ListAddons DescribeAddon", "CreateAddon", "UpdateAddon DeleteAddon", [
    // EKS keeps an add-on's identity in its caller's name.
    ["eks", "eks", "CreatePodIdentityAssociation UpdatePodIdentityAssociation DeletePodIdentityAssociation"],
    ...PASS_ROLE,
  ]),
  exclusive: true,
  // A DaemonSet restarts in place, and a Deployment's pods move.
  risks: ({ action, name, changed, live, wanted, observed }) =>
    risksWhere({
      exposure: action === "update" && enforces(live?.props) && !enforces(wanted),
      disruption:
        action === "update"
          ? changed.some((field) => (knownAddon(name).isDaemon ? field === "irsaRole" : field !== "tags"))
          : action !== "create" || overwritesOwn(name, observed),
      deletion: action === "delete" && !HOLD_NO_DATA.includes(name) && !knownAddon(name).isDaemon,
    }),
  // A deleted association can linger.
  tolerates: [[/association.* already exists/i, 120], ...EKS_LAG],
  tagger: eksTagger,
  list: async (aws) => gather(await allAddons(aws), (found) => withIdentity(aws, found)),
  holder: (aws, name) => inOurCluster(aws, () => describeAddon(aws, name).then((found) => found && (found.tags ?? {}))),
  read(item) {
    const {
      addonArn: arn = "",
      clusterName: cluster,
      addonVersion: version,
      configurationValues,
      identities,
      tags,
    } = item;
    const updateFailed = item.status === "UPDATE_FAILED" || undefined;
    return {
      id: arn,
      props: {
        cluster,
        version,
        configuration: parseConfiguration(configurationValues),
        identities,
        irsaRole: tags?.[IRSA_TAG] && item.serviceAccountRoleArn,
        updateFailed,
        tags,
      },
      outputs: { arn },
      // EKS drains a group that it deletes, and the last nodes could never satisfy these add-ons' disruption budgets.
      uses: [THE_CLUSTER, ...(needsNodes(item.addonName) ? [THE_NODES] : [])],
      // A new one is there long before the first node has booted, and a node stays NotReady until it is.
      pending: isNeededByOthers(item.addonName)
        ? isBusy(item)
        : item.status === "UPDATING" && !needsNodes(item.addonName),
      broken: whyBroken(item),
    };
  },
  async create(aws, props, { name, tags }) {
    // An add-on deleted with `preserve` leaves its association, and a new one cannot take that over.
    const { identities = [], namespace = "kube-system" } = props;
    if (identities.length > 0 && !(await describeAddon(aws, name))) {
      await gather(identities, (identity) => releaseAccount(aws, { namespace, ...identity }));
    }
    const podIdentityAssociations = identities.length > 0 ? identities : undefined;
    return (
      (await aws.eks.send(new CreateAddonCommand({ ...settingsOf(name, props), podIdentityAssociations, tags })))
        .addon ?? {}
    );
  },
  ready: (aws, { name }, work) =>
    awaitAws(work, 20, async () => {
      const found = await describeAddon(aws, name);
      const broken = found ? whyBroken(found) : "it was deleted";
      if (!found || broken) throw gaveUp(`${broken}`);
      return isBusy(found) ? underWay(issuesOf(found) ?? "EKS is installing it") : withIdentity(aws, found);
    }),
  async update(aws, { name, props: planned }, props, work) {
    if (work.changed.every((field) => field === "tags")) return;
    const podIdentityAssociations = work.changed.includes("identities") ? (props.identities ?? []) : undefined;
    for (const version of [...(await stopsBefore(aws, name, props.version)), props.version]) {
      // Read again: someone may have set a key since the plan.
      const { configurationValues, serviceAccountRoleArn } = (await describeAddon(aws, name)) ?? {};
      const configuration = withEdits(
        parseConfiguration(configurationValues),
        planned.configuration,
        props.configuration,
      );
      const request = new UpdateAddonCommand({
        ...settingsOf(name, { ...props, version, configuration }),
        // What was edited in the cluster stays, such as the Corefile.
        resolveConflicts: "PRESERVE",
        // EKS takes off a role that an update leaves out.
        serviceAccountRoleArn: props.irsaRole ?? (planned.irsaRole ? undefined : serviceAccountRoleArn),
        podIdentityAssociations,
      });
      await awaitUpdate(aws, await aws.eks.send(request), { addonName: name }, work);
    }
  },
  async delete(aws, { name }, work) {
    // Nodes need their DaemonSets to the last, so EKS only lets go of those.
    const request = { clusterName: aws.cluster, addonName: name, preserve: !needsNodes(name) };
    await deleteOnce(
      work,
      20,
      () => describeAddon(aws, name),
      () => aws.eks.send(new DeleteAddonCommand(request)),
    );
  },
});
