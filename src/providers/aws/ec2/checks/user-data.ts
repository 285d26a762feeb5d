import { rule } from "../../../../core/checks/rule.ts";
import { DEFAULT_RETENTION_DAYS } from "../../../../core/spec/fields/security.ts";
import { thousands } from "../../../../core/spec/limits.ts";
import type { NodeSettings } from "../../../../kubeadm/bootstrap/kubeadm-config.ts";
import { MOST_USER_DATA_BYTES, userDataSize } from "../../checks/machines.ts";
import { logGroupName } from "../../kinds/logs/names.ts";
import { type Ec2Cluster, nodesPath } from "../bootstrap/contract.ts";
import { packUserData } from "../bootstrap/stored-files.ts";
import { controlPlaneSettings, ec2ControlPlaneBoot, ec2WorkerBoot, workerSettings } from "../bootstrap/user-data.ts";
import type { Ec2Spec } from "../fields.ts";

/** For the partition's domain and the version, which are settled later. */
const SETTLED_LATER = 32;

function bytesOf(
  spec: Ec2Spec,
  boot: typeof ec2WorkerBoot,
  node: NodeSettings,
  security: Partial<Ec2Cluster> = {},
): number {
  const { name, region, artifacts, network } = spec;
  const cluster = { name, region, ...artifacts, ...network, parameters: nodesPath(name), version: "", dnsSuffix: "" };
  return packUserData(boot({ ...cluster, ...security, own: spec }, node).text).length + SETTLED_LATER;
}

export const controlPlaneScriptSize = rule(
  { "user-data-too-large": "`controlPlane.preBootstrap` leaves no room in EC2's 16 KB of user data" },
  function* (spec: Ec2Spec) {
    if (!spec.controlPlane.preBootstrap) return;
    // A cluster may remember less than this, and never more.
    const logGroup = logGroupName({ cluster: spec.name, target: spec.target });
    const security = { logGroup, auditDays: DEFAULT_RETENTION_DAYS, networkPolicy: true };
    const bytes = bytesOf(spec, ec2ControlPlaneBoot, controlPlaneSettings(spec.controlPlane), security);
    if (bytes <= MOST_USER_DATA_BYTES) return;
    yield {
      rule: "user-data-too-large",
      path: "controlPlane.preBootstrap",
      message: `EC2 takes ${thousands(MOST_USER_DATA_BYTES)} bytes of user data, and a control plane's has about ${thousands(bytes)} when compressed`,
      fix: "keep the script's bulk in a bucket, and fetch it from there",
    };
  },
);

export const poolUserDataSize = userDataSize<Ec2Spec>(
  (spec, pool) => bytesOf(spec, ec2WorkerBoot, workerSettings(pool)),
  " when compressed",
);
