import {
  GetConsoleOutputCommand,
  type Instance,
  paginateDescribeNetworkAcls,
  type SecurityGroup,
} from "@aws-sdk/client-ec2";
import {
  type ConsoleSign,
  type Diagnosis,
  type Examination,
  given,
  type Machine,
  type Problem,
} from "../../../core/doctor/diagnosis.ts";
import type { Live } from "../../../core/engine/observe.ts";
import { remembered } from "../../../core/util/collections.ts";
import type { Aws } from "../client/aws.ts";
import { unless, unlessAbsent } from "../client/errors.ts";
import { allPages } from "../client/reading.ts";
import { type Group, groupsIn, runsOn } from "../groups.ts";
import { admits, type End, letsOut, type Port } from "../kinds/ec2/firewall.ts";
import { listInstances } from "../kinds/ec2/machine-tags.ts";
import { natGatewaysWhere } from "../kinds/ec2/nat-gateway.ts";
import { tablesWhere } from "../kinds/ec2/route-table.ts";
import { groupsWhere } from "../kinds/ec2/security-group.ts";
import { type Filters, idsOfGroups, where } from "../kinds/ec2/tagging.ts";
import { endpointsWhere } from "../kinds/ec2/vpc-endpoint.ts";

export interface Ec2Machine extends Machine {
  instance: Instance;
  /** Absent where a controller launches machines by itself. */
  group?: Group;
}

export interface AwsEvidence {
  aws: Aws;
  groups: Group[];
  machines: Ec2Machine[];
  isControlPlane(group: Group): boolean;
  /** The services that a node cannot start without, by the short names of their VPC endpoints. */
  services: string[];
}

export const runningIn = ({ machines }: AwsEvidence) => machines.filter(({ state }) => state === "running");

export const controlPlanesIn = (cloud: AwsEvidence) => runningIn(cloud).filter(({ controlPlane }) => controlPlane);

export const vpcIdOf = (cloud: AwsEvidence) => runningIn(cloud)[0]?.instance.VpcId;

export const endOf = ({ instance }: Ec2Machine): End => ({
  address: instance.PrivateIpAddress,
  groupIds: idsOfGroups(instance.SecurityGroups),
});

/** One request for all of a kind in the machines' VPC. */
const inVpc = <Item>(list: (aws: Aws, filters: Filters) => Promise<Item[]>) =>
  remembered(async (cloud: AwsEvidence) => {
    const vpcId = vpcIdOf(cloud);
    return vpcId ? list(cloud.aws, where({ "vpc-id": vpcId })) : [];
  });

export const tablesOf = inVpc(tablesWhere);
export const firewallsOf = inVpc(groupsWhere);
export const endpointsOf = inVpc(endpointsWhere);
export const aclsOf = inVpc(({ ec2 }, filters) =>
  allPages(paginateDescribeNetworkAcls({ client: ec2 }, filters), (page) => page.NetworkAcls),
);
export const natGatewaysOf = inVpc(natGatewaysWhere);

const named = ({ address, groupIds }: End) => [address ?? [], groupIds].flat().join(", ");

/** The evidence and the fix, if security groups stop this connection at either end. */
export function barrier(all: SecurityGroup[], from: End, to: End, port: Port): Omit<Problem, "message"> | undefined {
  const what = `${port.protocol.toUpperCase()} port ${port.number}`;
  if (!letsOut(all, from, to, port)) {
    return {
      evidence: [`no outbound rule of ${from.groupIds.join(", ")} lets ${what} out to ${named(to)}`],
      fix: `let ${what} out in one of those groups`,
      lasting: true,
    };
  }
  if (admits(all, from, to, port)) return undefined;
  return {
    evidence: [`no rule of ${to.groupIds.join(", ")} opens ${what} to ${named(from)}`],
    fix: "add such a rule; if the rule was Slipway's, `slipway apply` restores it",
    lasting: true,
  };
}

export async function consoleOf({ ec2 }: Aws, InstanceId: string): Promise<string[]> {
  const ask = (Latest: boolean) => ec2.send(new GetConsoleOutputCommand({ InstanceId, Latest })).catch(unlessAbsent);
  // Only Nitro machines give their latest output. Others give what was posted shortly after their boot.
  const { Output = "" } = (await ask(true).catch(unless(/^Unsupported/))) ?? (await ask(false)) ?? {};
  return Buffer.from(Output, "base64").toString().split(/\r?\n/);
}

const NODEADM_FAILED: ConsoleSign = [
  // On a console, systemd shortens a unit's name in the middle.
  /Failed to start .*nodeadm/i,
  "has a nodeadm that failed, so its kubelet never started",
  "nodeadm needs a whole NodeConfig, and to be allowed ec2:DescribeInstances: deal with what it says",
];

export function machineOf(aws: Aws, instance: Instance, group: Group | undefined, controlPlane: boolean): Ec2Machine {
  const { InstanceId: name = "", State, LaunchTime } = instance;
  return {
    name,
    instance,
    group,
    controlPlane,
    state: State?.Name ?? "pending",
    startedAt: LaunchTime?.getTime() ?? 0,
    inspect: `aws ec2 get-console-output --region ${aws.region} --instance-id ${name} --latest --output text`,
    // A Node has no provider id until the cloud controller has seen it.
    is: (node) => node.metadata.name === name || runsOn(node, [name]),
    retriesBoot: aws.target === "ec2",
    console: () => consoleOf(aws, name),
    consoleSigns: [NODEADM_FAILED],
  };
}

/** What sets one target's examination apart. */
interface Traits extends Pick<AwsEvidence, "services" | "isControlPlane">, Pick<Examination, "apiFixes"> {
  diagnoses: Diagnosis<AwsEvidence>[];
}

export async function examineAws(
  aws: Aws,
  observed: readonly Live[],
  { diagnoses, apiFixes, ...traits }: Traits,
): Promise<Examination> {
  const groups = groupsIn(observed);
  const instances = new Map((await listInstances(aws)).map((instance) => [instance.InstanceId, instance]));
  const machines = groups.flatMap((group) =>
    group.outputs.instanceIds.flatMap((id) => {
      const instance = instances.get(id);
      return instance ? machineOf(aws, instance, group, traits.isControlPlane(group)) : [];
    }),
  );
  const evidence = { aws, groups, machines, ...traits };
  return { machines, apiFixes, diagnoses: given(evidence, diagnoses) };
}
