import type { _InstanceType } from "@aws-sdk/client-ec2";
import type { Aws } from "./aws.ts";
import { fail } from "./error.ts";
import { layer } from "./rule.ts";

// The products have the attributes of AWS's own, with the look-alikes that a careless filter would take for them.
// The amounts are made up, and the same in every region.

type Row = [servicecode: string, usagetype: string, usd: number, attributes: Record<string, string>];

const ENDPOINTS = ["us-east-1", "eu-central-1", "ap-south-1"];

const NLB = { productFamily: "Load Balancer-Network", locationType: "AWS Region" };

const ROWS: Row[] = [
  ["AmazonEC2", "NatGateway-Bytes", 0.07, { productFamily: "NAT Gateway" }],
  ["AmazonEC2", "RegionalNatGateway-Hours", 0.08, { productFamily: "NAT Gateway" }],
  ["AmazonEC2", "NatGateway-Hours", 0.05, { productFamily: "NAT Gateway" }],
  ["AmazonEC2", "EBS:VolumeP-IOPS.gp3", 0.006, { productFamily: "System Operation", volumeApiName: "gp3" }],
  ["AmazonEC2", "EBS:VolumeUsage.gp3", 0.1, { productFamily: "Storage", volumeApiName: "gp3" }],
  ["AmazonVPC", "PublicIPv4:IdleAddress", 0.006, { group: "VPCPublicIPv4Address" }],
  ["AmazonVPC", "PublicIPv4:InUseAddress", 0.005, { group: "VPCPublicIPv4Address" }],
  ["AmazonVPC", "VpcEndpoint-Bytes", 0.02, { productFamily: "VpcEndpoint" }],
  ["AmazonVPC", "VpcEndpoint-Hours", 0.01, { productFamily: "VpcEndpoint" }],
  ["AWSELB", "LCUUsage", 0.006, NLB],
  ["AWSELB", "LoadBalancerUsage", 0.03, NLB],
  ["AmazonCloudWatch", "DataProcessingIA-Bytes", 0.3, { productFamily: "Data Payload" }],
  ["AmazonCloudWatch", "DataProcessing-Bytes", 0.6, { productFamily: "Data Payload" }],
  ["awskms", "KMS-Keys", 1, { productFamily: "Encryption Key" }],
  ["AmazonEKS", "AmazonEKS-Hours:extendedSupport", 0.5, { operation: "ExtendedSupport" }],
  ["AmazonEKS", "AmazonEKS-Hours:perCluster", 0.1, { operation: "CreateOperation" }],
];

/** A cent an hour for each GiB. Windows doubles that, and dedicated tenancy adds half. */
async function machineRows(aws: Aws, instanceType: string): Promise<Row[]> {
  const reply = await aws
    .ec2("DescribeInstanceTypes", { InstanceTypes: [instanceType as _InstanceType] })
    .catch(() => undefined);
  const gib = (reply?.InstanceTypes?.[0]?.MemoryInfo?.SizeInMiB ?? 0) / 1024;
  if (gib === 0) return [];
  const plain = {
    instanceType,
    preInstalledSw: "NA",
    capacitystatus: "Used",
    licenseModel: "No License required",
    marketoption: "OnDemand",
  };
  return Object.entries({ Windows: 2, Linux: 1 }).flatMap(([operatingSystem, byOs]) =>
    Object.entries({ Dedicated: 1.5, Shared: 1 }).flatMap(([tenancy, byTenancy]): Row[] => {
      const usagetype = `${tenancy === "Shared" ? "Box" : "Dedicated"}Usage:${instanceType}`;
      const attributes = { ...plain, operatingSystem, tenancy };
      const usd = (gib * byOs * byTenancy) / 100;
      return [
        ["AmazonEC2", usagetype, usd * 3, { ...attributes, preInstalledSw: "SQL Std" }],
        [
          "AmazonEC2",
          `Reservation:${instanceType}`,
          0,
          { ...attributes, capacitystatus: "AllocatedCapacityReservation" },
        ],
        ["AmazonEC2", usagetype, usd, attributes],
      ];
    }),
  );
}

export const priceList = layer("pricing", {
  async GetProducts({ ServiceCode, Filters = [] }, aws) {
    if (!ENDPOINTS.includes(aws.region)) fail("InvalidSignatureException", `No price list is served in ${aws.region}.`);
    const asked = Object.fromEntries(Filters.map(({ Field = "", Value = "" }) => [Field, Value]));
    const { regionCode = "us-east-1", instanceType } = asked;
    const rows = instanceType ? await machineRows(aws, instanceType) : ROWS;
    const PriceList = rows.flatMap(([servicecode, usage, usd, own], index) => {
      const usagetype = regionCode === "us-east-1" ? usage : `REG1-${usage}`;
      const attributes: Record<string, string> = { ...own, servicecode, usagetype, regionCode };
      if (servicecode !== ServiceCode || Object.entries(asked).some(([field, value]) => attributes[field] !== value))
        return [];
      const priceDimensions = { [`SKU${index}.TERM.RATE`]: { pricePerUnit: { USD: usd.toFixed(10) } } };
      const { productFamily, ...rest } = attributes;
      const product = { sku: `SKU${index}`, productFamily, attributes: rest };
      return JSON.stringify({
        product,
        serviceCode: servicecode,
        terms: { OnDemand: { [`SKU${index}.TERM`]: { priceDimensions } } },
      });
    });
    return { FormatVersion: "aws_v1", PriceList };
  },
});
