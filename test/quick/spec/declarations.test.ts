import { expect, test } from "vitest";
import { field, flag, group, optionsOf, section, whole } from "../../../src/core/spec/declare.ts";
import { forNewNodes } from "../../../src/core/spec/defaults.ts";
import { fieldsOf } from "../../../src/core/spec/schema.ts";
import { TARGETS } from "../../../src/index.ts";

const fields = fieldsOf();

/** All that decides whether a value is read. Choices may differ, since each value lists its targets. */
const rulesOf = ({ kind, pattern, problemOf, least, most, only, nonEmpty, item, key }) => ({
  ...{ kind, pattern, problemOf: String(problemOf), least, most, only, nonEmpty },
  inner: [key, item].flatMap((type) => (type ? rulesOf(optionsOf(type)[0]) : [])),
});

test("targets that share a field read it alike, since one schema serves them all", () => {
  for (const { path, declared } of fields) {
    const all = declared.map(([, { type, required, notWith }]) => [rulesOf(optionsOf(type)[0]), required, notWith]);
    for (const each of all) expect(each, path).toEqual(all[0]);
  }
});

test("a rehearsal keeps only fields that its own target has", () => {
  const isKept = ({ rehearsal }) => rehearsal === "kept" || typeof rehearsal === "function";
  const kept = fields.filter(({ on }) => Object.values(on).some(isKept));
  expect(kept.map(({ path }) => path)).toContain("pools[].labels");
  // A rehearsal does not install the add-on that `domains` belongs to.
  const foreign = kept.filter(({ path, targets }) => !targets.includes(TARGETS[0]) && path !== "addons[].domains");
  expect(foreign.map(({ path }) => path)).toEqual([]);
});

test("a new field that needs new nodes enters a fingerprint, but only where it is not at its default", () => {
  const needing = (edit) => field(flag, "", { default: false, edit, rehearsal: "kept" });
  const name = field(whole(0, 9, 1), "", { edit: "new nodes", rehearsal: "kept" });
  const pool = section({
    name,
    old: needing("new nodes"),
    swap: needing("new nodes"),
    label: needing("in place"),
    kubelet: group("", { old: needing("new nodes") }),
  });
  const defaults = { name: 1, old: true, swap: false, label: false, kubelet: { old: false } };
  const hashed = (edits) => JSON.stringify(forNewNodes(pool, { ...defaults, ...edits }, { old: "as released" }));
  expect(hashed({ label: true })).toBe('{"old":"as released"}');
  expect(hashed({ swap: true })).toBe('{"old":"as released","swap":true}');
  expect(hashed({ kubelet: { old: true } })).toBe('{"old":"as released","kubelet":{"old":true}}');
});
