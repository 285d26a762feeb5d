import { fit } from "../../util/names.ts";
import { hasCredentials, maskCredentials } from "../../util/urls.ts";
import {
  choice,
  converted,
  type FieldSet,
  type Fields,
  field,
  flag,
  group,
  locating,
  map,
  section,
  text,
  type Values,
} from "../declare.ts";
import { nearest, type Problem, quote } from "../words.ts";
import { labelProblem } from "./kubernetes.ts";

/** Running rehearsals carry it. */
export const rehearsalName = (name: string) => fit(`${name.toLowerCase().replaceAll("_", "-")}-rehearsal`, 63);

const apiVersion = converted(choice(["slipway/v1"], { "slipway/v1": "v1" }), () => undefined);
const id = text("4 to 40 lower-case letters, digits and hyphens", "7kq2m9xw4d", /^[a-z0-9][a-z0-9-]{3,39}$/);

/** `adopted` matches the names beyond DNS labels that another tool may have given a cluster. */
const clusterName = (adopted?: RegExp) =>
  locating(
    field(
      text("a DNS label", "shop", (value) => (adopted?.test(value) ? undefined : labelProblem(value, "shop"))),
      "The cluster's name. Names derived from it are shortened with a hash to fit. An adopted cluster keeps the name that it has.",
      { required: true, aliases: "clusterName metadata", edit: "another cluster", rehearsal: rehearsalName },
    ),
  );

const HEADING = {
  apiVersion: field(apiVersion, "The version of this format.", { required: true, edit: "refused", rehearsal: "kept" }),
  name: clusterName(),
  id: locating(
    field(id, "Ties the cluster to this file: one that has an id obeys only files with that id. `init` writes one.", {
      aliases: "clusterId uid",
      edit: "refused",
      rehearsal: "kept",
    }),
  ),
};

/** A target's file: the lines that all start with, and then its own fields in the order of the reference. */
export function clusterFile<const Name extends string, F extends FieldSet>(
  name: Name,
  {
    aliases = "",
    note,
    otherTools,
    adoptedNames,
  }: { aliases?: string; note?: string; adoptedNames?: RegExp } & Pick<Fields, "otherTools">,
  fields: F,
): Fields<Values<typeof HEADING & F> & { target: Name }, Values<typeof HEADING & F, 1>> {
  const target = field(choice([name], { [name]: aliases }), "Where it runs.", {
    required: true,
    default: name,
    note,
    aliases: "provider cloud platform",
    edit: "another cluster",
    rehearsal: "left out",
  });
  return {
    root: section({ ...HEADING, name: clusterName(adoptedNames), target: locating(target), ...fields }),
    otherTools,
  };
}

export const region = (example: string) =>
  locating(
    field(
      text("a region's name", example, /^[a-z][a-z0-9-]*$/),
      "The region, which also decides the partition or sovereign cloud.",
      { required: true, aliases: "location", edit: "another cluster", rehearsal: "left out" },
    ),
  );

const versionText = text(
  "a Kubernetes version, as major.minor or major.minor.patch",
  "1.34",
  /^v?1\.(?:0|[1-9]\d{0,2})(?:\.(?:0|[1-9]\d{0,2}))?$/,
);

export const version = field(
  converted(versionText, (written) => written.replace(/^v/, "")),
  "The Kubernetes version.",
  {
    otherwise: "a running cluster keeps its own",
    aliases: "kubernetesVersion k8sVersion clusterVersion",
    edit: "new nodes",
    rehearsal: "kept",
  },
);

/** A provider's patch releases are its own. */
export const managedVersion = { ...version, rehearsal: (exact: string) => exact.split(".", 2).join(".") };

export const tags = field(map(text("text", "team", /^/), text("text", "payments", /^/)), "Tags for every resource.", {
  default: {},
  aliases: "labels cloudLabels",
  edit: "in place",
  rehearsal: "left out: tags",
});

export const protect = field(
  flag,
  "Refuse `destroy`, the removal of the last pool, and `restore` without `--confirm`, until this is applied as false.",
  {
    default: false,
    aliases: "deletionProtection terminationProtection preventDestroy",
    edit: "in place",
    rehearsal: "left out: protect",
  },
);

const NAMED_SOURCES = ["upstream", "packages"];

/** What is wrong with a source of artifacts on any target. */
export function sourceProblem(source: string): Problem | undefined {
  const problem = (message: string, fix: string) => ({ rule: "invalid-artifact-source", message, fix });
  if (NAMED_SOURCES.includes(source)) return undefined;
  if (hasCredentials(source) || (URL.canParse(source) && new URL(source).password)) {
    return problem(
      "the mirror's URL holds credentials, which would be readable in every node's user data",
      'remove the part up to "@", and limit the mirror by network instead',
    );
  }
  if (!/^https?:\/\/[^\s\p{Cc}]+$/iu.test(source) || !URL.canParse(source)) {
    const meant = nearest(source, NAMED_SOURCES);
    return problem(
      `${quote(maskCredentials(source))} is not a source of artifacts`,
      meant ? `did you mean "${meant}"?` : "use upstream, packages, or a mirror's http:// or https:// URL",
    );
  }
  if (/[?#]/.test(source)) {
    return problem(
      "file names are added to the mirror's URL, so it must end in a path",
      'remove "?" or "#" and the rest',
    );
  }
  return undefined;
}

/** `values` are the named sources that the target takes. */
export function artifactSource(values: string[]) {
  const source = { ...text("upstream, packages or a mirror's URL", "upstream", sourceProblem), values };
  return field(source, "Where nodes get Kubernetes from. SLIPWAY_ARTIFACTS overrides it.", {
    aliases: "mirror url",
    edit: "in place",
    rehearsal: (given) => (given === "upstream" ? undefined : given),
  });
}

export const artifacts = <F extends FieldSet>(fields: F) =>
  group("Where Kubernetes binaries and images come from, such as a mirror in an air-gapped network.", fields);
