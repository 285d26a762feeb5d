import { vi } from "vitest";
import { walkTests } from "../../support/walk/on-emulator.ts";
import { THEIRS } from "../../support/walk/samples.ts";
import { CLUSTER, SECRET, useSubscription } from "./support.ts";

const subscription = await useSubscription();
const { emulator, read, writes } = subscription;

async function prepare(run) {
  vi.stubEnv("OTHER_SP_SECRET", `other-${SECRET}`);
  emulator.addServicePrincipal(THEIRS.principal);
  await subscription.usersThings();
  if (run.after.network?.existing) {
    await subscription.usersSubnet();
    await subscription.put(THEIRS.azureSubnets[1], { properties: { addressPrefix: "10.8.1.0/24" } });
  }
  return run;
}

/** AKS gives running machines whatever their pool takes in place, and refuses the rest, so none can be out of date. */
async function machines() {
  const { value } = await read(`${CLUSTER}/agentPools`);
  return new Map(value.map(({ id, name }) => [id, { group: name }]));
}

walkTests("aks", 6, { prepare, writes, machines });
