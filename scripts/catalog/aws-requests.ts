import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Fresh, Rows } from "./tables.ts";

/** The requests that a file passes through, by the SDK's package. */
const ROOTS = {
  "@aws-sdk/client-eks": ["CreateClusterRequest", "CreateNodegroupRequest"],
  "@aws-sdk/client-ec2": ["RequestLaunchTemplateData"],
  "@aws-sdk/client-auto-scaling": ["CreateAutoScalingGroupType"],
};

/** What tells the items of a list apart, by the type of the items. The SDK does not say. */
const KEYS: Record<string, string> = {
  LaunchTemplateBlockDeviceMappingRequest: "DeviceName",
  LaunchTemplateInstanceNetworkInterfaceSpecificationRequest: "NetworkCardIndex=0,DeviceIndex=0",
  LaunchTemplateInstanceSecondaryInterfaceSpecificationRequest: "NetworkCardIndex=0,DeviceIndex=0",
  LaunchTemplateTagSpecificationRequest: "ResourceType",
  LifecycleHookSpecification: "LifecycleHookName",
};

/** TypeScript has one type for all numbers. Those of these types may have a fraction. */
const FRACTIONAL = /^(MemoryGiBPerVCpu|NetworkBandwidthGbps|TotalLocalStorageGB)Request$/;

/** Choices among hundreds, which grow every month. */
const OPEN = ["_InstanceType", "ResourceType"];

const SIMPLE: Record<string, string> = { string: "string", boolean: "boolean", Date: "string" };

/** The SDK's declarations are generated, so each member and each value has a line of its own. */
function rowsOf(folder: string, roots: string[]): Rows {
  const text = readdirSync(folder)
    .map((file) => readFileSync(join(folder, file), "utf8"))
    .join("\n");
  const bodies = (pattern: RegExp) => new Map([...text.matchAll(pattern)].map(([, name, body]) => [name, body ?? ""]));
  const structures = bodies(/^export interface (\w+) \{\n(.*?)^\}/gms);
  const choices = bodies(/^export declare const (\w+): \{\n(.*?)^\}/gms);
  const rows: Rows = {};

  function nameOf(type: string, owner: string): string {
    const [, item] = /^(.*)\[\]$/.exec(type) ?? [];
    if (item) return `${nameOf(item, owner)}[${KEYS[item] ?? ""}]`;
    const [, value] = /^Record<string, (.*)>$/.exec(type) ?? [];
    if (value) return `${nameOf(value, owner)}{}`;
    if (type === "number") return FRACTIONAL.test(owner) ? "number" : "whole";
    return SIMPLE[type] ?? (OPEN.includes(type) ? "string" : add(type));
  }

  function add(name: string): string {
    const [members, values] = [structures.get(name), choices.get(name)];
    if (values) rows[name] = `=${[...values.matchAll(/: "(.*)";$/gm)].map(([, value]) => value).join("|")}`;
    else if (members === undefined) throw new Error(`${folder} declares no type ${name}`);
    else {
      rows[name] ??= [...members.matchAll(/^ {4}(\w+)\??: (.*?)(?: \| undefined)?;$/gm)]
        .map(([, member, type = ""]) => `${member}:${nameOf(type, name)}`)
        .join(" ");
    }
    return name;
  }

  for (const root of roots) add(root);
  return rows;
}

/** A table for each service, since two of them may use one name for different types. */
export function awsRequests(): Fresh {
  const tables = Object.entries(ROOTS).map(([sdk, roots]) => {
    const manifest = createRequire(import.meta.url).resolve(`${sdk}/package.json`);
    const source = `${sdk} ${JSON.parse(readFileSync(manifest, "utf8")).version}`;
    const rows = rowsOf(join(dirname(manifest), "dist-types/models"), roots);
    return [`${sdk.replace(/.*client-/, "")}-requests`, { source, rows, replacesAll: true }];
  });
  return Object.fromEntries(tables);
}
