import { createHash } from "node:crypto";
import { CALLER, SUBSCRIPTION } from "../../emulator/azure/index.ts";

// As much of a deployment of Resource Manager as the templates use, after the documentation of its functions.

const TOKEN = /'(?:[^']|'')*'|\w+|\S/g;

/** An expression as a function of the lambdas' variables. Arguments stay functions, since `if` and `lambda` are lazy. */
function parse(tokens, functions) {
  const head = tokens.shift();
  if (head.startsWith("'")) return () => head.slice(1, -1).replaceAll("''", "'");
  if (/^\d/.test(head)) return () => Number(head);
  const args = [];
  tokens.shift();
  while (tokens[0] !== ")") {
    args.push(parse(tokens, functions));
    if (tokens[0] === ",") tokens.shift();
  }
  tokens.shift();
  const keys = [];
  while (tokens[0] === "." || tokens[0] === "[") {
    const name = tokens.shift() === "." && tokens.shift();
    keys.push(name ? () => name : parse(tokens, functions));
    if (!name) tokens.shift();
  }
  const lazy = {
    if: (scope) => (args[0](scope) ? args[1] : args[2])(scope),
    lambda: (scope) => (value) => args[1]({ ...scope, [args[0]()]: value }),
    lambdaVariables: (scope) => scope[args[0]()],
  };
  const call = lazy[head] ?? ((scope) => functions[head](...args.map((each) => each(scope))));
  return (scope) =>
    keys.reduce((value, key) => {
      if (!(key(scope) in value)) throw new Error(`The property ${key(scope)} does not exist`);
      return value[key(scope)];
    }, call(scope));
}

/** Deploys into a group of the stand-in, a resource at a time. Throws what that refuses. */
export async function deploy(azure, group, template, parameters = {}) {
  const made = new Map();
  for (const [, id] of JSON.stringify(template).matchAll(/reference\('([^']+)'/g))
    made.set(id, (await azure.arm("GET", id)).body);
  const idIn = (scope, type, names) => {
    const [namespace, ...types] = type.split("/");
    return `${scope}/providers/${namespace}/${types.map((each, index) => `${each}/${names[index]}`).join("/")}`;
  };
  const functions = {
    parameters(name) {
      const value = parameters[name] ?? template.parameters[name].defaultValue;
      if (value === undefined) throw new Error(`The parameter ${name} has no value`);
      return value;
    },
    variables: (name) => evaluated(template.variables[name]),
    resourceId: (type, ...names) => idIn(group, type, names),
    extensionResourceId: (scope, type, ...names) => idIn(scope, type, names),
    reference: (id) => made.get(id).properties,
    resourceGroup: () => ({ id: group }),
    subscription: () => ({ subscriptionId: SUBSCRIPTION }),
    deployer: () => CALLER,
    guid: (...parts) =>
      createHash("md5")
        .update(parts.join())
        .digest("hex")
        .replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
    concat: (...parts) => parts.join(""),
    toLower: (text) => text.toLowerCase(),
    toObject: (items, keyOf) => Object.fromEntries(items.map((item) => [keyOf(item), item])),
    contains: (object, key) => key in object,
    empty: (items) => items.length === 0,
    equals: (a, b) => a === b,
    true: () => true,
    null: () => null,
  };
  function evaluated(value) {
    if (Array.isArray(value)) return value.map(evaluated);
    if (value && typeof value === "object") return Object.fromEntries(Object.entries(value).map(evaluated));
    if (typeof value !== "string" || !/^\[.*\]$/s.test(value)) return value;
    return value.startsWith("[[") ? value.slice(1) : parse(value.slice(1, -1).match(TOKEN), functions)({});
  }

  const left = [...template.resources];
  while (left.length > 0) {
    const next = left.findIndex(({ dependsOn = [] }) => evaluated(dependsOn).every((id) => made.has(id)));
    if (next < 0) throw new Error("The template's resources wait for one that it does not have");
    const {
      type,
      apiVersion,
      name,
      scope = group,
      condition = true,
      dependsOn: _,
      ...body
    } = evaluated(left.splice(next, 1)[0]);
    if (type === "Microsoft.Resources/deployments") {
      const elsewhere = `/subscriptions/${body.subscriptionId}${body.resourceGroup ? `/resourceGroups/${body.resourceGroup}` : ""}`;
      await deploy(azure, elsewhere, body.properties.template);
      made.set(name, {});
      continue;
    }
    const id = idIn(scope, type, name.split("/"));
    const reply = condition && (await azure.arm("PUT", `${id}?api-version=${apiVersion}`, body));
    if (reply?.status >= 300) throw new Error(`${type} ${name}: ${JSON.stringify(reply.body)}`);
    made.set(id, (await azure.arm("GET", id)).body);
  }
}
