import type { Kind } from "../engine/kind.ts";
import type { Live } from "../engine/observe.ts";
import type { Resource } from "../engine/resource.ts";
import type { Tags } from "../engine/tags.ts";
import type { Body } from "./terraform/hcl.ts";

export const EXPORT_FORMATS = ["terraform", "cloudformation", "arm"] as const;
export type Format = (typeof EXPORT_FORMATS)[number];

/** The cluster that is being exported. */
export interface ExportedCluster {
  cluster: string;
  target: string;
  region: string;
  format: Format;
  /** References in its props have become placeholders. */
  graph: Resource[];
  /** With `--import`: what runs, by the key of its resource. */
  running: ReadonlyMap<string, Live>;
}

/** The resource that is being exported. */
export interface Subject<Props, Outputs> extends ExportedCluster {
  name: string;
  /** A short name, in snake case. */
  label: string;
  /** With `--import`. */
  live?: Live<Props, Outputs>;
  /** Adds the tags by which Slipway finds it, and knows that it is managed elsewhere. */
  stamp(tags: Tags): Tags;
  /** The placeholder of one of its outputs, or of another attribute that its own parts share. */
  self(output: string): string;
}

/** What the format leaves to its user. */
export interface ManualStep {
  when: "before" | "after" | "change" | "guard" | "removal";
  text: string;
  command?: string;
  /** The field whose edits no deployment carries out. `text` then has its value, so that an edit changes the text. */
  path?: string;
}

/** A sentence, or nothing where the rule does not apply. */
type Reason = string | false | undefined;

/** One resource of Terraform's. Of a kind's several, the first is the one that others refer to. */
export interface TerraformPart {
  type: string;
  body: Body;
  /** Ends the label, where a kind makes several of one type. */
  suffix?: string;
  /** The attribute behind an output, where that is not the output's name in snake case. */
  attributes?: Record<string, string | undefined>;
  /** What `import` knows it by, where that is not the cloud's id. By key, with `for_each`. It may hold placeholders. */
  id?: string | Record<string, string>;
  /** One that the body reads. */
  file?: [path: string, text: string];
  /** Each with its reason, which becomes a comment. `ignore` is by attribute. */
  lifecycle?: { createFirst?: Reason; keep?: Reason; ignore?: Record<string, Reason> };
}

export interface Shape {
  /** The name of its file. */
  topic: "network" | "security" | "iam" | "cluster" | "nodes" | "storage" | "logs";
  /** For a kind of which a cluster has one, and whose name would make a poor label. */
  label?: string;
  terraform: TerraformPart | TerraformPart[];
  /** Outputs of the whole export, by their names in snake case. */
  shows?: Record<string, { description: string; value: string }>;
  manualSteps?: ManualStep[];
  /** The keys of resources that it needs in an export, beside those of the graph. */
  after?: string[];
  /**
   * By name or dotted path: the properties that this format does not carry, each with the reason. A test changes every
   * other property of the kind, and fails unless the export changes too.
   */
  leftOut?: Record<string, Reason>;
}

/** For each kind, how a resource of it is written. A kind without one does not compile. */
export type Exporters<Kinds, Written extends Shape, Context = object> = {
  [Name in keyof Kinds]: Kinds[Name] extends Kind<never, infer Props, infer Outputs>
    ? (props: Props, it: Subject<Props, Outputs> & Context) => Written
    : never;
};

/** A resource, ready for a format's writer. */
export type Entry<Written extends Shape = Shape> = Written & { key: string; label: string; after: string[] };

export interface Rendering {
  /** The engine that reads these files. */
  title: string;
  /** By path below the output folder. */
  files: Map<string, string>;
  manualSteps: ManualStep[];
  /** The command that builds the cluster, in the output folder. */
  deploy: string;
  /** Those that the resources and the cloud ask for, whatever the format's writer does. */
  clusterSteps?: ManualStep[];
  /** By the key of each resource. */
  leftOut?: Map<string, Shape["leftOut"]>;
}

export const AUTOSCALED = "The autoscaler owns the size.";
/** The one reason to keep a resource that lifting the guard sets aside. */
export const GUARDED = "The cluster cannot outlive this. README.terraform.md says how to lift the guard.";
const PROTECTED = "The cluster file has `protect: true`.";

/** Why a resource that holds the cluster's data is kept. */
export const keepReason = (protect: boolean): string => (protect ? PROTECTED : GUARDED);

export const onlyIn = (format: Format, exported: ExportedCluster, ...manualSteps: ManualStep[]): ManualStep[] =>
  exported.format === format ? manualSteps : [];
