import pLimit from "p-limit";
import { isSameLease, type Lease, type LeaseStore, type StoreLifetime } from "../../../core/engine/lock.ts";
import { isExported } from "../../../core/engine/observe.ts";
import { stamped } from "../../../core/engine/tags.ts";
import { failure } from "../../../core/util/error.ts";
import { quietly, task, type Work } from "../../../core/util/events.ts";
import { currentScope } from "../../../core/util/scope.ts";
import { retry } from "../../../core/util/wait.ts";
import { cluster } from "../kinds/cluster.ts";
import { getGroup, groupAtRest, makeGroup, removeGroup } from "../kinds/resource-group.ts";
import { atRest, carryOut, get, hasFailed, remove } from "./arm.ts";
import type { Azure } from "./azure.ts";
import { azureRetrySeconds, hasCode, unlessStatus } from "./errors.ts";
import { NETWORK_PROVIDER, registrationOf } from "./providers.ts";
import { readRecord, readRecords, removeRecord, writeRecord, zoneAddress, zoneName, zoneTags } from "./records.ts";

const PREFIX = "lease-";

/**
 * A zone needs Microsoft.Network, which is registered only once the plan is agreed to. Until then nobody can write a
 * lease, so ours waits here.
 */
const waiting = new WeakMap<Azure, Lease[]>();

const writeLease = (azure: Azure, lease: Lease, headers: Record<string, string>) =>
  writeRecord(azure, PREFIX + lease.number, JSON.stringify(lease), headers);

async function makePlace(azure: Azure, has: { group: boolean; zone: boolean }, work: Work): Promise<void> {
  if (!has.group) await makeGroup(azure);
  const body = { location: "global", tags: stamped(azure, zoneName(azure), zoneTags(azure)), properties: {} };
  await carryOut(azure, "PUT", zoneAddress(azure), { body, headers: has.zone ? {} : { "if-none-match": "*" } }, work);
  await atRest(azure, zoneAddress(azure), work);
}

async function lookAtPlace(azure: Azure, work: Work) {
  const group = await groupAtRest(azure, work);
  const zone = group && (await atRest(azure, zoneAddress(azure), work));
  return { group: Boolean(group), zone: Boolean(zone), isReady: zone && !hasFailed(zone.properties.provisioningState) };
}

/** Makes the place for leases, unless the command will change nothing. */
async function prepare(azure: Azure, command: string, work: Work): Promise<StoreLifetime> {
  const place = command === "destroy" ? "doomed" : "lasting";
  const has = await lookAtPlace(azure, work);
  if (has.isReady) return place;
  if (!has.group && command === "destroy") return "missing";
  // Such a cluster is refused, and its group is another tool's.
  if (isExported(await cluster.find(azure))) return "missing";
  if (((await registrationOf(azure, NETWORK_PROVIDER)) ?? "Registered") !== "Registered" && !has.zone) {
    if (command !== "apply") return "missing";
    waiting.set(azure, []);
    return place;
  }
  const run = { ...azure.run, signal: work.signal };
  await task(run, { id: "lock", title: "make the cluster's lock" }, (making) => makePlace(azure, has, making));
  return place;
}

export const awaitsPlace = (azure: Azure): boolean => waiting.has(azure);

/** Writes the lease that was waiting for its provider. Fails if a rival has been there first. */
export async function placeLease(azure: Azure, work: Work): Promise<void> {
  const [lease] = waiting.get(azure) ?? [];
  if (!lease) return;
  const store = zoneLeases(azure);
  await retry(work, azureRetrySeconds, async () => {
    const has = await lookAtPlace(azure, work);
    if (!has.isReady) await makePlace(azure, has, work);
    await writeLease(azure, lease, { "if-none-match": "*" }).catch(unlessStatus(412));
  });
  const own = await readRecord(azure, PREFIX + lease.number);
  const [renewed = lease] = waiting.get(azure) ?? [];
  waiting.delete(azure);
  const isFirst = own && [JSON.parse(own.text), ...(await store.list())].every((each) => isSameLease(each, lease));
  if (isFirst) return store.overwrite(renewed);
  await store.remove(lease);
  throw failure({
    rule: "locked",
    message: "another run began on this cluster while its resource providers were being registered",
    fix: "wait for that run to end, then run the same command again",
  });
}

const unlessCode =
  (...codes: string[]) =>
  (error: unknown) => {
    if (!codes.some((code) => hasCode(error, code))) throw error;
  };

/** The leases on a cluster, a TXT record each. */
export function zoneLeases(azure: Azure): LeaseStore {
  const patiently = <T>(attempt: (work: Work) => Promise<T>) => {
    const work = quietly({ signal: currentScope().stop });
    return retry(work, azureRetrySeconds, () => attempt(work));
  };
  /** The lease's record, unless it is gone or another run's. */
  async function ownRecord(lease: Lease) {
    const record = await readRecord(azure, PREFIX + lease.number);
    return record && isSameLease(JSON.parse(record.text), lease) ? record : undefined;
  }
  const overwrite = (lease: Lease) =>
    patiently(async () => {
      if (waiting.has(azure)) return void waiting.set(azure, [lease]);
      // It goes with the group, at the end of a destroy.
      const record = await ownRecord(lease);
      if (record) await writeLease(azure, lease, { "if-match": record.etag });
      // Nobody else can write a lease into a group that is going or gone either.
    }).catch(unlessCode("ResourceGroupBeingDeleted", "ResourceGroupNotFound"));
  /** A CanNotDelete lock keeps every record, and a lease that has ended does no harm. */
  async function endInstead(lease: Lease, error: unknown) {
    unlessCode("ScopeLocked")(error);
    canDelete = false;
    if (lease.until > Date.now()) await overwrite({ ...lease, until: 0 });
  }
  const inTurn = pLimit(1);
  let canDelete = true;
  let lastTried: string | undefined;

  return {
    place: {
      prepare: (command) => patiently((work) => prepare(azure, command, work)),
      async exists() {
        // A zone may still be shown while its group goes, and for a while after.
        const place = await Promise.all([getGroup(azure), get(azure, zoneAddress(azure))]);
        const [group, zone] = place.map((each) => each && (each.properties.provisioningState ?? "Succeeded"));
        return group !== undefined && group !== "Deleting" && zone === "Succeeded";
      },
    },
    async list() {
      // A list may lag behind the record that a rival has just beaten us to.
      const [listed, tried] = await Promise.all([
        readRecords(azure, PREFIX),
        lastTried ? readRecord(azure, lastTried) : undefined,
      ]);
      const leases = [...listed, ...(tried ? [tried.text] : [])].map((text): Lease => JSON.parse(text));
      return [...new Map([...leases, ...(waiting.get(azure) ?? [])].map((lease) => [lease.number, lease])).values()];
    },
    async putIfAbsent(lease) {
      if (waiting.has(azure)) return Boolean(waiting.set(azure, [lease]));
      lastTried = PREFIX + lease.number;
      await writeLease(azure, lease, { "if-none-match": "*" }).catch(unlessStatus(404, 412));
      // A 412 may be for our own first try, whose reply was lost.
      return (await ownRecord(lease)) !== undefined;
    },
    overwrite,
    remove: (lease) =>
      inTurn(async () => {
        const record = (canDelete || lease.until > Date.now()) && (await ownRecord(lease));
        if (!record) return;
        await removeRecord(azure, PREFIX + lease.number, { "if-match": record.etag })
          .catch(unlessStatus(412))
          .catch((error) => endInstead(lease, error));
      }),
    erase: (lease) =>
      patiently(async (work) => {
        if (!(await ownRecord(lease))) return;
        await removeGroup(azure, work);
        if ((await getGroup(azure)) && (await get(azure, zoneAddress(azure))))
          await remove(azure, zoneAddress(azure), work);
      }).catch((error) => endInstead(lease, error)),
  };
}
