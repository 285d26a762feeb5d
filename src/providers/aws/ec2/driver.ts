import type { Driver } from "../../../core/driver.ts";
import { liveOf } from "../../../core/engine/observe.ts";
import type { Implementation } from "../../../core/target.ts";
import { gather } from "../../../core/util/concurrency.ts";
import { openAws } from "../client/aws.ts";
import { PROTECT_TAG } from "../client/tags.ts";
import { examineAws } from "../diagnoses/evidence.ts";
import { awsDriver, commonReads } from "../driver.ts";
import { groupsIn, nodesOn } from "../groups.ts";
import { volume } from "../kinds/ec2/volume.ts";
import { bucket, hasObjects } from "../kinds/s3/bucket.ts";
import { nodeParameter } from "../kinds/ssm/node-parameter.ts";
import { regionOr } from "../list.ts";
import { likelyReads } from "../resolve/likely-reads.ts";
import { apiFixes, ec2Access, likelySecrets } from "./access.ts";
import { awaitEc2Cluster } from "./await-cluster.ts";
import { EC2_DIAGNOSES } from "./diagnoses/index.ts";
import type { Ec2Spec } from "./fields.ts";
import { VITAL_SERVICES } from "./graph/facts.ts";
import { apiGuards } from "./guards.ts";
import { EC2_KINDS } from "./kinds.ts";
import { ec2Kubeadm } from "./kubeadm.ts";
import { listEc2 } from "./list.ts";
import { likelyImages } from "./resolve/choice.ts";
import { isControlPlane } from "./resolve/control-plane.ts";
import { resolveEc2 } from "./resolve/index.ts";
import { offlineEc2 } from "./resolve/offline.ts";
import { stored } from "./resolve/stored.ts";
import { ec2Rollable, ec2Versions } from "./rolling.ts";

async function openEc2(locator: Parameters<typeof openAws>[0]): Promise<Driver<Ec2Spec>> {
  const aws = await openAws(locator);
  return {
    ...awsDriver(aws, EC2_KINDS, (observed) => ec2Access(aws, observed), [nodeParameter]),
    resolve: (spec, observed, _, stage) => resolveEc2(aws, spec, observed, stage),
    likelyReads: {
      ...commonReads(aws),
      resolve: (spec) => [...likelyReads(aws, spec), ...likelyImages(aws, spec)],
      access: (id) => [likelySecrets(aws, id)],
    },
    versions: ec2Versions,
    rollable: (spec, observed) => ec2Rollable(aws, spec, observed),
    kubeadm: ec2Kubeadm(aws),
    isProtected: (observed) => stored(observed, PROTECT_TAG) !== undefined,
    keeps: (observed) =>
      gather(liveOf(observed, bucket), async (live) =>
        (await hasObjects(aws)) ? { live, name: live.outputs.name } : undefined,
      ),
    isPool: (live) => groupsIn([live]).some((group) => !isControlPlane(group)),
    doctor: {
      usualSeconds: 180,
      examine: (observed) =>
        examineAws(aws, observed, {
          services: VITAL_SERVICES,
          isControlPlane,
          diagnoses: EC2_DIAGNOSES,
          apiFixes: apiFixes(observed),
        }),
    },
    guards: (observed) => apiGuards(aws, observed),
    awaitCluster: (built, run, hooks) => awaitEc2Cluster(aws, built, run, hooks),
    // So that, like a machine, it goes only once the cluster can be asked to take its member out of etcd.
    nodesOn: (live) => (live.kind === volume.name ? { includes: () => false, running: false } : nodesOn(live)),
  };
}

export const implementation: Implementation<Ec2Spec> = {
  open: (locator) => openEc2(locator as Ec2Spec),
  offline: offlineEc2,
  list: ({ region }) => listEc2(region),
  whereIs: async ({ region }) => ({ region: await regionOr(region) }),
};
