import type { Diagnosis, Problem } from "../../../../core/doctor/diagnosis.ts";
import { liveOf } from "../../../../core/engine/observe.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import type { AwsEvidence } from "../../diagnoses/evidence.ts";
import { issuesOf } from "../../kinds/eks/common.ts";
import { describeProfile, fargateProfile } from "../../kinds/eks/fargate-profile.ts";

export const fargateUnhealthy: Diagnosis<AwsEvidence> = {
  id: "fargate-profile-unhealthy",
  link: "launch",
  description: "EKS reports a Fargate profile as failed, or an issue with it",
  look: ({ observed }, { aws }) =>
    gather(liveOf(observed, fargateProfile), async ({ outputs: { name }, broken }): Promise<Problem | undefined> => {
      const issues = issuesOf((await describeProfile(aws, name)) ?? {});
      if (!broken && !issues) return undefined;
      return {
        message: `the Fargate profile ${name} starts no pods${broken ? `: ${broken}` : ""}`,
        evidence: issues ? [issues] : [],
        fix: "run `slipway apply`",
      };
    }),
};
