import type { AccountFinding } from "../../../../core/checks/account.ts";
import { servicePrincipal } from "../../client/partition.ts";
import { parsePolicy } from "../../kinds/iam/policy.ts";
import { getRole } from "../../kinds/iam/role.ts";
import { theirRolesOf } from "../../spec.ts";
import type { AwsRule } from "./situation.ts";

type Statement = {
  Effect?: string;
  Action?: string | string[];
  Principal?: "*" | { Service?: string | string[]; AWS?: string | string[] };
};

/** A service's name ends in the partition's domain in some partitions, so only its first part counts. */
const trusts = ({ Effect, Principal }: Statement, service: string): boolean =>
  Effect === "Allow" &&
  (Principal === "*" ||
    [Principal?.AWS].flat().includes("*") ||
    [Principal?.Service ?? []].flat().some((name) => name.startsWith(`${service}.`)));

const allowsTags = ({ Action = "*" }: Statement): boolean =>
  [Action].flat().some((action) => /^(sts:TagSession|(sts:(Tag)?)?\*)$/i.test(action));

export const roleTrust: AwsRule = {
  id: "role-trust",
  description: "A role of your own is in another account, or does not trust the service that has to assume it",
  looksAt: "the roles that the file names",
  async *check({ client: aws, spec }) {
    yield theirRolesOf(spec).map(async ([arn, path]): Promise<AccountFinding | undefined> => {
      const ofMachines = spec.target === "eks" && path.startsWith("controlPlane") ? "eks" : "ec2";
      const service = path.startsWith("identities") ? "pods.eks" : ofMachines;
      if (arn.split(":")[4] !== aws.account) {
        return {
          path,
          message: `only a role of account ${aws.account} can be passed to its cluster`,
          fix: "name a role of that account",
        };
      }
      const role = await getRole(aws, arn.replace(/.*\//, ""));
      const statements = [parsePolicy(role?.AssumeRolePolicyDocument).Statement].flat() as Statement[];
      // Another rule names a role that is missing.
      if (!role) return undefined;
      const trusting = statements.filter((statement) => trusts(statement, service));
      const needsTags = service === "pods.eks" || (spec.target === "eks" && spec.aws.autoMode && service === "eks");
      const tagger = service === "eks" ? "Auto Mode" : "Pod Identity";
      if (trusting.some((statement) => !needsTags || allowsTags(statement))) return undefined;
      const principal = servicePrincipal(service);
      return {
        path,
        message: `${principal} may not assume this role${needsTags ? ` and tag its sessions, as ${tagger} does` : ""}`,
        fix: `allow sts:AssumeRole${needsTags ? " and sts:TagSession" : ""} for the service ${principal} in its trust policy`,
      };
    });
  },
};
