import {
  type Cluster,
  EKSClient,
  UpdateClusterConfigCommand,
  type UpdateClusterConfigRequest,
} from "@aws-sdk/client-eks";
import { type Description, howToAdopt } from "../../../../core/adoption/running.ts";
import type { Adoptable, Driver, Step } from "../../../../core/driver.ts";
import type { Sought } from "../../../../core/target.ts";
import type { Finding } from "../../../../core/util/error.ts";
import type { Work } from "../../../../core/util/events.ts";
import { retry } from "../../../../core/util/wait.ts";
import { type Aws, openAws } from "../../client/aws.ts";
import { connect } from "../../client/connect.ts";
import { ID_TAG, type Tags } from "../../client/tags.ts";
import { cluster as clusterKind } from "../../kinds/eks/cluster.ts";
import { awaitUpdate, describeCluster, eksTagger, hasEntries } from "../../kinds/eks/common.ts";
import { retrySecondsOf } from "../../kinds/kind.ts";
import { regionOr } from "../../list.ts";
import { importFlags } from "../../resolve/findings.ts";
import type { EksSpec } from "../fields.ts";
import { findCluster } from "../foreign.ts";
import { type Claim, claimsOn, claimTags, isUnclaimed } from "./claims.ts";
import { describeRunning, leftRunning, requireAdoptable } from "./describe.ts";
import { ownerOf } from "./owner.ts";
import { type Running, readRunning } from "./read.ts";

export async function describeEks({ name, region: given }: Sought & { name: string }): Promise<Description> {
  const region = await regionOr(given);
  const aws = await openAws({ name, target: "eks", region, aws: {} });
  const cluster = await findCluster(aws, { name, region });
  requireAdoptable(cluster);
  return describeRunning(aws, await readRunning(aws, cluster));
}

/** The members in which EKS's descriptions have their own ARN. */
const ARNS = ["arn", "nodegroupArn", "addonArn", "accessEntryArn", "associationArn"];

/** A client to which each resource shows its claim's tags until it has them, be it before the write or in a stale read. */
function seeing(aws: Aws, claims: Claim[], protects: boolean): Aws {
  const eks = connect(EKSClient, "eks", aws.region, aws.credentials);
  eks.middlewareStack.add(
    (next) => async (call) => {
      const reply = await next(call);
      for (const item of Object.values(reply.output) as (Record<string, unknown> & { tags?: Tags })[]) {
        const claim = claims.find(({ arn }) => ARNS.some((member) => item?.[member] === arn));
        if (!claim || !isUnclaimed(item)) continue;
        item.tags = { ...item.tags, ...claim.tags };
        if (protects && "arn" in item) item.deletionProtection = true;
      }
      return reply;
    },
    { step: "initialize" },
  );
  return { ...aws, eks };
}

const patiently = (work: Work, attempt: () => Promise<unknown>) => retry(work, retrySecondsOf(clusterKind), attempt);

/** Each try reads again, since the update of a killed run may have ended meanwhile. */
const updating =
  (aws: Aws, isDone: (cluster: Cluster) => unknown, change: Omit<UpdateClusterConfigRequest, "name">): Step["run"] =>
  (work) =>
    patiently(work, async () => {
      if (isDone((await describeCluster(aws)) ?? {})) return;
      const request = new UpdateClusterConfigCommand({ name: aws.cluster, ...change });
      await awaitUpdate(aws, await aws.eks.send(request), {}, work);
    });

function stepsFor(aws: Aws, cluster: Cluster, claims: Claim[], protects: boolean): Step[] {
  const protection: Step = {
    action: "protect",
    name: `cluster ${aws.cluster}`,
    details: ["EKS then refuses to delete the control plane, whoever asks. That does not cover its node groups."],
    run: updating(aws, ({ deletionProtection }) => deletionProtection, { deletionProtection: true }),
  };
  const entries: Step = {
    action: "turn on",
    name: "access entries",
    risks: ["exposure"],
    details: ["This cannot be undone. The ConfigMap aws-auth stays in force, and the cluster's creator gets an entry."],
    run: updating(aws, hasEntries, { accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" } }),
  };
  const tagging = claims.map(
    ({ what, arn, tags }): Step => ({
      action: "adopt",
      name: what,
      run: (work) => patiently(work, () => eksTagger(aws, { outputs: { arn } }).set(tags)),
    }),
  );
  return [
    ...(protects && !cluster.deletionProtection ? [protection] : []),
    ...(hasEntries(cluster) ? [] : [entries]),
    ...tagging,
  ];
}

function leftFindings(running: Running, claims: Claim[]): Finding[] {
  const unlisted = [
    ...running.groups.map((group) => ({
      ...group,
      arn: group.nodegroupArn,
      what: `the node group ${group.nodegroupName}`,
    })),
    ...running.addons.map((addon) => ({ ...addon, arn: addon.addonArn, what: `the add-on ${addon.addonName}` })),
  ].filter((part) => isUnclaimed(part) && !claims.some(({ arn }) => arn === part.arn));
  const described = [...leftRunning(running)].map(({ path }) => path.replace(/,$/, ""));
  const parts = [
    ...described,
    ...unlisted.map(({ what }) => what).filter((what) => !described.some((each) => `${each},`.startsWith(`${what},`))),
  ];
  if (parts.length === 0) return [];
  const message = "some parts of the cluster are not adopted, and are left running as they are";
  const fix = "go on managing them as you do now; an upgrade checks that their nodes are not too old for it";
  return [{ rule: "left-running", severity: "warning", message, evidence: parts, fix }];
}

/** `driverOf` makes the target's driver for a client. */
export async function adoptableEks(
  aws: Aws,
  spec: EksSpec,
  driverOf: (aws: Aws) => Driver<EksSpec>,
): Promise<Adoptable<EksSpec> | undefined> {
  const cluster = await describeCluster(aws);
  const isDescribed = cluster?.resourcesVpcConfig?.vpcId === spec.network.existing?.vpcId;
  if (!cluster || !isDescribed || !isUnclaimed(cluster)) return undefined;
  requireAdoptable(cluster);
  const running = await readRunning(aws, cluster);
  return {
    description: describeRunning(aws, running),
    fix: howToAdopt(importFlags(aws)),
    async adoption(asItRuns) {
      const ofParts = await claimsOn(aws, running, { spec, asItRuns });
      // The parts of a cluster count only once it does, so it comes last.
      const tags = claimTags(aws, aws.cluster, spec.id ? { [ID_TAG]: spec.id } : {});
      const claims = [...ofParts, { what: `cluster ${aws.cluster}`, arn: cluster.arn ?? "", tags }];
      const protects = spec.protect || (spec.origin?.silentOn.includes("protect") ?? false);
      const tagged = [...running.groups, ...running.addons, ...running.people, ...running.identities].filter(
        (part) => !isUnclaimed(part),
      );
      const due = claims.filter(({ arn }) => !tagged.some((part) => Object.values(part).includes(arn)));
      return {
        driver: driverOf(seeing(aws, claims, protects)),
        steps: stepsFor(aws, cluster, due, protects),
        findings: leftFindings(running, claims),
        owner: ownerOf(running, aws.region),
      };
    },
  };
}
