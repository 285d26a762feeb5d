import type { Table } from "../../../core/catalog/table.ts";
import { hourly, monthly, type PriceList } from "../../../core/plan/meters.ts";
import type { Aws } from "../client/aws.ts";
import tables from "./data/prices.json" with { type: "json" };
import { awsPartitionOf } from "./index.ts";

// A meter's `pick` is matched against the usage type. These are the meters that several kinds share.

export const diskMeter = (volumeApiName: string) =>
  monthly(volumeApiName, { servicecode: "AmazonEC2", productFamily: "Storage", volumeApiName });
export const GP3 = diskMeter("gp3");
export const PUBLIC_ADDRESS = hourly(
  "public-address",
  { servicecode: "AmazonVPC", group: "VPCPublicIPv4Address" },
  /InUseAddress$/,
);

export function awsPriceList({ region }: { region: string }): PriceList<Aws> {
  const list = { vendor: "aws", region, reference: "us-east-1" };
  // The other partitions have price lists of their own, and some their own currency.
  if (awsPartitionOf(region) !== "aws") return { ...list, tables: [] };
  return {
    ...list,
    tables: tables as unknown as Table[],
    api: {
      endpoint: process.env.AWS_ENDPOINT_URL_PRICING ?? process.env.AWS_ENDPOINT_URL ?? "AWS's own",
      nameFor: ({ onDemand }) => (onDemand ? "EC2's spot price history" : "AWS Price List API"),
      connect: async (aws) => (await import("./price-api.ts")).awsPrices(aws),
    },
  };
}
