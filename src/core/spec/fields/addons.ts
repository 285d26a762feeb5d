import {
  choice,
  compound,
  converted,
  either,
  field,
  free,
  list,
  map,
  nonEmptyList,
  part,
  type Shape,
  text,
  type Values,
} from "../declare.ts";
import { type Addon, BUILT_IN_ADDONS, type BuiltInAddon } from "../spec.ts";
import { invalid, isAmong, listOf, nearest, type Problem, quote } from "../words.ts";
import { dnsLabel, domainOrAny, labelProblem } from "./kubernetes.ts";

export const NEED_A_CLOUD: readonly string[] = [
  "autoscaler",
  "external-dns",
  "load-balancer-controller",
  "karpenter",
] satisfies BuiltInAddon[];

const ALIASES = {
  autoscaler: "clusterAutoscaler",
  dashboard: "kubernetesDashboard",
  "metrics-server": "heapster",
  ingress: "ingressNginx",
  "load-balancer-controller": "awsLoadBalancerController albIngress",
};

/** A marketplace writes its vendor and "_" before an add-on's name. */
const PROVIDED_NAME = /^[a-z0-9][a-z0-9-]*(?:_[a-z0-9][a-z0-9-]*)?$/;
const addonName = text("a DNS label", "extras", (name) =>
  name.includes("_") && PROVIDED_NAME.test(name) ? undefined : labelProblem(name, "extras"),
);

const forCharts = { notWith: "manifest" };
const versionText = text("a version", "1.2.3");

const PARTS = {
  name: part(
    addonName,
    "A built-in add-on. With `chart` or `manifest`, any name for your own add-on, which is also its Helm release's name.",
    {
      required: true,
    },
  ),
  manifest: part(text("a path or a URL", "./extras.yaml"), "Kubernetes objects to apply."),
  chart: part(text("a path, a URL or a chart's name", "./chart"), "A Helm chart to install.", forCharts),
  repo: part(text("a URL", "https://charts.example.com", /^(?:https?|oci):\/\/\S+$/), "The chart's repository.", {
    ...forCharts,
    aliases: "repository",
  }),
  chartVersion: part(versionText, "The version of your own chart.", forCharts),
  namespace: part(dnsLabel("app"), "The namespace for your own chart or manifest.", { otherwise: "`default`" }),
  values: part(
    map(text("text", "key", /^/), free),
    "The add-on's values, which keep their YAML types and override those that Slipway sets.",
    {
      ...forCharts,
      aliases: "configurationValues",
    },
  ),
  version: part(versionText, "The version of a built-in's chart, or of the provider's add-on. Upgrades keep it.", {
    ...forCharts,
    aliases: "addonVersion",
  }),
  domains: part(
    nonEmptyList(domainOrAny),
    'For `external-dns`: the domains in which it may write records. `"*"` is any.',
    {
      aliases: "domainFilters",
    },
  ),
};
const { domains: _, ...WITHOUT_DOMAINS } = PARTS;
type Entry = Values<typeof PARTS>;

const ONLY_FOR_OWN = ["repo", "chartVersion", "namespace"] as const;

interface Options extends Pick<Shape, "aliases" | "unasked"> {
  /** Present if the provider has add-ons of its own, which a file may name too. These are the ones known today. */
  provided?: readonly string[];
  note?: string;
}

export function addons(names: readonly BuiltInAddon[] = BUILT_IN_ADDONS, options: Options = {}) {
  const { provided, note } = options;
  const aliases: Record<string, string> = { ...ALIASES, ...options.aliases };
  const unasked = ["coredns", "kube-proxy", ...(options.unasked ?? [])];
  const isBuiltIn = (name: string): name is BuiltInAddon => names.includes(name as BuiltInAddon);
  const meantBy = (name: string) =>
    names.find((known) => isAmong(name, aliases[known])) ?? nearest(name, [...names, ...(provided ?? [])]);

  /** The provider may have a newer add-on than those known, so only a likely slip is refused without asking it. */
  function providedProblem(name: string): Problem | undefined {
    const meant = provided?.includes(name) ? undefined : meantBy(name);
    if (meant) return invalid(name, "an add-on", `did you mean ${quote(meant)}?`);
    if (PROVIDED_NAME.test(name)) return undefined;
    return invalid(name, "an add-on", `use ${listOf(names, "or")}, or the provider's name for one of its own`);
  }

  function nameProblem(name: string): [string | undefined, Problem] | undefined {
    if (isBuiltIn(name)) return undefined;
    const problem = provided && providedProblem(name);
    if (provided) return problem && ["name", problem];
    const meant = meantBy(name);
    if (meant) return ["name", invalid(name, "an add-on", `did you mean ${quote(meant)}?`)];
    const message = `${name} is not built in on this target, and has no manifest or chart`;
    const fix = unasked.includes(name)
      ? "remove it: Slipway installs it on any cluster that needs it, and on this target it takes no settings"
      : `add one, as in { name: ${name}, manifest: ./extras.yaml }; or use ${listOf(names, "or")}`;
    return [undefined, { rule: "missing-field", message, fix }];
  }

  function problemIn(entry: Entry): [string | undefined, Problem] | undefined {
    const misplaced = (key: string, why: string, fix: string): [string, Problem] => [
      key,
      { rule: "conflicting-fields", message: `${key} ${why}`, fix },
    ];
    const isOwn = entry.chart !== undefined || entry.manifest !== undefined;
    if (entry.domains && (isOwn || entry.name !== "external-dns")) {
      return misplaced("domains", "is only for the built-in add-on external-dns", "remove it");
    }
    if (isOwn) {
      if (entry.version) return misplaced("version", "is not for a chart of your own", 'did you mean "chartVersion"?');
      const problem = labelProblem(entry.name, "extras");
      return problem && ["name", problem];
    }
    const stray = ONLY_FOR_OWN.find((key) => entry[key] !== undefined);
    const fix =
      stray === "chartVersion" ? 'write "version", or add a chart' : "remove it, or add a chart or a manifest";
    return nameProblem(entry.name) ?? (stray && misplaced(stray, "is only for an add-on of your own", fix));
  }

  function addonOf({ name, manifest, chart, repo, chartVersion, namespace, values, version, domains }: Entry): Addon {
    if (manifest !== undefined) return { kind: "manifest", name, manifest, namespace };
    if (chart !== undefined) {
      return {
        kind: "chart",
        name,
        chart,
        repo,
        chartVersion,
        namespace: namespace ?? "default",
        values: values ?? {},
      };
    }
    return isBuiltIn(name)
      ? { kind: "builtIn", name, values, version, domains }
      : { kind: "provided", name, values, version };
  }

  const others = provided && { pattern: PROVIDED_NAME, problemOf: providedProblem };
  const alone = converted({ ...choice(names, aliases), unasked, others }, (name) => addonOf({ name }));
  const entry = converted({ ...compound(isBuiltIn("external-dns") ? PARTS : WITHOUT_DOMAINS), problemIn }, addonOf);
  return field(list(either(alone, entry)), "What to install: built-in add-ons, or your own.", {
    default: [],
    note,
    aliases: "karpenter clusterAddons clusterAutoscaler",
    edit: "in place",
    rehearsal: "kept",
  });
}
