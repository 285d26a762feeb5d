import { isDeepStrictEqual } from "node:util";
import type { Taint } from "@aws-sdk/client-eks";
import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { keyOf, type Resource } from "../../../core/engine/resource.ts";
import { shortHash } from "../../../core/util/names.ts";
import type { Aws } from "../client/aws.ts";
import { dropped, type Tags } from "../client/tags.ts";
import { groupsIn, isGroup } from "../groups.ts";
import { networkInterface } from "../kinds/ec2/network-interface.ts";
import { vpcEndpoint } from "../kinds/ec2/vpc-endpoint.ts";
import { type AddonIdentity, addon } from "../kinds/eks/addon.ts";
import { type Configuration, flatten, type Settings, unflatten } from "../kinds/eks/addon-configuration.ts";
import { cluster } from "../kinds/eks/cluster.ts";
import { nodeGroup } from "../kinds/eks/node-group.ts";
import { loadBalancer } from "../kinds/elb/load-balancer.ts";
import { iamPath } from "../kinds/iam/policy.ts";
import { policyAttachment } from "../kinds/iam/policy-attachment.ts";
import { role } from "../kinds/iam/role.ts";
import { wasPassed } from "../passed/edits.ts";

// Others configure our resources too. What they set joins the graph, so that no update or replacement takes it away.

/** The properties that are looked at here, of whichever kind has them. */
interface Props {
  tags?: Tags;
  configuration?: Configuration;
  identities?: AddonIdentity[];
  irsaRole?: string;
  labels?: Record<string, string>;
  taints?: Taint[];
  boundary?: string;
  nodeSettings?: string;
  tableIds?: string[];
  groupIds?: string[];
}

/** Short hashes of the keys that Slipway set, so that one which leaves the file goes. */
const KEYS_TAG = "slipway-keys";

/** For a resource that is adopted: all that it has is someone else's until the file lists it. */
export const NO_KEYS = { [KEYS_TAG]: "none" };

/** As many as a tag's value holds. Beyond that, every key counts as ours. */
const MOST_KEYS = 42;

const markOf = (key: string) => shortHash(key, 5);
const recordOf = (keys: string[]) => (keys.length > MOST_KEYS ? "all" : keys.map(markOf).sort().join(" ") || "none");

/** Properties that hold both our keys and other people's. */
interface Shared {
  settingsIn(props: Props): Settings;
  propsWith(settings: Settings): Props;
  /** Whether a key is ours though no record names it. The first release kept no record. */
  isOurs(key: string, live: Props): boolean;
}

const isUnrecorded: Shared["isOurs"] = (_key, { tags }) => tags?.[KEYS_TAG] === undefined;

const SHARED: Record<string, Shared> = {
  [addon.name]: {
    settingsIn: ({ configuration }) => flatten(configuration),
    propsWith: (settings) => ({ configuration: unflatten(settings) }),
    // These repeat the file's tags, which the add-on has too.
    isOurs(key, { tags = {} }) {
      const ofFile = dropped({}, tags).filter((tag) => !tag.startsWith("slipway-"));
      const paths = ofFile.flatMap((tag) => [
        ["env", "ADDITIONAL_ENI_TAGS"],
        ["controller", "extraVolumeTags", tag],
      ]);
      return paths.some((path) => JSON.stringify(path) === key);
    },
  },
  [nodeGroup.name]: {
    // A label's key has no colon.
    settingsIn: ({ labels = {}, taints = [] }) =>
      new Map<string, unknown>([
        ...Object.entries(labels),
        ...taints.map((taint) => [`${taint.key}:${taint.effect}`, taint] as const),
      ]),
    propsWith: (settings) => ({
      labels: Object.fromEntries([...settings].filter(([key]) => !key.includes(":"))) as Tags,
      taints: [...settings].flatMap(([key, taint]) => (key.includes(":") ? [taint as Taint] : [])),
    }),
    isOurs: isUnrecorded,
  },
  [role.name]: {
    settingsIn: ({ boundary }) => new Map(boundary ? [["boundary", boundary]] : []),
    propsWith: (settings) => ({ boundary: settings.get("boundary") as string | undefined }),
    isOurs: isUnrecorded,
  },
};

function mergedKeys({ settingsIn, propsWith, isOurs }: Shared, wanted: Props, live: Props | undefined): Props {
  const [ours, present] = [settingsIn(wanted), settingsIn(live ?? {})];
  const record = live?.tags?.[KEYS_TAG]?.split(" ");
  const theirs = [...present].filter(
    ([key]) => !(record?.includes("all") || record?.includes(markOf(key)) || isOurs(key, live ?? {})),
  );
  const merged = new Map([...theirs, ...ours]);
  // A record alone is no reason to change a resource, so one without it gets it with its next edit.
  const isLeftAlone =
    live && live.nodeSettings === wanted.nodeSettings && !record && isDeepStrictEqual(merged, present);
  return {
    ...propsWith(merged),
    tags: { ...wanted.tags, ...(!isLeftAlone && { [KEYS_TAG]: recordOf([...ours.keys()]) }) },
  };
}

/** Lists of ids, of which those are ours that name a resource of ours. */
const ID_LISTS: Record<string, ("tableIds" | "groupIds")[]> = {
  [vpcEndpoint.name]: ["tableIds", "groupIds"],
  [cluster.name]: ["groupIds"],
  // Firewall Manager gives these its common groups, and gives them again if they are taken away.
  [networkInterface.name]: ["groupIds"],
  [loadBalancer.name]: ["groupIds"],
};

function mergedIds(kind: string, wanted: Props, live: Props, observed: readonly Live[]): Props {
  const lists = (ID_LISTS[kind] ?? []).flatMap((list) => {
    const theirs =
      live[list]?.filter((id) => !observed.some((each) => each.id === id) && !wasPassed(live.tags, id)) ?? [];
    return wanted[list] && theirs.length > 0 ? [[list, [...new Set([...wanted[list], ...theirs])]]] : [];
  });
  return Object.fromEntries(lists);
}

/** What Systems Manager's Quick Setup attaches to the role of every machine in an account, again and again. */
const OF_QUICK_SETUP =
  /:iam::aws:policy\/(AmazonSSMManagedInstanceCore|AmazonSSMPatchAssociation|CloudWatchAgentServerPolicy|AWSQuickSetupPatchPolicyBaselineAccess)$/;

function quickSetupsPolicies(graph: Resource[], observed: readonly Live[]): Resource[] {
  const ofMachines = graph.filter(
    ({ kind, props }) => kind === role.name && JSON.stringify(props.trust).includes('"ec2.'),
  );
  return liveOf(observed, policyAttachment)
    .filter(
      ({ props }) => OF_QUICK_SETUP.test(props.policyArn ?? "") && ofMachines.some(({ name }) => name === props.role),
    )
    .filter((live) => !graph.some((wanted) => keyOf(wanted) === keyOf(live)))
    .map(({ kind, name, props }) => ({ kind, name, props, after: [], sources: {} }));
}

export function withOthersSettings(aws: Aws, graph: Resource[], observed: readonly Live[]): Resource[] {
  return [...graph, ...quickSetupsPolicies(graph, observed)].map((resource) => {
    const { kind, name } = resource;
    const wanted: Props = resource.props;
    const namesakes = observed.filter((each) => each.kind === kind && each.name === name);
    // While a pool has two groups, the one that stays counts.
    const live: Props | undefined = (
      namesakes.find(({ props }: Live<Props>) => props.nodeSettings === wanted.nodeSettings) ?? namesakes[0]
    )?.props;
    const shared = SHARED[kind];
    const { identities = [] } = wanted;
    // EKS prefers an association to the role for IRSA.
    const theirRoles = ((!wanted.irsaRole && live?.identities) || []).filter(
      ({ serviceAccount, roleArn }) =>
        !roleArn.includes(iamPath(aws)) && !identities.some((ours) => ours.serviceAccount === serviceAccount),
    );
    const ofPool = isGroup(resource) ? groupsIn(observed) : [];
    const balancers = ofPool.flatMap((group) => (group.name === name && group.props.balancers) || []);
    const props = {
      ...wanted,
      ...(shared && mergedKeys(shared, wanted, live)),
      ...(live && mergedIds(kind, wanted, live, observed)),
      ...(theirRoles.length > 0 && { identities: [...identities, ...theirRoles] }),
      ...(balancers.length > 0 && { balancers: [...new Set(balancers)] }),
    };
    return { ...resource, props };
  });
}
