import { poolsOf, rule, withPaths } from "../../../../core/checks/rule.ts";
import type { AksSpec } from "../fields.ts";
import { readPolicy } from "../graph/identities.ts";
import { againstCilium, passedEngine } from "../graph/network-policy.ts";

const CALICO = '"networkProfile: { networkPolicy: calico }" in azure.cluster.properties';

const aksNetworkPolicy = rule(
  {
    "policy-not-enforced":
      "Warns that AKS will enforce no NetworkPolicy, since Cilium does not fit the file. With `policy: true` it is an error",
    "conflicting-fields": "`cni: none` is combined with one of AKS's network plugins or policy engines",
  },
  function* (spec: AksSpec) {
    const { policy, cni } = spec.network;
    if (cni === "none" && (spec.azure.networkPlugin !== "overlay" || passedEngine(spec))) {
      const message = "with a pod network of your own, AKS runs no network plugin and no policy engine";
      const fix = `remove this, or ${passedEngine(spec) ? "networkPolicy from azure.cluster" : "azure.networkPlugin"}`;
      yield { rule: "conflicting-fields", path: "network.cni", message, fix };
    }
    const obstacle = againstCilium(spec);
    if (!obstacle || policy === false || passedEngine(spec)) return;
    const isOwn = /^(network\.cni|addons)/.test(obstacle.path);
    yield {
      rule: "policy-not-enforced",
      ...(policy ? { path: "network.policy" } : { severity: "warning", path: obstacle.path }),
      message: `AKS will not enforce NetworkPolicy: that needs Cilium, and ${obstacle.why}`,
      fix: `${isOwn ? "see that your own network plugin enforces it, and" : `pass ${CALICO}, or`} write "policy: false" under network`,
    };
  },
);

const IDENTITY =
  /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+\/providers\/Microsoft\.ManagedIdentity\/userAssignedIdentities\/[^/]+$/i;
const DISK_KEY =
  /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+\/providers\/Microsoft\.Compute\/diskEncryptionSets\/[^/]+$/i;
const VAULT_KEY = /^https:\/\/[a-z][a-z\d-]{2,23}\.vault\.[a-z\d.]+\/keys\/[a-z\d-]+\/[\da-f]{32}$/i;

const ownThings = rule(
  {
    "invalid-identity": "An identity of your own is not the resource id of a user-assigned identity",
    "invalid-key": "A key is not the URL of a version of a Key Vault key, or not the id of a disk encryption set",
    "conflicting-fields":
      "A setting needs a managed identity and the cluster has a service principal, or a pool has `policies` and the kubelet's identity is your own",
  },
  function* (spec: AksSpec) {
    const { azure, encryption, managedControlPlane } = spec;
    const identity = ["invalid-identity", IDENTITY, "a user-assigned identity", "identity show --query id"] as const;
    const all = [
      ["controlPlane.role", managedControlPlane.role, ...identity],
      ["azure.kubeletIdentity", azure.kubeletIdentity, ...identity],
      [
        "encryption.secrets",
        encryption.secrets,
        "invalid-key",
        VAULT_KEY,
        "a version of a Key Vault key",
        "keyvault key show --query key.kid",
      ],
      [
        "encryption.disks",
        encryption.disks,
        "invalid-key",
        DISK_KEY,
        "a disk encryption set",
        "disk-encryption-set show --query id",
      ],
    ] as const;
    for (const [path, value, rule, form, what, command] of all) {
      if (value === undefined) continue;
      if (!form.test(value)) {
        yield { rule, path, message: `this is not the id of ${what}`, fix: `use what "az ${command}" prints` };
      } else if (azure.servicePrincipal && path !== "encryption.disks") {
        const message = `${path} works only on a cluster with a managed identity`;
        const seeAlso = "azure.servicePrincipal";
        yield { rule: "conflicting-fields", path, message, fix: `remove it, or remove ${seeAlso}`, seeAlso };
      }
    }
    for (const [, at] of poolsOf(spec).filter(([{ policies }]) => policies.length > 0)) {
      const finding = { rule: "conflicting-fields", path: `${at}.policies` } as const;
      if (azure.kubeletIdentity) {
        const message = "the kubelet's identity is your own, which Slipway never changes";
        yield { ...finding, message, fix: "give it these roles yourself, and remove them here" };
      } else if (azure.servicePrincipal && !azure.servicePrincipal.objectId) {
        const message = "the nodes sign in as the service principal, which cannot be given a role without its objectId";
        yield { ...finding, message, fix: "add azure.servicePrincipal.objectId" };
      }
    }
  },
);

const PULLS_IMAGES = /^(AcrPull|Container Registry Repository Reader|7f951dda-4ed3-4680-a7ca-43fe172d538d)$/i;

const kubeletRoles = rule(
  {
    "pods-use-node-role":
      "Warns that every pod on aks can use a role in a pool's `policies`, unless it only pulls images",
  },
  function* (spec: AksSpec) {
    for (const [policy, path] of poolsOf(spec).flatMap(([{ policies }, at]) => withPaths(policies, `${at}.policies`))) {
      if (PULLS_IMAGES.test(readPolicy(policy).role) || policy.startsWith("arn:")) continue;
      yield {
        ...{ rule: "pods-use-node-role", severity: "warning", path },
        message:
          "every pod of every pool can use this role, since it reaches the kubelet's identity through the metadata service",
        fix: "give it to a service account in `identities` instead",
      };
    }
  },
);

const RETENTION = { least: 30, most: 730 };

const aksLogs = rule(
  { "log-retention": "`retentionDays` is outside 30 to 730, or is set for a workspace of your own" },
  function* ({ logs, azure }: AksSpec) {
    if (logs?.retentionDays === undefined) return;
    const finding = { rule: "log-retention", path: "logs.retentionDays" } as const;
    if (azure.logAnalyticsWorkspace) {
      const message = "the logs go to your own workspace, which has its own retention and which Slipway never changes";
      yield { ...finding, message, fix: "remove this, and set the retention on that workspace" };
    } else if (logs.retentionDays < RETENTION.least || logs.retentionDays > RETENTION.most) {
      const message = `a workspace keeps logs for ${RETENTION.least} to ${RETENTION.most} days`;
      yield { ...finding, message, fix: "use a number between those" };
    }
  },
);

export const SECURITY_RULES = { aksLogs, aksNetworkPolicy, kubeletRoles, ownThings };
