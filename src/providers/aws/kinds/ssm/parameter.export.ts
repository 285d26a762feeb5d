import { call } from "../../../../core/export/terraform/hcl.ts";
import { failure } from "../../../../core/util/error.ts";
import { packPiece } from "../../ec2/bootstrap/stored-files.ts";
import type { AwsExporters } from "../../export/exporter.ts";

const CREDENTIAL = /PRIVATE KEY|\b(token|password|secret|client-key-data)"? *: *\S/;

export const ssmExporters = {
  bootFile({ path, userData, keyArn, ...props }, it) {
    if (keyArn && CREDENTIAL.test(userData)) {
      const message =
        "one of kubernetes.files holds a key, a token or a password, which an export would carry in clear";
      const fix = "use `slipway apply`, which stores it encrypted, or take the credential out of the file";
      throw failure({ rule: "secret-in-export", path: "kubernetes.files", message, fix });
    }
    const [tags, value] = [it.stamp(props.tags), packPiece(userData)];
    const held = keyArn ? { type: "SecureString", key_id: keyArn, value } : { type: "String", insecure_value: value };
    return {
      topic: "storage",
      terraform: { type: "aws_ssm_parameter", body: { name: path, ...held, tier: "Standard", tags } },
      cloudformation: {
        type: "AWS::SSM::Parameter",
        properties: { Name: path, Type: "String", Value: value, Tags: tags },
      },
      leftOut: { keyArn: it.format === "cloudformation" && "CloudFormation cannot make an encrypted parameter" },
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
