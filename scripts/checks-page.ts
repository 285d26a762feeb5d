import { keysOf, type Table } from "../src/core/catalog/table.ts";
import { KUBERNETES_VERSIONS, versionsOf } from "../src/core/catalog/versions.ts";
import { rulesOf } from "../src/core/checks/index.ts";
import type { Checks } from "../src/core/checks/rule.ts";
import { LINKS } from "../src/core/doctor/diagnosis.ts";
import { CLUSTER_DIAGNOSES } from "../src/core/doctor/examine.ts";
import type { Spec } from "../src/core/spec/spec.ts";
import { AWS_REGIONS, EC2_MACHINES, EKS_VERSIONS } from "../src/providers/aws/catalog/index.ts";
import { AKS_VERSIONS, AZURE_REGIONS, AZURE_SIZES } from "../src/providers/azure/catalog/index.ts";
import { DEFINITIONS, definitionOf } from "../src/providers/index.ts";
import { OTHER_FINDINGS } from "./other-findings.ts";

const row = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;

const table = (heads: string[], rows: string[][]) =>
  [row(heads), `|${"---|".repeat(heads.length)}`, ...rows.map(row)].join("\n");

const byName = ([a = ""]: string[], [b = ""]: string[]) => a.localeCompare(b, "en");

/** What the targets have, with the names of those that have it in the last cell. Rows that are the same are one. */
async function byTarget(rowsOf: (checks: Checks<Spec>) => string[][] | Promise<string[][]>): Promise<string[][]> {
  const targets = new Map<string, Set<string>>();
  for (const { name } of DEFINITIONS) {
    for (const cells of await rowsOf(definitionOf({ target: name }).checks)) {
      const key = JSON.stringify(cells);
      targets.set(key, (targets.get(key) ?? new Set<string>()).add(name));
    }
  }
  return [...targets].map(([key, names]) => [
    ...JSON.parse(key),
    names.size === DEFINITIONS.length ? "all" : [...names].join(", "),
  ]);
}

const offlineRows = (checks: Checks<Spec>) =>
  rulesOf(checks).flatMap(({ finds }) => Object.entries(finds).map(([id, meaning]) => [`\`${id}\``, meaning]));

const accountRows = async ({ accountRules, lookUpRules = {} }: Checks<Spec>) => [
  ...(await accountRules()).map(({ id, description, isGuard }) => [
    `\`${id}\``,
    isGuard ? `${description}. It cannot be ignored` : description,
  ]),
  ...Object.entries(lookUpRules).map(([id, description]) => [`\`${id}\``, description]),
];

const diagnosisRows = async ({ doctor: { diagnoses, shows } }: Checks<Spec>) =>
  [...(await diagnoses()), ...CLUSTER_DIAGNOSES.filter(({ needs }) => !needs || shows.includes(needs))].map(
    ({ id, link, description }) => [LINKS[link], `\`${id}\``, description],
  );

const QUESTIONS: string[] = Object.values(LINKS);

const byQuestion = ([a = "", ...one]: string[], [b = "", ...other]: string[]) =>
  QUESTIONS.indexOf(a) - QUESTIONS.indexOf(b) || byName(one, other);

function versionsRow(what: string, table: Table): string[] {
  const known = versionsOf(table);
  return [what, `${known[0]?.version} to ${known.at(-1)?.version}`, table.date];
}

const catalogueRows = () => [
  ["AWS regions, in every partition", `${keysOf(AWS_REGIONS).length}`, AWS_REGIONS.date],
  ["EC2 machine types", `${keysOf(EC2_MACHINES).length}`, EC2_MACHINES.date],
  ["Azure regions, in every cloud", `${keysOf(AZURE_REGIONS).length}`, AZURE_REGIONS.date],
  ["Azure sizes", `${keysOf(AZURE_SIZES).length}`, AZURE_SIZES.date],
  versionsRow("Kubernetes versions", KUBERNETES_VERSIONS),
  versionsRow("EKS versions", EKS_VERSIONS),
  versionsRow("AKS versions", AKS_VERSIONS),
];

const otherSections = () =>
  Object.entries(OTHER_FINDINGS).map(([title, findings]) => {
    const rows = Object.entries(findings).map(([id, meaning]) => [`\`${id}\``, meaning]);
    return `## ${title}\n\n${table(["Rule", "Finds"], rows.sort(byName))}`;
  });

export const checksPage = async (): Promise<string> => `<!-- Generated from the rules by "npm run generate". -->

# Checks

Every finding has the name of its rule, in brackets or as \`rule\` in JSON. An error stops \`apply\` before it makes
anything, and a warning does not. This page has every rule, and \`slipway explain RULE\` prints its entry. The checks and
diagnoses come first, and then what commands report as they work.

## The file alone

\`slipway check --offline\` runs these, and so do \`check\`, \`plan\` and \`apply\`. They are errors unless they say otherwise.
Syntax, unknown keys, types, and fields that the target cannot honour are checked as [the file is read](#reading-the-cluster-file).

${table(["Rule", "Finds", "Targets"], (await byTarget(offlineRows)).sort(byName))}

## The catalogue

The offline rules know the clouds from dated tables. A region, machine or version that is newer than its table is a
warning, and the rules that need its facts are skipped.

${table(["Table", "Holds", "As of"], catalogueRows())}

Each file of \`src/providers/*/catalog/data\` names its source. To refresh them from the vendors' APIs, with the usual credentials:

\`\`\`sh
npm run catalog -- aws us-east-1 us-west-2    # once for each partition that you can reach
npm run catalog -- azure eastus westeurope    # and for each Azure cloud
npm run generate
\`\`\`

No API gives the support dates of Kubernetes and AKS, so they are kept by hand, in \`src/core/catalog/versions.ts\` and
\`src/providers/azure/catalog/index.ts\`.

## The account

\`slipway check\` and \`apply\` also run these, all at once and read-only. One that may not read what it needs gives the
warning \`could-not-look\`. [\`--ignore RULE\`](account.md#overruling-a-check) overrules one.

${table(["Rule", "Finds", "Targets"], (await byTarget(accountRows)).sort(byName))}

## A running cluster

\`slipway doctor\` asks these questions in order, and reports the first cause.

${table(["Question", "Rule", "Finds", "Targets"], (await byTarget(diagnosisRows)).sort(byQuestion))}

${otherSections().join("\n\n")}
`;
