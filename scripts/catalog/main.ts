// Refreshes the providers' catalog/data from the vendors' APIs, with the usual credentials. It only reads.
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { askAws } from "./aws.ts";
import { awsRequests } from "./aws-requests.ts";
import { askAzure } from "./azure.ts";
import { azureRequests } from "./azure-requests.ts";
import { store } from "./tables.ts";

const program = new Command("npm run catalog --").option("--folder <path>", "other tables than the provider's own");

const folderOf = (provider: string): string =>
  program.opts().folder ?? fileURLToPath(new URL(`../../src/providers/${provider}/catalog/data`, import.meta.url));

program
  .command("aws <regions...>")
  .description("zones, and the machines and EKS versions of these regions of one partition")
  .action(async (regions) => store(folderOf("aws"), await askAws(regions)));

program
  .command("aws-requests")
  .description("the members that a file may pass through, from the installed SDK")
  .action(() => store(folderOf("aws"), awsRequests()));

program
  .command("azure <regions...>")
  .description("the regions and zones of one cloud, and the sizes of these regions, for AZURE_SUBSCRIPTION_ID")
  .action(async (regions) => store(folderOf("azure"), await askAzure(regions)));

program
  .command("azure-requests")
  .description("the members that a file may pass through to AKS, from the installed SDK")
  .action(() => store(folderOf("azure"), azureRequests()));

await program.parseAsync();
