import type { Driver, OfflineDriver } from "../core/driver.ts";
import type { LocatorOf } from "../core/spec/declare.ts";
import type { Locator } from "../core/spec/spec.ts";
import type { TargetDefinition } from "../core/target.ts";
import type { Run } from "../core/util/events.ts";
import { ec2 } from "./aws/ec2/target.ts";
import { eks } from "./aws/eks/target.ts";
import { aks } from "./azure/aks/target.ts";
import { local } from "./local/target.ts";

/** Every target. The first is the default of `init`, and the one that rehearses the others. */
export const DEFINITIONS = [local, ec2, eks, aks] as const;

type SpecOf<Definition> = Definition extends TargetDefinition<infer S> ? S : never;
export type AnySpec = SpecOf<(typeof DEFINITIONS)[number]>;
export type AnyLocator = LocatorOf<AnySpec>;
export type Target = AnySpec["target"];

type Names<All> = { readonly [I in keyof All]: SpecOf<All[I]>["target"] };
export const TARGETS = DEFINITIONS.map(({ name }) => name) as unknown as Names<typeof DEFINITIONS>;

export const definitionOf = ({ target }: { target: string }) =>
  DEFINITIONS.find(({ name }) => name === target) as TargetDefinition;

/** For messages that say where something can be had. */
export const targetsWith = (has: (definition: TargetDefinition) => unknown): Target[] =>
  TARGETS.filter((target) => has(definitionOf({ target })));

export const openDriver = async (locator: Locator, run: Run): Promise<Driver> => ({
  ...(await (await definitionOf(locator).load()).open(locator, run)),
  id: locator.id,
});

export const offlineDriver = async (target: string): Promise<OfflineDriver> =>
  (await definitionOf({ target }).load()).offline;
