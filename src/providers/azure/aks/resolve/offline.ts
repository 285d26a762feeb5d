import { limitedTo } from "../../../../core/addons/recipes.ts";
import type { OfflineDriver } from "../../../../core/driver.ts";
import { builtInOf, initialSize } from "../../../../core/spec/spec.ts";
import { azureZonesOf } from "../../catalog/index.ts";
import { azurePriceList } from "../../catalog/prices.ts";
import { AZURE_KINDS } from "../../kinds/index.ts";
import type { AksSpec } from "../fields.ts";
import {
  DNS_ZONE_TYPE,
  type Facts,
  type IdentityIds,
  mayGoByGroup,
  networkScopesOf,
  VAULT_TYPE,
  vaultOf,
  zonesFor,
} from "../graph/facts.ts";
import { aksGraph } from "../graph/index.ts";

/** What stands for the things that only the subscription can tell. */
export interface Unknowns {
  caller: string;
  identity(id: string, label: string): IdentityIds;
  /** The id of the resource group that holds the vault, or the DNS zones. */
  groupOf(what: "key vault" | "DNS zones"): string;
}

const GUESSES: Unknowns = {
  caller: "caller",
  identity: (_, label) => ({ clientId: `${label}-client`, principalId: `${label}-principal` }),
  groupOf: () => "/subscriptions/ID/resourceGroups/GROUP",
};

/** What a new cluster's facts are likely to be. Only the subscription knows which zones have a machine. */
export function guessedFacts(spec: AksSpec, { caller, identity, groupOf } = GUESSES): Facts {
  const {
    managedControlPlane: { role },
    azure: { kubeletIdentity },
    encryption: { secrets },
    network,
  } = spec;
  const domains = limitedTo(builtInOf(spec, "external-dns")?.domains) ?? [];
  const pools = spec.pools.map((pool) => {
    const zones = zonesFor(spec, pool, azureZonesOf(spec.region) ?? []);
    return [pool.name, { zones, size: initialSize(pool), max: pool.max }] as const;
  });
  return {
    ownsGroup: true,
    versions: { controlPlane: spec.version, pools: spec.version },
    publicKey: spec.access.ssh?.publicKey,
    callers: mayGoByGroup(spec) ? [] : [{ objectId: caller, type: "User" }],
    ownPrincipal: role && !network.existing ? identity(role, "cluster").principalId : undefined,
    kubelet: kubeletIdentity ? identity(kubeletIdentity, "kubelet") : undefined,
    vaultId: secrets && !role ? `${groupOf("key vault")}/providers/${VAULT_TYPE}/${vaultOf(secrets)}` : undefined,
    dnsZones: new Map(domains.map((name) => [name, `${groupOf("DNS zones")}/providers/${DNS_ZONE_TYPE}/${name}`])),
    earlierFeatures: [],
    outboundType: "loadBalancer",
    networkScopes: networkScopesOf(spec),
    roleIds: new Map(),
    pools: new Map(pools),
  };
}

export const offlineAks: OfflineDriver<AksSpec> = {
  kinds: AZURE_KINDS,
  prices: azurePriceList,
  graph: (spec) => aksGraph(spec, guessedFacts(spec)),
  userData: ({ pools }) =>
    new Map(pools.map(({ name }) => [name, "# None of Slipway's: AKS sets its nodes up itself.\n"])),
};
