import type { Work } from "../../../core/util/events.ts";
import { oncePerLook } from "../../../core/util/look.ts";
import { NotYet } from "../../../core/util/wait.ts";
import { awaitAzure, get, pathOf, RESOURCES_API } from "./arm.ts";
import type { Azure } from "./azure.ts";
import { unlessStatus } from "./errors.ts";

/** The provider of the lock's zone. */
export const NETWORK_PROVIDER = "Microsoft.Network";

const addressOf = ({ subscription }: Azure, namespace: string, below = "") => ({
  id: `/subscriptions/${subscription}/providers/${namespace}${below}`,
  apiVersion: RESOURCES_API,
});

/** Such as Registered, Registering or NotRegistered. Undefined for a caller who may not look. */
export const registrationOf = oncePerLook(async (azure: Azure, namespace: string): Promise<string | undefined> => {
  const provider = await get<{ registrationState: string }>(azure, addressOf(azure, namespace)).catch(
    unlessStatus(403),
  );
  return provider?.registrationState;
});

/** The state is Registering until the last region is through, and ours may be ready long before. */
const LONGEST_MS = 300_000;

export async function register(azure: Azure, namespace: string, work: Work): Promise<void> {
  if (!/^Register/.test((await registrationOf(azure, namespace)) ?? ""))
    await azure.send("POST", pathOf(addressOf(azure, namespace, "/register")), { signal: work.signal });
  const start = performance.now();
  await awaitAzure(work, async () => {
    const state = await registrationOf(azure, namespace);
    const isDone = state === "Registered" || performance.now() - start > LONGEST_MS;
    return isDone || new NotYet(`Azure reports ${namespace} as ${state}`);
  });
}
