import type { OfflineDriver } from "../../../../core/driver.ts";
import { awsPriceList } from "../../catalog/prices.ts";
import { presumedLogGroup } from "../../graph/logs.ts";
import { EKS_KINDS } from "../../kinds/index.ts";
import { type Answers, guesses, presumedFacts } from "../../resolve/offline.ts";
import type { EksSpec } from "../fields.ts";
import { DEFAULT_LOG_TYPES, type EksPool, ENDPOINT_SERVICES, type Facts } from "../graph/facts.ts";
import { eksGraph } from "../graph/index.ts";
import { nodeUserData } from "../graph/user-data.ts";
import { enforcesPolicy } from "../network-policy.ts";

export const presumedEksFacts = (spec: EksSpec, answers: Answers<EksPool>): Facts => ({
  ...presumedFacts(spec, ENDPOINT_SERVICES, answers),
  version: spec.version,
  podIdentity: true,
  logTypes: spec.logs?.types ?? DEFAULT_LOG_TYPES,
  logGroup: presumedLogGroup(spec.logs),
  networkPolicy: enforcesPolicy(spec) || undefined,
});

const PLACEHOLDERS = { server: "<api endpoint>", certificateAuthority: "<certificate authority>" };

export const offlineEks: OfflineDriver<EksSpec> = {
  kinds: EKS_KINDS,
  prices: awsPriceList,
  graph: (spec) => eksGraph(spec, presumedEksFacts(spec, guesses(spec))),
  userData: (spec) =>
    new Map(
      spec.pools.map((pool) => [
        pool.name,
        nodeUserData(spec, pool, PLACEHOLDERS).join("") ||
          "# None of Slipway's: EKS gives these nodes all that they need.\n",
      ]),
    ),
};
