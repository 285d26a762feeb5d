import { declare } from "../../../../core/engine/kind.ts";
import { keyOf, type Resource } from "../../../../core/engine/resource.ts";
import { meaningOf, placeholder } from "../../../../core/export/deferred-value.ts";
import { failure } from "../../../../core/util/error.ts";
import { shellAssignments } from "../../../../kubeadm/bootstrap/shell.ts";
import { withoutComments } from "../../../../kubeadm/bootstrap/user-data.ts";
import { MOST_USER_DATA_BYTES } from "../../checks/machines.ts";
import { packUserData } from "../../ec2/bootstrap/stored-files.ts";
import type { MoreFiles } from "../../ec2/bootstrap/user-data.ts";
import type { Ec2Spec } from "../../ec2/fields.ts";
import type { BootHook } from "../../eks/graph/user-data.ts";
import { groupName } from "../../graph/facts.ts";
import { allow } from "../../graph/statements.ts";
import { ALL_CONTROL_PLANES, controlPlanesIn } from "../../kinds/autoscaling/scaling-group.export.ts";
import { scalingGroup } from "../../kinds/autoscaling/scaling-group.ts";
import { launchTemplate } from "../../kinds/ec2/launch-template.ts";
import { inlinePolicy } from "../../kinds/iam/inline-policy.ts";
import { instanceProfile } from "../../kinds/iam/instance-profile.ts";
import type { AwsSpec } from "../../spec.ts";
import { awsPlaceholder, REGION, URL_SUFFIX } from "../exporter.ts";
import ec2Script from "./scripts/ec2.sh?raw";
import eksScript from "./scripts/eks.sh?raw";
import windowsFunctions from "./scripts/windows.ps1?raw";
import windowsWatch from "./scripts/windows-watch.ps1?raw";
import { LOGICAL_ID } from "./write.ts";

// The machines of our own Auto Scaling groups tell CloudFormation whether they have joined.

const pseudo = (name: string) => awsPlaceholder({ name, description: name, cloudformation: { pseudo: name } });

export const hasOwnGroups = (spec: AwsSpec): boolean =>
  spec.target === "ec2" || spec.pools.some(({ managed }) => !managed);

export const eksSignals: BootHook = (group, role) => {
  const address = {
    STACK: pseudo("AWS::StackName"),
    RESOURCE: placeholder({ resource: keyOf({ kind: scalingGroup.name, name: group }), output: LOGICAL_ID }),
    REGION,
    URL: `https://cloudformation.${REGION}.${URL_SUFFIX}`,
    ROLE: typeof role === "string" ? role : placeholder(role.$ref),
  };
  return {
    // As the first part, it also sees a preBootstrap that hangs.
    firstScript: `#!/bin/bash\n${shellAssignments(address)}\n${withoutComments(eksScript)}`,
    // Bottlerocket has no shell, and an agent of its own for this.
    settings: {
      cloudformation: { "should-signal": true, "stack-name": address.STACK, "logical-resource-id": address.RESOURCE },
    },
    powerShell: (steps) => [
      ...Object.entries(address).map(([name, value]) => `$${name} = '${value}'`),
      withoutComments(windowsFunctions).trimEnd(),
      "try {",
      ...steps.flatMap(({ title, lines }) => [...lines, `Confirm-Step $? '${title}'`]),
      `  ${withoutComments(windowsWatch).trimEnd()}`,
      ...["} catch {", '  Send-Signal 1 "$_"', "}"],
    ],
  };
};

/** Gzipped text can hold no reference, so these nodes find their stack in their own tags. */
export function ec2Signals({ controlPlane }: Ec2Spec): MoreFiles {
  const telling = (ALSO_TELL: string[]) => [
    {
      path: "/etc/slipway/lib/99-cloudformation.sh",
      content: shellAssignments({ ALSO_TELL }) + withoutComments(ec2Script),
    },
  ];
  return { controlPlane: telling(controlPlane.count > 1 ? [ALL_CONTROL_PLANES] : []), worker: telling([]) };
}

function refuseLargeUserData(spec: AwsSpec, { name, props }: Resource): void {
  const bytes = packUserData((props.userData as string[]).join("")).length;
  if (bytes <= MOST_USER_DATA_BYTES) return;
  const index = spec.pools.findIndex((pool) => groupName(spec.name, pool.name) === name);
  const path = index < 0 ? "controlPlane" : `pools[${index}].preBootstrap`;
  const message = `with the code that signals CloudFormation, this user data has ${bytes} bytes, and EC2 takes ${MOST_USER_DATA_BYTES}`;
  throw failure({ rule: "user-data-size", path, message, fix: "shorten preBootstrap, or export terraform" });
}

function permission(spec: AwsSpec, { name, props }: Resource): Resource {
  const Statement = [
    ...allow(["cloudformation:SignalResource"], [pseudo("AWS::StackId")]),
    ...(spec.target === "ec2" ? allow(["ec2:DescribeTags"]) : []),
  ];
  const document = { Version: "2012-10-17" as const, Statement };
  return declare(inlinePolicy, `${name}/signal`, { role: props.role as string, policyName: "signal", document });
}

/** The graph, in which references are placeholders already, with the order and the permissions that signalling takes. */
export function withSignals(spec: AwsSpec, graph: Resource[]): Resource[] {
  for (const each of graph) if (each.kind === launchTemplate.name && each.props.packed) refuseLargeUserData(spec, each);
  const members = controlPlanesIn(graph);
  const inTurn = graph.map((resource) => {
    if (resource.kind !== scalingGroup.name || resource === members[0]) return resource;
    // Each control plane follows the one before it, and pools follow the last.
    const before = members.at(members.includes(resource) ? members.indexOf(resource) - 1 : -1);
    return before ? { ...resource, after: [...resource.after, keyOf(before)] } : resource;
  });
  // A role of the user's own is never changed, so a manual step asks for its permission.
  const profiles = graph.filter(({ kind, props }) => kind === instanceProfile.name && meaningOf(props.role));
  return [...inTurn, ...profiles.map((profile) => permission(spec, profile))];
}
