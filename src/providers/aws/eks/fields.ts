import {
  choice,
  converted,
  field,
  flag,
  group,
  map,
  part,
  passed,
  type SpecOf,
  section,
  text,
} from "../../../core/spec/declare.ts";
import { addons } from "../../../core/spec/fields/addons.ts";
import * as file from "../../../core/spec/fields/file.ts";
import * as identity from "../../../core/spec/fields/identity.ts";
import { labelKey, labelValue } from "../../../core/spec/fields/kubernetes.ts";
import * as net from "../../../core/spec/fields/network.ts";
import * as pool from "../../../core/spec/fields/pools.ts";
import { rollout } from "../../../core/spec/fields/rollout.ts";
import * as security from "../../../core/spec/fields/security.ts";
import { BUILT_IN_ADDONS, type BuiltInAddon } from "../../../core/spec/spec.ts";
import { rehearsalSettings } from "../../local-fields.ts";
import { KNOWN_EKS_ADDONS } from "../catalog/eks-addons.ts";
import * as onAws from "../fields.ts";
import { policy, roleArn, WELL_KNOWN } from "../iam-fields.ts";
import { CLUSTER, NODE_GROUP } from "../passed/requests.ts";
import { autoMode, fargate, nodePolicies, ownTags } from "./compute-fields.ts";

export const POOL = section({
  ...onAws.poolFields(["bottlerocket", "windows"]),
  managed: field(
    flag,
    "True gives a managed node group, and false a self-managed one, which is an Auto Scaling group.",
    {
      default: true,
      edit: "new nodes",
      rehearsal: "left out",
    },
  ),
  podsUseNodeRole: field(
    flag,
    "Whether pods off the host's network reach the metadata service, and so the node's role.",
    {
      otherwise: "false; a running pool keeps its own",
      aliases: "disablePodIMDS httpPutResponseHopLimit metadataOptions instanceMetadata",
      edit: "new nodes",
      rehearsal: "left out: identities",
    },
  ),
  aws: onAws.passedByPool({
    nodeGroup: field(
      passed(NODE_GROUP, { nodeRepairConfig: { enabled: true } }),
      "For a managed pool: node repair, a warm pool and a pinned release. The release, image type and capacity type take new nodes.",
      { ...onAws.PASSED, aliases: "nodeRepairConfig releaseVersion amiReleaseVersion" },
    ),
  }),
});

const cluster = field(
  passed(CLUSTER, { upgradePolicy: { supportType: "STANDARD" } }),
  "[Passed through](passing-through.md) to EKS, in its own spelling.",
  { ...onAws.PASSED, aliases: "upgradePolicy zonalShiftConfig remoteNetworkConfig controlPlaneScalingConfig" },
);

const BUILT_INS: BuiltInAddon[] = [...BUILT_IN_ADDONS, "load-balancer-controller", "karpenter"];

const logType = choice(["api", "audit", "authenticator", "controllerManager", "scheduler"]);

const principal = text("an IAM ARN", "arn:PARTITION:iam::111122223333:role/admin");

const method = part(choice(["podIdentity", "irsa"], { irsa: "oidc" }), "Whether its pods use Pod Identity or IRSA.", {
  note: "For an add-on's service account, `irsa` alone keeps the add-on's usual role.",
  default: "podIdentity",
  otherwise: "`podIdentity`, or `irsa` in a region without it; a running identity keeps `irsa`",
});

const accountLabels = part(map(labelKey, labelValue), "Labels on the ServiceAccount, which Slipway then makes.");

const ownRole = part(
  roleArn,
  "A role of your own for it, which is never changed. It can also serve a built-in add-on.",
  {
    aliases: "roleARN attachRoleARN serviceAccountRoleARN",
    notWith: "policies",
  },
);

const oidcProvider = field(
  flag,
  "Creates the OpenID Connect provider for IRSA even if no identity needs it, for roles that you create elsewhere.",
  {
    default: false,
    aliases: "withOIDC enableIrsa",
    edit: "in place",
    rehearsal: "left out: identities",
  },
);

/** A file may say so, but EKS has no other, so the spec does not. */
const sharedTenancy = converted(choice(["default"]), () => undefined);

/** Those of EKS's names that fit into a label of Kubernetes. */
export const ADOPTED_NAMES = /^[A-Za-z0-9](?:[\w-]{0,61}[A-Za-z0-9])?$/;

/** Only a file that names its network and its role can describe a cluster that another tool made. */
export const mayAdopt = ({ network, managedControlPlane }: EksSpec): boolean =>
  Boolean(network.existing && managedControlPlane.role);

export const fields = file.clusterFile(
  "eks",
  { aliases: "aws", otherTools: { "eksctl.io": "eksctl" }, adoptedNames: ADOPTED_NAMES },
  {
    region: onAws.region,
    version: { ...file.managedVersion, note: "eks takes no patch." },
    tags: file.tags,
    protect: file.protect,
    logs: security.logs(logType, "On eks, authenticator is on by default too."),
    encryption: onAws.encryption({ secrets: "in place", disks: "new nodes" }),
    network: net.network({
      ...onAws.VPC,
      tenancy: field(sharedTenancy, onAws.TENANCY, net.NETWORK),
      serviceCidr: net.serviceCidr,
      cni: net.cni,
      policy: security.networkPolicy("On eks by the VPC CNI, on Linux nodes."),
      existing: onAws.existing("new nodes", "in place"),
    }),
    access: net.access(onAws.ACCESS_EDITS, {
      admins: identity.admins(principal, "IAM ARNs on eks."),
      users: identity.users(principal, "An IAM ARN on eks."),
    }),
    // A spec has `controlPlane` only where its machines are Slipway's.
    managedControlPlane: { key: "controlPlane", ...pool.controlPlane(onAws.CONTROL_PLANE_RIGHTS) },
    rollout,
    pools: pool.pools(POOL),
    addons: addons(BUILT_INS, { provided: KNOWN_EKS_ADDONS, note: "On eks, also any add-on of EKS by its name." }),
    identities: identity.identities(
      policy,
      `On eks, each is a managed policy's ARN, a statement in IAM's own spelling, or one of ${WELL_KNOWN.join(", ")}. \`external-dns on example.com\` names where that may write.`,
      { method, role: ownRole, labels: accountLabels, tags: ownTags("the role that Slipway makes for it") },
    ),
    aws: group("Settings for AWS.", { ...onAws.AWS_SETTINGS, oidcProvider, autoMode, fargate, nodePolicies, cluster }),
    local: rehearsalSettings,
  },
);

export interface EksSpec extends SpecOf<typeof fields> {}
