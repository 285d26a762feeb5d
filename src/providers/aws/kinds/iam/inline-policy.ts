import {
  DeleteRolePolicyCommand,
  GetRolePolicyCommand,
  PutRolePolicyCommand,
  paginateListRolePolicies,
} from "@aws-sdk/client-iam";
import { IN_THE_NAME, NO_RISKS } from "../../../../core/engine/kind.ts";
import { FREE } from "../../../../core/plan/meters.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { oncePerLook, readAhead } from "../../../../core/util/look.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { allPages } from "../../client/reading.ts";
import { awsKind } from "../kind.ts";
import { POLICY, type Policy, parsePolicy } from "./policy.ts";
import { rightsOf } from "./policy-attachment.ts";
import { IAM_LAG, listRoles, roleId, rolesOnPath } from "./role.ts";

interface Props {
  role: string;
  policyName: string;
  document: Policy;
}

function found(props: Props) {
  const name = `${props.role}/${props.policyName}`;
  return { name, id: `inline/${name}`, props, outputs: {}, uses: [roleId(props.role)], partOf: rightsOf(props.role) };
}

async function put({ iam }: Aws, _current: unknown, props: Props) {
  const PolicyDocument = JSON.stringify(props.document);
  await iam.send(new PutRolePolicyCommand({ RoleName: props.role, PolicyName: props.policyName, PolicyDocument }));
  return found(props);
}

const policyNames = oncePerLook(({ iam }: Aws, RoleName: string | undefined) =>
  allPages(paginateListRolePolicies({ client: iam }, { RoleName }), (page) => page.PolicyNames).catch(unlessAbsent),
);

/** Named `role/policy`. */
export const inlinePolicy = awsKind<Props, object>({
  name: "aws.inline-policy",
  seconds: 1,
  fields: { document: POLICY, role: IN_THE_NAME, policyName: IN_THE_NAME },
  usage: FREE,
  permissions: {
    always: [["iam", "iam", "ListRolePolicies GetRolePolicy"]],
    create: [["boundedRoles", "iam", "PutRolePolicy"]],
  },
  risks: NO_RISKS,
  tolerates: IAM_LAG,
  async find(aws) {
    readAhead(() => [rolesOnPath(aws).then((roles) => gather(roles, ({ RoleName }) => policyNames(aws, RoleName)))]);
    return gather(await listRoles(aws), async ({ RoleName: role = "" }) =>
      gather((await policyNames(aws, role)) ?? [], async (policyName) => {
        const request = new GetRolePolicyCommand({ RoleName: role, PolicyName: policyName });
        const reply = await aws.iam.send(request).catch(unlessAbsent);
        return reply && found({ role, policyName, document: parsePolicy(reply.PolicyDocument) });
      }),
    );
  },
  create: put,
  update: put,
  async delete({ iam }, { props }) {
    await iam
      .send(new DeleteRolePolicyCommand({ RoleName: props.role, PolicyName: props.policyName }))
      .catch(unlessAbsent);
  },
});
