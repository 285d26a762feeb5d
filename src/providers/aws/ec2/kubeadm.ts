import { PutParameterCommand } from "@aws-sdk/client-ssm";
import type { Kubeadm } from "../../../core/driver.ts";
import { liveOf } from "../../../core/engine/observe.ts";
import { KubeError } from "../../../core/kube/api.ts";
import { batchesOf } from "../../../core/util/collections.ts";
import { taskGroup } from "../../../core/util/concurrency.ts";
import { failure } from "../../../core/util/error.ts";
import { retry } from "../../../core/util/wait.ts";
import type { Aws } from "../client/aws.ts";
import { replied } from "../client/errors.ts";
import { RESOURCE_TAG, type Tags, toList } from "../client/tags.ts";
import { groupsIn } from "../groups.ts";
import { where } from "../kinds/ec2/tagging.ts";
import { volumesWhere } from "../kinds/ec2/volume.ts";
import { retrySecondsOf } from "../kinds/kind.ts";
import { bucket, download, upload } from "../kinds/s3/bucket.ts";
import { bucketName } from "../kinds/s3/names.ts";
import { getParameter, parameter, readSecret } from "../kinds/ssm/parameter.ts";
import { BACKUP_OBJECTS, nodeParameters, nodesPath } from "./bootstrap/contract.ts";
import { overdueBackup } from "./diagnoses/backups.ts";
import { surroundingsIn } from "./resolve/stored.ts";
import { retire } from "./rolling.ts";

const MOST_FILTER_VALUES = 200;

export const ec2Kubeadm = (aws: Aws): Kubeadm => ({
  async readSecret(_observed, name) {
    const secret = await readSecret(aws, nodeParameters(nodesPath(aws.cluster)).keys + name);
    if (!secret) throw new KubeError(`no control plane has stored ${name} yet`);
    return `${secret.trimEnd()}\n`;
  },

  overdueBackups: (observed) => overdueBackup(aws, observed),

  async fetchBackup(url, path) {
    const folder = `s3://${bucketName(aws)}/`;
    const missing = () =>
      failure({
        rule: "file-not-found",
        message: `${url} is none of this cluster's scheduled backups`,
        fix: `name one that \`aws s3 ls --recursive ${folder}${BACKUP_OBJECTS.scheduled}\` lists`,
      });
    if (!url.startsWith(folder + BACKUP_OBJECTS.scheduled)) throw missing();
    await download(aws, url.slice(folder.length), path).catch((error) => {
      throw replied(error, /^NoSuch(Key|Bucket)/) ? missing() : error;
    });
  },

  async lostVolumes(_observed, volumes) {
    const ids = volumes.flatMap(({ ebsVolume }) => ebsVolume ?? []);
    const present = new Set<string | undefined>();
    // By filter, since asking for an id that is gone fails the whole call.
    for (const batch of batchesOf(ids, MOST_FILTER_VALUES)) {
      for (const { VolumeId } of await volumesWhere(aws, where({ "volume-id": batch }))) present.add(VolumeId);
    }
    return volumes.filter(({ path, ebsVolume }) => path !== undefined || (ebsVolume && !present.has(ebsVolume)));
  },

  async reseed(observed, { secrets, snapshot }, work) {
    const [settings] = liveOf(observed, parameter).filter(
      ({ id }) => id === nodeParameters(nodesPath(aws.cluster)).settings,
    );
    const keyArn = surroundingsIn(observed)?.keyArn;
    if (!settings || !keyArn || liveOf(observed, bucket).length === 0) {
      const message = "the cluster lacks its bucket or its nodes' settings";
      throw failure({ rule: "no-cluster", message, fix: "run `slipway apply --no-wait`, and then restore" });
    }
    const retrySeconds = retrySecondsOf(parameter);
    work.progress("uploading the snapshot");
    await retry(work, retrySeconds, () => upload(aws, BACKUP_OBJECTS.seed, snapshot));
    const { [RESOURCE_TAG]: _, ...tags } = settings.props.tags ?? {};
    for (const [name, value] of Object.entries(secrets)) {
      await retry(work, retrySeconds, () => putSecret(aws, name, value, { keyArn, tags }));
    }
    const { signal, all } = taskGroup(work.signal);
    await all(groupsIn(observed).map((group) => retire(aws, group, { ...work, signal })));
  },
});

/** As the nodes' `put_secret` does. Only a new parameter takes tags, by which `destroy` knows it. */
async function putSecret(aws: Aws, name: string, Value: string, { keyArn, tags }: { keyArn: string; tags: Tags }) {
  const { keys, caCertificate } = nodeParameters(nodesPath(aws.cluster));
  const item = {
    Name: name === "ca.crt" ? caCertificate : keys + name,
    Value,
    Type: "SecureString" as const,
    Tier: "Standard" as const,
    KeyId: keyArn,
  };
  const Tags = toList(tags).filter(({ Key }) => !Key.startsWith("aws:"));
  const exists = await getParameter(aws, item.Name);
  await aws.ssm.send(new PutParameterCommand({ ...item, ...(exists ? { Overwrite: true } : { Tags }) }));
}
