import { isIPv4 } from "node:net";
import { contains } from "../../util/cidr.ts";
import type { Diagnosis, Evidence, Problem } from "../diagnosis.ts";
import { machineOf } from "../hosts.ts";
import { complaintsIn, complaintsOfComponent, systemPods } from "../pod-logs.ts";
import { type Probe, probingOf } from "../probes/run.ts";
import { unlessForbidden } from "./network-policies.ts";
import { ofEachProbe } from "./new-pods.ts";
import { failed, obstaclesOn, passes, repliesOf, wasAnswered, wordsOn } from "./probe-replies.ts";
import { whyPodsLackApi } from "./trust.ts";

/** It reaches nothing through the new Service. */
const isUnrouted = (probe: Probe) => failed(probe, "self").length > 0 && !passes(probe, "peer");

/** Nor does it reach anything else. */
const isCutOff = (probe: Probe) =>
  isUnrouted(probe) &&
  repliesOf(probe, "replica").length > 0 &&
  ![...repliesOf(probe, "replica"), ...repliesOf(probe, "dns")].some(wasAnswered);

/** Not every network plugin heeds a Node's range, so this only explains a failure. */
const strayAddressesOf = (probes: Probe[]): string[] =>
  probes.flatMap(({ pod, node }) => {
    const address = pod.status?.podIP ?? "";
    const owner = probes.find(
      (other) => other.node !== node && isIPv4(address) && other.node.spec?.podCIDRs?.some(has(address)),
    )?.node;
    return owner ? `a pod on ${node.metadata.name} has ${address}, in the pod range of ${owner.metadata.name}` : [];
  });

const has = (address: string) => (range: string) => !range.includes(":") && contains(range, address);

const BETWEEN_NODES = "look at the network plugin, at routes, and at firewalls and security groups between the nodes";

async function brokenPaths(evidence: Evidence): Promise<Problem[]> {
  const { probes } = await probingOf(evidence);
  const strays = strayAddressesOf(probes).slice(0, 2);
  const cutOff = await ofEachProbe(evidence, async (probe, machine) => {
    if (!isCutOff(probe)) return undefined;
    return {
      message: "has pods that cannot reach any other pod, Service or DNS",
      evidence: [
        ...failed(probe, "replica")
          .slice(0, 1)
          .flatMap((reply) => wordsOn(probe, reply)),
        ...strays,
        ...(await obstaclesOn(machine)),
      ],
      fix: `the node has to forward its pods' packets: look at net.ipv4.ip_forward, its firewall's FORWARD chain and the network plugin (\`${machine.inspect}\`)`,
    };
  });
  const excused = new Set(probes.filter(isCutOff).map(({ node }) => node.metadata.name));
  const paths = probes
    .filter((probe) => !isUnrouted(probe))
    .flatMap((probe) =>
      repliesOf(probe, "peer").map((reply) => ({ probe, reply, ends: [probe.node.metadata.name, reply.node] })),
    )
    .filter(({ reply }) => !excused.has(reply.node ?? ""));
  const broken = paths.filter(({ reply }) => !reply.ok);
  const [first] = broken;
  if (!first) return cutOff;
  const said = [
    ...broken.slice(0, 4).map(({ ends }) => `no answer from ${ends[0]} to ${ends[1]}`),
    ...wordsOn(first.probe, first.reply),
    ...strays,
  ];
  // One node is named only if it is on every broken path, and no other is.
  const [common, other] = probes.filter(({ node }) => broken.every(({ ends }) => ends.includes(node.metadata.name)));
  if (common && !other) {
    const machine = machineOf(evidence, common.node);
    const message = "has pods that cannot reach those of other nodes, or be reached by them";
    return [
      ...cutOff,
      {
        machine,
        message,
        evidence: [...said, ...(await obstaclesOn(machine))],
        fix: `${BETWEEN_NODES} (\`${machine.inspect}\`)`,
      },
    ];
  }
  const ends = probes.filter(({ node }) => first.ends.includes(node.metadata.name));
  const obstacles = await Promise.all(ends.map(({ node }) => obstaclesOn(machineOf(evidence, node))));
  const message = `pods cannot reach pods on other nodes: ${broken.length} of ${paths.length} tested paths fail`;
  return [
    ...cutOff,
    {
      message,
      evidence: [...said, ...new Set(obstacles.flat())],
      fix: BETWEEN_NODES,
      breaks: ["services", "dns"],
      follows: ["a node"],
    },
  ];
}

export const podNetworkDown: Diagnosis = {
  id: "pod-network-down",
  link: "network",
  description: "Probe pods do not reach one another across nodes, or only with small packets",
  look: unlessForbidden(async (evidence) => [
    ...(await brokenPaths(evidence)),
    ...(await ofEachProbe(evidence, async (probe, machine) => {
      const lost = failed(probe, "large");
      if (lost.length === 0) return undefined;
      return {
        message: "has pods that get small answers from other nodes, but no large ones",
        evidence: [...lost.map(({ node }) => `10 kB from ${node} do not arrive`), ...(await obstaclesOn(machine))],
        fix: "make the pods' MTU fit that of the network between the nodes, less any tunnel's header",
      };
    })),
  ]),
};

export const serviceUnrouted: Diagnosis = {
  id: "service-unrouted",
  link: "services",
  description: "A Service that was made just now gets no endpoints, or a node does not route it",
  look: unlessForbidden(async (evidence) => {
    const { probes, endpoints } = await probingOf(evidence);
    if (endpoints === 0 && probes.some(isUnrouted)) {
      return [
        {
          message: "a new Service gets no endpoints: the controller manager's EndpointSlice controller does not work",
          evidence: await complaintsOfComponent(evidence, "kube-controller-manager"),
          fix: "see kube-controller-manager's log, and its --controllers flag",
          breaks: ["services"],
          follows: ["a control plane", "admission"],
        },
      ];
    }
    return ofEachProbe(evidence, async (probe, machine) => {
      const isLocalOnly = failed(probe, "onNode").length > 0 && passes(probe, "self");
      if (!isUnrouted(probe) && !isLocalOnly) return undefined;
      const [proxy] = await systemPods(evidence, "k8s-app=kube-proxy", probe.node);
      const ofProxy = proxy ? await complaintsIn(evidence, proxy) : ["no kube-proxy pod runs on it"];
      if (isLocalOnly) {
        return {
          message: "does not route Services with a Local traffic policy: its kube-proxy finds no pod on its own node",
          evidence: ofProxy,
          fix: "kube-proxy has to know its Node's exact name: see its --hostname-override and hostnameOverride, and the machine's host name",
          follows: ["services", "a control plane"],
        };
      }
      return {
        message: "does not route a Service that was made just now, which is kube-proxy's job",
        evidence: [
          ...ofProxy,
          ...failed(probe, "self").flatMap((reply) => wordsOn(probe, reply)),
          ...(await obstaclesOn(machine)),
        ],
        fix: proxy
          ? `see \`kubectl -n kube-system logs ${proxy.metadata?.name}\`, and the node's firewall (\`${machine.inspect}\`)`
          : "see why kube-proxy, or the network plugin that stands in for it, does not serve this node",
        follows: ["services", "a control plane"],
      };
    });
  }),
};

export const apiOutOfPodsReach: Diagnosis = {
  id: "pod-api-unreachable",
  link: "services",
  description: "A probe pod with a token does not get through to the API, or is not recognised by it",
  look: unlessForbidden(async (evidence) => {
    const { apiError } = await probingOf(evidence);
    if (!apiError) return [];
    const machine = machineOf(evidence, apiError.node);
    const cause = await whyPodsLackApi(evidence);
    return [
      {
        machine,
        message: `has pods that cannot use the API: ${apiError.reason}`,
        evidence: [...(cause ? [cause.evidence] : []), ...(await obstaclesOn(machine))],
        fix:
          cause?.fix ??
          "look at the endpoints of the Service default/kubernetes and the firewalls on the way there, at the ConfigMap kube-root-ca.crt, and at the API server's keys for service accounts",
        // CoreDNS is such a pod.
        breaks: ["dns"],
        follows: ["services", "a control plane"],
      },
    ];
  }),
};
