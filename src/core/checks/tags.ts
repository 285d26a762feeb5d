import { ID_TAG, type Tags } from "../engine/tags.ts";
import { childPath } from "../spec/path.ts";
import type { Pool, Spec } from "../spec/spec.ts";
import { quote } from "../spec/words.ts";
import type { TagFault } from "./limits.ts";
import { cloudRule, poolsOf, repeats, rule } from "./rule.ts";

const EVERYWHERE: TagFault[] = [
  [/^\s*$/, "is empty", "give the tag a name"],
  [/^slipway-/i, 'starts with "slipway-", as the tags do by which Slipway finds its resources', "use another prefix"],
];

/** The most that Slipway and Kubernetes put on one resource. */
export const OWN_TAGS = 12;

/** A pool, or the control planes. */
type Tagged = Pick<Pool, "tags">;

/** On the resources of a pool, or on all. The id is kept in a tag, beside the file's own. */
export const tagKeysOf = ({ tags, id }: Spec, pool?: Tagged): string[] => [
  ...Object.keys({ ...tags, ...pool?.tags }),
  ...(id ? [ID_TAG] : []),
];

/** The file's tags, and those of the control planes and each pool, if they have some. */
const tagSetsOf = (spec: Spec): { tags: Tags; at: string; pool?: Tagged }[] => [
  { tags: spec.tags, at: "tags" },
  ...[[spec.controlPlane, "controlPlane"] as const, ...poolsOf(spec)].flatMap(([pool, at]) =>
    pool?.tags && Object.keys(pool.tags).length > 0 ? { tags: pool.tags, at: `${at}.tags`, pool } : [],
  ),
];

const keysWithPaths = ({ tags, at }: { tags: Tags; at: string }) =>
  Object.keys(tags).map((key): [string, string] => [key, childPath(at, key)]);

const tagKeys = rule(
  { "invalid-tag": "A tag's key is too long, has a reserved prefix, or has a character that the target refuses" },
  function* (spec, { tagKeyFaults }) {
    const faults = [...EVERYWHERE, ...tagKeyFaults(spec)];
    for (const [key, path] of tagSetsOf(spec).flatMap(keysWithPaths)) {
      const [, why, fix] = faults.find(([test]) => test.test(key)) ?? [];
      if (fix) yield { rule: "invalid-tag", path, underline: "key", message: `the tag key ${quote(key)} ${why}`, fix };
    }
  },
);

const tags = cloudRule(
  {
    "invalid-tag": "A tag's value is too long, or is one that the cloud refuses",
    "too-many-tags": "The tags leave no room within the cloud's limit for those of Slipway and Kubernetes",
    "duplicate-tag": "Two tag keys differ only in case",
  },
  function* (spec, { tags: { most, valueFaults, longestValue, caseIgnoredBy } }) {
    for (const set of tagSetsOf(spec)) {
      const keys = keysWithPaths(set);
      for (const [key, path] of keys) {
        const value = set.tags[key] ?? "";
        const [, why, fix] = valueFaults.find(([test]) => test.test(value)) ?? [];
        if ([...value].length > longestValue) {
          const message = `the value of the tag ${quote(key)} is too long`;
          yield { rule: "invalid-tag", path, message, fix: `use at most ${longestValue} characters` };
        } else if (fix) yield { rule: "invalid-tag", path, message: `the tag value ${quote(value)} ${why}`, fix };
      }
      if (tagKeysOf(spec, set.pool).length > most - OWN_TAGS) {
        const room = most - OWN_TAGS - (spec.id ? 1 : 0);
        const message = `a resource takes ${most} tags, and Slipway and Kubernetes need up to ${most - room} of them`;
        yield {
          rule: "too-many-tags",
          path: set.at,
          underline: "key",
          message,
          fix: `use at most ${room}${set.pool ? ", with the file's own" : ""}`,
        };
      }
      // A pool's tag takes the place of the file's only under the very same key.
      const inherited = set.pool
        ? keysWithPaths({ tags: spec.tags, at: "tags" }).filter(([key]) => !Object.hasOwn(set.tags, key))
        : [];
      for (const { item, path, first } of repeats([...inherited, ...keys], (key) => key.toLowerCase())) {
        if (!path.startsWith(set.at)) continue;
        yield {
          rule: "duplicate-tag",
          path,
          underline: "key",
          message: `${quote(item)} differs from another tag key only in case, which ${caseIgnoredBy} ignores`,
          fix: "rename or remove this one, or the first",
          seeAlso: first,
        };
      }
    }
  },
);

export const TAG_RULES = { tagKeys, tags };
