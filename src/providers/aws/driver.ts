import { paginateListRoles } from "@aws-sdk/client-iam";
import type { Driver } from "../../core/driver.ts";
import { gather } from "../../core/util/concurrency.ts";
import { oncePerLook } from "../../core/util/look.ts";
import { awsPriceList } from "./catalog/prices.ts";
import type { Aws } from "./client/aws.ts";
import { unless } from "./client/errors.ts";
import { ssmLeases } from "./client/leases.ts";
import { allPages } from "./client/reading.ts";
import { fromList, ID_TAG } from "./client/tags.ts";
import { instanceOf, nodesOn } from "./groups.ts";
import { likelyImageReads } from "./images.ts";
import { iamPath } from "./kinds/iam/policy.ts";
import { getRole } from "./kinds/iam/role.ts";
import type { AwsKind } from "./kinds/kind.ts";

const unlessDenied = unless(/^AccessDenied/);

/** IAM is global, and every cluster has roles under /slipway/REGION/NAME/. So one list sees all regions. */
const clustersWithId = oncePerLook(async (aws: Aws, id: string): Promise<{ name: string; place: string }[]> => {
  const pages = paginateListRoles({ client: aws.iam }, { PathPrefix: "/slipway/" });
  const roles = (await allPages(pages, (page) => page.Roles).catch(unlessDenied)) ?? [];
  const onePerCluster = new Map(roles.map(({ Path = "", RoleName }) => [Path, RoleName]));
  onePerCluster.delete(iamPath(aws));
  return gather([...onePerCluster], async ([path, roleName]) => {
    const [, , region, name = ""] = path.split("/");
    const role = await getRole(aws, roleName).catch(unlessDenied);
    return fromList(role?.Tags)[ID_TAG] === id ? { name, place: `account ${aws.account}, ${region}` } : undefined;
  });
});

/** The likely reads of what every target on AWS does alike. */
export const commonReads = (aws: Aws): Driver["likelyReads"] => ({
  rollable: () => likelyImageReads(aws),
  clustersWithId: (id) => [clustersWithId(aws, id)],
});

/** What every target on AWS does alike. */
export const awsDriver = (aws: Aws, kinds: AwsKind[], access: Driver["access"], ownLeftovers: AwsKind[] = []) =>
  ({
    place: `account ${aws.account}, ${aws.region}`,
    context: `slipway-${aws.target}-${aws.cluster}-${aws.region}-${aws.account}`,
    cloud: { client: aws, kinds, prices: awsPriceList },
    leases: ssmLeases(aws),
    forgetsNodes: true,
    nodesOn,
    machineOf: instanceOf,
    access,
    clustersWithId: (id) => clustersWithId(aws, id),
    leftovers: async () => [
      ...ownLeftovers,
      ...(await import("./kinds/kubernetes/kinds.ts")).KUBERNETES_KINDS,
      ...(await import("./kinds/ec2/security-services.ts")).SECURITY_SERVICE_KINDS,
    ],
    volumes: async (observed, fate, id) =>
      (await import("./volumes.ts")).volumesOf(aws, { observed, fate, id, access: () => access(observed) }),
  }) satisfies Partial<Driver>;
