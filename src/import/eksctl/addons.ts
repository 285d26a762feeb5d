import { documentsIn } from "../documents.ts";
import type { Setting } from "../setting.ts";

/** Every cluster has these, so the file lists them only to set something. */
const STANDARD = ["vpc-cni", "coredns", "kube-proxy", "eks-pod-identity-agent"];

const BUILT_IN: Record<string, string | undefined> = { "aws-ebs-csi-driver": "storage" };

interface Context {
  autoMode: boolean;
  /** Whether the cluster has the Kubernetes version that the add-ons' versions were chosen for. */
  keepsVersion: boolean;
}

/** An add-on gets the role that EKS recommends for it, which takes the place of AWS's own policies. */
function skipUsualRights(addon: Setting): void {
  const roles = [addon, ...addon.get("podIdentityAssociations").items()];
  for (const role of roles) {
    for (const arn of role.either("attachPolicyARNs", "permissionPolicyARNs").items()) {
      if (/:iam::aws:policy\//.test(arn.peek() ?? "")) arn.skip();
    }
    for (const [, each] of role.get("wellKnownPolicies").entries()) each.flag();
    role.skip("namespace", "serviceAccountName", "createServiceAccount");
  }
  const own = addon.get("serviceAccountRoleARN");
  if (own.exists) {
    const message = "add-ons get the role that EKS recommends for them, and not yours";
    own.differs(message, "list the add-on's service account under identities, with your role");
  }
}

function pinOf(pin: Setting, { keepsVersion }: Context) {
  const text = pin.text();
  if (text === undefined || text === "latest") return undefined;
  if (keepsVersion && /-eksbuild\.\d+$/.test(text)) return pin.as(text.replace(/^v?/, "v"));
  const message = "add-ons whose version is no exact one for this Kubernetes version get EKS's default";
  return pin.differs(message, "to pin one, give it a version such as v1.20.4-eksbuild.1");
}

function addonOf(addon: Setting, context: Context) {
  addon.skip("resolveConflicts", "useDefaultPodIdentityAssociations", "owners", "publishers", "types");
  skipUsualRights(addon);
  const written = addon.get("name").text()?.toLowerCase() ?? "";
  const name = BUILT_IN[written] ?? written;
  const [version, [values]] = [pinOf(addon.get("version"), context), documentsIn(addon.get("configurationValues"))];
  if (version || values) return { name, entry: addon.as({ name, version, values }) };
  return { name, entry: STANDARD.includes(name) ? undefined : addon.as(name) };
}

export function addonsOf(cluster: Setting, context: Context): unknown[] {
  const [config, karpenter] = [cluster.get("addonsConfig"), cluster.get("karpenter")];
  config.skip("autoApplyPodIdentityAssociations");
  const listed = cluster
    .get("addons")
    .items()
    .map((addon) => addonOf(addon, context));
  const has = (wanted: string) => listed.some(({ name }) => name === wanted);
  const isBare = config.get("disableDefaultAddons");
  if (isBare.flag() && !context.autoMode && !has("vpc-cni")) {
    isBare.lose("list your network plugin under addons, and set network.cni to none");
  }
  if (karpenter.exists) {
    karpenter.skip("createServiceAccount", "withSpotInterruptionQueue");
    const message = "Karpenter comes at the version that Slipway pins, with its roles and queue";
    karpenter.get("version").differs(message, "list your NodePools under addons");
  }
  return [
    ...listed.map(({ entry }) => entry),
    // eksctl installs it unasked, and autoscalers of pods need it.
    isBare.flag() || has("metrics-server") ? undefined : "metrics-server",
    karpenter.exists ? karpenter.as("karpenter") : undefined,
  ];
}
