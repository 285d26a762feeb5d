import { type FieldRule, type FieldRules, type Found, isCompared, type Kind } from "../../../core/engine/kind.ts";
import type { Live } from "../../../core/engine/observe.ts";
import { ownership, retagged, stamped, TAGS, type Tags } from "../../../core/engine/tags.ts";
import type { Passed } from "../../../core/passthrough/model.ts";
import type { Work } from "../../../core/util/events.ts";
import { type ArmResource, atRest, carryOut, failureOf, get, hasFailed, isBusy, list, remove } from "../client/arm.ts";
import type { Azure } from "../client/azure.ts";
import { AzureError, azureRetrySeconds, type ErrorDetail, FAILED_LATER, replyOf } from "../client/errors.ts";
import { recordRegion } from "../client/region.ts";
import { armBody, valueAt } from "./fields.ts";

/** Replies that do not name the field that they are about. */
const HINTS: [reply: RegExp, field: string][] = [
  [/quota/i, "count"],
  [/AvailabilityZone|zones? .*not (supported|available)/i, "availabilityZones"],
  [/VM ?size|SKU|AllocationFailed/i, "vmSize"],
  [/K8sVersion|kubernetes ?version|version .*not supported/i, "kubernetesVersion"],
  [/ServicePrincipal/i, "clientId"],
  [/workspace|ContainerInsights/i, "logAnalyticsWorkspaceResourceID"],
  [/subnet/i, "vnetSubnetID"],
  [/RequestDisallowedByPolicy.*tag/is, "tags"],
];

/** Which of these properties an error is about: the one that is its target, else that it names, else that it hints at. */
function blamed(error: unknown, properties: string[]): string | undefined {
  if (!(error instanceof AzureError) || error.isPassing || error.status === 403) return undefined;
  const namedIn = (text = "") => {
    const words = text.toLowerCase().split(/\W+/);
    return properties.find((path) => words.includes(path.toLowerCase().replace(/.*\./, "")));
  };
  const hinted = HINTS.flatMap(([reply, field]) => (reply.test(error.reply) ? (namedIn(field) ?? []) : []));
  // Only words in camel case: "count" and "mode" are English too.
  return namedIn(error.detail.target) ?? namedIn(error.reply.match(/\b[a-z]+[A-Z]\w*/g)?.join()) ?? hinted[0];
}

export interface CommonOutputs {
  id: string;
  /** Why its last operation failed, if it did. */
  failure?: ErrorDetail;
}

export interface AzureKind<Props = object, Outputs = object> extends Kind<Azure, Props, Outputs & CommonOutputs> {
  /** Such as Microsoft.Network/virtualNetworks. */
  type: string;
  apiVersion: string;
}

type Owner = { name: string; managedBy?: string };
type Common = { parent?: string; tags?: Tags; inherited?: Inherited };

/** What others had set on the resource that a new one replaces, as props to lay over its body. */
export type Inherited = { tags: Tags } & Record<string, unknown>;

export const othersTags = (live: Tags = {}): Tags =>
  Object.fromEntries(Object.entries(retagged({}, live)).filter(([key]) => !key.startsWith("slipway-")));

/** What sets one type of resource apart. `Seen` is as much of its `properties` as is read. */
interface Definition<Props, Outputs, Seen>
  extends Omit<AzureKind<Props, Outputs>, "fields" | "find" | "create" | "update" | "ready" | "delete"> {
  /** Tags and what is inherited have the same rule in every kind. */
  fields: FieldRules<Omit<Props, "tags" | "inherited">>;
  /** It has no tags, so `find` has to tell whose it is. */
  untagged?: boolean;
  /** For one without tags whose id does not prove it. */
  isOurs?(holder: ArmResource<Seen>, props: Props): boolean;
  tagsInProperties?: boolean;
  /** Its API documents If-Match and If-None-Match. */
  conditional?: boolean;
  /** Otherwise: those in the group that carry the cluster's tags. */
  find?(azure: Azure): Promise<(ArmResource<Seen> & { owner?: Owner })[]>;
  /** Otherwise: in the group, under the graph's name. */
  idOf?(azure: Azure, name: string, props: Props, replaces: string[]): string;
  read?(resource: ArmResource<Seen>): Partial<Found<Props, Outputs>>;
  /** Runs before each write. */
  before?(azure: Azure, id: string, work: Work): Promise<unknown>;
  /** Tags in which the kind notes something of its own with each write. They are not compared. */
  notes?(props: Props): Tags;
  /** The last word on what is sent, as props to lay over the body. `live` is absent at creation. */
  finish?(azure: Azure, name: string, props: Props, live?: ArmResource<Seen>): object;
  /** Lays the members that the file passes through over the finished body. */
  withMembers?(body: Passed, props: Props, live?: ArmResource<Seen>): Passed;
}

/** Azure spells an id in several ways, and the engine compares them. */
export const idKey = (id: string): string => id.toLowerCase();

export const parentOf = (id: string): string => id.replace(/(\/providers\/[^/]+)?\/[^/]+\/[^/]+$/i, "");

/** Azure copies a cluster's tags to what it makes for it, so a resource is ours only under the name in its tag. */
export function ownerOf(azure: Azure, { name, tags }: ArmResource): Owner | undefined {
  const owner = ownership(azure, tags ?? {});
  return owner?.name.toLowerCase() === name.toLowerCase() ? owner : undefined;
}

/** Every resource is made and changed by a PUT of its whole body, so one function serves all kinds. */
export function armKind<Props extends Common, Outputs = object, Seen extends object = object>(
  definition: Definition<Props, Outputs, Seen>,
): AzureKind<Props, Outputs> &
  Required<Pick<AzureKind<Props, Outputs>, "update" | "ready">> & {
    /** A resource as `observe` would show it, whoever owns it. */
    asLive(azure: Azure, resource: ArmResource<Seen>): Live;
  } {
  type Result = Found<Props, Outputs & CommonOutputs>;
  const { type, apiVersion, untagged, conditional, before, finish, notes, name: kindName } = definition;
  const { withMembers = (body) => body } = definition;
  const fields: Record<string, FieldRule<unknown>> = {
    ...definition.fields,
    ...(!untagged && { tags: TAGS }),
    // What is busy is waited for, and what has failed is sent again, which is how Azure reconciles it.
    provisioningState: {
      effect: "update",
      same: (borne: unknown, live = "Succeeded") => live === "Succeeded" || live === borne,
    },
  };
  const compared = Object.entries(fields).flatMap(([path, rule]) => (isCompared(rule) ? path : []));
  const tagsPath = definition.tagsInProperties ? "properties.tags" : "tags";
  const tagsOf = (resource: ArmResource) => (valueAt(resource, tagsPath) ?? {}) as Tags;
  const withTags = (props: object, tags: Tags) => ({
    ...props,
    tags: undefined,
    ...(!untagged && { [tagsPath]: tags }),
  });
  const inGroup = (azure: Azure) => `${azure.groupId}/providers/${type}`;

  function read(azure: Azure, resource: ArmResource<Seen>, owner: Owner): Result {
    const own = definition.read?.(resource) ?? {};
    const state = resource.properties?.provisioningState;
    const parent = idKey(parentOf(resource.id));
    const props = Object.fromEntries(compared.map((path) => [path, valueAt(resource, path)]));
    return {
      ...own,
      ...owner,
      id: idKey(resource.id),
      props: { ...props, parent, ...(!untagged && { tags: tagsOf(resource) }), ...own.props } as Partial<Props>,
      outputs: {
        id: resource.id,
        failure: hasFailed(state) ? failureOf(resource) : undefined,
        ...own.outputs,
      } as Result["outputs"],
      uses: [parent, azure.groupId, ...(own.uses ?? [])].map(idKey),
      pending: isBusy(state),
      ...(isBusy(state) && { remark: `Azure reports it as ${state}, which is waited for` }),
      ...(hasFailed(state) && { remark: `it is ${state}, and is sent again: ${replyOf(failureOf(resource))}` }),
      ...(state === "Deleting" && { broken: "Azure is deleting it", neverReady: true }),
    };
  }

  async function settled(azure: Azure, id: string, work: Work): Promise<ArmResource<Seen>> {
    const resource = await atRest<Seen>(azure, { id, apiVersion }, work);
    if (resource) return resource;
    throw new AzureError({ code: "ResourceNotFound", message: `${id} has been deleted` }, 404);
  }

  async function put(
    azure: Azure,
    id: string,
    name: string,
    body: object,
    headers: Record<string, string>,
    work: Work,
  ) {
    const secret = valueAt(body, "servicePrincipalProfile.secret") as string | undefined;
    await carryOut(azure, "PUT", { id, apiVersion }, { body, secret, headers: conditional ? headers : {} }, work);
    const resource = await settled(azure, id, work);
    if (hasFailed(resource.properties?.provisioningState)) throw new AzureError(failureOf(resource), FAILED_LATER);
    return read(azure, resource, { name });
  }

  async function create(azure: Azure, name: string, props: Props, work: Work & { replaces: string[] }) {
    const id = definition.idOf?.(azure, name, props, work.replaces) ?? `${inGroup(azure)}/${name}`;
    await recordRegion(azure);
    await before?.(azure, id, work);
    // A PUT would overwrite whatever has the name. A cluster's first pool is there already, and ours.
    const holder = await get<ArmResource<Seen>>(azure, { id, apiVersion });
    if (holder) {
      const isOurs = untagged
        ? (definition.isOurs?.(holder, props) ?? true)
        : ownership(azure, tagsOf(holder))?.name === name;
      if (isOurs) return { ...read(azure, holder, { name }), unfinished: true };
      throw new AzureError({ code: "NameTaken", message: `${id} exists, and is not this cluster's` }, 409);
    }
    const tags = { ...props.inherited?.tags, ...stamped(azure, name, props.tags ?? {}), ...notes?.(props) };
    const body = armBody(withTags(props.inherited ?? {}, tags), armBody({ ...props, tags: undefined }));
    const finished = withMembers(armBody(finish?.(azure, name, props) ?? {}, body), props);
    return put(azure, id, name, finished, { "if-none-match": "*" }, work);
  }

  /** Starts from all that Azure has now, so that settings which are not Slipway's stay. */
  async function update(azure: Azure, { name, outputs }: Result, props: Props, work: Work & { changed: string[] }) {
    await before?.(azure, outputs.id, work);
    const live = await settled(azure, outputs.id, work);
    const changes = Object.fromEntries(Object.entries(props).filter(([path]) => work.changed.includes(path)));
    const tags = { ...retagged(props.tags ?? {}, tagsOf(live)), ...notes?.(props) };
    const body = armBody(finish?.(azure, name, props, live) ?? {}, armBody(withTags(changes, tags), live));
    const etag = live.eTag ?? live.etag ?? live.properties?.eTag;
    return put(azure, outputs.id, name, withMembers(body, props, live), etag ? { "if-match": etag } : {}, work);
  }

  async function find(azure: Azure): Promise<Result[]> {
    const tagged = async () =>
      (await list<ArmResource<Seen>>(azure, { id: inGroup(azure), apiVersion })).map((each) => ({
        ...each,
        owner: ownerOf(azure, each),
      }));
    const all = await (definition.find?.(azure) ?? tagged());
    return all.flatMap(({ owner, ...resource }) => (owner ? [read(azure, resource, owner)] : []));
  }

  async function destroy(azure: Azure, { outputs: { id } }: Result, work: Work) {
    await recordRegion(azure);
    await before?.(azure, id, work);
    await remove(azure, { id, apiVersion }, work);
  }

  const about = (verb: string, name: string) => (error: unknown) => {
    if (error instanceof AzureError) {
      for (const finding of error.findings) finding.message = `cannot ${verb} ${kindName} ${name}: ${finding.message}`;
    }
    throw error;
  };
  return {
    ...definition,
    find,
    asLive: (azure, resource) => ({ ...read(azure, resource, { name: resource.name }), kind: kindName }),
    fields: fields as AzureKind<Props>["fields"],
    create: (azure, name, ...rest) => create(azure, name, ...rest).catch(about("create", name)),
    update: (azure, found, ...rest) => update(azure, found, ...rest).catch(about("update", found.name)),
    delete: (azure, found, work) => destroy(azure, found, work).catch(about("delete", found.name)),
    ready: async (azure, { name, outputs }, work) => read(azure, await settled(azure, outputs.id, work), { name }),
    retrySeconds: azureRetrySeconds,
    blames: blamed,
  };
}
