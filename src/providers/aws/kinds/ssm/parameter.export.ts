import { call } from "../../../../core/export/terraform/hcl.ts";
import { failure } from "../../../../core/util/error.ts";
import { packPiece } from "../../ec2/bootstrap/stored-files.ts";
import type { AwsExporters } from "../../export/exporter.ts";

export const ssmExporters = {
  bootFile({ path, userData, keyArn, ...props }, it) {
    // No pattern finds every secret: a file of static tokens is only a few words with commas.
    if (keyArn) {
      const message = "kubernetes.files may hold secrets, which an export would contain unencrypted";
      const fix = "use `slipway apply`, which stores them encrypted, or remove kubernetes.files";
      throw failure({ rule: "secret-in-export", path: "kubernetes.files", message, fix });
    }
    const [tags, value] = [it.stamp(props.tags), packPiece(userData)];
    return {
      topic: "storage",
      terraform: {
        type: "aws_ssm_parameter",
        body: { name: path, type: "String", insecure_value: value, tier: "Standard", tags },
      },
      cloudformation: {
        type: "AWS::SSM::Parameter",
        properties: { Name: path, Type: "String", Value: value, Tags: tags },
      },
    };
  },
  parameter({ path, value, ...props }, it) {
    const tags = it.stamp(props.tags);
    return {
      topic: "storage",
      terraform: {
        type: "aws_ssm_parameter",
        body: { name: path, type: "String", insecure_value: call("jsonencode", value), tags },
      },
      cloudformation: {
        type: "AWS::SSM::Parameter",
        properties: { Name: path, Type: "String", Value: JSON.stringify(value), Tags: tags },
      },
    };
  },
} satisfies Partial<AwsExporters>;
