import type { Aws } from "./aws.ts";
import type { Sdks, Service } from "./services.ts";
import type { Fields, Operation } from "./wire/operation.ts";

type Commands<S extends Service> = {
  [Name in keyof Sdks[S] as Name extends `${infer Action}Command` ? Action : never]: Sdks[S][Name];
};

export type Action<S extends Service> = keyof Commands<S> & string;

export type Input<S extends Service, A extends Action<S>> = Commands<S>[A] extends { prototype: { input: infer I } }
  ? I
  : never;

export type Output<S extends Service, A extends Action<S>> = Commands<S>[A] extends {
  prototype: { resolveMiddleware(...args: never): (...args: never) => Promise<{ output: infer O }> };
}
  ? Omit<O, "$metadata">
  : never;

/** One function for each action. It may refuse, answer by itself, or ask `next`: later rules, and last of all moto. */
export type Rules<S extends Service> = {
  [A in Action<S>]?: (
    input: Input<S, A>,
    aws: Aws,
    next: (input?: Input<S, A>) => Promise<Output<S, A>>,
  ) => Promise<Output<S, A>> | Output<S, A>;
};

/** A rule for many actions at once, and so without their types. */
export type Layer = (
  operation: Operation,
  input: Fields,
  aws: Aws,
  next: (input?: Fields) => Promise<Fields>,
) => Promise<Fields> | Fields;

type UntypedRule = (input: Fields, aws: Aws, next: (input?: Fields) => Promise<Fields>) => Promise<Fields> | Fields;

/** Whether a layer that `layer` made has a rule for an operation. Any other layer sees every call. */
const concerns = new WeakMap<Layer, (operation: Operation) => boolean>();

export function layer<S extends Service>(service: S, rules: Rules<S>): Layer {
  // The wire decodes each input by the schema that the SDK's types are generated from.
  const byAction = rules as Record<string, UntypedRule | undefined>;
  const ruleFor = (operation: Operation) => (operation.service === service ? byAction[operation.action] : undefined);
  const made: Layer = (operation, input, aws, next) => {
    const rule = ruleFor(operation);
    return rule ? rule(input, aws, next) : next();
  };
  concerns.set(made, (operation) => ruleFor(operation) !== undefined);
  return made;
}

export function runLayers(layers: Layer[], operation: Operation, input: Fields, aws: Aws): Promise<Fields> {
  // Each step costs several promises, and few of the layers have anything to say to one call.
  const steps = layers.filter((step) => concerns.get(step)?.(operation) ?? true);
  const runFrom = async (index: number, current: Fields): Promise<Fields> => {
    const step = steps[index];
    if (!step) return aws.world.moto.call(operation, current, aws);
    return step(operation, current, aws, (changed = current) => runFrom(index + 1, changed));
  };
  return runFrom(0, input);
}
