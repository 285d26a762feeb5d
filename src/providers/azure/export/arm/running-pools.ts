import type { PoolSettings } from "../../kinds/cluster-props.ts";
import { azurePlaceholder } from "../exporter.ts";
import { armLiteral } from "./write.ts";

// A template cannot ask whether something exists, and AKS needs a count for a new pool and none for one that it scales.
// So the command that deploys passes the pools that run. It has no default, which would shrink them unnoticed.

const FIELDS = "{name: name, count: count, enableAutoScaling: enableAutoScaling}";

const runningPools = (cluster: string, flags: string) =>
  azurePlaceholder({
    name: "running_pools",
    type: "list",
    description: "The cluster's pools as they are now, and [] before it exists. The README's command looks them up",
    lookUp: `az aks list ${flags} --query "[?name=='${cluster}'].agentPoolProfiles[] \\\n  .${FIELDS}" --output json`,
  });

type Place = { cluster: string; flags: string };

const computed = (name: string, arm: string) => azurePlaceholder({ name, description: name, arm });

/** The file's for a pool that is new or has a fixed size. One that is just starting to scale stays as large as it is. */
export function countOf({ cluster, flags }: Place, name: string, { count, enableAutoScaling }: PoolSettings) {
  if (!enableAutoScaling) return count;
  const running = azurePlaceholder({
    name: "running",
    description: "By name",
    variable: `toObject(${runningPools(cluster, flags)}, lambda('pool', lambdaVariables('pool').name))`,
  });
  const pool = `${running}[${armLiteral(name)}]`;
  const present = `if(equals(${pool}.enableAutoScaling, true()), null(), ${pool}.count)`;
  return computed("count", `if(contains(${running}, ${armLiteral(name)}), ${present}, ${count})`);
}

/** A condition for what only the first deployment may write. */
export const isFirstDeployment = ({ cluster, flags }: Place): string =>
  computed("is_first", `empty(${runningPools(cluster, flags)})`);

/** A text that later deployments leave out, so that the cluster keeps what it has. */
export const onlyAtFirst = ({ cluster, flags }: Place, value: string): string =>
  computed("at_first", `if(empty(${runningPools(cluster, flags)}), ${armLiteral(value)}, null())`);
