import {
  type DeferredValue,
  isOpen,
  piecesOf,
  referencesIn,
  replacePlaceholders,
} from "../../../../core/export/deferred-value.ts";
import { explicitWaits } from "../../../../core/export/entries.ts";
import type { Entry, Rendering } from "../../../../core/export/exporter.ts";
import { camelCase, isMap, mapValues, unlessEmpty } from "../../../../core/export/words.ts";
import type { ArmPart, AzureOpen, AzureShape } from "../exporter.ts";

const FILE = "azuredeploy.json";
const SCHEMAS = "https://schema.management.azure.com/schemas";
const template = (schema: string, body: object) => ({
  $schema: `${SCHEMAS}/${schema}.json#`,
  contentVersion: "1.0.0.0",
  ...body,
});
const IN_GROUP = "2019-04-01/deploymentTemplate";
const IN_SUBSCRIPTION = "2018-05-01/subscriptionDeploymentTemplate";

export const armLiteral = (text: string): string => `'${text.replaceAll("'", "''")}'`;

type Speller = (deferred: DeferredValue) => string;

function expression(text: string, spell: Speller): string {
  const pieces = piecesOf(text).map((piece) => (typeof piece === "string" ? armLiteral(piece) : spell(piece)));
  return pieces.length === 1 ? (pieces[0] as string) : `concat(${pieces.join(", ")})`;
}

/** ARM evaluates any string, also a key, that is in brackets. */
function evaluated(value: unknown, spell: Speller): unknown {
  if (Array.isArray(value)) return value.map((item) => evaluated(item, spell));
  if (isMap(value))
    return Object.fromEntries(Object.entries(value).map((pair) => evaluated(pair, spell) as [string, unknown]));
  if (typeof value !== "string") return value;
  if (piecesOf(value).some((piece) => typeof piece !== "string")) return `[${expression(value, spell)}]`;
  return value.startsWith("[") && value.endsWith("]") ? `[${value}` : value;
}

/** What extends something that is not in the template may lie in another group, and goes in a deployment there. */
function placeOf({ scope }: ArmPart) {
  const [, subscriptionId, resourceGroup, below] =
    /^\/subscriptions\/([^/]+)(?:\/resourceGroups\/([^/]+)(.+)?)?$/i.exec(scope ?? "") ?? [];
  return subscriptionId ? { subscriptionId, resourceGroup, below } : undefined;
}

export function armFiles(entries: Entry<AzureShape>[], at: { region: string; flags: string }): Rendering {
  const parts = new Map(entries.flatMap(({ key, arm }) => (arm ? [[key, arm]] : [])));
  const opens = new Map<string, AzureOpen>();
  const variables = new Map<string, string>();

  function idOf(part: ArmPart): string {
    const path = [part.type, ...part.names].map((each) => expression(each, spell)).join(", ");
    return part.scope ? `extensionResourceId(${expression(part.scope, spell)}, ${path})` : `resourceId(${path})`;
  }
  function spell(deferred: DeferredValue): string {
    if (isOpen(deferred)) {
      const { arm, variable, name }: AzureOpen = deferred;
      if (arm) return replacePlaceholders(arm, spell);
      if (variable) {
        variables.set(camelCase(name), `[${replacePlaceholders(variable, spell)}]`);
        return `variables('${camelCase(name)}')`;
      }
      opens.set(camelCase(deferred.name), deferred);
      return `parameters('${camelCase(deferred.name)}')`;
    }
    const part = parts.get(deferred.resource) as ArmPart;
    const id = idOf(part);
    const properties = `reference(${id}, '${part.apiVersion}')`;
    return (
      part.attributes?.[deferred.output]?.({ id, properties }) ??
      (deferred.output === "id" ? id : `${properties}.${deferred.output}`)
    );
  }

  const present = (keys: string[]) => [...new Set(keys)].filter((key) => parts.has(key));
  const needs = new Map(entries.map(({ key, arm, after }) => [key, present([...referencesIn(arm), ...after])]));
  // Unlike the other formats, ARM takes no id for a dependency.
  const waits = explicitWaits(new Map([...needs].map(([key, after]) => [key, { refers: [], after }])));
  const nameOf = (part: ArmPart) => part.names.join("/");
  const handle = (key: string) => {
    const part = parts.get(key) as ArmPart;
    return placeOf(part) ? evaluated(nameOf(part), spell) : `[${idOf(part)}]`;
  };

  const resources = [...parts].map(([key, part]) => {
    const { type, apiVersion, body } = part;
    const [name, place, dependsOn] = [nameOf(part), placeOf(part), unlessEmpty(waits.get(key)?.map(handle))];
    const scope = !place || place.below ? part.scope : undefined;
    const resource = evaluated({ type, apiVersion, name, scope, ...body }, spell) as { name: string };
    if (!place) return { ...resource, dependsOn };
    const { subscriptionId, resourceGroup } = place;
    return {
      type: "Microsoft.Resources/deployments",
      apiVersion: "2022-09-01",
      name: resource.name,
      subscriptionId: evaluated(subscriptionId, spell),
      resourceGroup: evaluated(resourceGroup, spell),
      location: resourceGroup ? undefined : at.region,
      dependsOn,
      properties: {
        mode: "Incremental",
        template: template(resourceGroup ? IN_GROUP : IN_SUBSCRIPTION, { resources: [resource] }),
      },
    };
  });
  const outputs = entries.flatMap(({ shows = {} }) =>
    Object.entries(shows).map(([name, { description, value }]) => [
      camelCase(name),
      { type: "string", metadata: { description }, value: evaluated(value, spell) },
    ]),
  );
  const parameters = mapValues(Object.fromEntries(opens), ({ type, description, default: defaultValue }) => ({
    type: type === "secret" ? "securestring" : type === "list" ? "array" : "string",
    defaultValue,
    metadata: { description },
  }));
  const whole = template(IN_GROUP, {
    parameters,
    variables: variables.size > 0 ? Object.fromEntries(variables) : undefined,
    resources,
    outputs: Object.fromEntries(outputs),
  });
  const required = [...opens].filter(([, open]) => open.default === undefined && !open.lookUp).map(([name]) => name);
  const lookUps = [...opens].map(([name, { lookUp }]) => (lookUp ? ` --parameters ${name}="$(${lookUp})"` : ""));
  return {
    title: "Azure Resource Manager",
    files: new Map([[FILE, `${JSON.stringify(whole, null, 2)}\n`]]),
    manualSteps:
      required.length > 0
        ? [{ when: "before", text: `Have these at hand, since \`az\` asks for them: ${required.join(", ")}.` }]
        : [],
    deploy: `az deployment group create ${at.flags} --template-file ${FILE}${lookUps.join("")}`,
  };
}
