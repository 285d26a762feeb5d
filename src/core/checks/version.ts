import { minorOf, type Support, supportOf, today, versionsOf } from "../catalog/versions.ts";
import { rule } from "./rule.ts";

export const version = rule(
  {
    "version-patch": "`version` names a patch release, and the cloud chooses the patch itself",
    "version-too-old":
      "The cloud no longer offers the version, or it is before 1.31, whose kubeadm is the first to read the nodes' configuration",
    "version-unsupported": "Warning: the version's standard support has ended, by today's date",
    "unknown-version": "Warning: the version is newer than the catalogue",
  },
  function* ({ target, version }, { versions: { table, service, takesPatch, afterSupport, newest: usable } }) {
    if (!version) return;
    const path = "version";
    const minor = minorOf(version);
    if (!takesPatch && version !== `1.${minor}`) {
      const message = `${service} chooses the patch itself, so it cannot be asked for ${version}`;
      yield { rule: "version-patch", path, message, fix: `write "1.${minor}"` };
      return;
    }
    const known = versionsOf(table);
    const [oldest, newest] = [known[0], known.at(-1)] as [Support, Support];
    const current = known.find(({ standardUntil }) => standardUntil >= today()) ?? newest;
    const support = supportOf(table, version);
    if (minor < minorOf(oldest.version)) {
      const fix = `use ${(afterSupport ? current : oldest).version} or later`;
      yield { rule: "version-too-old", path, message: `Kubernetes ${version} is too old for ${target}`, fix };
    } else if (!support) {
      yield {
        rule: "unknown-version",
        severity: "warning",
        path,
        message: `${version} is newer than Slipway's catalogue of ${table.date}, which ends at ${newest.version}`,
        fix: `check that ${service ? `${service} offers it` : "it is released"}, or use ${usable ?? newest.version}`,
      };
    } else if (afterSupport && support.standardUntil < today()) {
      yield {
        rule: "version-unsupported",
        severity: "warning",
        path,
        message: `standard support for ${support.version} ended on ${support.standardUntil}, ${afterSupport}`,
        fix: `use ${current.version} or later; a running cluster gets there one minor version at a time`,
      };
    }
  },
);
