import { choicesOf, fileSchema, type Key, keySchema, type Schema, takes } from "../src/core/spec/schema.ts";
import { TARGETS } from "../src/providers/index.ts";

type Json = Record<string, unknown>;

/** Draft 7, which every editor reads. It accepts the loose spellings that the reader accepts, such as `min: "1"`. */
export function jsonSchema(): Json {
  const fields = describe(fileSchema);
  return {
    title: "Slipway cluster file",
    $schema: "http://json-schema.org/draft-07/schema#",
    ...fields,
    properties: { ...(fields.properties as Json), $schema: { type: "string" } },
    patternProperties: { "^x-": { description: "Holds a YAML anchor." } },
    allOf: TARGETS.map((target) => ({
      if: { properties: { target: { const: target } }, required: ["target"] },
      // biome-ignore lint/suspicious/noThenProperty: a keyword of JSON Schema
      then: restrictions(fileSchema, target),
    })),
  };
}

/** A field with nothing after its colon is null, and means the default. */
const property = ({ type, about: description, required }: Key): Json =>
  required ? { ...describe(type), description } : { description, anyOf: [describe(type), { type: "null" }] };

const othersIn = ({ on }: Schema) => [...on.values()].find(({ others }) => others)?.others;

function describe(schema: Schema): Json {
  const inner = schema.inner.map(describe);
  switch (schema.kind) {
    case "free":
      return schema.model ? { type: "object" } : {};
    case "flag":
      return { type: ["boolean", "string"], pattern: "^(true|false|yes|no|on|off)$" };
    case "choice": {
      const [listed, others] = [{ enum: choicesOf(schema) }, othersIn(schema)];
      return { type: "string", ...(others ? { anyOf: [listed, { pattern: others.pattern.source }] } : listed) };
    }
    case "text":
      return { type: ["string", "number", "boolean"], pattern: schema.pattern?.source, examples: [schema.example] };
    case "whole": {
      const { only, least: minimum, most: maximum } = schema;
      const values = only ? { enum: [...only, ...only.map(String)] } : { minimum, maximum, pattern: "^[0-9]+$" };
      return { type: ["integer", "string"], ...values };
    }
    case "either":
      return { anyOf: inner };
    case "list":
      return { type: "array", items: inner[0], minItems: schema.nonEmpty ? 1 : undefined };
    case "map":
      return { type: "object", propertyNames: describe(keySchema(schema)), additionalProperties: inner[0] };
    case "section":
      return {
        type: "object",
        properties: Object.fromEntries(schema.keys.map((field) => [field.key, property(field)])),
        required: schema.keys.filter(({ required, targets }) => required && !targets).map(({ key }) => key),
        additionalProperties: false,
      };
  }
}

/** What one target refuses or requires beyond the rest; undefined if nothing. */
function restrictions(schema: Schema, target: string): Json | undefined {
  // Sections deal with their own fields, so this is the list form of a field that also takes one value.
  if (!takes(schema.targets, target)) return { not: { type: "array" } };
  if (othersIn(schema) && !schema.on.get(target)?.others) {
    return { anyOf: [{ not: { type: "string" } }, { enum: choicesOf(schema, target) }] };
  }
  const refused = [...schema.valueTargets].flatMap(([value, targets]) => (takes(targets, target) ? [] : value));
  if (refused.length > 0) return { not: { enum: refused } };
  const inner = schema.inner.flatMap((each) => restrictions(each, target) ?? []);
  if (inner.length > 0) return schema.kind === "list" ? { items: inner[0] } : { allOf: inner };
  const properties = schema.keys.flatMap(({ key, type, targets }) => {
    const restricted = takes(targets, target) ? restrictions(type, target) : { type: "null" };
    return restricted ? [[key, restricted]] : [];
  });
  const required = schema.keys.filter(({ required, targets }) => required && targets?.includes(target));
  if (properties.length + required.length === 0) return undefined;
  return {
    properties: Object.fromEntries(properties),
    ...(required.length > 0 ? { required: required.map(({ key }) => key) } : {}),
  };
}
