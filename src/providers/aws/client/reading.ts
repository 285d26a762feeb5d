import { oncePerLook } from "../../../core/util/look.ts";
import type { Aws } from "./aws.ts";

/** The items of every page of one of the SDK's paginators. */
export async function allPages<Page, Item>(pages: AsyncIterable<Page>, pick: (page: Page) => Item[] | undefined) {
  const items: Item[] = [];
  for await (const page of pages) items.push(...(pick(page) ?? []));
  return items;
}

/** Kinds and pools that ask the same at the same moment share one request. Only a look keeps its answer. */
export function shared<T, About extends string[] = []>(read: (aws: Aws, ...about: About) => Promise<T>) {
  const byClient = new WeakMap<Aws, Map<string, Promise<T>>>();
  return oncePerLook(read, (aws: Aws, ...about: About): Promise<T> => {
    const asked = byClient.get(aws) ?? new Map<string, Promise<T>>();
    const question = JSON.stringify(about);
    const answer = asked.get(question) ?? read(aws, ...about).finally(() => asked.delete(question));
    byClient.set(aws, asked.set(question, answer));
    return answer;
  });
}
