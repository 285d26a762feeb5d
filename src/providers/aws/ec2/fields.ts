import {
  choice,
  compound,
  field,
  flag,
  part,
  type SpecOf,
  section,
  text,
  withDefault,
} from "../../../core/spec/declare.ts";
import { addons } from "../../../core/spec/fields/addons.ts";
import { controlPlaneLabels, kubernetes, registries } from "../../../core/spec/fields/components.ts";
import * as file from "../../../core/spec/fields/file.ts";
import { domain } from "../../../core/spec/fields/kubernetes.ts";
import * as net from "../../../core/spec/fields/network.ts";
import * as pool from "../../../core/spec/fields/pools.ts";
import { rollout } from "../../../core/spec/fields/rollout.ts";
import { networkPolicy } from "../../../core/spec/fields/security.ts";
import { BUILT_IN_ADDONS } from "../../../core/spec/spec.ts";
import { auditLog } from "../../../kubeadm/security.ts";
import { rehearsalSettings } from "../../local-fields.ts";
import * as onAws from "../fields.ts";

export const POOL = section({ ...onAws.poolFields(["ubuntu", "debian"]), aws: onAws.passedByPool({}) });

const controlPlane = {
  count: withDefault(pool.count, 3),
  machine: field(onAws.machineType, "The control planes' instance type.", {
    default: onAws.DEFAULT_MACHINE,
    edit: "new nodes",
    rehearsal: "left out: machine types",
  }),
  diskGiB: field(pool.disk, "The size of each control plane's disk.", {
    default: onAws.DEFAULT_DISK_GIB,
    edit: "new nodes",
    rehearsal: "left out: disks",
  }),
  ...onAws.CONTROL_PLANE_RIGHTS,
  labels: controlPlaneLabels,
  tags: pool.tagsOf("the control planes'"),
  // The groups are on a control plane's interface, which outlives its machines.
  securityGroups: { ...onAws.securityGroups, edit: "in place" as const },
  preBootstrap: { ...pool.preBootstrap, rehearsal: "left out: the control planes' preBootstrap" as const },
};
export const CONTROL_PLANE_FIELDS = section(controlPlane);

const dns = compound({
  zone: part(domain, "A Route 53 zone. The API answers at the cluster's name within it.", { required: true }),
  private: part(flag, "Whether the zone is a private one.", { default: false }),
});

/** AWS's recommended policy, with TLS 1.2 and 1.3. The API's default would admit TLS 1.0. */
export const TLS_POLICY = "ELBSecurityPolicy-TLS13-1-2-2021-06";

const certificate = field(
  text("a certificate's ARN", "arn:PARTITION:acm:eu-central-1:111122223333:certificate/ID"),
  "An ACM certificate with which the API also answers on port 443, for clients that have a token.",
  { ...net.ACCESS, aliases: "sslCertificate certificateArn" },
);

export const fields = file.clusterFile(
  "ec2",
  { note: "ec2 is kubeadm on EC2.", aliases: "kubeadm", otherTools: { "kops.k8s.io": "kOps", kops: "kOps" } },
  {
    region: onAws.region,
    version: file.version,
    tags: file.tags,
    protect: file.protect,
    encryption: onAws.encryption({ secrets: "refused", disks: "refused" }),
    network: net.network({
      ...onAws.VPC,
      tenancy: field(choice(["default", "dedicated"]), onAws.TENANCY, { ...net.NETWORK, default: "default" }),
      podCidr: net.podCidr,
      serviceCidr: net.serviceCidr,
      cni: net.cni,
      existing: onAws.existing("in place", "refused"),
      policy: networkPolicy("On ec2, by kube-network-policies."),
    }),
    logs: auditLog("On ec2, the audit log goes to the log group /slipway/NAME/audit.", "in place"),
    access: net.access(onAws.ACCESS_EDITS, {}, { certificate }),
    dns: field(dns, "A name for the API.", { edit: "in place", rehearsal: "left out: dns" }),
    controlPlane: pool.controlPlane(controlPlane),
    kubernetes,
    registries,
    rollout,
    pools: pool.pools(POOL),
    addons: addons([...BUILT_IN_ADDONS, "load-balancer-controller"], { aliases: { storage: "aws-ebs-csi-driver" } }),
    artifacts: file.artifacts({ source: withDefault(file.artifactSource(["upstream"]), "upstream") }),
    aws: onAws.aws,
    local: rehearsalSettings,
  },
);

export interface Ec2Spec extends SpecOf<typeof fields> {}
