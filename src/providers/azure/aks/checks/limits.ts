import { versionsOf } from "../../../../core/catalog/versions.ts";
import { NOBODY } from "../../../../core/checks/access.ts";
import { allowedRanges } from "../../../../core/checks/cloud.ts";
import type { CloudLimits, Fault, Need, Objection, Quota } from "../../../../core/checks/limits.ts";
import { domainOf, KUBELET_LABELS } from "../../../../core/checks/pools.ts";
import { errorIf, mostWorkers, poolsOf } from "../../../../core/checks/rule.ts";
import { type Cidr, DOCUMENTATION_RANGES, prefixOf, size } from "../../../../core/util/cidr.ts";
import { sum } from "../../../../core/util/collections.ts";
import {
  AKS_VERSIONS,
  AZURE_REGIONS,
  AZURE_SIZES,
  azureSize,
  azureZonesOf,
  DEFAULT_MAX_PODS,
  LEAST_RSA_BITS,
} from "../../catalog/index.ts";
import type { AksPool, AksSpec } from "../fields.ts";

export const KEPT_IN_A_SUBNET = 5;
const SMALLEST_SUBNET = 29;

/** Of its subnet. The azure plugin reserves one for each pod that the node may run. */
export const addressesOfAksNode = (
  { azure }: AksSpec,
  { maxPods = DEFAULT_MAX_PODS.azure }: { maxPods?: number },
): number => (azure.networkPlugin === "azure" ? 1 + maxPods : 1);

function addressNeeds(spec: AksSpec, cidr: Cidr): Need[] {
  const flat = spec.azure.networkPlugin === "azure";
  const aNode = spec.pools.map((pool) => addressesOfAksNode(spec, pool));
  const needs = sum(spec.pools.map(({ max }, index) => max * (aNode[index] ?? 1)));
  const room = prefixOf(cidr) > SMALLEST_SUBNET ? 0 : size(cidr) - KEPT_IN_A_SUBNET;
  const forWhat = `${mostWorkers(spec)} nodes${flat ? " and the maxPods that the azure plugin reserves for each" : ""}`;
  return [
    { room, needs, forWhat, vital: true },
    {
      room,
      needs: needs + Math.max(0, ...aNode),
      forWhat: `${forWhat}, with one more node in an upgrade`,
      vital: false,
    },
  ];
}

export const isFree = ({ azure }: AksSpec): boolean => (azure.tier ?? "free") === "free";

function* quotasOf(spec: AksSpec): Iterable<Quota> {
  const kubenet = spec.azure.networkPlugin === "kubenet";
  const most = kubenet ? 400 : 5000;
  const total = mostWorkers(spec);
  const path = spec.pools.length === 1 ? "pools[0].max" : "pools";
  yield { path, count: total, of: `nodes in a cluster${kubenet ? " with kubenet" : ""}`, most };
  for (const [{ max }, at] of total > most ? [] : poolsOf(spec)) {
    yield { path: `${at}.max`, count: max, of: "nodes in a pool", most: 1000 };
  }
  if (total <= most && isFree(spec) && spec.pools.every(({ max }) => max <= 1000)) {
    const unless = "the cluster is moved to the Standard tier";
    yield { path, count: total, of: "nodes in a cluster, on its Free tier", quota: 1000, unless };
  }
  yield { path: "pools", count: spec.pools.length, of: "pools", most: 100 };
  yield { ...allowedRanges(spec), most: 200 };
}

function zoneFault(zone: string): Fault | undefined {
  if (["1", "2", "3"].includes(zone)) return undefined;
  const message = `Azure's zones are 1, 2 and 3${zone === "4" ? " in nearly all regions" : `, not ${zone}`}`;
  const [number] = /(?<=\D)[123]$/.exec(zone) ?? [];
  return { ...errorIf(zone !== "4"), message, fix: number ? `write ${number}` : "use one of those" };
}

/** AKS sets these too, and has deprecated them. */
const OLD_LABELS = ["agentpool", "storageprofile", "storagetier", "accelerator"];

function keptLabel(key: string, pool: AksPool): Objection | undefined {
  // A spot pool gets this one anyway, and may say so.
  if (key === "kubernetes.azure.com/scalesetpriority" && pool.spot && pool.labels[key] === "spot") return undefined;
  const kept = domainOf(key) === "kubernetes.azure.com" || KUBELET_LABELS.has(key);
  return kept || OLD_LABELS.includes(key) ? [`AKS keeps the label ${key} for itself`, kept] : undefined;
}

export const limits: CloudLimits<AksSpec> = {
  versions: {
    table: AKS_VERSIONS,
    service: "AKS",
    usual: versionsOf(AKS_VERSIONS).at(-2)?.version,
    takesPatch: true,
    afterSupport: "and since then AKS makes new clusters of it only with long-term support, on the Premium tier",
  },
  scales: true,
  nodeRange: { shortestPrefix: 8, needs: addressNeeds },
  podRangeUses: ({ azure }) => (azure.networkPlugin === "azure" ? undefined : ["azure.networkPlugin"]),
  servicePrefixes: [13, 28],
  keptRanges: ["172.30.0.0/16", "172.31.0.0/16", "192.0.2.0/24"],
  keptLabel,
  regions: {
    what: "a region of Azure",
    table: AZURE_REGIONS,
    has: (name) => azureZonesOf(name) !== undefined,
    shape: /^[a-z]+\d*[a-z]*$/,
    example: "westeurope",
  },
  machines: {
    what: "a size of Azure",
    table: AZURE_SIZES,
    has: (name) => azureSize(name) !== undefined,
    meant: (name) => azureSize(`Standard_${name}`)?.name,
    shape: /^Standard_[A-Z]+\d[\w-]*$/i,
    example: "Standard_D4s_v5",
  },
  zones: {
    of: azureZonesOf,
    coming: ["northcentralus", "westcentralus", "southindia", "usgovarizona"],
    fault: zoneFault,
  },
  quotas: { setBy: "AKS", of: quotasOf },
  imageGiB: { ubuntu: 30, azurelinux: 30, windows: 30 },
  tagKeyFaults: () => [
    [/[<>%&\\?/]/, "has a character that Azure refuses", "remove any of < > % & \\ ? /"],
    [/\p{Cc}/u, "has a control character, which Azure refuses", "remove it"],
    [/^aks-managed-/i, 'starts with "aks-managed-", as the tags do that AKS keeps for itself', "use another prefix"],
    [/^.{513}/su, "is too long for Azure", "use at most 512 characters"],
  ],
  tags: { most: 50, valueFaults: [], longestValue: 256, caseIgnoredBy: "Azure" },
  // The first stands for the cluster's own outbound address.
  reservedRanges: { refused: true, except: [NOBODY, ...DOCUMENTATION_RANGES] },
  allowLists: () => [],
  leastRsaBits: LEAST_RSA_BITS,
};
