import { type Alias, isAlias, isMap, isScalar, type ParsedNode, type YAMLMap } from "yaml";
import { LIMITS } from "../limits.ts";
import { childPath } from "../path.ts";
import { quote } from "../words.ts";
import type { Source } from "./source.ts";
import { type Entry, type Fault, pastLimit, type Span, type Tree, Unreadable } from "./tree.ts";

/** What an anchor stands for, and what each use of it counts towards the limits. */
interface Anchored {
  tree: Tree;
  values: number;
  characters: number;
  height: number;
}

/** Aliases share their anchor's tree, so the work is linear in the text, whatever it would expand to. */
export function buildTree(root: ParsedNode | null, source: Source): { tree: Tree; faults: Fault[] } {
  const builder = new Builder(source);
  return { tree: builder.build(root, "", 0, [0, 0]), faults: builder.faults };
}

/** Other tools' files. The limits hold for all documents together, and `<<` may stand twice, as Go's parser allows. */
export function buildTrees(roots: (ParsedNode | null)[], source: Source): { trees: Tree[]; faults: Fault[] } {
  const builder = new Builder(source, true);
  return { trees: roots.map((root) => builder.build(root, "", 0, [0, 0])), faults: builder.faults };
}

class Builder {
  readonly faults: Fault[] = [];
  private readonly anchors = new Map<string, Anchored>();
  private readonly used = { aliases: 0, values: 0, characters: 0 };
  private deepest = 0;

  constructor(
    private readonly source: Source,
    private readonly mergesRepeat = false,
  ) {}

  build(node: ParsedNode | null, path: string, depth: number, near: Span): Tree {
    if (!node) return { kind: "scalar", span: near, text: "", value: null };
    const span: Span = [node.range[0], node.range[1]];
    if (isAlias(node)) return this.follow(node, path, depth, span);
    if (!node.anchor) return this.convert(node, path, depth, span);

    const { values, characters } = this.used;
    const deepest = this.deepest;
    this.deepest = depth;
    this.anchors.delete(node.anchor);
    const tree = this.convert(node, path, depth, span);
    this.anchors.set(node.anchor, {
      tree,
      values: this.used.values - values,
      characters: this.used.characters - characters,
      height: this.deepest - depth,
    });
    this.deepest = Math.max(deepest, this.deepest);
    return tree;
  }

  private convert(node: Exclude<ParsedNode, Alias.Parsed>, path: string, depth: number, span: Span): Tree {
    this.spend("values", 1, span);
    if (isScalar(node)) {
      const text = typeof node.value === "string" ? node.value : node.source;
      this.spend("characters", text.length, span);
      return { kind: "scalar", span, text, value: node.value };
    }
    this.descend(depth + 1, span);
    if (isMap(node)) return { kind: "map", span, entries: this.entriesOf(node, path, depth + 1, span) };
    const items = node.items.map((item, index) => this.build(item, childPath(path, index), depth + 1, span));
    return { kind: "list", span, items };
  }

  private follow(alias: Alias, path: string, depth: number, span: Span): Tree {
    const anchored = this.anchors.get(alias.source);
    if (!anchored) {
      // A password that starts with "*" is read as an alias.
      const name = this.source.shown(span).slice(1);
      const message = `the alias ${quote(`*${name}`)} has no anchor that ends before it`;
      const fix = `define ${quote(`&${name}`)} further up, or put the value in quotes if it is text`;
      throw new Unreadable([{ rule: "unknown-alias", message, fix, span, path }]);
    }
    this.spend("aliases", 1, span);
    this.spend("values", anchored.values, span);
    this.spend("characters", anchored.characters, span);
    this.descend(depth + anchored.height, span);
    return { ...anchored.tree, span };
  }

  private entriesOf(map: YAMLMap.Parsed, path: string, depth: number, span: Span): Map<string, Entry> {
    const entries = new Map<string, Entry>();
    const written = new Map<string, Span>();
    for (const pair of map.items) {
      const key = this.build(pair.key, path, depth, span);
      if (key.kind !== "scalar") {
        const fix = "fill in any {{ placeholder }}, or put the text in quotes";
        throw new Unreadable([
          { rule: "syntax", message: "a list or map is used as a key", fix, span: key.span, path },
        ]);
      }
      const keyPath = childPath(path, key.text);
      const merges = key.text === "<<" && isScalar(pair.key) && pair.key.type === "PLAIN";
      const value = this.build(pair.value, merges ? path : keyPath, depth, key.span);
      if (map.flow) this.source.flowEnds.set(key.span[0], value.span[1]);
      if (merges && this.mergesRepeat) {
        const merged = new Map<string, Entry>();
        this.merge(value, merged, path);
        for (const [name, entry] of merged) if (!written.has(name)) entries.set(name, entry);
        continue;
      }
      const first = written.get(key.text);
      if (first) {
        this.faults.push({
          rule: "repeated-key",
          message: `${quote(key.text)} is already set on line ${this.source.lineAt(first[0])}`,
          fix: merges ? "merge several maps as one list, such as <<: [*a, *b]" : "keep one of the two",
          span: key.span,
          path: keyPath,
        });
        continue;
      }
      written.set(key.text, key.span);
      if (merges) this.merge(value, entries, path);
      else entries.set(key.text, { keySpan: key.span, value, anchored: Boolean(pair.value?.anchor) });
    }
    return entries;
  }

  /** A map's own keys win wherever they stand, and so does the earlier of two merged maps. */
  private merge(value: Tree, entries: Map<string, Entry>, path: string): void {
    for (const from of value.kind === "list" ? value.items : [value]) {
      if (from.kind !== "map") {
        const fix = "give it the alias of a map, such as <<: *defaults";
        throw new Unreadable([{ rule: "syntax", message: '"<<" merges only maps', fix, span: from.span, path }]);
      }
      for (const [key, entry] of from.entries) if (!entries.has(key)) entries.set(key, entry);
    }
  }

  private spend(limit: keyof typeof this.used, amount: number, span: Span): void {
    this.used[limit] += amount;
    if (this.used[limit] > LIMITS[limit]) throw pastLimit(limit, span);
  }

  private descend(depth: number, span: Span): void {
    if (depth > LIMITS.depth) throw pastLimit("depth", span);
    this.deepest = Math.max(this.deepest, depth);
  }
}
