import { type InsightSummary, paginateListInsights } from "@aws-sdk/client-eks";
import { minorOf } from "../../../../core/catalog/versions.ts";
import { isOlder } from "../../../../core/plan/upgrade-route.ts";
import type { Finding } from "../../../../core/util/error.ts";
import type { Aws } from "../../client/aws.ts";
import { AwsError } from "../../client/errors.ts";
import { allPages } from "../../client/reading.ts";
import { ownership } from "../../client/tags.ts";
import { groupName } from "../../graph/facts.ts";
import { allNodeGroups } from "../../kinds/eks/node-group.ts";
import type { EksSpec } from "../fields.ts";
import type { Adopted } from "../graph/facts.ts";
import type { NewImage } from "./own-images.ts";

// What EKS would have against taking its control plane to `version`, asked before any round of the upgrade begins.

/** EKS upgrades a control plane only while every managed node group is at its version. */
async function groupsBehind(aws: Aws, spec: EksSpec, images: NewImage[], version: string): Promise<Finding[]> {
  const from = `1.${minorOf(version) - 1}`;
  const groups = await allNodeGroups(aws);
  const behind = (path: string, what: string, at: string, fix: string): Finding[] => {
    const message = `EKS goes to ${version} only while every managed node group is at ${from}, and ${what} would be at ${at}`;
    return isOlder(at, from) ? [{ rule: "node-group-behind", severity: "error", path, message, fix }] : [];
  };
  const theirs = groups
    .filter(({ tags }) => !ownership(aws, tags))
    .flatMap(({ nodegroupName: name, version: at = from }) =>
      behind(
        "version",
        `${name}, which Slipway did not make,`,
        at,
        `upgrade that group to ${from} once the cluster runs it`,
      ),
    );
  const ours = spec.pools.flatMap((pool, index) => {
    if (!pool.image || !pool.managed) return [];
    // A new group has the version of the control plane, whatever its image.
    const { dueAt = version } = images.find((each) => each.pool === pool) ?? {};
    const versions = groups
      .filter(({ tags }) => ownership(aws, tags)?.name === groupName(spec.name, pool.name))
      .flatMap((group) => group.version ?? []);
    const at = isOlder(dueAt, version) ? dueAt : (versions.sort().at(-1) ?? from);
    const fix = `first apply version: "${from}" with an image for ${from}`;
    return behind(`pools[${index}].image`, `the pool ${pool.name}, which has its own image,`, at, fix);
  });
  return [...ours, ...theirs];
}

/** The upgrade itself brings nodes and add-ons up to date, and has rules of its own for those that it does not. */
const MENDED = /skew|add-?on/i;

const isMended = (name: string, adopted?: Adopted) =>
  MENDED.test(name) && !(/kube-proxy/i.test(name) && adopted && !adopted.addons.includes("kube-proxy"));

function insightFinding(
  { id, name = "", insightStatus }: InsightSummary,
  { cluster, region }: Aws,
  adopted?: Adopted,
): Finding {
  const isAboutApis = /deprecated api/i.test(name);
  const more = `\`aws eks describe-insight --region ${region} --cluster-name ${cluster} --id ${id}\``;
  const flag = isAboutApis ? "--ignore-removed-apis" : "--ignore upgrade-insight";
  return {
    rule: isAboutApis ? "removed-api" : "upgrade-insight",
    severity: insightStatus?.status === "ERROR" && !isMended(name, adopted) ? "error" : "warning",
    path: "version",
    message: `EKS's upgrade insight "${name}" reports: ${insightStatus?.reason ?? insightStatus?.status}`,
    fix: `mend what ${more} lists; EKS looks again once a day, so until it has, add ${flag}`,
  };
}

async function insights(aws: Aws, version: string, adopted?: Adopted): Promise<Finding[]> {
  const pages = paginateListInsights(
    { client: aws.eks },
    { clusterName: aws.cluster, filter: { categories: ["UPGRADE_READINESS"] } },
  );
  try {
    return (await allPages(pages, (page) => page.insights))
      .filter(({ insightStatus }) => insightStatus?.status === "ERROR" || insightStatus?.status === "WARNING")
      .filter(({ kubernetesVersion = version }) => !isOlder(version, kubernetesVersion))
      .map((insight) => insightFinding(insight, aws, adopted));
  } catch (error) {
    // Neither every partition nor the first release's policy has that call.
    if (!(error instanceof AwsError)) throw error;
    const message = `could not look at EKS's upgrade insights: ${error.message}`;
    return [
      { rule: "could-not-look", severity: "warning", message, fix: "allow eks:ListInsights, as `slipway policy` does" },
    ];
  }
}

export const upgradeObstacles = async (
  aws: Aws,
  spec: EksSpec,
  images: NewImage[],
  version: string,
  adopted?: Adopted,
): Promise<Finding[]> =>
  (await Promise.all([groupsBehind(aws, spec, images, version), insights(aws, version, adopted)])).flat();
