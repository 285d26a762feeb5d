import { minorOf } from "../../../../core/catalog/versions.ts";
import { isOlder } from "../../../../core/plan/upgrade-route.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { type Finding, problem } from "../../../../core/util/error.ts";
import type { Aws } from "../../client/aws.ts";
import { CHOICE_TAG, groupName, readChoice } from "../../graph/facts.ts";
import type { Group } from "../../groups.ts";
import { describeImage } from "../../images.ts";
import { hashIn } from "../../kinds/autoscaling/machines.ts";
import type { EksSpec } from "../fields.ts";
import { type EksPool, nodeSettingsOf } from "../graph/facts.ts";

// A pool's own image brings its own kubelet, and no kubelet may be newer than the API server. So an image that is edited
// along with `version` waits for the control plane.

/** As in the names of the images of Amazon Linux, Bottlerocket, Windows and Ubuntu for EKS, and of those built from them. */
const KUBERNETES = /(?:k8s|kubernetes|eks[\w-]*?)[-_: ]+v?(1\.[2-9]\d)(?!\d)/i;

async function kubernetesIn(aws: Aws, image: string): Promise<string | undefined> {
  const { Name = "", Description = "" } = (await describeImage(aws, image)) ?? {};
  return (KUBERNETES.exec(Name) ?? KUBERNETES.exec(Description))?.[1];
}

/** A pool whose own image no node runs yet. */
export interface NewImage {
  pool: EksPool;
  path: string;
  /** The control plane's version at which the pool gets it. */
  dueAt: string;
}

export interface Site {
  groups: Group[];
  publicKey?: string;
  diskKey?: string;
  /** The control plane's version now, and once the file is applied. */
  running: string;
  final: string;
}

const groupsOf = ({ name }: EksSpec, pool: EksPool, { groups }: Site) =>
  groups.filter((group) => !group.broken && group.name === groupName(name, pool.name));

const isBuilt = (pool: EksPool, groups: Group[], { publicKey, diskKey }: Site) =>
  groups.some(({ props }) => hashIn(props.nodeSettings) === nodeSettingsOf(pool, publicKey, diskKey));

const imageOf = ({ props }: Group) => readChoice(props.tags?.[CHOICE_TAG] ?? "").image;

/** An image that does not tell its version counts as one for the file's. */
export const newImages = (aws: Aws, spec: EksSpec, site: Site): Promise<NewImage[]> =>
  gather([...spec.pools.entries()], async ([index, pool]) => {
    const groups = groupsOf(spec, pool, site);
    if (!pool.image || isBuilt(pool, groups, site)) return undefined;
    const path = `pools[${index}].image`;
    if (groups.some((group) => imageOf(group) === pool.image)) return { pool, path, dueAt: site.running };
    const version = (await kubernetesIn(aws, pool.image)) ?? site.final;
    if (minorOf(version) <= minorOf(site.final)) {
      return { pool, path, dueAt: isOlder(version, site.running) ? site.running : version };
    }
    const message = `${pool.image} has Kubernetes ${version}, and no kubelet may be newer than the control plane's ${site.final}`;
    throw problem("image-too-new", path, message, `name an image for ${site.final}, or write version: "${version}"`);
  });

/** The file at this version of the control plane: a pool whose image is not due stays as it runs, or is not made yet. */
export function withImagesDue(spec: EksSpec, images: NewImage[], version: string, site: Site): EksSpec {
  const isOneLeaving = site.groups.some(
    ({ name }) => !spec.pools.some((pool) => name === groupName(spec.name, pool.name)),
  );
  const pools = spec.pools.flatMap((pool): EksPool[] => {
    const waiting = images.find((each) => each.pool === pool && isOlder(version, each.dueAt));
    if (!waiting) return [pool];
    const groups = groupsOf(spec, pool, site);
    if (groups.length === 0 && !isOneLeaving) return [];
    const earlier = [...groups.map(imageOf), undefined].map((image) => ({ ...pool, image }));
    const running = earlier.find((each) => isBuilt(each, groups, site));
    if (running) return [running];
    const message = `the image of ${pool.name} has to wait for the upgrade to ${waiting.dueAt}, and the pool's other edits would replace its nodes before that`;
    throw problem("image-too-new", waiting.path, message, "apply the edit of version first, and then the others");
  });
  return { ...spec, pools };
}

export const keptImages = ({ pools }: EksSpec, images: NewImage[], version: string): Finding[] =>
  [...pools.entries()]
    .filter(([, pool]) => pool.image && !images.some((each) => each.pool === pool && !isOlder(each.dueAt, version)))
    .map(([index, { name }]) => ({
      rule: "image-decides-version",
      severity: "warning",
      path: `pools[${index}].image`,
      message: `the pool ${name} runs the Kubernetes of its own image, which the upgrade leaves as it is`,
      fix: `name an image for ${version}, now or afterwards`,
    }));
