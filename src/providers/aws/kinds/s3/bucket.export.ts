import { onlyIn } from "../../../../core/export/exporter.ts";
import { call, fromApi } from "../../../../core/export/terraform/hcl.ts";
import { toList } from "../../client/tags.ts";
import { RETAINED } from "../../export/cloudformation/guard.ts";
import { ACCOUNT, type AwsExporters, inPartition } from "../../export/exporter.ts";
import { bucketPolicy, ENCRYPTION, NOT_PUBLIC } from "./bucket.ts";
import { bucketArn, bucketName } from "./names.ts";

export const s3Exporters = {
  bucket(props, it) {
    const [place, tags, bucket] = [{ ...it, account: ACCOUNT }, it.stamp(props.tags), it.self("name")];
    const policy = inPartition(it, bucketPolicy(bucketArn(place)));
    const settings = Object.entries({
      public_access_block: fromApi(NOT_PUBLIC),
      server_side_encryption_configuration: fromApi({ rule: { applyServerSideEncryptionByDefault: ENCRYPTION } }),
      policy: { policy: call("jsonencode", policy) },
    }).map(([type, body]) => ({ type: `aws_s3_bucket_${type}`, body: { bucket, ...body }, id: bucket }));
    const keep =
      "Backups hold the cluster's keys. A destroy would take the policy off them, and then fail on the full bucket.";
    const terraform = [
      {
        type: "aws_s3_bucket",
        body: { bucket: bucketName(place), tags },
        attributes: { name: "id" },
        id: bucket,
        lifecycle: { keep },
      },
      ...settings,
    ];
    return {
      topic: "storage",
      leftOut: { guarded: "The settings that it stands for are always written." },
      terraform,
      cloudformation: [
        {
          type: "AWS::S3::Bucket",
          properties: {
            BucketName: bucketName(place),
            PublicAccessBlockConfiguration: NOT_PUBLIC,
            Tags: toList(tags),
            BucketEncryption: { ServerSideEncryptionConfiguration: [{ ServerSideEncryptionByDefault: ENCRYPTION }] },
          },
          policies: RETAINED,
        },
        { type: "AWS::S3::BucketPolicy", properties: { Bucket: bucket, PolicyDocument: policy }, policies: RETAINED },
      ],
      shows: { backup_bucket: { description: "Where control planes put etcd's backups", value: bucket } },
      manualSteps: [
        ...onlyIn("terraform", it, {
          when: "removal",
          text: "`tofu destroy` fails until you remove the bucket with etcd's backups from Terraform's state:",
          command: `tofu state rm ${terraform.map(({ type }) => `${type}.${it.label}`).join(" ")}`,
        }),
        {
          when: "removal",
          text: "The bucket with etcd's backups stays. Delete it before you deploy a cluster of this name again.",
        },
      ],
    };
  },
} satisfies Partial<AwsExporters>;
