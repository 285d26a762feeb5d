import { converted, text } from "../declare.ts";
import { TAINT_EFFECTS, type Taint } from "../spec.ts";
import { invalid, listOf, nearest, type Problem, quote } from "../words.ts";

const LABEL = "[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?";
const DNS_LABEL = new RegExp(`^${LABEL}$`);
const DNS_SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$/;
const LABEL_PART = /^[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?$/;
const LABEL_PART_RULE = 'up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

export function labelProblem(value: string, example: string): Problem | undefined {
  if (DNS_LABEL.test(value)) return undefined;
  const words = value
    .normalize("NFD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? [example];
  const repaired = words.join("-").slice(0, 63).replace(/-$/, "");
  const fix = `use up to 63 lower-case letters, digits and inner hyphens, such as ${repaired}`;
  return invalid(value, "a valid name", fix, "invalid-name");
}

export const dnsLabel = (example: string) => text("a DNS label", example, (value) => labelProblem(value, example));

function keyProblem(key: string, what: "label" | "taint"): Problem | undefined {
  const slash = key.indexOf("/");
  if (LABEL_PART.test(key.slice(slash + 1)) && (slash < 0 || DNS_SUBDOMAIN.test(key.slice(0, slash)))) return undefined;
  const fix = `use ${LABEL_PART_RULE}; a lower-case domain and "/" may come first, as in example.com/tier`;
  return invalid(key, `a valid ${what} key`, fix, `invalid-${what}`);
}

function valueProblem(value: string, what: "label" | "taint"): Problem | undefined {
  if (value === "" || LABEL_PART.test(value)) return undefined;
  return invalid(value, `a valid ${what} value`, `use ${LABEL_PART_RULE}`, `invalid-${what}`);
}

/** Reads kubectl's spelling: `key=value:Effect` or `key:Effect`. */
function readTaint(written: string): Taint | Problem {
  const [, key, value, named = ""] = /^([^=:]*)(?:=([^:]*))?:([^:]*)$/.exec(written) ?? [];
  if (key === undefined) {
    const fix = "write key=value:Effect or key:Effect, such as dedicated=web:NoSchedule";
    return invalid(written, "a taint", fix, "invalid-taint");
  }
  const effect = TAINT_EFFECTS.find((known) => known === named);
  if (!effect) {
    const meant = nearest(named, TAINT_EFFECTS);
    const fix = meant ? `did you mean ${quote(meant)}?` : `use ${listOf(TAINT_EFFECTS, "or")}`;
    return invalid(named, "a taint effect", fix, "invalid-taint");
  }
  return keyProblem(key, "taint") ?? valueProblem(value ?? "", "taint") ?? { key, ...(value ? { value } : {}), effect };
}

const writtenTaint = text("a taint in kubectl's spelling", "dedicated=web:NoSchedule", (value) => {
  const read = readTaint(value);
  return "rule" in read ? read : undefined;
});

export const taint = converted(writtenTaint, (written) => readTaint(written) as Taint);

export const labelKey = text("a label key", "tier", (key) => keyProblem(key, "label"));
export const labelValue = text("a label value", "web", (value) => valueProblem(value, "label"));

export const serviceAccount = text(
  "a namespace and a name",
  "shop/api",
  new RegExp(`^${LABEL}/[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?$`),
);

export const DOMAIN = new RegExp(`^(?=.{1,254}$)${LABEL}(?:\\.${LABEL})*\\.?$`);
const domainName = text("a lower-case domain name", "example.com", DOMAIN);
export const domain = converted(domainName, (name) => name.replace(/\.$/, ""));

export const ANY_DOMAIN = "*";
export const domainOrAny = { ...domain, pattern: new RegExp(`^\\*$|${DOMAIN.source}`) };
