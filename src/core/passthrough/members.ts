import { isMap } from "../export/words.ts";
import { childPath } from "../spec/path.ts";
import { inside, itemKey, keysOfList, type Model, type Passed, spellingIn, typeNamed } from "./model.ts";

export interface Member {
  /** The same for the file, the request and the reply: `Disks[Device=/dev/xvda].Size`. */
  name: string;
  /** For any item of a list: `Disks[].Size`. */
  pattern: string;
  /** In the file, under the path that was given: `pools[0].x.Disks[1].Size`. */
  path: string;
  value: unknown;
  /** Nothing lies under it. A list without a key is one value. */
  isLeaf: boolean;
}

/** Every member at every depth, each before those under it. A list's keys are part of its items' names, and no members. */
export function membersOf(model: Model, value: object, path = ""): Member[] {
  function under(typeName: string, at: Omit<Member, "isLeaf">, skipped: string[] = []): Member[] {
    const type = typeNamed(model, typeName);
    const keys = keysOfList(type);
    const visit = (child: Omit<Member, "isLeaf">, childType: string, keyMembers?: string[]) => {
      const further = under(childType, child, keyMembers);
      return [{ ...child, isLeaf: further.length === 0 }, ...further];
    };
    if (keys && Array.isArray(at.value)) {
      return at.value.flatMap((item, index) => {
        const names = { name: `${at.name}[${itemKey(keys, item)}]`, pattern: `${at.pattern}[]` };
        const child = { ...names, path: childPath(at.path, index), value: item };
        return visit(
          child,
          inside(type, ""),
          keys.map(({ member }) => member),
        );
      });
    }
    if (!isMap(at.value)) return [];
    return Object.entries(at.value).flatMap(([key, item]) => {
      if (item === undefined || skipped.includes(key)) return [];
      const names = { name: childPath(at.name, key), pattern: childPath(at.pattern, key) };
      return visit({ ...names, path: childPath(at.path, key), value: item }, inside(type, key));
    });
  }
  return under(model.root, { name: "", pattern: "", path, value });
}

export const leavesOf = (model: Model, value: object, path = ""): Member[] =>
  membersOf(model, value, path).filter(({ isLeaf }) => isLeaf);

/** `given` over `base`. Maps merge, lists merge by their key, and a list without one is replaced. */
export function merge<Request extends object>(model: Model, base: Request, given: object | undefined): Request {
  function over(typeName: string, below: unknown, above: unknown): unknown {
    if (above === undefined) return below;
    const type = typeNamed(model, typeName);
    const keys = keysOfList(type);
    if (keys && Array.isArray(below) && Array.isArray(above)) {
      const items = new Map(below.map((item) => [itemKey(keys, item), item]));
      for (const item of above) {
        items.set(itemKey(keys, item), over(inside(type, ""), items.get(itemKey(keys, item)), item));
      }
      return [...items.values()];
    }
    if (!isMap(below) || !isMap(above)) return above;
    const merged: Passed = { ...below };
    for (const [key, item] of Object.entries(above)) {
      const spelt = spellingIn(model, below, key);
      merged[spelt] = over(inside(type, key), Object.hasOwn(below, spelt) ? below[spelt] : undefined, item);
    }
    return merged;
  }
  return over(model.root, base, given) as Request;
}

/** Less the members whose names `drops` picks, and any section or list that this leaves empty. */
export function without<Value extends object>(model: Model, value: Value, drops: (name: string) => boolean): Value {
  function less(typeName: string, at: unknown, name: string): unknown {
    if (name && drops(name)) return undefined;
    const type = typeNamed(model, typeName);
    const keys = keysOfList(type);
    const isList = keys !== undefined && Array.isArray(at);
    if (!isList && !isMap(at)) return at;
    const before = Object.entries(at);
    const after = before.map(([key, item]): [string, unknown] => [
      key,
      less(inside(type, key), item, isList ? `${name}[${itemKey(keys, item)}]` : childPath(name, key)),
    ]);
    if (after.every(([, item], index) => item === before[index]?.[1])) return at;
    const left = after.filter(([, item]) => item !== undefined);
    if (left.length === 0) return undefined;
    return isList ? left.map(([, item]) => item) : Object.fromEntries(left);
  }
  return (less(model.root, value, "") ?? {}) as Value;
}

/** The same for the same members, in whatever order the file has them. */
export const fingerprintOf = (model: Model, value: object = {}): string[] =>
  leavesOf(model, value)
    .map(({ name, value: leaf }) => `${name}=${JSON.stringify(leaf)}`)
    .sort();
