import { type AddonVersionInfo, paginateDescribeClusterVersions } from "@aws-sdk/client-eks";
import gt from "semver/functions/gt.js";
import valid from "semver/functions/valid.js";
import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import type { Resource } from "../../../../core/engine/resource.ts";
import type { RunningVersions } from "../../../../core/plan/upgrade-route.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { problem } from "../../../../core/util/error.ts";
import type { Aws } from "../../client/aws.ts";
import { AwsError } from "../../client/errors.ts";
import { allPages, shared } from "../../client/reading.ts";
import { groupsIn } from "../../groups.ts";
import { addon, addonOffers } from "../../kinds/eks/addon.ts";
import { cluster } from "../../kinds/eks/cluster.ts";
import { poolVersions } from "../../resolve/pools.ts";
import type { EksSpec } from "../fields.ts";

export function runningOn(spec: EksSpec, observed: readonly Live[]): RunningVersions | undefined {
  const controlPlane = runningVersion(observed);
  const pools = spec.pools.filter(({ image }) => !image);
  return controlPlane ? { controlPlane, pools: poolVersions(spec.name, pools, groupsIn(observed)) } : undefined;
}

export const defaultAmong = (offers: AddonVersionInfo[], kubernetes: string): string | undefined =>
  offers.find(({ compatibilities = [] }) =>
    compatibilities.some(({ clusterVersion, defaultVersion }) => defaultVersion && clusterVersion === kubernetes),
  )?.addonVersion;

/** EKS's default for that Kubernetes version, unless the add-on is already at a newer one that suits it. */
export function versionAmong(offers: AddonVersionInfo[], kubernetes: string, installed: string | undefined) {
  const usual = defaultAmong(offers, kubernetes);
  const suits = offers.some(({ addonVersion }) => addonVersion === installed);
  // A marketplace's versions need not be semantic ones, and then nothing says which is the newer.
  return installed && suits && !(usual && valid(usual) && valid(installed) && gt(usual, installed)) ? installed : usual;
}

async function addonVersionFor(aws: Aws, name: string, kubernetes: string, installed: string | undefined) {
  const version = versionAmong(await addonOffers(aws, name, kubernetes), kubernetes, installed);
  if (version) return version;
  const message = `EKS has no ${name} add-on for ${kubernetes} in ${aws.region}`;
  throw problem("addon-not-offered", "version", message, "stay at an earlier version until it has");
}

/** The graph, with each installed add-on that the file does not pin at the version for this Kubernetes. */
export function withAddonsFor(
  aws: Aws,
  kubernetes: string,
  graph: Resource[],
  observed: readonly Live[],
): Promise<Resource[]> {
  return gather(graph, async (resource) => {
    const live = resource.kind === addon.name && liveOf(observed, addon).find(({ name }) => name === resource.name);
    if (!live || resource.props.version) return resource;
    const version = await addonVersionFor(aws, resource.name, kubernetes, live.props.version);
    return { ...resource, props: { ...resource.props, version } };
  });
}

export const runningVersion = (observed: readonly Live[]): string | undefined =>
  liveOf(observed, cluster).find(({ broken }) => !broken)?.props.version;

/** The running version, else the file's, else EKS's default. */
export const versionOf = async (aws: Aws, spec: EksSpec, observed: readonly Live[]): Promise<string> =>
  runningVersion(observed) ?? offeredVersion(aws, spec.version);

export const offeredVersion = (aws: Aws, asked: string | undefined): Promise<string> =>
  // Not every partition or policy has that call, and EKS judges the version again when it is given one.
  listedVersion(aws, asked).catch((error) => (asked && error instanceof AwsError ? asked : Promise.reject(error)));

export const listVersions = shared(({ eks }) =>
  allPages(paginateDescribeClusterVersions({ client: eks }, {}), (page) => page.clusterVersions),
);

async function listedVersion(aws: Aws, asked: string | undefined): Promise<string> {
  const offered = await listVersions(aws);
  const names = offered.flatMap(({ clusterVersion = "", versionStatus }) =>
    versionStatus === "UNSUPPORTED" ? [] : clusterVersion,
  );
  const version = asked ?? offered.find((each) => each.defaultVersion)?.clusterVersion ?? "";
  if (names.includes(version)) return version;
  throw problem(
    "version-not-offered",
    "version",
    `EKS does not offer ${version} in ${aws.region}`,
    `use ${listOf(names, "or")}`,
  );
}

/** Asked for every version of Kubernetes, so that the call need not wait to learn the cluster's. */
const allOffers = shared((aws, name: string) => addonOffers(aws, name, undefined));

export const offersAddon = async (aws: Aws, name: string, version?: string): Promise<boolean> =>
  (await allOffers(aws, name)).some(
    ({ compatibilities = [] }) => !version || compatibilities.some(({ clusterVersion }) => clusterVersion === version),
  );
