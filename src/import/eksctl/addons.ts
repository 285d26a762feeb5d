import { CORE_ADDONS } from "../../providers/aws/catalog/eks-addons.ts";
import { documentsIn } from "../documents.ts";
import type { Setting } from "../setting.ts";
import {
  areAmong,
  associationOf,
  entryOf,
  type Identity,
  identitiesIn,
  rightsIn,
  usualRightsOf,
} from "./identities.ts";

const [EBS, EBS_ACCOUNT] = ["aws-ebs-csi-driver", "kube-system/ebs-csi-controller-sa"];

interface Context {
  region?: string;
  autoMode: boolean;
  /** Whether Fargate runs the pods of kube-system, which then have no Pod Identity. */
  isOnFargate: boolean;
  /** Whether the cluster has the Kubernetes version that the add-ons' versions were chosen for. */
  keepsVersion: boolean;
}

/** What an entry gives its add-on beyond the role that EKS recommends. */
function identitiesOfAddon(addon: Setting, name: string, region?: string): Identity[] {
  const message = "add-ons get the role that EKS recommends for them, and not yours";
  const fix = "list the add-on's service account under identities, with your role";
  addon.get("serviceAccountRoleARN").differs(message, fix);
  const identities = addon
    .get("podIdentityAssociations")
    .items()
    .map((each) => associationOf(each, region));
  const [usual, policies] = [usualRightsOf(name), rightsIn(addon, "attachPolicyARNs", "attachPolicy", region)];
  if (areAmong(policies, [...usual.values()].flat())) return identities;
  const from = addon.either("attachPolicyARNs", "attachPolicy", "wellKnownPolicies");
  const [serviceAccount] = usual.keys();
  if (serviceAccount && usual.size === 1) return [...identities, { from, serviceAccount, policies }];
  from.lose("list the add-on's service account under identities, with these policies");
  return identities;
}

function pinOf(pin: Setting, { keepsVersion }: Context) {
  const text = pin.text();
  if (text === undefined || text === "latest") return undefined;
  if (keepsVersion && /-eksbuild\.\d+$/.test(text)) return pin.as(text.replace(/^v?/, "v"));
  const message = "add-ons whose version is no exact one for this Kubernetes version get EKS's default";
  return pin.differs(message, "to pin one, give it a version such as v1.20.4-eksbuild.1");
}

function entryOfAddon(addon: Setting, name: string, context: Context) {
  addon.skip("resolveConflicts", "useDefaultPodIdentityAssociations", "owners", "publishers", "types");
  const [version, [values]] = [pinOf(addon.get("version"), context), documentsIn(addon.get("configurationValues"))];
  if (name === "storage") {
    const message = "the EBS driver brings the default StorageClass, and attaches only volumes with the cluster's tag";
    addon.note(message, "tag a volume from elsewhere slipway-storage: NAME");
  }
  // As with the role that EKS recommends for it.
  const domains = name === "external-dns" ? ["*"] : undefined;
  if (version || values || domains) return addon.as({ name, version, domains, values });
  // Every cluster has these, so the file lists them only to set something.
  return CORE_ADDONS.includes(name) && !context.autoMode ? undefined : addon.as(name);
}

function karpenterOf(karpenter: Setting): unknown {
  if (!karpenter.exists) return undefined;
  karpenter.skip("createServiceAccount", "withSpotInterruptionQueue");
  const message = "Karpenter comes at the version that Slipway pins, with its roles and queue";
  karpenter.get("version").differs(message, "list your NodePools under addons");
  return karpenter.as("karpenter");
}

/** The two depend on each other: an add-on has a role of its own, unless an identity gives it other rights. */
export function addonsAndIdentities(cluster: Setting, context: Context) {
  const listed = cluster
    .get("addons")
    .items()
    .map((addon) => ({ addon, name: addon.get("name").text()?.toLowerCase() ?? "" }));
  const find = (wanted: string) => listed.find(({ name }) => name === wanted)?.addon;
  const usual = new Map(["vpc-cni", ...listed.map(({ name }) => name)].flatMap((name) => [...usualRightsOf(name)]));
  const identities = [
    ...identitiesIn(cluster.get("iam"), context.region),
    ...listed.flatMap(({ addon, name }) => identitiesOfAddon(addon, name, context.region)),
  ].filter(({ serviceAccount, role, policies, labels, tags }) => {
    const rights = usual.get(serviceAccount);
    if (role || !rights || !areAmong(policies, rights)) return true;
    for (const setting of [labels, tags].filter((each) => each?.exists)) {
      setting?.differs(`${serviceAccount} and its role come with their add-on, without these`, "use the file's tags");
    }
    return false;
  });
  const ebs = find(EBS);
  const isOfEbs = ({ serviceAccount }: Identity) => serviceAccount === EBS_ACCOUNT;
  if (ebs && context.isOnFargate && !identities.some(isOfEbs)) {
    identities.push({ from: ebs, serviceAccount: EBS_ACCOUNT, policies: ["ebs-csi"] });
  }
  const own = identities.find(isOfEbs);
  if (own && context.isOnFargate) own.method = "irsa";
  const provider = cluster.get("iam.withOIDC");
  if (provider.flag() && !identities.some(({ method }) => method)) {
    const message = "the cluster gets its OIDC provider once an identity uses IRSA";
    provider.note(message, "list service accounts under identities, with method: irsa");
  }

  cluster.skip("addonsConfig.autoApplyPodIdentityAssociations");
  const defaults = cluster.get("addonsConfig.disableDefaultAddons");
  const isBare = defaults.flag();
  if (isBare && !context.autoMode && !(find("kube-proxy") && find("coredns"))) {
    const message = "the cluster has kube-proxy and CoreDNS, though the file disables the default add-ons";
    defaults.differs(message, "to keep one off the nodes, give it a node selector in its values");
  }
  const addons = [
    // The built-in has a role that no identity can add to.
    ...listed.map(({ addon, name }) => entryOfAddon(addon, name === EBS && !own ? "storage" : name, context)),
    // eksctl installs it unasked, and autoscalers of pods need it.
    isBare || find("metrics-server") ? undefined : "metrics-server",
    karpenterOf(cluster.get("karpenter")),
  ];
  const cni = isBare && !context.autoMode && !find("vpc-cni") ? defaults.as("none") : undefined;
  return { addons, identities: identities.map(entryOf), cni };
}
