import { rule } from "../../../../core/checks/rule.ts";
import { quote } from "../../../../core/spec/words.ts";
import { awsPartitionOf } from "../../catalog/index.ts";
import type { Ec2Spec } from "../fields.ts";

const CERTIFICATE_ARN = /^arn:[a-z-]+:acm:[a-z0-9-]+:\d{12}:certificate\/[\w-]+$/;

export const apiCertificate = rule(
  { "invalid-certificate": "The API's certificate is not named by its ARN in ACM, or is in another region" },
  function* ({ access, region }: Ec2Spec) {
    const arn = access.api.certificate;
    if (arn === undefined) return;
    const start = `arn:${awsPartitionOf(region)}:acm:${region}:`;
    const finding = { rule: "invalid-certificate", path: "access.api.certificate", uses: ["region"] } as const;
    if (!CERTIFICATE_ARN.test(arn)) {
      const fix = `write ${start}ACCOUNT:certificate/ID, as \`aws acm list-certificates\` prints it`;
      yield { ...finding, message: `${quote(arn)} is not the ARN of an ACM certificate`, fix };
    } else if (!arn.startsWith(start)) {
      const message = `this certificate is not in ${region}, and a load balancer takes one only from its own region`;
      yield { ...finding, message, fix: `name one that starts with ${start}` };
    }
  },
);
