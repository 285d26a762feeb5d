import { DEFINITIONS, definitionOf, openDriver, TARGETS } from "../../providers/index.ts";
import type { Driver } from "../driver.ts";
import { type ClusterFile, parseClusterFile } from "../spec/load.ts";
import type { Locator } from "../spec/spec.ts";
import { listOf, quote } from "../spec/words.ts";
import type { Sought, TargetDefinition } from "../target.ts";
import { type Finding, failure, SlipwayError } from "../util/error.ts";
import type { Run } from "../util/events.ts";
import { locatorOf } from "./operation.ts";

/** Where clusters are looked for without a file. */
export interface Place extends Sought {
  /** Default: containers on this machine. */
  target?: string;
}

/** A cluster that Slipway made, whatever its id. */
export interface NamedCluster extends Place {
  name: string;
}

export const isFile = (cluster: ClusterFile | NamedCluster): cluster is ClusterFile => "locate" in cluster;

const withoutPlace = ({ rule, severity, message, evidence, fix }: Finding): Finding => ({
  ...{ rule, severity, message, fix },
  ...(evidence && { evidence }),
});

/** What `operate` needs of either. */
export const asFile = (cluster: ClusterFile | NamedCluster) => (isFile(cluster) ? cluster : { locate: withoutPlace });

export function definitionAt({ target = DEFINITIONS[0].name, region, resourceGroup }: Place): TargetDefinition {
  const definition: TargetDefinition | undefined = definitionOf({ target });
  const wrong = (message: string, fix: string) => failure({ rule: "wrong-target", message, fix });
  if (!definition) throw wrong(`${quote(target)} is not a target`, `name one of ${listOf([...TARGETS], "or")}`);
  if (!definition.starter.region && (region ?? resourceGroup) !== undefined) {
    throw wrong(`the target ${target} has no regions or resource groups`, "name the cloud's target with --target");
  }
  return definition;
}

/** The reader of files checks the name and the region, and gives the defaults. */
export async function locate(cluster: ClusterFile | NamedCluster, run: Run): Promise<Locator> {
  if (isFile(cluster)) return locatorOf(cluster);
  const definition = definitionAt(cluster);
  const where = await (await definition.load()).whereIs?.(cluster, run);
  const fields = { apiVersion: "slipway/v1", name: cluster.name, target: definition.name, ...where };
  const { locator, findings } = parseClusterFile(JSON.stringify(fields), "");
  if (!locator) throw new SlipwayError(findings);
  return locator;
}

export const openAt = async (cluster: ClusterFile | NamedCluster, locator: Locator, run: Run): Promise<Driver> => ({
  ...(await openDriver(locator, run)),
  takesAnyId: !isFile(cluster),
});
