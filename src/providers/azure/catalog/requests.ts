import type { Model } from "../../../core/passthrough/model.ts";
import table from "./data/aks-requests.json" with { type: "json" };

// What a file may pass through. A row of the table is parsed only once a file passes something of its type.

export const MANAGED_CLUSTER: Model = { table, root: "ManagedCluster", ignoresCase: true };
export const AGENT_POOL: Model = { table, root: "AgentPool", ignoresCase: true };
