import fc from "fast-check";
import { expect, test } from "vitest";
import { clashes } from "../../../src/core/passthrough/clashes.ts";
import { differences, holds, isNoted, MOST_NOTED, noteOf } from "../../../src/core/passthrough/compare.ts";
import { leavesOf, merge } from "../../../src/core/passthrough/members.ts";
import { readPassed } from "../../../src/core/passthrough/read.ts";
import { buildTree } from "../../../src/core/spec/yaml/build.ts";
import { parseYaml } from "../../../src/core/spec/yaml/parse.ts";
import { sourceOf } from "../../../src/core/spec/yaml/source.ts";

const rows = {
  Request: "price:string disks:Disk[device] ports:Port[card=0,index] zones:string[] tags:string{}",
  Disk: "device:string size:whole fast:boolean type:DiskType",
  Port: "card:whole index:whole",
  DiskType: "=gp3|io2",
};
const MODEL = { table: { date: "", source: "", columns: "", rows }, root: "Request" };

function read(text) {
  const faults = [];
  const { tree } = buildTree(parseYaml(text).root, sourceOf(text, "file"));
  const value = readPassed(MODEL, tree, "x", ({ path, fix }) => faults.push(`${path}: ${fix}`));
  return { value, faults };
}

test("the model decides the type of a value", () => {
  expect(read('{ price: 0.10, disks: [{ device: 1, size: "7", fast: yes }] }')).toEqual({
    value: { price: "0.10", disks: [{ device: "1", size: 7, fast: true }] },
    faults: [],
  });
});

test.each([
  ["{ Price: a }", 'x.Price: did you mean "price"?'],
  ["{ size: 1 }", 'x.size: did you mean "disks.size"?'],
  ["{ disks: [{ device: a, sise: 1 }] }", 'x.disks[0].sise: did you mean "size"?'],
  ["{ disks: [{ device: a, type: GP3 }] }", 'x.disks[0].type: did you mean "gp3"?'],
  ["{ disks: [{ device: a, size: 1.5 }] }", "x.disks[0].size: write a whole number"],
  ["{ disks: [{ size: 1 }] }", 'x.disks[0]: add "device"'],
  ["{ ports: [{ index: 1 }, { card: 0, index: 1 }] }", "x.ports[1]: make one item"],
  ["{ zones: a }", "x.zones: write a list"],
  ["{ price: }", "x.price: write text"],
  ["{ tags: { __proto__: a } }", "x.tags.__proto__: give it another name"],
])("%s is refused", (text, fault) => {
  expect(read(text).faults).toEqual([expect.stringContaining(fault)]);
});

test("only the same leaf of the same item clashes", () => {
  const given = { tags: { a: "b" }, disks: ["data", "root"].map((device) => ({ device, size: 1, fast: false })) };
  const reserved = {
    tags: "tags",
    "disks[device=root].size": "diskGiB",
    "disks[].fast": { because: "slow", allows: (value) => value === false },
  };
  expect([...clashes(MODEL, given, "x", reserved)].map(({ path, fix }) => [path, fix])).toEqual([
    ["x.tags", "remove it, and use tags"],
    ["x.disks[1].size", "remove it, and use diskGiB"],
  ]);
});

test("only given members are compared, in any order", () => {
  const live = { price: "1", zones: ["b", "a"], disks: [{ device: "root" }, { device: "data", size: 2, type: "gp3" }] };
  const given = { zones: ["a", "b"], disks: [{ device: "data", size: 3, fast: false }] };
  expect(differences(MODEL, given, live)).toEqual([{ name: "disks[device=data].size", from: 2, to: 3 }]);
  expect(holds({ ...MODEL, ignoresCase: true }, { tags: { a: "b" } }, { tags: { A: "B" } })).toBe(true);
});

test("a merge holds all that was given, and keeps the rest", () => {
  const disk = fc.record(
    { device: fc.constantFrom("a", "b", "c"), size: fc.nat(3), fast: fc.boolean() },
    { requiredKeys: ["device"] },
  );
  const request = fc.record(
    {
      disks: fc.uniqueArray(disk, { selector: ({ device }) => device, minLength: 1 }),
      zones: fc.uniqueArray(fc.constantFrom("a", "b")),
      tags: fc.dictionary(fc.constantFrom("a", "b.c", "constructor"), fc.string()),
    },
    { requiredKeys: [] },
  );
  const property = fc.property(request, request, (base, given) => {
    const merged = merge(MODEL, base, given);
    expect(differences(MODEL, given, merged)).toEqual([]);
    const names = leavesOf(MODEL, given).map(({ name }) => name);
    expect(differences(MODEL, base, merged).filter(({ name }) => !names.includes(name))).toEqual([]);
  });
  fc.assert(property, { seed: 17 });
});

test("a note fits a tag, and knows its names", () => {
  const names = Array.from({ length: MOST_NOTED }, (_, index) => `member${index}`);
  const note = noteOf(names);
  expect(note).toMatch(/^[\w-]{1,256}$/);
  expect([...names, "other"].filter((name) => isNoted(note, name))).toEqual(names);
});
