import { randomUUID } from "node:crypto";
import type { Addon, AddonPodIdentityAssociations, UpdateAddonRequest } from "@aws-sdk/client-eks";
import { parseDocument } from "yaml";
import type { Aws } from "../aws.ts";
import { liveInstances } from "../ec2/instances.ts";
import { fail } from "../error.ts";
import { layer } from "../rule.ts";
import { defaultVersionOf, OFFERS, versionsOf } from "./addon-catalogue.ts";
import { schemaFault } from "./addon-schemas.ts";
import { addAssociation, checkPodRole } from "./pod-identities.ts";
import { addonNamed, clusterNamed, inUse, invalid, runningCluster, type StoredCluster } from "./state.ts";
import { startUpdate } from "./updates.ts";
import { minorOf } from "./versions.ts";

export function hasCni(aws: Aws, { selfManaged, addons }: StoredCluster): boolean {
  const status = addons.get("vpc-cni")?.addon.status;
  return aws.world.conditions.hasOwnCni || selfManaged.has("vpc-cni") || status === "ACTIVE" || status === "UPDATING";
}

async function check(aws: Aws, { cluster }: StoredCluster, input: UpdateAddonRequest): Promise<void> {
  const { addonName = "", addonVersion, configurationValues = "", podIdentityAssociations = [] } = input;
  if (!OFFERS[addonName])
    invalid(`Addon ${addonName} specified is not supported in ${cluster.version} kubernetes version`);
  if (addonVersion && !versionsOf(addonName, cluster.version).includes(addonVersion))
    invalid("Addon version specified is not supported");
  if (parseDocument(configurationValues).errors.length > 0)
    invalid("ConfigurationValue provided in request is not supported: it is neither JSON nor YAML");
  const fault = schemaFault(addonName, parseDocument(configurationValues).toJS() ?? {});
  if (fault)
    invalid(
      `ConfigurationValue provided in request is not supported: Json schema validation failed with error: [${fault}]`,
    );
  for (const { roleArn } of podIdentityAssociations) await checkPodRole(aws, roleArn);
}

/** An add-on's associations are replaced as a whole, and go when it does unless it is preserved. */
function associate(aws: Aws, stored: StoredCluster, addon: Addon, wanted: AddonPodIdentityAssociations[]): void {
  for (const [id, { ownerArn }] of stored.podIdentities)
    if (ownerArn === addon.addonArn) stored.podIdentities.delete(id);
  const owner = { namespace: addon.namespaceConfig?.namespace, ownerArn: addon.addonArn };
  addon.podIdentityAssociations = wanted.map(
    (each) => addAssociation(aws, stored, { ...each, ...owner }).associationArn ?? "",
  );
}

async function described(aws: Aws, stored: StoredCluster, addon: Addon): Promise<Addon> {
  if (addon.status !== "ACTIVE" || !OFFERS[addon.addonName ?? ""]?.needsNodes) return addon;
  // Auto Mode launches a node for its pods, and Fargate needs none.
  const isOnFargate = stored.fargateProfiles.size > 0 && addon.configurationValues?.includes('"Fargate"');
  if (stored.cluster.computeConfig?.nodePools?.length || isOnFargate) return addon;
  const nodes = await liveInstances(aws, {
    "tag-key": `kubernetes.io/cluster/${stored.name}`,
    "instance-state-name": "running",
  });
  if (hasCni(aws, stored) && nodes.some(({ Platform }) => !Platform)) return addon;
  const message = "The add-on is unhealthy because it doesn't have the desired number of replicas.";
  return { ...addon, status: "DEGRADED", health: { issues: [{ code: "InsufficientNumberOfReplicas", message }] } };
}

export const addons = layer("eks", {
  async CreateAddon(input, aws) {
    const {
      clusterName,
      addonName = "",
      serviceAccountRoleArn,
      configurationValues,
      resolveConflicts = "NONE",
    } = input;
    const stored = runningCluster(aws, clusterName);
    if (stored.addons.has(addonName)) inUse("Addon already exists.");
    await check(aws, stored, input);
    const addon: Addon = {
      ...{
        clusterName,
        addonName,
        serviceAccountRoleArn,
        configurationValues,
        createdAt: aws.now(),
        modifiedAt: aws.now(),
      },
      addonArn: aws.arn("eks", `addon/${clusterName}/${addonName}/${randomUUID()}`),
      addonVersion: input.addonVersion ?? defaultVersionOf(addonName, stored.cluster.version),
      namespaceConfig: input.namespaceConfig ?? { namespace: OFFERS[addonName]?.namespace ?? "kube-system" },
      status: "CREATING",
      health: { issues: [] },
      tags: { ...input.tags },
    };
    associate(aws, stored, addon, input.podIdentityAssociations ?? []);
    stored.addons.set(addonName, { addon, updates: [] });
    aws.after("changeAddon", () => {
      if (addon.status !== "CREATING") return;
      if (stored.selfManaged.has(addonName) && resolveConflicts === "NONE") {
        addon.status = "CREATE_FAILED";
        addon.health = {
          issues: [
            {
              code: "ConfigurationConflict",
              message: "Conflicts found when trying to apply. Will not continue due to resolve conflicts mode.",
            },
          ],
        };
      } else {
        addon.status = "ACTIVE";
        stored.selfManaged.delete(addonName);
      }
    });
    return { addon };
  },
  async DescribeAddon({ clusterName, addonName }, aws) {
    const stored = clusterNamed(aws, clusterName);
    return { addon: await described(aws, stored, addonNamed(stored, addonName).addon) };
  },
  ListAddons: ({ clusterName }, aws) => ({ addons: [...clusterNamed(aws, clusterName).addons.keys()] }),
  async UpdateAddon(input, aws) {
    const stored = runningCluster(aws, input.clusterName);
    const { addon, updates } = addonNamed(stored, input.addonName);
    if (addon.status !== "ACTIVE" && addon.status !== "UPDATE_FAILED")
      inUse(`Addon ${addon.addonName} cannot be updated as it is currently in ${addon.status} state`);
    await check(aws, stored, input);
    // As reported in terraform-aws-modules/terraform-aws-eks#2749.
    const leap = minorOf(input.addonVersion ?? addon.addonVersion) - minorOf(addon.addonVersion);
    if (addon.addonName === "vpc-cni" && Math.abs(leap) > 1)
      invalid("Updating VPC-CNI can only go up or down 1 minor version at a time");
    if (input.podIdentityAssociations) associate(aws, stored, addon, input.podIdentityAssociations);
    const {
      addonVersion = addon.addonVersion,
      configurationValues = addon.configurationValues,
      // One that is left out goes, as reported in hashicorp/terraform-provider-aws#19402.
      serviceAccountRoleArn,
    } = input;
    addon.status = "UPDATING";
    const changes = { addonVersion, configurationValues, serviceAccountRoleArn, status: "ACTIVE" };
    return startUpdate(aws, updates, {
      type: "AddonUpdate",
      params: {
        AddonVersion: input.addonVersion,
        ConfigurationValues: input.configurationValues,
        ResolveConflicts: input.resolveConflicts,
      },
      delay: "changeAddon",
      apply() {
        if (addon.status !== "UPDATING") return;
        const failure = aws.world.conditions.faults.failing?.addonUpdate;
        Object.assign(addon, changes, { modifiedAt: aws.now() }, failure && { status: "UPDATE_FAILED" });
        if (failure) fail(failure.code, failure.message);
      },
    });
  },
  DeleteAddon({ clusterName, addonName = "", preserve }, aws) {
    const stored = clusterNamed(aws, clusterName);
    const { addon } = addonNamed(stored, addonName);
    if (addon.status === "DELETING") return { addon };
    addon.status = "DELETING";
    if (preserve) stored.selfManaged.add(addonName);
    aws.after("changeAddon", () => {
      if (!preserve) associate(aws, stored, addon, []);
      stored.addons.delete(addonName);
    });
    return { addon };
  },
});
