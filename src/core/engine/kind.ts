import type { Priced, PriceList, Usage } from "../plan/meters.ts";
import type { Work } from "../util/events.ts";
import type { GroupOperations } from "./group.ts";
import { type Input, keyOf, type Resource } from "./resource.ts";

/** `disruption`: pods move or stop. `deletion`: data may go. `exposure`: a guard is loosened. */
export const RISKS = ["disruption", "deletion", "exposure"] as const;
export type Risk = (typeof RISKS)[number];

/** Those that hold, in their usual order. */
export const risksWhere = (holds: Partial<Record<Risk, unknown>>): Risk[] => RISKS.filter((risk) => holds[risk]);

export const union = (...lists: (readonly Risk[])[]): Risk[] =>
  RISKS.filter((risk) => lists.some((list) => list.includes(risk)));

/** A resource of this cluster as the cloud reports it. */
export interface Found<Props = object, Outputs = object> {
  name: string;
  /** The cloud's own id, unique across kinds. Duplicates share a name, never an id. */
  id: string;
  props: Partial<Props>;
  outputs: Outputs;
  /** Ids of the resources that must outlive this one. */
  uses?: string[];
  /** A second id, which several may share, for users that cannot know the first. */
  partOf?: string;
  /** The id of a resource whose deletion takes this one along. If both are to go, only that one is deleted. */
  goesWith?: string;
  /** The tool that an export handed it to. */
  managedBy?: string;
  /** From `create`: one call could not set every property, so an update follows. */
  unfinished?: boolean;
  /** Still being built or changed, so `ready` has to be waited for. */
  pending?: boolean;
  /** What is amiss, in better words than the names of the properties that differ. */
  remark?: string;
  /** Why it can only be replaced. */
  broken?: string;
  /** It has never been of use. If it has to go, it goes before anything is made, and frees what it holds. */
  neverReady?: boolean;
}

/** What it takes to change a property. `refuse` is for what `apply` must never replace. */
export type Effect = "update" | "replace" | "refuse";

export type FieldRule<T> = Effect | { effect: Effect; same(wanted: T, live: T): boolean } | { atCreation: string };

export type FieldRules<Props> = { [Name in keyof Props]-?: FieldRule<Props[Name]> };

/** The rule for a property that is never compared, with the reason why no edit is lost by that. */
export const atCreation = (reason: string) => ({ atCreation: reason });

export const IN_THE_NAME = atCreation("the name follows from it, so another value is another resource");
export const CONSTANT = atCreation("every graph gives it the same value");

export const isCompared = <T>(rule: FieldRule<T>) => typeof rule === "string" || "effect" in rule;

export interface Difference {
  field: string;
  effect: Effect;
  from: unknown;
  to: unknown;
}

/** A change, as its kind is asked to judge it. */
export interface Proposal<Props = object, Outputs = object> {
  action: "create" | "update" | "replace" | "delete";
  name: string;
  /** Absent for a create. */
  live?: Found<Props, Outputs>;
  /** Empty for a delete. It lacks the properties that refer to something which is still to be made. */
  wanted: Partial<Props>;
  /** The properties that differ, in an update or a replacement. */
  changed: string[];
  /** All that the cluster has now. */
  observed: readonly (Found & { kind: string })[];
}

/** The risks of a kind that others depend on, and whose updates are safe. */
export const DISRUPTS_IF_REMOVED = ({ action }: Pick<Proposal, "action">): Risk[] =>
  risksWhere({ disruption: action === "replace" || action === "delete" });

/** The risks of a kind that holds nothing, or that only grants something, so that losing one tightens a guard. */
export const NO_RISKS = (): Risk[] => [];

/** All that the engine knows of one kind of resource. */
export interface Kind<Client = unknown, Props = object, Outputs = object> {
  name: string;
  /** How long one usually takes to become ready. The longest chain starts first. */
  seconds: number;
  /** For a kind that starts machines and does not wait for them: from then until their nodes are Ready. */
  bootSeconds?: number;
  /** Whether a new one comes about in the time of the others that are being made, and adds none. */
  overlaps?(name: string, creating: readonly Resource[]): boolean;
  /** A rule for every property, so that none can be edited without a plan that says so. */
  fields: FieldRules<Props>;
  /** Two of one name cannot coexist, so a replacement deletes first. Otherwise it creates first. */
  exclusive?: boolean;
  /** Nothing stops a second create after a stale read, so `apply` looks again when it has made one. */
  duplicable?: boolean;
  /**
   * Few clusters have one, so it is listed only where the cluster has a note of it, or the graph wants it. Other
   * clusters then need no permission for it. A kind that a release has made without notes cannot become rare.
   */
  rare?: boolean;
  outputsChangedByUpdate?: string[];
  /**
   * What a change puts at risk. Whatever takes running nodes away is a disruption in any case.
   *
   * A NoExecute taint is a disruption, and lifting `protect` an exposure. Creating is safe, unless it lets more
   * addresses into a cluster that already works. Tightening a guard is safe too.
   */
  risks(change: Proposal<Props, Outputs>): Risk[];
  /** What one costs by being there. Its properties may hold references. */
  usage(props: Props, resource: Priced): Usage[];
  /** The differences as a plan shows them, where some are bookkeeping that means nothing to a reader. */
  explain?(differences: Difference[], live: Partial<Props>, wanted: Props): Difference[];
  /** Better words than that a property cannot change. `edited` names what changes in a kind's resource of the same name. */
  whyReplaced?(
    changed: string[],
    edited: (kind: string, counts: (field: string) => boolean) => string[],
  ): string | undefined;
  /** What a plan says of a new one, where a choice is made that cannot be taken back. */
  remarkOnNew?(wanted: Partial<Props>): string | undefined;
  /** The keys of tags that are bookkeeping. */
  hiddenTags?: RegExp;
  /** An update of one of these properties takes each node down in turn. */
  restartsNodes?: string[];
  /** One is a node, not a group of them. */
  isOneNode?: boolean;
  /** One is a group of nodes. */
  group?: GroupOperations<Client, Props, Found<Props, Outputs>>;
  /** Every resource of this kind that carries the cluster's tags. */
  find(client: Client): Promise<Found<Props, Outputs>[]>;
  /** `replaces` holds the ids of the namesakes that exist already. */
  create(
    client: Client,
    name: string,
    props: Props,
    work: Work & { replaces: string[] },
  ): Promise<Found<Props, Outputs>>;
  update?(
    client: Client,
    found: Found<Props, Outputs>,
    props: Props,
    work: Work & { changed: string[] },
  ): Promise<Found<Props, Outputs>>;
  /** Waits until a pending resource can be used. */
  ready?(client: Client, found: Found<Props, Outputs>, work: Work): Promise<Found<Props, Outputs>>;
  /** Returns once the resource is gone, also if it was gone already. */
  delete(client: Client, found: Found<Props, Outputs>, work: Work): Promise<void>;
  /** For how many seconds this error is worth waiting out. 0 fails at once. */
  retrySeconds?(error: unknown): number;
  /** Which of these properties an error is about, so that it can point to the field of the file. */
  blames?(error: unknown, properties: string[]): string | undefined;
}

/** A cloud that has rare kinds has one of this name too. Each of its resources is named after the kind that it notes. */
export const NOTE_KIND = "slipway.note";

export const noteId = (kind: string): string => keyOf({ kind: NOTE_KIND, name: kind });

/** Kinds, and the client that they talk through. */
export interface Cloud<Client = unknown> {
  client: Client;
  kinds: readonly Kind<Client>[];
  /** For the place that a cluster file names. Absent: nothing is charged for. */
  prices?(spec: object): PriceList<Client>;
}

export function declare<Client, Props, Outputs>(
  kind: Kind<Client, Props, Outputs>,
  name: string,
  props: { [Name in keyof Props]: Input<NoInfer<Props>[Name]> },
  options: { after?: Resource[]; forCaller?: boolean; sources?: { [Name in keyof NoInfer<Props>]?: string } } = {},
): Resource<Outputs> {
  const sources = Object.entries<string | undefined>(options.sources ?? {});
  return {
    kind: kind.name,
    name,
    props,
    ...(options.forCaller && { forCaller: true }),
    after: (options.after ?? []).map(keyOf),
    sources: Object.fromEntries(sources.flatMap(([field, path]) => (path ? [[field, path]] : []))),
  };
}

export function kindNamed(kinds: readonly Kind[], name: string): Kind {
  const kind = kinds.find((candidate) => candidate.name === name);
  if (!kind) throw new Error(`The graph has a resource of the unknown kind ${name}`);
  return kind;
}
