import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import { isOlder } from "../../../../core/plan/upgrade-route.ts";
import { hasAddon } from "../../../../core/spec/spec.ts";
import { problem } from "../../../../core/util/error.ts";
import { shellWord } from "../../../../kubeadm/bootstrap/shell.ts";
import { runningCluster } from "../../kinds/cluster.ts";
import { clusterMembers, isFixedMember } from "../../kinds/cluster-members.ts";
import { alike } from "../../kinds/fields.ts";
import { identity } from "../../kinds/identity.ts";
import { virtualNetwork } from "../../kinds/network.ts";
import { pool } from "../../kinds/pool.ts";
import type { AksSpec } from "../fields.ts";
import { AKS_SUBNET, FEATURES_TAG, hasAzureRoles, SUBNET_PATH, vaultOf } from "../graph/facts.ts";
import { identitiesOf } from "../graph/identity-names.ts";
import { PASSED_ENGINE, passedEngine } from "../graph/network-policy.ts";
import { adoptedForm } from "./kept.ts";

// The edits that `apply` does not make, where there is more to say than that a property cannot change.

type Running = NonNullable<ReturnType<typeof runningCluster>>;
type Refusal = [path: string, message: string, fix: string];

const OR_DESTROY = "put the old value back, or run `slipway destroy` and then `slipway apply`";

const update = ({ name, azure }: AksSpec, flags: string) =>
  `\`az aks update --resource-group ${shellWord(azure.resourceGroup)} --name ${name} ${flags}\``;

const networkOf = (subnetId = "") => subnetId.replace(/\/subnets\/[^/]+$/i, "");

function* ofTheSubnet({ network }: AksSpec, { outputs }: Running, observed: readonly Live[]): Iterable<Refusal> {
  const wanted = network.existing?.subnetIds[0] ?? liveOf(observed, virtualNetwork)[0]?.outputs.subnetId;
  const pools = liveOf(observed, pool).map(({ props }) => props);
  // Pools that name a subnet of their own tell only the network.
  const usual =
    pools.length > 0 ? pools.find(({ pinned }) => !pinned?.includes("subnets"))?.vnetSubnetID : outputs.subnetId;
  const running = usual ?? outputs.subnetId;
  if (!running || (usual ? alike(running, wanted) : alike(networkOf(running), networkOf(wanted)))) return;
  yield [network.existing ? SUBNET_PATH : "network", `the cluster runs in ${running}, and cannot move`, OR_DESTROY];
}

function* ofThePlugin(spec: AksSpec, { props }: Running, observed: readonly Live[]): Iterable<Refusal> {
  const [path, plugin] = ["azure.networkPlugin", props["networkProfile.networkPlugin"]];
  if (adoptedForm(observed)?.hasOwnCni) return;
  if ((plugin === "none") !== (spec.network.cni === "none")) {
    yield ["network.cni", "AKS cannot change whose pod network a cluster has", OR_DESTROY];
  }
  const running = props["networkProfile.networkPluginMode"] ?? plugin;
  if (plugin === "none" || running === spec.azure.networkPlugin) return;
  if (running === "overlay") {
    const fix = `write "networkPlugin: overlay", and "podCidr: ${props["networkProfile.podCidr"]}" under network`;
    yield [path, "the cluster runs the overlay plugin, from which AKS has no way back", fix];
  } else if (spec.azure.networkPlugin === "overlay") {
    const range = spec.network.podCidr === props["networkProfile.podCidr"] ? "" : ` --pod-cidr ${spec.network.podCidr}`;
    const command = update(spec, `--network-plugin azure --network-plugin-mode overlay${range}`);
    yield [
      path,
      `the cluster runs the ${running} plugin. Microsoft's migration to overlay reimages all pools at once and cannot be undone, so \`apply\` does not start it`,
      `read Microsoft's "Update Azure CNI IPAM mode and data plane", run ${command}, and then apply this file`,
    ];
  }
}

function* ofTheDataplane(spec: AksSpec, { props }: Running): Iterable<Refusal> {
  if (props["networkProfile.networkDataplane"] === "cilium") {
    const message = "the cluster runs Cilium, which AKS cannot remove";
    if (spec.network.policy === false) yield ["network.policy", message, OR_DESTROY];
    if (passedEngine(spec)) yield [PASSED_ENGINE, message, "remove this member"];
    const windows = spec.pools.findIndex(({ os }) => os === "windows");
    const fix = 'run Windows in another cluster, or in a new one with "policy: false" under network';
    if (windows >= 0) yield [`pools[${windows}].os`, `${message}, and which rules out Windows pools`, fix];
  } else if (spec.network.policy && !passedEngine(spec) && props["nodeProvisioningProfile.mode"] === "Auto") {
    const fix = `${hasAddon(spec, "karpenter") ? "remove the karpenter add-on" : "switch that off"} first, and apply`;
    yield ["network.policy", "AKS cannot move a cluster to Cilium while node auto-provisioning is on", fix];
  }
}

function* ofTheIdentities(spec: AksSpec, { props, outputs }: Running, observed: readonly Live[]): Iterable<Refusal> {
  const { role } = spec.managedControlPlane;
  const ours = `${spec.name}-cluster`;
  const hasOurs =
    alike(outputs.identityId?.replace(/.*\//, ""), ours) ||
    liveOf(observed, identity).some(({ name }) => name === ours);
  if (role ? !alike(role, outputs.identityId) : outputs.identityId && !hasOurs) {
    const fix = role
      ? `give the new one its roles, run ${update(spec, `--enable-managed-identity --assign-identity ${role}`)}, and then apply this file`
      : `write "controlPlane: { role: ${outputs.identityId} }"`;
    yield ["controlPlane.role", `the cluster's identity is ${outputs.identityId ?? "a service principal"}`, fix];
  }
  const [kubelet, running] = [spec.azure.kubeletIdentity, props["identityProfile.kubeletidentity.resourceId"]];
  if (kubelet && !alike(kubelet, running)) {
    const command = update(
      spec,
      `--enable-managed-identity --assign-identity ${outputs.identityId} --assign-kubelet-identity ${kubelet}`,
    );
    const message = `the kubelet's identity is ${running ?? "a service principal"}, and changing it makes AKS reimage every node`;
    yield ["azure.kubeletIdentity", message, `run ${command}, and then apply this file`];
  }
}

/** Secrets that were written under a key cannot be read without it, and the role on its vault would go. */
function* ofTheKey(spec: AksSpec, { props }: Running): Iterable<Refusal> {
  const running = props["securityProfile.azureKeyVaultKms.enabled"] && props["securityProfile.azureKeyVaultKms.keyId"];
  const wanted = spec.encryption.secrets;
  if (!running || (wanted ? vaultOf(wanted) === vaultOf(running) : !props.tags?.[FEATURES_TAG]?.includes("key")))
    return;
  yield [
    "encryption.secrets",
    `the cluster's secrets are encrypted with ${running}, and need its vault`,
    `name a key of that vault; or run ${update(spec, "--disable-azure-keyvault-kms")}, write every Secret anew, and then apply this file`,
  ];
}

function* ofTheMembers({ azure }: AksSpec, { props }: Running): Iterable<Refusal> {
  for (const { name, from, to } of clusterMembers.changes(azure.cluster, props.passed)) {
    if (to === undefined || !isFixedMember(name)) continue;
    const message = `AKS takes ${name} only as it makes the cluster, which has ${JSON.stringify(from ?? null)}`;
    yield [`azure.cluster.${name}`, message, OR_DESTROY];
  }
}

function* ofThePools({ pools }: AksSpec, _: Running, observed: readonly Live[]): Iterable<Refusal> {
  for (const [index, { name, version }] of pools.entries()) {
    const running = liveOf(observed, pool).find((each) => each.name === name)?.props.orchestratorVersion;
    if (!version || !running || !isOlder(version, running)) continue;
    const message = `the pool ${name} runs ${running}, and cannot go back to ${version}`;
    yield [`pools[${index}].version`, message, `write "${running}", or give the pool another name`];
  }
}

/** The cluster is updated before its pools, so it would meet their autoscaler. */
function* ofAutoProvisioning(spec: AksSpec, _: Running, observed: readonly Live[]): Iterable<Refusal> {
  const scaled = liveOf(observed, pool).find(({ props }) => props.enableAutoScaling);
  if (!scaled || !hasAddon(spec, "karpenter")) return;
  const message = `AKS cannot switch node auto-provisioning on while its autoscaler scales the pool ${scaled.name}`;
  yield ["addons", message, "apply this file without the karpenter add-on first"];
}

/** What Slipway's own clusters have from the start, and AKS switches on only with a restart or a loss of access. */
function* ofTheAdopted(spec: AksSpec, { outputs }: Running, observed: readonly Live[]): Iterable<Refusal> {
  const adopted = adoptedForm(observed);
  if (!adopted) return;
  const { access, network, encryption, managedControlPlane } = spec;
  const first = (flags: string) => `run ${update(spec, flags)}, and then apply this file`;
  const signsIn = `the cluster lets people in by ${adopted.signIn}`;
  if (adopted.signIn === "certificates" && access.admins.length > 0)
    yield ["access.admins", `${signsIn}, and knows no groups of Entra`, first("--enable-aad")];
  if (!hasAzureRoles(adopted) && access.users.length > 0)
    yield ["access.users", `${signsIn}, and not by Azure's roles`, first("--enable-aad --enable-azure-rbac")];
  if (!outputs.issuerUrl && identitiesOf(spec).length > 0) {
    const path = spec.identities.length > 0 ? "identities" : "addons";
    yield [path, "the cluster has no OIDC issuer, which identities need", first("--enable-oidc-issuer")];
  }
  if (adopted.hasSystemIdentity && !managedControlPlane.role && encryption.secrets) {
    const fix = "name an identity of your own in controlPlane.role";
    yield ["encryption.secrets", "AKS uses a key only with a user-assigned identity, which the cluster lacks", fix];
  }
  if (adopted.hasOwnCni && (network.policy || spec.azure.networkPlugin !== "overlay")) {
    const path = network.policy ? "network.policy" : "azure.networkPlugin";
    yield [path, "the cluster has a pod network of your own, in whose place AKS puts none", "remove this"];
  }
  if (!adopted.inAksNetwork) return;
  const message = "the cluster runs in a network that AKS made, which Slipway neither changes nor moves it out of";
  if (network.existing) yield [SUBNET_PATH, message, "remove network.existing"];
  else if (network.cidr !== AKS_SUBNET) yield ["network.cidr", message, `write "cidr: ${AKS_SUBNET}"`];
  if (access.ssh?.allow.length) yield ["access.ssh.allow", message, "remove this"];
}

const REFUSALS = [
  ofTheAdopted,
  ofTheSubnet,
  ofThePlugin,
  ofTheDataplane,
  ofTheIdentities,
  ofTheKey,
  ofTheMembers,
  ofThePools,
  ofAutoProvisioning,
];

export function refuseEdits(spec: AksSpec, observed: readonly Live[]): void {
  const running = runningCluster(observed);
  const [first] = running ? REFUSALS.flatMap((find) => [...find(spec, running, observed)]) : [];
  if (first) throw problem("cannot-change", ...first);
}
