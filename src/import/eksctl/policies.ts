import { distinct } from "../draft.ts";
import { awsPolicy, statementsOf } from "../importer.ts";
import type { Setting } from "../setting.ts";

const allow = (...Action: string[]) => ({ Effect: "Allow", Action, Resource: "*" });

export const ANY_ZONE = "external-dns on *";

/** By eksctl's switch: one of Slipway's sets, which is in lower case, a policy of AWS, or a statement. */
const WELL_KNOWN: Record<string, (string | object)[]> = {
  autoScaler: ["autoscaler"],
  certManager: ["cert-manager"],
  externalDNS: [ANY_ZONE],
  awsLoadBalancerController: ["load-balancer-controller"],
  albIngress: ["load-balancer-controller"],
  ebs: ["ebs-csi"],
  ebsCSIController: ["ebs-csi"],
  efsCSIController: ["efs-csi"],
  imageBuilder: ["image-builder"],
  cloudWatch: ["cloudwatch-agent"],
  xRay: ["xray"],
  efs: ["AmazonElasticFileSystemFullAccess"],
  fsx: ["fsx-csi"],
  appMesh: ["AWSCloudMapFullAccess", allow("appmesh:*")],
  appMeshPreview: ["AWSCloudMapFullAccess", allow("appmesh-preview:*")],
};

interface Keys {
  arns: Setting;
  document: Setting;
  switches: Setting;
}

/** The rights of a role. `has` matches the policies that it gets anyway. */
export function policiesOf({ arns, document, switches }: Keys, region?: string, has?: RegExp): unknown[] {
  const spelt = (each: string | object) =>
    typeof each === "string" && /[A-Z]/.test(each) ? awsPolicy(each, region) : each;
  const sets = Object.entries(WELL_KNOWN).flatMap(([key, policies]) => {
    const setting = switches.get(key);
    if (!setting.flag()) return [];
    if (key === "externalDNS") {
      setting.note("ExternalDNS may write in every hosted zone, as in eksctl", "put your domain in place of the *");
    }
    return policies.map((each) => setting.as(spelt(each)));
  });
  return distinct([
    ...arns.items().filter((arn) => (arn.exists ? !has?.test(arn.text() ?? "") : arn.skip())),
    ...sets,
    ...statementsOf(document),
  ]);
}
