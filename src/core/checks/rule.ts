import type { DoctorFacts } from "../doctor/diagnosis.ts";
import { type CloudPool, initialSize, type Pool, type Spec } from "../spec/spec.ts";
import { sum } from "../util/collections.ts";
import type { Finding } from "../util/error.ts";
import type { AccountRule } from "./account.ts";
import type { CloudLimits, CloudSpec, Limits } from "./limits.ts";

/** A target's part of `check` and `doctor`. Every command loads it, so what brings an SDK is loaded on demand. */
export interface Checks<S extends Spec> {
  limits: S extends CloudSpec ? CloudLimits<S> : Limits<S>;
  /** Those that need only the file. The common ones run as well. */
  rules: Rules<S>[];
  accountRules(): Promise<readonly AccountRule[]>;
  /** What `resolve` finds in the account and `--ignore` may overrule, by name, with a line for the page of rules. */
  lookUpRules?: Record<string, string>;
  doctor: DoctorFacts;
}

/** By name. Findings at one place in the file come in the order of their rules' names. */
export type Rules<S extends Spec = Spec> = Record<string, Rule<S>>;

export interface RuleFinding<Id extends string = string> extends Omit<Finding, "severity"> {
  rule: Id;
  /** An error unless it says otherwise. */
  severity?: "warning";
  path: string;
  /** Other fields that it rests on, `[]` meaning any item. It is dropped if one of them could not be read. */
  uses?: readonly string[];
  /** A field that the fix ends by naming. Its line is added. */
  seeAlso?: string;
  underline?: "key";
}

export interface Rule<S extends Spec = Spec> {
  /** What each of its findings means, by the finding's name. The page of rules is made from these. */
  finds: Record<string, string>;
  needsCloud?: true;
  check(spec: S, limits: Limits): Iterable<RuleFinding>;
}

/** The compiler refuses a finding that `finds` does not describe. */
export const rule = <Id extends string, S extends Spec = Spec>(
  finds: Record<Id, string>,
  check: (spec: S, limits: Limits) => Iterable<RuleFinding<NoInfer<Id>>>,
): Rule<S> => ({ finds, check });

/** One that holds on every target that declares a cloud's limits. */
export const cloudRule = <Id extends string>(
  finds: Record<Id, string>,
  check: (spec: CloudSpec, limits: CloudLimits) => Iterable<RuleFinding<NoInfer<Id>>>,
): Rule => ({ finds, check, needsCloud: true });

/** What makes a finding an error, or a warning. */
export const errorIf = (certain: boolean): { severity?: "warning" } => (certain ? {} : { severity: "warning" });

/** Each item of a list with its path. */
export const withPaths = <Item>(list: readonly Item[], path: string): [Item, string][] =>
  list.map((item, index) => [item, `${path}[${index}]`]);

export const poolsOf = <S extends Spec>(spec: S): [S["pools"][number], string][] => withPaths(spec.pools, "pools");

/** The settings of each kind of node, which is a pool or the control planes, with their path. */
export const nodeKindsOf = (spec: Spec) =>
  [...poolsOf(spec), [spec.controlPlane ?? {}, "controlPlane"] as const] as [
    Pick<Spec["pools"][number], "maxPods" | "kubelet">,
    string,
  ][];

/** A pool's machine types, each with its path. `at` is the pool's. */
export const machinesOf = ({ machines }: CloudPool, at: string): [string, string][] =>
  machines.length > 1 ? withPaths(machines, `${at}.machine`) : machines.map((name) => [name, `${at}.machine`]);

/** Every machine type that the file names. */
export function allMachines(spec: CloudSpec): [string, string][] {
  const workers = poolsOf(spec).flatMap(([pool, at]) => machinesOf(pool, at));
  return spec.controlPlane?.machine ? [[spec.controlPlane.machine, "controlPlane.machine"], ...workers] : workers;
}

export const POOL_SIZES = ["pools[].min", "pools[].max", "pools[].desired"];

/** A pool that nothing scales never reaches its `max`. */
export const largestSize = (pool: Pool, scales: boolean): number => (scales ? pool.max : initialSize(pool));

export const mostWorkers = ({ pools }: Spec, scales = true): number =>
  sum(pools.map((pool) => largestSize(pool, scales)));

export const mostNodes = (spec: Spec, scales = true): number =>
  mostWorkers(spec, scales) + (spec.controlPlane?.count ?? 0);

/** Each item whose key an earlier one has, with the paths of both. */
export function* repeats<Item>(items: [Item, string][], keyOf: (item: Item) => string) {
  const seen = new Map<string, string>();
  for (const [item, path] of items) {
    const first = seen.get(keyOf(item));
    if (first) yield { item, path, first };
    else seen.set(keyOf(item), path);
  }
}
