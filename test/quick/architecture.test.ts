import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { invert, reachable, topologicalOrder } from "../../src/core/engine/graph.ts";
import { TARGETS } from "../../src/index.ts";
import { ROOT } from "../support/cli.ts";

const SOURCE = join(ROOT, "src");
const files = readdirSync(SOURCE, { recursive: true })
  .filter((file) => file.endsWith(".ts"))
  .map((file) => ({ file, text: readFileSync(join(SOURCE, file), "utf8") }));

const imports = files.flatMap(({ file, text }) =>
  [...text.matchAll(/^(?:import|export) (type )?(?:[^;"]*? from )?"([^"]+)"|\b(import)\("([^"]+)"/gm)].map(
    ([, isType, name, isLazy, lazyName = name]) => {
      const isOurs = lazyName.startsWith(".");
      return { from: file, to: isOurs ? join(dirname(file), lazyName) : lazyName, isOurs, isType, isLazy };
    },
  ),
);
const under = (...folders) => imports.filter(({ from }) => folders.some((folder) => from.startsWith(folder)));
const linesOf = (some) => some.map(({ from, to }) => `${from} -> ${to}`);
const edgesOf = (some) => {
  const importers = invert(new Map(some.map(({ from }, index) => [index, [from]])));
  return new Map(
    files.map(({ file }) => [file, [...new Set((importers.get(file) ?? []).map((index) => some[index].to))]]),
  );
};
const SDK = /^@(aws|azure|smithy)/;

test("the source has five folders, and the library's index", () => {
  expect(readdirSync(SOURCE).sort()).toEqual(["cli", "core", "import", "index.ts", "kubeadm", "providers"]);
  expect(imports.length).toBeGreaterThan(2000);
});

test("what is shared names no target, and knows the providers only by their lists", () => {
  const reached = under("core/", "kubeadm/").filter(({ to }) => SDK.test(to) || to.startsWith("providers/"));
  expect(linesOf(reached.filter(({ to }) => !/^providers\/(index|issuers)\.ts$/.test(to)))).toEqual([]);
  const naming = new RegExp(`["'](${[...TARGETS, "aws", "azure"].join("|")})["'.]|["']container\\.`);
  const lines = files
    .filter(({ file }) => /^(core|kubeadm)\//.test(file))
    .flatMap(({ file, text }) =>
      text.split("\n").flatMap((line) => (naming.test(line) ? `${file}: ${line.trim()}` : [])),
    );
  expect(lines).toEqual([]);
});

test("no provider imports another, and no target another", () => {
  const partsOf = (file) => file.split("/").slice(1, -1);
  const crosses = ({ from, to }) => {
    const [[provider, folder], [otherProvider, otherFolder]] = [partsOf(from), partsOf(to)];
    const areTargets = TARGETS.includes(folder) && TARGETS.includes(otherFolder);
    return provider && otherProvider && (provider !== otherProvider || (areTargets && folder !== otherFolder));
  };
  expect(
    linesOf(
      under("providers/")
        .filter(({ to }) => to.startsWith("providers/"))
        .filter(crosses),
    ),
  ).toEqual([]);
});

test("no files import one another in a circle", () => {
  const edges = edgesOf(imports.filter(({ to, isOurs }) => isOurs && to.endsWith(".ts")));
  const inCircles = [...edges].filter(([file, imported]) => reachable(imported, edges).has(file));
  expect(inCircles.map(([file]) => file)).toEqual([]);
  expect(topologicalOrder(edges)).toHaveLength(files.length);
});

test("a command loads no SDK before it knows its target", () => {
  const eager = imports.filter(({ isType, isLazy }) => !isType && !isLazy);
  const atStart = reachable(["cli/main.ts"], edgesOf(eager));
  expect(atStart.has("providers/index.ts")).toBe(true);
  expect(linesOf(eager.filter(({ from, to }) => atStart.has(from) && SDK.test(to)))).toEqual([]);
});

test("the command line knows the library only by its index, and nothing else prints", () => {
  const reached = under("cli/").filter(({ to, isOurs }) => isOurs && !to.startsWith("cli/"));
  expect(new Set(reached.map(({ to }) => to))).toEqual(new Set(["index.ts", "../package.json"]));
  const printers = files.filter(({ text }) => /process\.std(out|err)/.test(text));
  expect(new Set(printers.map(({ file }) => file.split("/")[0]))).toEqual(new Set(["cli"]));
});

test("graphs do no I/O", () => {
  const ofGraphs = imports.filter(({ from }) => from.includes("/graph/"));
  expect(ofGraphs.length).toBeGreaterThan(100);
  expect(linesOf(ofGraphs.filter(({ to }) => /^(node:(fs|http|net|child_process)|execa|undici)/.test(to)))).toEqual([]);
});
