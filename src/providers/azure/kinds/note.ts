import { NO_RISKS, NOTE_KIND, noteId } from "../../../core/engine/kind.ts";
import { FREE } from "../../../core/plan/meters.ts";
import { shortHash } from "../../../core/util/names.ts";
import type { Azure } from "../client/azure.ts";
import { azureRetrySeconds } from "../client/errors.ts";
import { readRecords, removeRecord, writeRecord, ZONE_TYPE, zoneAddress } from "../client/records.ts";
import { type AzureKind, idKey } from "./kind.ts";

const PREFIX = "kind-";
const recordOf = (kind: string) => PREFIX + shortHash(kind, 16);

function found(azure: Azure, name: string) {
  const outputs = { id: zoneAddress(azure, `/TXT/${recordOf(name)}`).id };
  return { name, id: noteId(name), props: {}, outputs, uses: [idKey(azure.groupId)] };
}

/** Says that the cluster may have resources of a rare kind. It lies beside the leases, so their rights do for it. */
export const note: AzureKind = {
  name: NOTE_KIND,
  type: `${ZONE_TYPE}/TXT`,
  apiVersion: "2024-06-01",
  seconds: 1,
  fields: {},
  usage: FREE,
  risks: NO_RISKS,
  find: async (azure) => (await readRecords(azure, PREFIX)).map((name) => found(azure, name)),
  async create(azure, name) {
    await writeRecord(azure, recordOf(name), name);
    return found(azure, name);
  },
  delete: (azure, { name }) => removeRecord(azure, recordOf(name)),
  retrySeconds: azureRetrySeconds,
};
