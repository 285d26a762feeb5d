import { z } from "zod";
import type { Arm } from "../arm.ts";
import { contains, overlap, rangeOf } from "../cidr.ts";
import { refuse } from "../error.ts";
import { type Resource, same, TYPES } from "../resource.ts";
import { checkFeatures } from "./feature-rules.ts";
import { invalid } from "./fixed.ts";
import { nodeGroupOf } from "./node-group.ts";
import { isFlat } from "./pool-settings.ts";
import type { Cluster, ClusterBody } from "./shapes.ts";
import { isOlder, minorOf, needsLongTermSupport } from "./versions.ts";

const BARRED = ["169.254.0.0/16", "172.30.0.0/16", "172.31.0.0/16", "192.0.2.0/24"];
const PRIVATE = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

function checkNetwork(cluster: Cluster): void {
  const {
    networkPlugin,
    networkPluginMode,
    networkDataplane,
    podCidr,
    serviceCidr = "",
    dnsServiceIP,
  } = cluster.networkProfile ?? {};
  for (const [name, cidr] of Object.entries({ podCidr, serviceCidr })) {
    if (cidr === undefined) continue;
    if (!rangeOf(cidr)) invalid(`networkProfile.${name}`, `${cidr} is not a CIDR range.`);
    if (BARRED.some((each) => overlap(each, cidr))) invalid(`networkProfile.${name}`, `It overlaps one of ${BARRED}.`);
  }
  if ((rangeOf(serviceCidr)?.size ?? 0) >= 2 ** 20)
    invalid("networkProfile.serviceCidr", "It must be smaller than /12.");
  if (podCidr && isFlat(cluster)) invalid("networkProfile.podCidr", "It needs kubenet or overlay.");
  if (podCidr && overlap(podCidr, serviceCidr)) invalid("networkProfile.podCidr", "It overlaps the service range.");
  if (networkPlugin !== "azure" && (networkPluginMode || networkDataplane === "cilium")) {
    invalid("networkProfile.networkPlugin", "Overlay and Cilium need the azure plugin.");
  }
  const offset = (rangeOf(`${dnsServiceIP}/32`)?.first ?? 0) - (rangeOf(serviceCidr)?.first ?? 0);
  if (!contains(serviceCidr, `${dnsServiceIP}/32`) || offset < 2) {
    invalid("networkProfile.dnsServiceIP", `It must be in ${serviceCidr}, and not its first address.`);
  }
}

function checkAccess(cluster: Cluster): void {
  const { authorizedIPRanges: ranges = [], enablePrivateCluster } = cluster.apiServerAccessProfile ?? {};
  const target = "apiServerAccessProfile.authorizedIPRanges";
  if (enablePrivateCluster && ranges.length > 0) invalid(target, "A private cluster takes none.");
  if (ranges.length > 200) invalid(target, "There can be at most 200.");
  for (const range of ranges.map((each) => (each.includes("/") ? each : `${each}/32`))) {
    if (!rangeOf(range) || PRIVATE.some((each) => contains(each, range)))
      invalid(target, `${range} is not a public range.`);
  }
  if (cluster.disableLocalAccounts && !cluster.aadProfile?.managed)
    invalid("disableLocalAccounts", "It needs Entra integration.");
  if (cluster.aadProfile?.adminGroupObjectIDs?.some((id) => !z.guid().safeParse(id).success)) {
    invalid("aadProfile.adminGroupObjectIDs", "Each must be a GUID.");
  }
  if (cluster.securityProfile?.workloadIdentity?.enabled && !cluster.oidcIssuerProfile?.enabled) {
    invalid("securityProfile.workloadIdentity", "It needs the OIDC issuer.");
  }
  if (cluster.linuxProfile?.ssh?.publicKeys.some(({ keyData = "" }) => !/^ssh-(rsa|ed25519) AAAA/.test(keyData))) {
    invalid("linuxProfile.ssh.publicKeys.keyData", "It must be an RSA or Ed25519 public key.");
  }
}

function checkAddons(arm: Arm, { properties, identity }: Resource<Cluster>): void {
  if (properties.ingressProfile?.webAppRouting?.enabled && !identity) {
    invalid("ingressProfile.webAppRouting", "Application routing needs a managed identity, not a service principal.");
  }
  for (const [name, { enabled, config = {} }] of Object.entries(properties.addonProfiles ?? {})) {
    if (enabled && same(name, "httpApplicationRouting")) invalid(`addonProfiles.${name}`, "The add-on is retired.");
    if (!enabled || !same(name, "omsagent")) continue;
    const workspace = Object.entries(config).find(([key]) => same(key, "logAnalyticsWorkspaceResourceID"))?.[1];
    if (arm.find(workspace)?.type !== TYPES.workspace) {
      refuse(
        "GetLogAnalyticsWorkspaceError",
        `Unable to get the Log Analytics workspace ${workspace}.`,
        `addonProfiles.${name}`,
      );
    }
  }
}

export function checkSecret(
  arm: Arm,
  { clientId, secret }: NonNullable<Cluster["servicePrincipalProfile"]> = {},
): void {
  if (!clientId || !secret)
    invalid("servicePrincipalProfile", "A cluster needs a managed identity, or a client id and a secret.");
  if (!arm.servicePrincipals.some((each) => same(each.clientId, clientId))) {
    refuse("ServicePrincipalNotFound", `Service principal clientID: ${clientId} not found in Active Directory tenant.`);
  }
}

function checkNew(arm: Arm, cluster: Resource<Cluster>, { properties: sent }: ClusterBody): void {
  const { dnsPrefix = "", nodeResourceGroup = "" } = cluster.properties;
  if (!/^[a-z0-9]([\w-]{0,61}[a-z0-9])?$/i.test(cluster.name))
    invalid("name", "It must be 1 to 63 letters, digits, - and _.");
  if (!/^[a-z0-9]([a-z0-9-]{0,52}[a-z0-9])?$/i.test(dnsPrefix))
    invalid("dnsPrefix", "It must be 1 to 54 letters, digits and hyphens.");
  if (nodeResourceGroup.length > 80)
    invalid("nodeResourceGroup", "The length of the node resource group name is too long. The maximum length is 80.");
  if (arm.find(nodeGroupOf(cluster)))
    refuse("NodeResourceGroupAlreadyExists", `The node resource group ${nodeResourceGroup} already exists.`);
  if (!cluster.identity) checkSecret(arm, sent.servicePrincipalProfile);
  const password = sent.windowsProfile?.adminPassword;
  if (
    password !== undefined &&
    (password.length < 14 || [/[a-z]/, /[A-Z]/, /\d/, /[\W_]/].filter((kind) => kind.test(password)).length < 3)
  ) {
    refuse("WindowsProfilePasswordInvalid", "The password needs 14 characters, of three kinds.");
  }
  if (arm.all(TYPES.cluster).length >= arm.limit("clusters", 5000))
    refuse("QuotaExceeded", "The subscription can have no more managed clusters.");
}

function checkVersion({ currentKubernetesVersion: to, supportPlan }: Cluster, from: string | undefined): void {
  if (to === from) return;
  if (needsLongTermSupport(to) && supportPlan !== "AKSLongTermSupport") {
    refuse("K8sVersionNotSupported", `Version ${to} is only available for Long-Term Support (LTS).`);
  }
  if (from && (isOlder(to, from) || minorOf(to) > minorOf(from) + 1)) {
    refuse("OperationNotAllowed", `Upgrading Kubernetes version ${from} to ${to} is not allowed.`, "kubernetesVersion");
  }
}

export function checkCluster(
  arm: Arm,
  cluster: Resource<Cluster>,
  sent: ClusterBody,
  stored: Resource<Cluster> | undefined,
): void {
  if (!stored) checkNew(arm, cluster, sent);
  if (stored?.identity && !cluster.identity) invalid("identity", "A cluster cannot give up its managed identity.");
  checkVersion(cluster.properties, stored?.properties.currentKubernetesVersion);
  checkNetwork(cluster.properties);
  checkAccess(cluster.properties);
  checkAddons(arm, cluster);
  checkFeatures(arm, cluster, stored?.properties);
}
