import type { V1PersistentVolume, V1PersistentVolumeClaim, V1StorageClass } from "@kubernetes/client-node";
import { unlessApiFails } from "../../kube/api.ts";
import { list } from "../../kube/list.ts";
import { selects } from "../../kube/pods.ts";
import { quantity } from "../../kube/requests.ts";
import { type Diagnosis, type Evidence, type Problem, secondsSince } from "../diagnosis.ts";
import { eventsOn, isWarning, quoted } from "../events.ts";

const MOST = 5;
/** Time for a provisioner to make a volume. */
const PROVISIONING_SECONDS = 30;

const NO_PROVISIONER = "kubernetes.io/no-provisioner";

const isDefault = ({ metadata }: V1StorageClass) =>
  metadata?.annotations?.["storageclass.kubernetes.io/is-default-class"] === "true";

/** Why Kubernetes does not bind this volume to this claim. Its own event names only the missing provisioner. */
function misfit({ metadata, spec: wanted = {} }: V1PersistentVolumeClaim, volume: V1PersistentVolume) {
  const { spec: offered = {}, status } = volume;
  const { claimRef, accessModes = [], storageClassName = "" } = offered;
  const isOurs = claimRef?.namespace === metadata?.namespace && claimRef?.name === metadata?.name;
  if (claimRef && (!isOurs || (claimRef.uid && claimRef.uid !== metadata?.uid)))
    return `is ${status?.phase}, and its claimRef is that of ${isOurs ? "an earlier claim of this name" : `${claimRef.namespace}/${claimRef.name}`}`;
  if (storageClassName !== (wanted.storageClassName ?? "")) return `has the class "${storageClassName}"`;
  if (quantity(offered.capacity?.storage) < quantity(wanted.resources?.requests?.storage))
    return `has only ${offered.capacity?.storage}`;
  if (wanted.accessModes?.some((mode) => !accessModes.includes(mode))) return `allows only ${accessModes.join(", ")}`;
  if (offered.volumeMode !== wanted.volumeMode) return `has the volumeMode ${offered.volumeMode}`;
  return wanted.selector && !selects(wanted.selector, volume) ? "lacks the labels of the claim's selector" : undefined;
}

/** Of the volumes that may have been meant for a claim that no provisioner serves. */
async function misfitsOf({ api }: Evidence, claim: V1PersistentVolumeClaim): Promise<string[]> {
  const { volumeName, storageClassName = "" } = claim.spec ?? {};
  const isMeant = ({ metadata, spec, status }: V1PersistentVolume) =>
    volumeName
      ? metadata?.name === volumeName
      : status?.phase === "Available" ||
        (status?.phase !== "Bound" && (spec?.storageClassName ?? "") === storageClassName);
  function keep(volume: V1PersistentVolume) {
    const why = isMeant(volume) && misfit(claim, volume);
    return why ? `the volume ${volume.metadata?.name} ${why}` : undefined;
  }
  return ((await list(await api, "/api/v1/persistentvolumes", { keep }).catch(unlessApiFails)) ?? []).slice(0, MOST);
}

export const claimUnbound: Diagnosis = {
  id: "claim-unbound",
  link: "workloads",
  description: "A claim gets no volume, or has lost it. A warning unless the cluster lacks a default StorageClass",
  async look(evidence) {
    const unbound = await list(await evidence.api, "/api/v1/persistentvolumeclaims", {
      keep: (claim: V1PersistentVolumeClaim) => (claim.status?.phase === "Bound" ? undefined : claim),
    });
    if (unbound.length === 0) return [];
    const classes = await evidence.list<V1StorageClass>("/apis/storage.k8s.io/v1/storageclasses");
    const classOf = ({ spec }: V1PersistentVolumeClaim) =>
      classes.find(({ metadata }) => metadata?.name === spec?.storageClassName);
    // Until a pod needs it, such a claim is meant to wait.
    const due = unbound.filter(
      (claim) =>
        classOf(claim)?.volumeBindingMode !== "WaitForFirstConsumer" ||
        claim.status?.phase === "Lost" ||
        claim.metadata?.annotations?.["volume.kubernetes.io/selected-node"],
    );
    const problems = due.slice(0, MOST).map(async (claim): Promise<Problem[]> => {
      const { metadata, spec, status } = claim;
      const title = `the claim ${metadata?.namespace}/${metadata?.name}`;
      const events = await eventsOn(evidence, metadata);
      const said = (events.some(isWarning) ? events.filter(isWarning) : events).slice(0, 1).map(quoted);
      if (spec?.storageClassName === undefined && !spec?.volumeName && !classes.some(isDefault)) {
        const fix =
          "mark a StorageClass with storageclass.kubernetes.io/is-default-class, or name one in the claim; `slipway apply` puts back one that it made";
        return [
          { message: `${title} names no class, and the cluster has no default StorageClass`, evidence: said, fix },
        ];
      }
      const isWaitingOnly = !events.some(isWarning) && status?.phase !== "Lost" && classOf(claim);
      if (isWaitingOnly && secondsSince(metadata?.creationTimestamp) < PROVISIONING_SECONDS) return [];
      const provisioner = classOf(claim)?.provisioner ?? NO_PROVISIONER;
      const isStatic = spec?.volumeName || spec?.selector || provisioner === NO_PROVISIONER;
      const misfits = isStatic ? await misfitsOf(evidence, claim) : [];
      const cure =
        misfits.length > 0
          ? "make the claim and its volume agree; a Released volume binds again once its claimRef is removed"
          : "see that its StorageClass exists and its provisioner runs";
      return [
        {
          severity: "warning",
          message: `${title} ${status?.phase === "Lost" ? "has lost its volume" : "gets no volume"}`,
          evidence: [...misfits, ...said],
          fix: `${cure}: \`kubectl -n ${metadata?.namespace} describe pvc ${metadata?.name}\``,
          follows: ["a control plane"],
        },
      ];
    });
    return (await Promise.all(problems)).flat();
  },
};
