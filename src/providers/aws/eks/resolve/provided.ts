import { DescribeAddonConfigurationCommand } from "@aws-sdk/client-eks";
import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import type { Resource } from "../../../../core/engine/resource.ts";
import { isOlder } from "../../../../core/plan/upgrade-route.ts";
import { listOf, nearest, quote } from "../../../../core/spec/words.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import type { Finding } from "../../../../core/util/error.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessUnasked } from "../../client/errors.ts";
import { addon, offeredAddons } from "../../kinds/eks/addon.ts";
import { type EksEntry, eksEntries } from "../addon-entries.ts";
import type { EksSpec } from "../fields.ts";
import type { AddonAccounts, Facts } from "../graph/facts.ts";
import { providedIn } from "../graph/provided.ts";
import { defaultAmong, versionAmong } from "./versions.ts";

interface Site {
  /** Of Kubernetes, at this stage. */
  version: string;
  /** Whether this stage moves the add-ons to that version. */
  moves: boolean;
  observed: readonly Live[];
}

/** What EKS says of one entry of the file. */
interface Answer {
  entry: EksEntry;
  finding?: Finding;
  /** Its `version` suits only the Kubernetes that the upgrade leads to. */
  isLater?: boolean;
  described?: { version: string; schema?: string; accounts: AddonAccounts };
}

const SHOWN_VERSIONS = 3;

async function notOffered(aws: Aws, { name, path }: EksEntry, version: string): Promise<Finding> {
  const names = (await offeredAddons(aws, undefined, version)).flatMap(({ addonName }) => addonName ?? []);
  const meant = nearest(name, names);
  return {
    rule: "addon-not-offered",
    severity: "error",
    path,
    message: `EKS has no add-on ${name} for ${version} in ${aws.region}`,
    fix: meant
      ? `did you mean ${quote(meant)}?`
      : "use a name that `aws eks describe-addon-versions` lists, or give this entry a chart or a manifest",
  };
}

async function ask(aws: Aws, spec: EksSpec, entry: EksEntry, { version, moves, observed }: Site): Promise<Answer> {
  const { name, path, version: pinned } = entry;
  const installed = liveOf(observed, addon).find((live) => live.name === name)?.props.version;
  const [info] = await offeredAddons(aws, name, version);
  const offers = info?.addonVersions ?? [];
  // What is installed stays, though EKS may have withdrawn it. A built-in's absence is told with its other obstacles.
  if (offers.length === 0 && !installed) {
    return { entry, finding: entry.isBuiltIn ? undefined : await notOffered(aws, entry, version) };
  }

  const versions = offers.flatMap(({ addonVersion }) => addonVersion ?? []);
  const suits = pinned !== undefined && (versions.includes(pinned) || (pinned === installed && !moves));
  const isLater = pinned !== undefined && !suits && isOlder(version, spec.version ?? version);
  if (pinned && !suits && !isLater) {
    const builds = versions.filter((each) => each.startsWith(`v${pinned.replace(/^v/, "")}`));
    const shown = (builds.length > 0 ? builds : versions).slice(0, SHOWN_VERSIONS);
    const message = `EKS does not offer ${name} ${quote(pinned)} for Kubernetes ${version}`;
    const fix = `use ${listOf([...shown, "no version for EKS's default"], "or")}`;
    return { entry, finding: { rule: "addon-not-offered", severity: "error", path: `${path}.version`, message, fix } };
  }

  const unpinned = moves ? versionAmong(offers, version, installed) : (installed ?? defaultAmong(offers, version));
  const addonVersion = (suits ? pinned : unpinned) ?? versions[0];
  if (!addonVersion || !(entry.values || providedIn(spec).includes(name))) return { entry, isLater };
  const request = new DescribeAddonConfigurationCommand({ addonName: name, addonVersion });
  const reply = await aws.eks.send(request).catch(versions.includes(addonVersion) ? unlessUnasked : () => undefined);
  if (!reply) {
    const message = `could not look at the settings and the role that EKS has for ${name} ${addonVersion}`;
    const fix = "allow eks:DescribeAddonConfiguration, and use a version that EKS still offers";
    return { entry, isLater, finding: { rule: "could-not-look", severity: "warning", path, message, fix } };
  }
  const policies = (reply.podIdentityConfiguration ?? []).map((each) => [
    each.serviceAccount,
    each.recommendedManagedPolicies ?? [],
  ]);
  const accounts = { namespace: info?.defaultNamespace ?? "kube-system", policies: Object.fromEntries(policies) };
  return { entry, isLater, described: { version: addonVersion, schema: reply.configurationSchema, accounts } };
}

/** Asks EKS about the entries that name its add-ons or give them settings. A file without any costs no call. */
export async function askAboutAddons(aws: Aws, spec: EksSpec, site: Site) {
  const entries = eksEntries(spec).filter(({ isBuiltIn, values, version }) => !isBuiltIn || values || version);
  const answers = await gather(entries, (entry) => ask(aws, spec, entry, site));
  const accounts = answers.flatMap(({ entry, described }) => (described ? [[entry.name, described.accounts]] : []));
  const facts = {
    addonAccounts: Object.fromEntries(accounts),
    laterVersions: answers.flatMap(({ entry, isLater }) => (isLater ? entry.name : [])),
  } satisfies Partial<Facts>;

  /** The graph has each configuration whole, with what Slipway sets. */
  async function findingsFor(graph: Resource[]): Promise<Finding[]> {
    const found = await gather(answers, async ({ entry: { name, path }, finding, described }) => {
      const configuration = graph.find((each) => each.kind === addon.name && each.name === name)?.props.configuration;
      if (!described?.schema || !configuration) return finding ? [finding] : [];
      const { valueFindings } = await import("./addon-values.ts");
      return valueFindings(`${name} ${described.version}`, described.schema, configuration, `${path}.values`);
    });
    return found.flat();
  }
  return { facts, findingsFor };
}
