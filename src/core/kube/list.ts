import type { V1ObjectMeta } from "@kubernetes/client-node";
import { type KubeApi, KubeError } from "./api.ts";

export interface ListOptions<Item, Kept = Item> {
  labelSelector?: string;
  fieldSelector?: string;
  /**
   * What to keep of an item, or undefined to drop it. Only one page of whole items is in memory at a time. A list that
   * starts again shows its items again, so this should have no effect of its own.
   */
  keep?(item: Item): Kept | undefined;
  /** Told the instant that the list is of, from which a watch can go on. */
  onVersion?(resourceVersion?: string): void;
}

export interface Page<Item> {
  items?: Item[] | null;
  metadata?: { continue?: string; resourceVersion?: string };
}

/** As kubectl asks. */
const PAGE_SIZE = 500;
const RESTARTS = 3;

export const ONLY_METADATA = "application/json;as=PartialObjectMetadataList;v=v1;g=meta.k8s.io,application/json";

/** Every item at `path`, as of one instant, read a page at a time. */
export async function list<Item, Kept = Item>(
  api: KubeApi,
  path: string,
  { labelSelector, fieldSelector, keep, onVersion }: ListOptions<Item, Kept> = {},
  accept?: string,
): Promise<Kept[]> {
  const [base, given] = path.split("?");
  const query = new URLSearchParams(given);
  if (labelSelector) query.set("labelSelector", labelSelector);
  if (fieldSelector) query.set("fieldSelector", fieldSelector);
  query.set("limit", `${PAGE_SIZE}`);

  async function fromTheStart() {
    const kept: Kept[] = [];
    query.delete("continue");
    for (;;) {
      const page = await api.get<Page<Item>>(`${base}?${query}`, accept);
      for (const item of page.items ?? []) {
        const part = keep ? keep(item) : (item as unknown as Kept);
        if (part !== undefined) kept.push(part);
      }
      onVersion?.(page.metadata?.resourceVersion);
      // A page may be short or empty and still have a successor.
      if (!page.metadata?.continue) return kept;
      query.set("continue", page.metadata.continue);
    }
  }

  for (let restarts = 0; ; restarts++) {
    try {
      return await fromTheStart();
    } catch (error) {
      // etcd has compacted the revision that the list began at.
      if (!(error instanceof KubeError && error.status === 410) || restarts === RESTARTS) throw error;
    }
  }
}

/** The same, with neither spec nor status. */
export const listMetadata = <Kept = { metadata: V1ObjectMeta }>(
  api: KubeApi,
  path: string,
  options: ListOptions<{ metadata: V1ObjectMeta }, Kept> = {},
) => list(api, path, options, ONLY_METADATA);
