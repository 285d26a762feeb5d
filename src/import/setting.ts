import { childPath } from "../core/spec/path.ts";
import { isNull, type Tree } from "../core/spec/yaml/tree.ts";
import { showVariables } from "./variables.ts";

/** What a user is told about one setting of the other tool's file. */
export interface Remark {
  rule: "not-imported" | "import-choice";
  path: string;
  line?: number;
  message: string;
  fix: string;
  /** The file asks for something else, so the new one tells of it too. */
  overrules?: boolean;
}

/** What the settings of one text share. */
export interface Origin {
  lineAt(offset: number): number | undefined;
  remarks: Remark[];
}

export type Scalar = string | number | boolean;

const FLAGS: [RegExp, boolean][] = [
  [/^(true|yes|on|y)$/i, true],
  [/^(false|no|off|n)$/i, false],
];

/**
 * A key of the other tool's file, which may be absent. It remembers whether it has been read, so that whatever no
 * importer asks for is reported, and nothing has to list what is unknown.
 */
export class Setting {
  private state: "unread" | "opened" | "settled" = "unread";
  private known?: Map<string | number, Setting>;
  private readonly inner: Setting[] = [];

  constructor(
    readonly origin: Origin,
    private readonly tree: Tree | undefined,
    readonly path = "",
    readonly line = tree && origin.lineAt(tree.span[0]),
  ) {}

  /** An empty value, list or map says nothing. */
  get exists(): boolean {
    const { tree } = this;
    if (!tree || isNull(tree)) return false;
    return tree.kind === "scalar" ? tree.text !== "" : this.children.size > 0;
  }

  get isUnread(): boolean {
    return this.exists && this.state === "unread";
  }

  get form(): Tree["kind"] | undefined {
    return this.tree && !isNull(this.tree) ? this.tree.kind : undefined;
  }

  private get children(): Map<string | number, Setting> {
    const { tree, origin } = this;
    const child = (step: string | number, value: Tree, at: number) =>
      [step, new Setting(origin, value, childPath(this.path, step), origin.lineAt(at))] as const;
    this.known ??= new Map(
      tree?.kind === "map"
        ? [...tree.entries].map(([key, { value, keySpan }]) => child(showVariables(key), value, keySpan[0]))
        : tree?.kind === "list"
          ? tree.items.map((item, index) => child(index, item, item.span[0]))
          : [],
    );
    return this.known;
  }

  private open(form: Tree["kind"]): [string | number, Setting][] {
    if (this.form !== form) return [];
    if (this.state === "unread") this.state = "opened";
    return [...this.children];
  }

  /** Takes a path with dots, of which the empty one is itself. Like Go's decoders, it minds no case. */
  get(path: string): Setting {
    if (path === "") return this;
    const [key = "", ...rest] = path.split(".");
    let [, found] = this.entries().find(([name]) => name.toLowerCase() === key.toLowerCase()) ?? [];
    if (!found?.exists) found?.skip();
    // To those decoders an empty text is the same as none.
    if (!found || (found.form === "scalar" && !found.exists)) {
      found = new Setting(this.origin, undefined, childPath(this.path, key), found?.line ?? this.line);
    }
    return rest.length > 0 ? found.get(rest.join(".")) : found;
  }

  /** Whether it has this key, even with nothing in it. */
  has(key: string): boolean {
    return this.children.has(key);
  }

  /** The first of these that the file has. Formats rename their keys. */
  either(...paths: [string, ...string[]]): Setting {
    const all = paths.map((path) => this.get(path));
    return all.find(({ exists }) => exists) ?? (all[0] as Setting);
  }

  entries(): [string, Setting][] {
    return this.open("map") as [string, Setting][];
  }

  items(): Setting[] {
    return this.open("list").map(([, item]) => item);
  }

  /** Its text, without counting as read. */
  peek(): string | undefined {
    return this.tree?.kind === "scalar" && this.exists ? showVariables(this.tree.text) : undefined;
  }

  text(): string | undefined {
    return this.taken(this.peek());
  }

  texts(): string[] {
    return this.items().flatMap((item) => item.text() ?? []);
  }

  /** With its YAML type, unless that would change it, as it would 1.30. */
  scalar(): Scalar | undefined {
    if (this.tree?.kind !== "scalar" || isNull(this.tree)) return undefined;
    const { value, text } = this.tree;
    const isExact = typeof value === "boolean" || (typeof value === "number" && String(value) === text);
    return this.taken(isExact ? (value as Scalar) : showVariables(text));
  }

  /** Anything else stays unread, and so is reported. */
  flag(): boolean | undefined {
    return this.taken(FLAGS.find(([words]) => words.test(this.peek() ?? ""))?.[1]);
  }

  /** The meaning of its word in any case. Another word stays unread. */
  choice<T>(meanings: Record<string, T>): T | undefined {
    const word = this.peek()?.toLowerCase();
    const found = Object.entries(meanings).find(([each]) => each.toLowerCase() === word);
    return this.taken(found)?.[1];
  }

  private taken<T>(value: T): T {
    if (value !== undefined) this.state = "settled";
    return value;
  }

  /** It needs nothing here, or else these keys of it do. */
  skip(...paths: string[]): void {
    for (const path of paths) this.get(path).skip();
    if (paths.length === 0) this.state = "settled";
  }

  /** These keys need nothing while they are empty. */
  skipEmpty(...paths: string[]): void {
    for (const path of paths) if (!this.get(path).exists) this.skip(path);
  }

  /** These keys need nothing while they have one of these values. */
  skipIf(values: Record<string, Scalar | Scalar[]>): void {
    for (const [path, each] of Object.entries(values)) {
      this.get(path).choice(Object.fromEntries([each].flat().map((value) => [value, true])));
    }
  }

  /** Itself, unless it has a value that needs no saying. */
  unless(...usual: Scalar[]): Setting | undefined {
    this.skipIf({ "": usual });
    return this.exists && !usual.some((each) => String(each).toLowerCase() === this.peek()?.toLowerCase())
      ? this
      : undefined;
  }

  /** If the file has it, Slipway does this in another way, which settles it. */
  differs(message: string, fix: string): undefined {
    this.skip();
    if (this.form) this.note(message, fix, true);
  }

  /** Tells of a choice, as where a default differs. The file need not have this key. */
  note(message: string, fix: string, overrules?: boolean): undefined {
    this.origin.remarks.push({ rule: "import-choice", path: this.path, line: this.line, message, fix, overrules });
  }

  /** It is not carried over. `fix` is the nearest way. */
  lose(fix: string, reason?: string): undefined {
    this.skip();
    const message = `${this.path || "this document"} is not imported${reason ? `: ${reason}` : ""}`;
    this.origin.remarks.push({ rule: "not-imported", path: this.path, line: this.line, message, fix });
  }

  /** A value for the cluster file that comes from this setting. */
  as<T>(value: T | undefined): Carried<T> | undefined {
    if (value === undefined) return undefined;
    if (this.state === "unread") this.skip();
    return new Carried(value, this);
  }

  /** A part of its text as a setting in the same place, such as the value in `--flag=value`. */
  part(text: string): Setting {
    const value = /^\d{1,15}$/.test(text) ? Number(text) : text;
    return new Setting(this.origin, { kind: "scalar", span: [0, 0], text, value }, this.path, this.line);
  }

  /** Takes in the documents that its text holds, so that their keys are accounted for too. */
  holds(documents: Setting[]): Setting[] {
    this.state = "opened";
    this.inner.push(...documents);
    return documents;
  }

  /** The outermost settings that nobody has read. */
  unread(): Setting[] {
    if (this.state === "settled") return [];
    if (this.state === "unread") return [this];
    return [...this.children.values(), ...this.inner].flatMap((child) => child.unread());
  }
}

export class Carried<T = unknown> {
  constructor(
    readonly value: T,
    readonly from: Setting,
  ) {}
}

/** One field takes what the other tool sets in several places. The first wins, and others that differ are lost. */
export function agreed(settings: Setting[], field: string): Setting | undefined {
  const [first, ...others] = settings.filter(({ exists }) => exists);
  for (const other of others) {
    if (other.peek() === first?.peek()) other.skip();
    else other.lose(`${field} has one value for the whole cluster, and took that of line ${first?.line}`);
  }
  return first;
}
