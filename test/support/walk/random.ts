import fc from "fast-check";
import { checkOffline } from "../../../src/core/checks/index.ts";
import { TARGETS } from "../../../src/index.ts";
import { fileOf, sampledFields, withValues } from "./edits.ts";
import { BASES } from "./samples.ts";

const isValid = (fields) => checkOffline(fileOf(fields)).every(({ severity }) => severity !== "error");
const isOfPool = ({ path }) => path.startsWith("pools[]");
const depthOf = ({ path }) => path.split(".").length;

const hasSection = (fields, path) =>
  typeof path
    .split(".")
    .slice(0, -1)
    .reduce((outer, key) => (key.endsWith("[]") ? outer?.[key.slice(0, -2)]?.at(-1) : outer?.[key]), fields) ===
  "object";

/** Some of the fields, each with a value. A section comes before its parts. */
const someOf = (fields, valueFor, limits) =>
  fc
    .shuffledSubarray(fields, limits)
    .map((some) => some.toSorted((a, b) => depthOf(a) - depthOf(b)))
    .chain((some) => fc.tuple(...some.map((field) => valueFor(field).map((value) => ({ ...field, value })))));

/** A file may write a number as text. */
const anySample = ({ values, more }) =>
  fc
    .constantFrom(...values, ...more)
    .chain((value) => (typeof value === "number" ? fc.constantFrom(value, `${value}`) : fc.constant(value)));

/** Takes each value that leaves the file valid. */
const combine = (start, chosen) =>
  chosen.reduce((fields, { path, value, beside, along }) => {
    if (beside && !hasSection(fields, path)) return fields;
    const next = withValues(fields, { ...along, [path]: value });
    return isValid(next) ? next : fields;
  }, start);

/** Functions that each put random samples into a valid file, of the fields whose paths match. It stays valid. */
export function randomEdits(target, paths = /^/) {
  const fields = sampledFields(target).filter(
    ({ path, values }) => values.length > 0 && paths.test(path) && !path.startsWith("addons[]"),
  );
  const ofPools = fields.filter(isOfPool);
  const ofCluster = someOf(
    fields.filter((field) => !isOfPool(field)),
    anySample,
  );
  const pools = ofPools.length > 0 ? fc.array(someOf(ofPools, anySample), { minLength: 1, maxLength: 3 }) : undefined;
  return fc.tuple(ofCluster, pools ?? fc.constant([])).map(([chosen, byPool]) => (start) => {
    const names = ["general", "web", "web2"];
    function addPool(file, values, index) {
      const withMax = (max) => ({
        ...file,
        pools: [...(file.pools ?? []).slice(0, index), { name: names[index], min: 1, max }],
      });
      // Not every cluster can have a pool with a range.
      return combine(isValid(withMax(3)) ? withMax(3) : withMax(1), values);
    }
    return byPool.reduce(addPool, combine(start, chosen));
  });
}

export const validFiles = (target) => randomEdits(target).map((edit) => edit(BASES[target]));

const RANGE = fc.integer({ min: 0, max: 32 }).map((prefix) => `${prefix < 8 ? 0 : 10}.0.0.0/${prefix}`);

/** Any value of the sample's form, and for text also the field's odd ones. */
function like(sample, odd) {
  if (typeof sample === "number") return fc.oneof(fc.nat(6), fc.nat(300), fc.nat(5000));
  if (Array.isArray(sample)) return fc.array(like(sample[0], odd), { maxLength: 9 });
  if (typeof sample !== "string") return fc.constant(sample);
  return /^[\d.]+\/\d+$/.test(sample)
    ? RANGE
    : fc.oneof(fc.constant(sample), ...(odd ? [{ arbitrary: odd, weight: 4 }] : []));
}

/** Files that combine values with no regard for sense, now and then those of another target. */
export const oddFiles = () =>
  fc
    .tuple(fc.constantFrom(...TARGETS), fc.option(fc.constantFrom(...TARGETS), { freq: 2 }), fc.nat(3))
    .chain(([target, other, pools]) => {
      const fields = sampledFields(other ?? target).filter(
        ({ path, values }) => values.length > 0 && !path.startsWith("addons[]"),
      );
      const valueFor = ({ values, odd }) => fc.oneof(...values.map((sample) => like(sample, odd)));
      const put = (start, chosen) =>
        chosen.reduce(
          (file, { path, value, beside }) =>
            beside && !hasSection(file, path) ? file : withValues(file, { [path]: value }),
          start,
        );
      const pool = someOf(fields.filter(isOfPool), valueFor).map(
        (chosen) => put({ pools: [{ name: "a" }] }, chosen).pools[0],
      );
      const cluster = someOf(
        fields.filter((field) => !isOfPool(field)),
        valueFor,
        { maxLength: 8 },
      );
      return fc
        .tuple(cluster, fc.array(pool, { maxLength: pools }))
        .map(([chosen, all]) => ({ ...put(BASES[target], chosen), pools: all }));
    });
