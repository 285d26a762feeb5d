import { minorOf } from "../../../../core/catalog/versions.ts";
import { poolsOf, repeats, rule, withPaths } from "../../../../core/checks/rule.ts";
import { isOlder } from "../../../../core/plan/upgrade-route.ts";
import type { AksSpec } from "../fields.ts";

const MOST_MINORS_BEHIND = 3;

const poolVersions = rule(
  {
    "pool-version":
      "A pool's `version` is newer than the cluster's or over three minor versions older, or the file gives no version for the cluster",
  },
  function* (spec: AksSpec) {
    for (const [{ version }, at] of poolsOf(spec)) {
      if (!version) continue;
      const finding = { rule: "pool-version", path: `${at}.version`, uses: ["version"] } as const;
      if (!spec.version) {
        const message = "a pool's version has to fit the control plane's, which the file does not give";
        yield { ...finding, message, fix: "add the cluster's version" };
      } else if (isOlder(spec.version, version) || minorOf(spec.version) - minorOf(version) > MOST_MINORS_BEHIND) {
        const message = `nodes of ${version} cannot join a control plane of ${spec.version}`;
        yield { ...finding, message, fix: `use ${spec.version}, or one up to ${MOST_MINORS_BEHIND} minors older` };
      }
    }
  },
);

const isDate = (text: string) => new Date(text).toJSON()?.startsWith(text);

const windows = rule(
  { "maintenance-window": "Two maintenance windows have the same `for`, or one has a schedule that AKS does not take" },
  function* ({ azure }: AksSpec) {
    const all = withPaths(azure.maintenance, "azure.maintenance");
    const fault = (path: string, message: string, fix: string) => ({
      rule: "maintenance-window" as const,
      path,
      message,
      fix,
    });
    for (const { item, path } of repeats(all, (each) => each.for)) {
      yield fault(`${path}.for`, `AKS takes one window for ${item.for}`, "keep one of the two");
    }
    for (const [{ day, week, dayOfMonth, interval, except, ...window }, at] of all) {
      const [unit, most] = week || dayOfMonth ? ["months", 6] : day ? ["weeks", 4] : ["days", 7];
      if (week && !day) yield fault(`${at}.week`, "a week of the month needs a day", 'add one, as in "day: Sunday"');
      if (interval > Number(most)) {
        yield fault(`${at}.interval`, `AKS takes at most ${most} ${unit} between windows`, `use ${most} or less`);
      }
      if (window.for === "releases" && unit !== "weeks") {
        yield fault(at, "AKS takes only a weekly window for its releases", "give it a day, and no week or dayOfMonth");
      }
      for (const [span, path] of withPaths(except, `${at}.except`)) {
        const [first = "", last = ""] = span.split("/");
        if (isDate(first) && isDate(last) && first <= last) continue;
        yield fault(path, `${span} is no span of days`, "write two days that exist, the earlier one first");
      }
    }
  },
);

export const UPGRADE_RULES = { poolVersions, windows };
