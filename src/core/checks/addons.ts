import { definitionOf } from "../../providers/index.ts";
import { isOwn } from "../spec/spec.ts";
import { hasCredentials } from "../util/urls.ts";
import { missingCni } from "./cni.ts";
import { rule, withPaths } from "./rule.ts";

const addonSources = rule(
  {
    "credentials-in-url": "The address of a chart or a manifest holds a password",
    "chart-version-unused": "`chartVersion` has no effect on a chart that is named by a path or a URL (a warning)",
  },
  function* (spec) {
    for (const [addon, at] of withPaths(spec.addons, "addons")) {
      if (!isOwn(addon)) continue;
      const fields = addon.kind === "chart" ? { chart: addon.chart, repo: addon.repo } : { manifest: addon.manifest };
      for (const field of Object.entries(fields).flatMap(([name, value]) =>
        hasCredentials(value ?? "") ? name : [],
      )) {
        yield {
          rule: "credentials-in-url",
          path: `${at}.${field}`,
          message: "the URL holds credentials, which would show in process lists and in errors",
          fix:
            addon.kind === "chart"
              ? "sign in with `helm registry login`, or use `helm repo add NAME` and write chart: NAME/CHART"
              : "download the manifest yourself, and name the file",
        };
      }
      if (addon.kind === "chart" && addon.chartVersion && !addon.repo && /^([./~]|https?:)/.test(addon.chart)) {
        yield {
          rule: "chart-version-unused",
          severity: "warning",
          path: `${at}.chartVersion`,
          message: "a chart that is named by a path or a URL has only the version that it holds",
          fix: "remove chartVersion, or name the chart in its repo",
        };
      }
    }
  },
);

const LONGEST_RELEASE = 53;

const longNames = rule({ "name-too-long": "A chart's release name is over Helm's 53 characters" }, function* (spec) {
  for (const [{ kind, name }, at] of withPaths(spec.addons, "addons")) {
    if (kind !== "chart" || name.length <= LONGEST_RELEASE) continue;
    const message = `Helm takes a release name of ${LONGEST_RELEASE} characters, and this has ${name.length}`;
    yield { rule: "name-too-long", path: `${at}.name`, message, fix: "shorten it" };
  }
});

const addonSettings = rule(
  {
    "addon-takes-no-settings": "A built-in add-on that is part of the target has `values` or a `version`",
    "reserved-addon-value": "The `values` of `external-dns` have a domain filter, which belongs in `domains`",
  },
  function* (spec) {
    for (const [addon, at] of spec.rehearsal ? [] : withPaths(spec.addons, "addons")) {
      if (addon.kind !== "builtIn") continue;
      if (addon.name === "external-dns" && addon.values?.domainFilters !== undefined) {
        const message =
          "a domain filter in values does not give the add-on's role permission to write in these domains";
        const fix = "write them as `domains`, beside `values`";
        yield { rule: "reserved-addon-value", path: `${at}.values.domainFilters`, underline: "key", message, fix };
      }
      const { builtIns, tunedByProvider = [] } = definitionOf(spec);
      if (tunedByProvider.includes(addon.name)) continue;
      for (const key of (["values", "version"] as const).filter((key) => addon[key] !== undefined)) {
        if (builtIns[addon.name]?.(spec, 0).chart) continue;
        yield {
          rule: "addon-takes-no-settings",
          path: `${at}.${key}`,
          underline: "key",
          message: `on ${spec.target}, ${addon.name} is part of the cluster and has no chart, so it takes no ${key}`,
          fix: "remove this, or list a chart of your own",
        };
      }
    }
  },
);

export const ADDON_RULES = { addonSettings, addonSources, longNames, missingCni };
