import type { Table } from "../../../core/catalog/table.ts";
import { asSpot, hourly, machineId, monthly, type PriceList } from "../../../core/plan/meters.ts";
import tables from "./data/prices.json" with { type: "json" };
import { CLOUDS, cloudOf } from "./index.ts";

// A meter's `pick` is matched against the product and the meter, with a `|` between.

/** A managed disk costs what the next tier costs. Their numbers, from 32 GiB, each twice the last. */
const DISK_TIERS = [4, 6, 10, 15, 20, 30, 40];

export const METERS = {
  // Cloud Services, spot and low priority are listed under the same size.
  machine(armSkuName: string, { windows, spot }: { windows: boolean; spot: boolean }) {
    const named = (meter: string) =>
      new RegExp(`^Virtual Machines .*${windows ? " Windows" : "(?<! Windows)"}\\|${meter}`);
    const where = { serviceName: "Virtual Machines", armSkuName };
    const onDemand = hourly(machineId(armSkuName, { windows }), where, named("(?!.* (?:Spot|Low Priority)$)"));
    return spot ? asSpot(onDemand, named(".* Spot$")) : onDemand;
  },
  disk(sizeGiB: number, premium: boolean) {
    const tier = `${premium ? "P" : "E"}${DISK_TIERS[Math.max(Math.ceil(Math.log2(sizeGiB / 32)), 0)]}`;
    const productName = `${premium ? "Premium" : "Standard"} SSD Managed Disks`;
    return monthly(tier, { serviceName: "Storage", productName, skuName: `${tier} LRS` }, / Disks?$/);
  },
  loadBalancer: hourly("load-balancer", {
    serviceName: "Load Balancer",
    armRegionName: "Global",
    meterName: "Standard Included LB Rules and Outbound Rules",
  }),
  tiers: {
    Standard: hourly("standard-tier", { serviceName: "Azure Kubernetes Service", meterName: "Standard Uptime SLA" }),
    Premium: hourly("premium-tier", {
      serviceName: "Azure Kubernetes Service",
      meterName: "Standard Long Term Support",
    }),
  },
  logs: monthly("log-ingestion", { serviceName: "Log Analytics", meterName: "Analytics Logs Data Ingestion" }),
  privateZone: monthly("private-zone", undefined),
  address: hourly("public-address", { serviceName: "Virtual Network", meterName: "Standard IPv4 Static Public IP" }),
};

export function azurePriceList({ region }: { region: string }): PriceList {
  const list = { vendor: "azure", region, reference: "eastus" };
  // The other clouds have price lists of their own, and some their own currency.
  if (cloudOf(region) !== CLOUDS.public) return { ...list, tables: [] };
  const { SLIPWAY_AZURE_PRICES, AZURE_RESOURCE_MANAGER_ENDPOINT } = process.env;
  // Whoever points Slipway at another Resource Manager expects no call to Azure.
  const endpoint = SLIPWAY_AZURE_PRICES || (AZURE_RESOURCE_MANAGER_ENDPOINT ? undefined : "https://prices.azure.com");
  return {
    ...list,
    tables: tables as unknown as Table[],
    api: endpoint
      ? {
          endpoint,
          nameFor: () => "Azure Retail Prices API",
          connect: async () => (await import("./price-api.ts")).azurePrices(endpoint, region),
        }
      : undefined,
  };
}
