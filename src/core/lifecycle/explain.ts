import { anyIndex } from "../spec/path.ts";
import { fieldsOf } from "../spec/schema.ts";
import { isAmong, listOf, nearest, quote } from "../spec/words.ts";
import { failure } from "../util/error.ts";

/** One row of the generated reference. */
export interface Explanation {
  /** A finding's rule, or the path of a field. */
  name: string;
  /** The heading that it stands under. */
  section: string;
  /** Its other cells, by their column's title. */
  facts: Record<string, string>;
}

const cellsOf = (row: string) =>
  row
    .slice(2, -2)
    .split(" | ")
    .map((cell) => cell.replaceAll("\\|", "|"));

/** Reading the pages themselves keeps this text and theirs the same. */
function rowsOf(page: string): Explanation[] {
  const rows: Explanation[] = [];
  let [section, titles] = ["", [] as string[]];
  for (const line of page.split("\n")) {
    if (line.startsWith("## ")) section = line.slice(3);
    if (!line.startsWith("|")) titles = [];
    else if (titles.length === 0) titles = cellsOf(line);
    else if (line.startsWith("| ")) {
      const cells = cellsOf(line).map((cell, column) => [
        titles[column],
        cell.replace(/\[([^\]]+)\]\(([\w./#-]+)\)/g, "$1 (docs/$2)"),
      ]);
      const { Rule, Field, ...facts } = Object.fromEntries(cells.filter(([, cell]) => cell));
      const name = (Rule ?? Field)?.replaceAll("`", "");
      if (name) rows.push({ name, section, facts });
    }
  }
  return rows;
}

const plain = (name: string) => anyIndex(name).replaceAll("[]", "").toLowerCase();

const MOST_NAMED = 5;

/** The fields that other tools call `word`, and then the rows whose text has it. */
function related(word: string, all: Explanation[]): string[] {
  const fields = fieldsOf().filter(({ aliases }) => isAmong(word, aliases) || isAmong(`${word}s`, aliases));
  const rows = all.filter(({ facts }) => Object.values(facts).join(" ").toLowerCase().includes(word));
  const names = [...fields.map(({ path }) => path), ...rows.map(({ name }) => name)];
  return [...new Set(names.map((name) => name.replaceAll("[]", "")))].slice(0, MOST_NAMED);
}

/** What the reference says of a rule, or of a field and those directly inside it. */
export async function explain(name: string): Promise<Explanation[]> {
  const pages = await Promise.all([import("../../../docs/cluster-file.md?raw"), import("../../../docs/checks.md?raw")]);
  const all = pages.flatMap((page) => rowsOf(page.default));
  const wanted = plain(name.replace(/^\[(.*)\]$/, "$1"));
  const exact = all.filter((row) => plain(row.name) === wanted || plain(row.name).replace(/\.[^.]+$/, "") === wanted);
  const found = exact.length > 0 ? exact : all.filter((row) => plain(row.name).endsWith(`.${wanted}`));
  if (found.length > 0) return found;
  const near = nearest(
    wanted,
    all.map((row) => plain(row.name)),
  );
  const guesses = near ? [near] : wanted.trim() ? related(wanted, all) : [];
  throw failure({
    rule: "unknown-name",
    message: `${quote(name)} is neither a finding's rule nor a field of the cluster file`,
    fix:
      guesses.length > 0
        ? `did you mean ${listOf(guesses.map(quote), "or")}?`
        : "give the name in a finding's brackets, or a path such as pools.machine",
  });
}
