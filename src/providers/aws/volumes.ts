import type { Volume } from "@aws-sdk/client-ec2";
import { PutParameterCommand } from "@aws-sdk/client-ssm";
import type { V1PersistentVolume } from "@kubernetes/client-node";
import type { Step, Volumes } from "../../core/driver.ts";
import type { Live } from "../../core/engine/observe.ts";
import { type Access, kubeApi, unlessApiFails } from "../../core/kube/api.ts";
import { list } from "../../core/kube/list.ts";
import { gather } from "../../core/util/concurrency.ts";
import { retry } from "../../core/util/wait.ts";
import type { Aws } from "./client/aws.ts";
import { replied } from "./client/errors.ts";
import { CLUSTER_TAG, fromList, KEPT_TAG, kubernetesTag, STORAGE_TAG, type TagList } from "./client/tags.ts";
import { withLogGroup } from "./kept-logs.ts";
import { scalingGroupsWhere } from "./kinds/autoscaling/machines.ts";
import { instancesWhere } from "./kinds/ec2/machine-tags.ts";
import { groupsWhere } from "./kinds/ec2/security-group.ts";
import { ec2Tagger, where } from "./kinds/ec2/tagging.ts";
import { volume, volumesWhere } from "./kinds/ec2/volume.ts";
import { cluster } from "./kinds/eks/cluster.ts";
import { EKS_GROUP_TAG } from "./kinds/eks/cluster-group.ts";
import { listRoles } from "./kinds/iam/role.ts";
import { retrySecondsOf } from "./kinds/kind.ts";
import { networksOf } from "./kinds/kubernetes/made.ts";
import { deleteParameter, parametersBelow } from "./kinds/ssm/parameter.ts";

// Once a cluster has gone, only the mark that its `destroy` left says whose a volume is.

const markFor = ({ cluster }: Aws, id: string | undefined): string => (id ? `${cluster}/${id}` : cluster);

const notesPath = ({ cluster }: Aws) => `/slipway/${cluster}/volumes`;

/** The mark is a tag. A caller who may not tag the volume notes it in a parameter, which the lock's rights allow. */
async function markVolume(aws: Aws, id: string, mark: string): Promise<void> {
  await ec2Tagger(aws, { id })
    .set({ [KEPT_TAG]: mark })
    .catch(async (error) => {
      if (replied(error, /^InvalidVolume\.NotFound/)) return;
      if (!replied(error, /^(UnauthorizedOperation|TagLimitExceeded)/)) throw error;
      const note = { Name: `${notesPath(aws)}/${id}`, Value: mark, Type: "String", Overwrite: true } as const;
      await aws.ssm.send(new PutParameterCommand(note));
    });
}

/** The marks that are in parameters, by volume id. */
async function notedMarks(aws: Aws): Promise<Map<string, string | undefined>> {
  const notes = await parametersBelow(aws, notesPath(aws));
  return new Map(notes.map(({ Name = "", Value }) => [Name.slice(notesPath(aws).length + 1), Value]));
}

const deleteNote = (aws: Aws, id: string) => deleteParameter(aws, { id: `${notesPath(aws)}/${id}` });

// A volume lies in no network, and Kubernetes' tag holds only a name, which another tool's cluster may have too.

/** A region has one EKS cluster of a name, so on eks what EKS tagged is ours, and on ec2 it is a namesake's. */
function isOurs({ cluster: name, target }: Aws, list: TagList | undefined): boolean {
  const tags = fromList(list);
  const ofEks = ["eks:cluster-name", "eks:eks-cluster-name", EKS_GROUP_TAG];
  return [CLUSTER_TAG, ...(target === "eks" ? ofEks : [])].some((key) => tags[key] === name);
}

/** Our machines, and whether another cluster of this name shows. Even one without machines has groups. */
async function lookAround(aws: Aws) {
  const named = { "tag-key": kubernetesTag(aws.cluster) };
  const [instances, scalingGroups, securityGroups, networks] = await Promise.all([
    instancesWhere(aws, named),
    scalingGroupsWhere(aws, where(named)),
    groupsWhere(aws, where(named)),
    networksOf(aws),
  ]);
  // Our own controllers make security groups too, but only in our network.
  const groups = securityGroups.filter(({ VpcId, Tags }) => !networks.has(VpcId) || EKS_GROUP_TAG in fromList(Tags));
  return {
    machines: instances.filter(({ Tags }) => isOurs(aws, Tags)).map(({ InstanceId }) => InstanceId),
    hasNamesake: [...instances, ...scalingGroups, ...groups].some(({ Tags }) => !isOurs(aws, Tags)),
  };
}

/** The ids behind the cluster's PersistentVolumes. An in-tree one may read aws://ZONE/ID. */
async function knownToKubernetes(access: () => Promise<Access>) {
  const api = kubeApi(await access(), new AbortController().signal);
  const items = await list<V1PersistentVolume>(api, "/api/v1/persistentvolumes");
  return items.map(({ spec }) => spec?.csi?.volumeHandle ?? spec?.awsElasticBlockStore?.volumeID.split("/").at(-1));
}

/**
 * Those of these volumes that belong to the cluster that runs: what its machines hold, what its add-on made in its
 * lifetime, and what its API names. If the API is silent, age and the absence of any namesake have to do.
 */
async function ownAmong(aws: Aws, volumes: Volume[], observed: readonly Live[], access: () => Promise<Access>) {
  const runs = observed.some(({ kind }) => kind === cluster.name || kind === volume.name);
  if (!runs || volumes.length === 0) return [];
  const [{ machines, hasNamesake }, roles] = await Promise.all([lookAround(aws), listRoles(aws)]);
  // Roles are the first thing that is made, and stay.
  const born = Math.min(...roles.flatMap(({ CreateDate }) => CreateDate?.getTime() ?? []));
  const isYounger = ({ CreateTime }: Volume) => (CreateTime?.getTime() ?? 0) > born;
  const certain = volumes.filter(
    (each) =>
      each.Attachments?.some(({ InstanceId }) => machines.includes(InstanceId)) ||
      (STORAGE_TAG in fromList(each.Tags) && isYounger(each)),
  );
  const doubtful = volumes.filter((each) => !certain.includes(each));
  const known = doubtful.length > 0 ? await knownToKubernetes(access).catch(unlessApiFails) : [];
  const isLikely = (each: Volume) => isYounger(each) && !hasNamesake && !each.Attachments?.length;
  return [...certain, ...doubtful.filter((each) => known?.includes(each.VolumeId) ?? isLikely(each))];
}

const CREATED_FOR = "kubernetes.io/created-for";

/** All that the `storage` add-on or another driver made for a cluster of this name, whichever that was. */
async function madeForName(aws: Aws): Promise<Volume[]> {
  const forClaims = {
    [`tag:${kubernetesTag(aws.cluster)}`]: "owned",
    "tag-key": [`${CREATED_FOR}/pv/name`, "CSIVolumeName"],
  };
  const [ofAddon, tagged] = await Promise.all([
    volumesWhere(aws, where({ [`tag:${STORAGE_TAG}`]: aws.cluster })),
    volumesWhere(aws, where(forClaims)),
  ]);
  return [...ofAddon, ...tagged.filter(({ Tags }) => !(STORAGE_TAG in fromList(Tags)))];
}

function labelOf({ VolumeId, Size, Tags }: Volume): string {
  const { [`${CREATED_FOR}/pvc/namespace`]: namespace, [`${CREATED_FOR}/pvc/name`]: claim } = fromList(Tags);
  return `${VolumeId} (${Size} GiB${claim ? `, ${namespace}/${claim}` : ""})`;
}

interface Destruction {
  observed: readonly Live[];
  fate: "keep" | "delete";
  id?: string;
  access(): Promise<Access>;
}

export async function volumesOf(aws: Aws, { observed, fate, id, access }: Destruction): Promise<Volumes> {
  const [candidates, notes] = await Promise.all([madeForName(aws), notedMarks(aws)]);
  const mark = markFor(aws, id);
  // The add-on's own tag reads as the mark of a cluster without an id.
  const markOn = ({ VolumeId = "", Tags }: Volume) =>
    notes.get(VolumeId) ?? fromList(Tags)[KEPT_TAG] ?? fromList(Tags)[STORAGE_TAG];
  const others = candidates.filter((each) => markOn(each) !== mark);
  const unmarked = await ownAmong(aws, others, observed, access);
  const found = candidates.filter((each) => markOn(each) === mark || unmarked.includes(each));
  const staying = candidates.filter((each) => !found.includes(each)).map(({ VolumeId }) => VolumeId);
  const spentNotes = [...notes.keys(), ...unmarked.map(({ VolumeId = "" }) => VolumeId)].filter(
    (volumeId) => !staying.includes(volumeId),
  );

  const retrySeconds = retrySecondsOf(volume);
  const marking: Step = {
    action: "mark",
    name: "the volumes with users' data as kept from this cluster",
    risks: [],
    run: (work) =>
      gather(unmarked, ({ VolumeId = "" }) =>
        retry(work, retrySeconds, async () => {
          // An earlier cluster's note would outrank the tag.
          if (notes.has(VolumeId)) await deleteNote(aws, VolumeId);
          await markVolume(aws, VolumeId, mark);
        }),
      ),
  };
  const deletion: Step = {
    action: "delete",
    name: "the volumes with users' data",
    risks: ["deletion"],
    async run(work) {
      work.signal.throwIfAborted();
      await gather(found, (each) => {
        const live = { id: each.VolumeId ?? "", name: labelOf(each), props: {}, outputs: { id: "" } };
        return retry(work, retrySeconds, () => volume.delete(aws, live, work));
      });
      for (const volumeId of new Set(spentNotes)) await retry(work, retrySeconds, () => deleteNote(aws, volumeId));
    },
  };
  const volumes = {
    all: found.map((each) => ({ kind: volume.name, name: labelOf(each) })),
    keptIn: `account ${aws.account}, ${aws.region}`,
    // Also for a deletion, since a run may die when the cluster has gone and they have not.
    before: unmarked.length > 0 ? [marking] : [],
    // Only once the machines have gone are they detached.
    after: fate === "delete" && found.length + spentNotes.length > 0 ? [deletion] : [],
  };
  return withLogGroup(aws, volumes, fate, mark);
}
