import { KUBERNETES_VERSIONS } from "../../../core/catalog/versions.ts";
import { DEFAULT_KEPT } from "../../../core/checks/default-kept.ts";
import { KUBEADM_SERVICE_PREFIXES } from "../../../core/checks/ranges.ts";
import {
  type Checks,
  mostNodes,
  mostWorkers,
  POOL_SIZES,
  poolsOf,
  repeats,
  rule,
  withPaths,
} from "../../../core/checks/rule.ts";
import { size } from "../../../core/util/cidr.ts";
import { KUBEADM_RULES } from "../../../kubeadm/checks.ts";
import { preBootstrap } from "../../pre-bootstrap.ts";
import { NEWEST_LOCAL_MINOR } from "../catalog/versions.ts";
import type { LocalSpec } from "../fields.ts";
import { forwardedPorts } from "../graph/ports.ts";

const MOST_LOCAL_NODES = 100;

const localSize = rule({ "too-many-nodes": "A local cluster has more than 100 nodes" }, function* (spec) {
  const nodes = mostNodes(spec, false);
  if (nodes <= MOST_LOCAL_NODES) return;
  yield {
    rule: "too-many-nodes",
    path: "pools",
    uses: POOL_SIZES,
    message: `a local cluster has at most ${MOST_LOCAL_NODES} nodes, and this one has ${nodes} with its control planes`,
    fix: `make the pools smaller by ${nodes - MOST_LOCAL_NODES} in all`,
  };
});

/** A local cluster names its other containers with these. */
const TAKEN_ON_LOCAL = ["control-plane", "api"];

const poolNames = rule(
  { "reserved-pool-name": "A pool has the name of another part of the cluster" },
  function* (spec) {
    for (const [pool, at] of poolsOf(spec).filter(([{ name }]) => TAKEN_ON_LOCAL.includes(name))) {
      const path = `${at}.name`;
      const message = `a local cluster already has containers called ${pool.name}`;
      yield { rule: "reserved-pool-name", path, message, fix: `use another name, such as ${pool.name}-workers` };
    }
  },
);

const repeated = rule(
  {
    "repeated-port": "`local` names one port of this machine twice",
    "repeated-mount": "Two mounts have one path on the nodes",
  },
  function* (spec: LocalSpec) {
    const ports = forwardedPorts(spec).map(({ hostPort, path }): [number, string] => [hostPort, path]);
    for (const { item, path, first } of repeats(ports, String)) {
      yield {
        rule: "repeated-port",
        path,
        message: `${first} already takes the port ${item}`,
        fix: "name another port",
      };
    }
    const mounts = withPaths(spec.local?.mounts ?? [], "local.mounts");
    for (const { item, path, first } of repeats(mounts, ({ nodePath }) => nodePath)) {
      const message = `${first} is already mounted at ${item.nodePath}`;
      yield { rule: "repeated-mount", path, message, fix: "name another path on the nodes" };
    }
  },
);

const UNAVAILABLE = {
  rule: "network-policy-unavailable",
  path: "network.policy",
  message: "the packages source has no kube-network-policies, so NetworkPolicy cannot be enforced",
  fix: "remove this field, or use upstream or a mirror as artifacts.source",
} as const;

export const policyNeedsImage = ({ network, artifacts }: LocalSpec) =>
  network.policy && artifacts.source === "packages" ? [UNAVAILABLE] : [];

const networkPolicy = rule(
  { "network-policy-unavailable": "`network.policy` is true, and the packages source has nothing to enforce it" },
  policyNeedsImage,
);

export const checks: Checks<LocalSpec> = {
  limits: {
    versions: {
      table: KUBERNETES_VERSIONS,
      service: undefined,
      takesPatch: true,
      afterSupport: undefined,
      newest: `1.${NEWEST_LOCAL_MINOR}`,
    },
    scales: false,
    nodeRange: {
      shortestPrefix: 8,
      needs(spec, cidr) {
        const workers = mostWorkers(spec, false);
        const forWhat = `${workers} workers and the cluster's 12 fixed addresses`;
        return [{ room: size(cidr), needs: workers + 12, forWhat, vital: true }];
      },
    },
    podRangeUses: () => [],
    servicePrefixes: KUBEADM_SERVICE_PREFIXES,
    keptRanges: [],
    keptLabel: () => undefined,
    tagKeyFaults: () => [[/=/, 'has a "=", which would end the name of a container\'s label', 'remove the "="']],
  },
  rules: [KUBEADM_RULES, { localSize, networkPolicy, poolNames, repeated, preBootstrap }],
  lookUpRules: DEFAULT_KEPT,
  accountRules: async () => (await import("./account.ts")).LOCAL_RULES,
  doctor: {
    shows: ["machines", "kubeadm", "a shell"],
    diagnoses: async () => (await import("../diagnoses/index.ts")).LOCAL_DIAGNOSES,
    cures: { image: "`slipway load` puts an image on them" },
  },
};
