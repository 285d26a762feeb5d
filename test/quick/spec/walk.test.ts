import { isDeepStrictEqual } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { keyOf } from "../../../src/core/engine/resource.ts";
import { checkedSpec } from "../../../src/core/lifecycle/operation.ts";
import { exportCluster, TARGETS } from "../../../src/index.ts";
import { definitionOf, offlineDriver } from "../../../src/providers/index.ts";
import { editsOn, fileOf, sampledFields } from "../../support/walk/edits.ts";
import * as tables from "../../support/walk/exceptions.ts";
import { SAMPLES } from "../../support/walk/samples.ts";
import { useCatalogueDay } from "./support.ts";

const { NOT_EXPORTED, NOT_IN_THE_GRAPH, REFUSED_BY_EXPORTS, REWRITTEN, SAME_MACHINES, rowFor } = tables;

useCatalogueDay();
vi.stubEnv("SLIPWAY_ARTIFACTS", undefined);

const EDITS = TARGETS.flatMap(editsOn);
const formatsOf = (target) => definitionOf({ target }).exports?.formats ?? [];

/** Most edits start from the same file. */
function once(work) {
  const results = new Map();
  return (...args) => {
    const key = JSON.stringify(args);
    if (!results.has(key)) results.set(key, work(...args));
    return results.get(key);
  };
}

/** Fails for a sample that does not pass its checks. */
const specOf = once((fields) => checkedSpec(fileOf(fields), { emit() {} }));
const graphOf = once(async (fields) => (await offlineDriver(fields.target)).graph(specOf(fields)));
const differ = (a, b) => !isDeepStrictEqual(a, b);

/** Fingerprints and digests differ with any setting, whether or not the setting itself is there. */
const withoutHashes = (text) => text.replace(/(?<![0-9a-z])(?=[a-f]*\d)[0-9a-f]{5,10}(?![0-9a-z])/g, "#");

const textsIn = (value) => {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value ? Object.values(value).flatMap(textsIn) : [];
};

/** For each group of machines: what a new one would boot with, and what makes the running ones give way. */
function groupsIn(graph) {
  const byKey = new Map(graph.map((resource) => [keyOf(resource), resource.props]));
  const groups = graph.flatMap(({ kind, name, props }) => {
    if (kind.endsWith(".node")) {
      return [[name, { boots: [props.image, props.userData], fingerprint: props.labels["slipway-settings"] }]];
    }
    if (!props.templateId) return [];
    const { tags: _, machineTags: _also, nodeSettings, ...template } = byKey.get(props.templateId.$ref.resource);
    const boots = [template, props.machines, props.spot, props.amiType, props.subnetIds];
    return [[name, { boots, fingerprint: [kind, nodeSettings, props.nodeSettings] }]];
  });
  return new Map(groups);
}

/** Without the guard and the README, which only note settings. */
const exportOf = once(async (fields, format) => {
  const { files, chores } = await exportCluster(fileOf(fields), { format });
  const carrying = Object.entries(files).filter(([path]) => path !== "guard.tf" && !path.startsWith("README."));
  return { text: carrying.flat().join("\n"), commands: chores.map(({ command }) => command) };
});

test.each(TARGETS)("every field of %s has a sample", (target) => {
  const walked = EDITS.filter((edit) => edit.target === target).map(({ path }) => path);
  const lacking = sampledFields(target).filter(
    ({ path, isSection, choices }) => !isSection && !walked.includes(path) && choices?.length !== 1,
  );
  expect(
    lacking.map(({ path }) => path),
    "give each a row in test/support/walk/samples.ts",
  ).toEqual([]);
});

test("no sample and no exception is left over", () => {
  const paths = TARGETS.flatMap(sampledFields).map(({ path }) => path);
  expect(Object.keys(SAMPLES).filter((path) => !paths.includes(path))).toEqual([]);
  const titles = EDITS.flatMap(({ title, target }) => [title, ...formatsOf(target).map((as) => `${title} as ${as}`)]);
  const rows = Object.values(tables).filter(Array.isArray).flat();
  expect(rows.filter(([pattern]) => !titles.some((title) => pattern.test(title)))).toEqual([]);
});

describe.each(EDITS.map((edit) => [edit.title, edit]))("%s", (title, { target, value, edit, before, after }) => {
  const [, , instead] = rowFor(NOT_IN_THE_GRAPH, title) ?? [];

  test("changes the graph, or what it is said to change instead", async () => {
    expect(differ(await graphOf(before), await graphOf(after)), "the graph changes").toBe(!instead);
    if (instead) expect(await instead(fileOf(after))).not.toEqual(await instead(fileOf(before)));
  });

  test.runIf(!instead && !["refused", "another cluster"].includes(edit))(
    "renews the machines, if it changes what they boot with",
    async () => {
      const [old, fresh] = [groupsIn(await graphOf(before)), groupsIn(await graphOf(after))];
      const stale = [...old].filter(([name, { boots, fingerprint }]) => {
        const now = fresh.get(name);
        return now && differ(boots, now.boots) && !differ(fingerprint, now.fingerprint);
      });
      const isKnown = Boolean(rowFor(SAME_MACHINES, title));
      expect(stale.length > 0, `out of date: ${stale.map(([name]) => name)}`).toBe(isKnown);
    },
  );

  test.each(formatsOf(target))("is carried by %s, or is known not to be", async (format) => {
    const [, , code] = rowFor(REFUSED_BY_EXPORTS, title) ?? [];
    if (code) return expect(exportOf(after, format)).rejects.toMatchObject({ code });
    const [old, fresh] = [await exportOf(before, format), await exportOf(after, format)];
    const [had, has] = [textsIn(await graphOf(before)), textsIn(await graphOf(after))];
    // What the graph takes word for word has to be in the export word for word, but for an ARN's partition.
    const missing = textsIn(value)
      .filter((text) => has.includes(text) && !had.includes(text) && !(text in REWRITTEN))
      .filter((text) => !fresh.text.includes(text.replace(/^arn:.*:/, "")));
    const isCarried = missing.length === 0 && withoutHashes(old.text) !== withoutHashes(fresh.text);
    const [isExcused, , command] = rowFor(NOT_EXPORTED, `${title} as ${format}`) ?? [];
    expect(isCarried, `it is carried (missing: ${missing})`).toBe(!isExcused);
    if (command) expect(fresh.commands).toContain(command);
  });
});
