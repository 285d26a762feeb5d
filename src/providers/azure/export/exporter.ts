import { type Open, placeholder } from "../../../core/export/deferred-value.ts";
import type { Exporters, Shape } from "../../../core/export/exporter.ts";
import type { Passed } from "../../../core/passthrough/model.ts";
import { armBody } from "../kinds/fields.ts";
import type { AZURE } from "../kinds/index.ts";

export interface AzureOpen extends Open {
  /** The template expression that gives it. */
  arm?: string;
  /** The same, for one that is worked out once, as a variable of the template. */
  variable?: string;
  /** For a parameter: the command that prints its value. */
  lookUp?: string;
}

export const azurePlaceholder: (value: AzureOpen) => string = placeholder;

export interface ArmPart {
  type: string;
  apiVersion: string;
  /** Its parents' first. */
  names: string[];
  body: object;
  /** The id of what it lies in. Its name says so too, but makes ARM wait for nothing. */
  parent?: string;
  /** For an extension resource: the id of what it extends. */
  scope?: string;
  /** The expression for an output, from those for its id and its properties. Default: the property of that name. */
  attributes?: Record<string, (own: { id: string; properties: string }) => string>;
}

export interface AzureShape extends Shape {
  /** Absent if it is part of another resource, or of no template. */
  arm?: ArmPart;
}

/** Where the cluster lies. Each may hold placeholders. */
export interface GroupScope {
  subscription: string;
  groupId: string;
  /** For Terraform: a reference, if the export makes the group. */
  group: string;
  /** For `az`. */
  flags: string;
}

export type AzureExporters = Exporters<typeof AZURE, AzureShape, GroupScope>;

export const ONLY_FOR_APPLY = "It serves later runs of `apply`, which refuses an exported cluster.";

/** The very body that `apply` would send. */
export const armPart = (
  { type, apiVersion }: { type: string; apiVersion: string },
  names: string[],
  props: object,
  withMembers = (body: Passed) => body,
): ArmPart => ({
  type,
  apiVersion,
  names,
  parent: Reflect.get(props, "parent"),
  body: withMembers(armBody(props)),
});

/** The provider reads an id in one spelling only, which is not always Azure's. */
export const importId = (live: { outputs: { id: string } } | undefined): string | undefined =>
  live?.outputs.id.replace(/\/resourcegroups\//i, "/resourceGroups/");
