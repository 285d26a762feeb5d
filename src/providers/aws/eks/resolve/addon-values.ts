import { Ajv2019, type ErrorObject } from "ajv/dist/2019.js";
import { childPath } from "../../../../core/spec/path.ts";
import { listOf, nearest, quote } from "../../../../core/spec/words.ts";
import type { Finding } from "../../../../core/util/error.ts";

/** EKS's schemas are of several drafts, which agree on the keywords that they use. Their formats are EKS's own. */
const OPTIONS = {
  strict: false,
  validateSchema: false,
  validateFormats: false,
  unicodeRegExp: false,
  logger: false,
} as const;

function errorsIn(schemaText: string, values: unknown): ErrorObject[] {
  try {
    const { $schema: _, id: _id, ...schema } = JSON.parse(schemaText);
    const validate = new Ajv2019({ ...OPTIONS, allErrors: true, verbose: true }).compile(schema);
    return validate(values) ? [] : (validate.errors ?? []);
  } catch {
    // An add-on without settings has a sentence for a schema, and a vendor's may be broken. EKS itself then judges.
    return [];
  }
}

/** The messages show no value, since one may be a secret. */
function wordsFor({ keyword, params, message, parentSchema, data }: ErrorObject): [message: string, fix: string] {
  if (keyword === "additionalProperties") {
    const known = Object.keys(parentSchema?.properties ?? {});
    const meant = nearest(params.additionalProperty, known);
    const others = known.length > 0 ? `; the settings here are ${listOf(known, "and")}` : "";
    return ["has no such setting", meant ? `did you mean ${quote(meant)}?` : `remove it${others}`];
  }
  if (keyword === "required") return [`needs the setting ${params.missingProperty}`, "add it"];
  if (keyword === "enum")
    return [
      "does not take this value",
      `use ${listOf(
        params.allowedValues.map((each: unknown) => JSON.stringify(each)),
        "or",
      )}`,
    ];
  if (keyword === "anyOf" || keyword === "oneOf")
    return ["takes this value in no form", "see `aws eks describe-addon-configuration`"];
  const wantsText = keyword === "type" && [params.type].flat().includes("string") && typeof data !== "object";
  return [`does not take this value, which ${message}`, wantsText ? "put it in quotes" : "change it"];
}

/** What EKS would refuse of an add-on's configuration. `at` is the path of the entry's values. */
export function valueFindings(title: string, schema: string, values: unknown, at: string): Finding[] {
  const all = errorsIn(schema, values);
  // Of a value that fits none of several forms, only that is said, and not why it fits none.
  const choices = all.filter(({ keyword }) => keyword === "anyOf" || keyword === "oneOf");
  const isDetail = (error: ErrorObject) =>
    !choices.includes(error) && choices.some(({ instancePath }) => instancePath === error.instancePath);
  const findings = all
    .filter((error) => error.keyword !== "if" && !isDetail(error))
    .map((error): Finding => {
      const steps = error.instancePath
        .split("/")
        .slice(1)
        .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
      const path = [
        ...steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step)),
        error.params.additionalProperty ?? [],
      ]
        .flat()
        .reduce<string>(childPath, at);
      const [what, fix] = wordsFor(error);
      return { rule: "invalid-addon-value", severity: "error", path, message: `${path}: ${title} ${what}`, fix };
    });
  return [...new Map(findings.map((finding) => [finding.message, finding])).values()];
}
