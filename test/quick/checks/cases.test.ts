import { expect, test } from "vitest";
import { check as checkAll, fixtures, useCatalogueDay } from "../spec/support.ts";

useCatalogueDay();

/** Any file with Windows or kubenet is warned that NetworkPolicy does not hold there. */
const check = (text) => checkAll(text).filter(({ rule }) => !/^(policy-not-enforced|unenforced-pods)$/.test(rule));

const cases = fixtures("cases").map(([name, text]) => {
  const [, severity, places = ""] = /^# expect: (error|warning) at (.*)$/m.exec(text) ?? [];
  return { name, text, severity, places: places.split(/,\s*/) };
});

test.each(fixtures("scenarios"))("%s has no findings, but for what Azure retires", (_, text) => {
  const retired = text.includes("kubenet") ? ["kubenet-retires", "aks-legacy-logs"] : [];
  expect(check(text)).toMatchObject(retired.map((rule) => ({ rule, severity: "warning" })));
});

test.each(cases.filter(({ severity }) => !severity))("$name has no findings", ({ text }) => {
  expect(check(text)).toEqual([]);
});

test.each(cases.filter(({ severity }) => severity))(
  "$name has one $severity, at the field to change",
  ({ text, severity, places }) => {
    const findings = check(text);
    expect(findings).toMatchObject([{ severity, line: expect.any(Number) }]);
    const path = findings[0]?.path ?? "";
    expect(places.some((place) => path.startsWith(place))).toBe(true);
  },
);

test("the first story with t2.medium has one error, at the machine", () => {
  const [, story] = fixtures("scenarios").find(([name]) => name.startsWith("1-"));
  const findings = check(story.replace("workers, machine: t3.medium", "workers, machine: t2.medium"));
  expect(findings).toMatchObject([{ rule: "dedicated-tenancy-machine", path: "pools[0].machine" }]);
});
