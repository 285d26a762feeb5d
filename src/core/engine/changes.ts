import type { Finding } from "../util/error.ts";
import { type Diff, UNKNOWN } from "./diff.ts";
import { type Kind, kindNamed, type Proposal, type Risk, risksWhere, union } from "./kind.ts";
import type { Live } from "./observe.ts";
import { keyOf } from "./resource.ts";

/** A property's old and new value, each null if there is none. Secrets are hidden, and user data is summarised. */
export interface Edit {
  field: string;
  /** The field of the cluster file behind it, where one is. */
  path?: string;
  from: unknown;
  to: unknown;
  /** The new value is known only once another resource is made. */
  pending?: boolean;
  /** It cannot change in place. */
  replaces?: boolean;
}

/** One line of a plan. */
export interface Change {
  action: "create" | "update" | "replace" | "delete";
  kind: string;
  name: string;
  /** The properties behind an update or a replacement. */
  fields?: string[];
  edits?: Edit[];
  reason?: string;
  /** What it does to running nodes. */
  disruption?: string;
  /** It only admits whoever runs Slipway. */
  forCaller?: true;
  /** Empty if it is safe. */
  risks: Risk[];
}

/** What the caller knows of live resources and their kinds do not. */
export interface Circumstances {
  runsNodes?(live: Live): boolean;
  /** What this run will not delete after all. Replacing one of these is only a create. */
  deferredDeletes?: readonly Live[];
}

export function changesOf({ intents, surplus }: Diff, kinds: readonly Kind[], known: Circumstances = {}): Change[] {
  const observed = [...intents.flatMap((intent) => ("live" in intent ? intent.live : [])), ...surplus];
  const deferredDeletes = new Set(known.deferredDeletes);
  function risksOf(kind: string, proposal: Omit<Proposal, "observed">): Risk[] {
    const removes = proposal.action === "replace" || proposal.action === "delete";
    const own = kindNamed(kinds, kind).risks({ ...proposal, observed });
    return union(own, risksWhere({ disruption: removes && known.runsNodes?.(proposal.live as Live) }));
  }

  const forGraph = intents.flatMap((intent): Change[] => {
    if (intent.action === "keep") return [];
    const { kind, name } = intent.resource;
    const wanted = Object.fromEntries(Object.entries(intent.wanted).filter(([, value]) => value !== UNKNOWN));
    const ofCreating = () => risksOf(kind, { action: "create", name, wanted, changed: [] });
    if (intent.action === "create" && intent.resource.forCaller) {
      return [{ action: "create", kind, name, forCaller: true, risks: [] }];
    }
    if (intent.action === "create") {
      const reason = kindNamed(kinds, kind).remarkOnNew?.(wanted);
      return [{ action: "create", kind, name, ...(reason && { reason }), risks: ofCreating() }];
    }
    const { action, live } = intent;
    const fields = intent.differences.map(({ field }) => field);
    const risks = deferredDeletes.has(live)
      ? ofCreating()
      : risksOf(kind, { action, name, live, wanted, changed: fields });
    return [{ action, kind, name, fields, reason: live.broken ?? live.remark, risks }];
  });
  const staying = new Set(intents.map(({ resource }) => keyOf(resource)));
  const deletions = surplus
    .filter((live) => !deferredDeletes.has(live))
    .map((live): Change => {
      const { kind, name } = live;
      const superseded = staying.has(keyOf(live)) && { reason: "superseded; another of this name stays" };
      const risks = risksOf(kind, { action: "delete", name, live, wanted: {}, changed: [] });
      return { action: "delete", kind, name, ...superseded, risks };
    });
  return [...forGraph, ...deletions];
}

/** An edit that only a new cluster can take. */
export const cannotChange = (path: string | undefined, message: string, undo = "put the old value back"): Finding => ({
  rule: "cannot-change",
  severity: "error",
  path,
  message,
  fix: `${undo}, or run \`slipway destroy\` and then \`slipway apply\`, which loses the cluster's data`,
});

/** The edits that would replace what `apply` never replaces. A diff that has any must not be run. */
export function refusalsOf({ intents }: Diff): Finding[] {
  const refused = intents.flatMap((intent) => ("differences" in intent ? intent.differences : []));
  // What is built on a refused resource differs only because of it.
  const hasCause = refused.some(({ effect, to }) => effect === "refuse" && to !== UNKNOWN);
  const findings = intents.flatMap((intent) => {
    if (intent.action === "create") return [];
    const { kind, name, sources } = intent.resource;
    return intent.differences
      .filter(({ effect, to }) => effect === "refuse" && !(hasCause && to === UNKNOWN))
      .map(({ field, from, to }): Finding => {
        const path = sources[field];
        // A cloud's switch may be the opposite of the file's.
        const change =
          to === UNKNOWN || (path && typeof to === "boolean" && !path.endsWith(field))
            ? ""
            : ` from ${JSON.stringify(from)} to ${JSON.stringify(to)}`;
        return cannotChange(path, `${path ?? field} cannot change${change}: that would replace ${kind} ${name}`);
      });
  });
  return [...new Map(findings.map((finding) => [finding.path ?? finding.message, finding])).values()];
}
