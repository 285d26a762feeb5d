import { isDeepStrictEqual } from "node:util";
import { type Effect, type FieldRules, type Found, type Kind, kindNamed } from "../../../core/engine/kind.ts";
import { FREE } from "../../../core/plan/meters.ts";
import { SlipwayError } from "../../../core/util/error.ts";
import type { Work } from "../../../core/util/events.ts";
import { fit, shortHash } from "../../../core/util/names.ts";
import type { Aws } from "../client/aws.ts";
import { isPassing, replied } from "../client/errors.ts";
import { ownership, retag, stamped, TAGS, type Tagger, type Tags } from "../client/tags.ts";
import type { Permissions } from "../permissions/grants.ts";

/** A reply of AWS, and for how many seconds it is worth waiting out. */
export type Tolerance = [reply: RegExp, seconds: number];

const PASSING_SECONDS = 180;

/** The tags in which graphs note what was looked up. */
const LOOKED_UP = /^slipway-(?:choice|chosen-for|keys|passed|roll)$/;

/** For every kind of EC2: a new id is not known everywhere at once, and a deleted user lets go slowly. */
export const EC2_LAG: Tolerance[] = [
  [/^(Invalid\w+\.|NatGateway)NotFound/, 300],
  [/^DependencyViolation.*\(for good\)/s, 20],
  [/^DependencyViolation/, 600],
];

/** An earlier try landed, and lists do not show it yet. Other people's names were ruled out before the start. */
export const madeAlready = (reply: RegExp): Tolerance => [reply, 60];

export interface AwsKind<Props = object, Outputs = object> extends Kind<Aws, Props, Outputs> {
  /** What a caller needs to keep one. `slipway policy` and `check` are made from these. */
  permissions: Permissions;
  tolerates?: Tolerance[];
  /** Where names are unique: the tags of whatever holds this one, if anything does. Props may hold references. */
  holder?(aws: Aws, name: string, props: Record<string, unknown>): Promise<Tags | undefined>;
}

export const retrySecondsGiven = (tolerates: Tolerance[]) => (error: unknown) =>
  isPassing(error) ? PASSING_SECONDS : (tolerates.find(([reply]) => replied(error, reply))?.[1] ?? 0);

/** Adds what all kinds share: patience with passing faults, and errors that name the resource. */
export function awsKind<Props, Outputs>(kind: AwsKind<Props, Outputs>): AwsKind<Props, Outputs> {
  const { create, update, ready, tolerates = [] } = kind;
  const about = (verb: string, name: string) => (error: unknown) => {
    if (error instanceof SlipwayError && !["aws-credentials", "interrupted", "lock-lost"].includes(error.code)) {
      for (const finding of error.findings) finding.message = `cannot ${verb} ${kind.name} ${name}: ${finding.message}`;
    }
    throw error;
  };
  // A right that rests on a tag ends with the resource, so a delete whose first reply was lost is then denied.
  const unlessGone = (aws: Aws, found: { id: string }) => async (error: unknown) => {
    const isDenied = replied(error, /^(AccessDenied|UnauthorizedOperation)/);
    if (!isDenied || (await kind.find(aws)).some(({ id }) => id === found.id)) throw error;
  };
  return {
    ...kind,
    hiddenTags: LOOKED_UP,
    create: (aws, name, ...rest) => create(aws, name, ...rest).catch(about("create", name)),
    update: update && ((aws, found, ...rest) => update(aws, found, ...rest).catch(about("update", found.name))),
    ready: ready && ((aws, found, work) => ready(aws, found, work).catch(about("finish", found.name))),
    delete: (aws, found, work) =>
      kind.delete(aws, found, work).catch(unlessGone(aws, found)).catch(about("delete", found.name)),
    retrySeconds: retrySecondsGiven(tolerates),
  };
}

export const permissionsOf = (kinds: readonly Kind[], name: string): Permissions =>
  (kindNamed(kinds, name) as AwsKind).permissions;

/** For `retry`, where a kind's resources are written outside the engine. */
export const retrySecondsOf =
  (kind: Pick<AwsKind, "retrySeconds">) =>
  (error: unknown): number =>
    kind.retrySeconds?.(error) ?? 0;

/** A kind that the cluster makes for itself. No graph has it, and only `destroy` looks for it. */
export const leftoverKind = (
  kind: Pick<AwsKind, "name" | "permissions" | "risks" | "find" | "delete" | "tolerates">,
): AwsKind =>
  awsKind({
    ...kind,
    seconds: 1,
    fields: {},
    usage: FREE,
    create: () => Promise.reject(new Error(`No graph may have ${kind.name}`)),
  });

export interface Creation extends Work {
  name: string;
  /** With those that make it ours. */
  tags: Tags;
  /** `name`, unless this one replaces a namesake that still exists. The same on every try. */
  freeName: string;
  /** The ids of the namesakes that exist already. */
  replaces: string[];
}

/** A kind whose resources carry tags, told in terms of the SDK's description of one: `Item`. */
export interface Tagged<Item, Props, Outputs>
  extends Omit<AwsKind<Props, Outputs>, "fields" | "find" | "create" | "update" | "ready"> {
  fields: FieldRules<Omit<Props, "tags">>;
  list(aws: Aws): Promise<Item[]>;
  read(item: Item): Omit<Found<Props, Outputs>, "name">;
  tagger(aws: Aws, found: Found<Props, Outputs>): Tagger;
  create(aws: Aws, props: Props, creation: Creation): Promise<Item>;
  /** Changes all but the resource's own tags. Returns the outputs that this moved. */
  update?(
    aws: Aws,
    found: Found<Props, Outputs>,
    props: Props,
    work: Work & { changed: string[] },
  ): Promise<Partial<Outputs> | undefined> | Promise<void>;
  ready?(aws: Aws, found: Found<Props, Outputs>, work: Work): Promise<Item>;
  /** The create call cannot set every property. */
  twoSteps?: boolean;
  /** The create call cannot even set tags. One that is listed without any is ours, under this name. */
  nameIfUntagged?: string;
}

export function taggedKind<Item, Props extends { tags: Tags }, Outputs>(
  kind: Tagged<Item, Props, Outputs>,
): AwsKind<Props, Outputs> {
  const { list, read, tagger, create, update, ready, twoSteps, nameIfUntagged, ...common } = kind;
  return awsKind<Props, Outputs>({
    ...common,
    fields: { ...kind.fields, tags: TAGS } as FieldRules<Props>,
    find: async (aws) =>
      (await list(aws)).map(read).flatMap((found) => {
        const { tags } = found.props;
        const owner = !tags && nameIfUntagged ? { name: nameIfUntagged } : ownership(aws, tags);
        return owner ? [{ ...found, ...owner }] : [];
      }),
    async create(aws, name, props, work) {
      const tags = stamped(aws, name, props.tags);
      const freeName = fit(work.replaces.length > 0 ? `${name}-${shortHash(work.replaces.join(), 5)}` : name, 63);
      const found = read(await create(aws, props, { ...work, name, tags, freeName }));
      // Not every reply repeats the tags.
      return { ...found, name, props: { ...found.props, tags }, unfinished: twoSteps };
    },
    async update(aws, found, props, work) {
      const outputs = await update?.(aws, found, props, work);
      if (work.changed.includes("tags")) await retag(tagger(aws, found), props.tags, found.props.tags ?? {});
      return { ...found, props, outputs: { ...found.outputs, ...outputs } };
    },
    ready: ready && (async (aws, found, work) => ({ ...read(await ready(aws, found, work)), name: found.name })),
  });
}

/** The rule for a list whose order AWS does not keep. */
export const anyOrder = (effect: Effect) => ({
  effect,
  same<T>(wanted: T[] = [], live: T[] = []) {
    const sorted = (list: T[]) => [...new Set(list.map((item) => JSON.stringify(item)))].sort();
    return isDeepStrictEqual(sorted(wanted), sorted(live));
  },
});

/** The rule for a property that is someone else's where the graph leaves it out. */
export const UPDATE_IF_SET = {
  effect: "update",
  same: (wanted: unknown, live: unknown) => wanted === undefined || wanted === live,
} as const;

// Shared ids, for `uses` and `partOf`. What a cluster's machines hold or make must outlive them, though none names it.

export const ETCD_VOLUMES = "the etcd volumes";
/** They outlive etcd's data too, which cannot be read without them. */
export const NODE_PARAMETERS = "the parameters that nodes write";
/** A controller that still ran would make these again. */
export const MADE_BY_KUBERNETES = "what Kubernetes made";
/** Karpenter runs on the pools, and would make these again. */
export const MADE_BY_KARPENTER = "what Karpenter made";
/** One cannot be deleted while a subnet has it. */
export const NETWORK_ACLS = "the network ACLs of others";
