import type { V1ConfigMap, V1Service } from "@kubernetes/client-node";
import { unlessApiFails } from "../../kube/api.ts";
import type { Diagnosis, Evidence, Machine, Problem } from "../diagnosis.ts";
import { tellingLines } from "../logs.ts";
import { complaintsIn } from "../pod-logs.ts";
import { COREFILE } from "../probes/corefile.ts";
import { type Reply, resolverOf } from "../probes/questions.ts";
import { type Probe, probingOf } from "../probes/run.ts";
import { dnsPodsOf } from "../probes/sites.ts";
import { DNS_SERVICE } from "./dns.ts";
import { unlessForbidden } from "./network-policies.ts";
import { ofEachProbe } from "./new-pods.ts";
import { failed, obstaclesOn, passes, wasAnswered, wordsOn } from "./probe-replies.ts";

async function dnsComplaints(evidence: Evidence): Promise<string[]> {
  const pods = ((await dnsPodsOf(evidence).catch(unlessApiFails)) ?? []).slice(0, 2);
  return tellingLines((await Promise.all(pods.map((pod) => complaintsIn(evidence, pod)))).flat(), 3);
}

/** What the Corefile says of a plugin, as evidence. */
async function settingOf(evidence: Evidence, plugin: string): Promise<string | undefined> {
  const corefile = (await evidence.get<V1ConfigMap>(COREFILE).catch(unlessApiFails))?.data?.Corefile;
  const line = new RegExp(`^\\s*(${plugin}\\b[^{\\n]*)`, "m").exec(corefile ?? "")?.[1]?.trim();
  return corefile && `the Corefile has ${line ? `"${line}"` : `no ${plugin} plugin`}`;
}

/** The plugins that answer for a name before the kubernetes plugin is asked, each with its settings. */
async function earlierPlugins({ get }: Evidence): Promise<string[]> {
  const corefile = (await get<V1ConfigMap>(COREFILE).catch(unlessApiFails))?.data?.Corefile ?? "";
  const blocks = corefile.match(/^[ \t]*(acl|rewrite|template|hosts|route53|azure)\b[^{\n]*(\{[^}]*\})?/gm) ?? [];
  return blocks.slice(0, 3).map((block) => {
    const keepsAll = /^\s*(template|hosts)/.test(block) && !block.includes("fallthrough");
    const line = block.trim().replace(/\s+/g, " ").slice(0, 200);
    return `"${line}" comes before it${keepsAll ? ", and has no fallthrough" : ""}`;
  });
}

const EDIT_COREFILE = "see CoreDNS's log, and its Corefile with `kubectl -n kube-system get configmap coredns -o yaml`";

async function whyNoName(evidence: Evidence, probe: Probe, machine: Machine, reply: Reply): Promise<Problem> {
  const name = reply.name.replace(/^slipway-probe-\w+/, "NEW-SERVICE");
  const [resolver, service] = await Promise.all([
    resolverOf(evidence, probe.node),
    evidence.get<V1Service>(DNS_SERVICE).catch(unlessApiFails),
  ]);
  const [given, right] = [resolver?.clusterDNS?.join(", "), service?.spec?.clusterIP];
  if (resolver && right && given !== right && (passes(probe, "replica") || !wasAnswered(reply))) {
    return {
      message: `gives its pods a name server that does not resolve Services: its kubelet's clusterDNS is ${given || "empty"}, and the Service kube-dns is at ${right}`,
      evidence: wordsOn(probe, reply),
      fix: `correct clusterDNS in the kubelet's configuration, or bring back the cache that should answer there (\`${machine.inspect}\`)`,
    };
  }
  const words = wordsOn(probe, reply);
  if (wasAnswered(reply) || (reply.code && words.length === 0)) {
    const zones = await settingOf(evidence, "kubernetes");
    return {
      message: `has pods to which DNS answers ${reply.code} for ${name}`,
      evidence: [
        `its kubelet's clusterDomain is ${resolver?.clusterDomain ?? "not known"}`,
        ...(zones ? [zones, ...(await earlierPlugins(evidence))] : []),
        ...(await dnsComplaints(evidence)),
      ],
      fix: `CoreDNS's kubernetes plugin has to serve that domain, and to reach the API: ${EDIT_COREFILE}`,
    };
  }
  const isDirectFine = passes(probe, "replica");
  return {
    message: `has pods that get no answer from DNS over UDP${isDirectFine ? " through the Service kube-dns, though CoreDNS's own pods answer them" : ""}`,
    evidence: [...words, ...(await obstaclesOn(machine)), ...(isDirectFine ? [] : await dnsComplaints(evidence))],
    fix: `look for what blocks UDP port 53 (\`${machine.inspect}\`), at the ports of the Service kube-dns, and ${EDIT_COREFILE}`,
  };
}

export const dnsUnanswered: Diagnosis = {
  id: "dns-unanswered",
  link: "services",
  description:
    "A probe pod cannot resolve a Service that was made just now, or one of CoreDNS's pods does not answer it",
  look: unlessForbidden(
    (evidence) =>
      ofEachProbe(evidence, async (probe, machine) => {
        const follows: Problem["follows"] = ["dns", "services", "a node"];
        const [reply] = failed(probe, "dns");
        if (reply) return { ...(await whyNoName(evidence, probe, machine, reply)), follows };
        const [lost] = failed(probe, "replica");
        if (!lost) return undefined;
        const pod = (await dnsPodsOf(evidence)).find(({ metadata }) => metadata?.name === lost.replica);
        // A drain may have ended it since.
        const now = await evidence
          .get<typeof pod>(`/api/v1/namespaces/kube-system/pods/${lost.replica}`)
          .catch(unlessApiFails);
        if (!pod || !now || now.metadata?.deletionTimestamp) return undefined;
        return {
          message: `has pods for which DNS fails some of the time: ${lost.replica} on ${lost.node} ${wasAnswered(lost) ? `answers ${lost.code}` : "does not answer"}`,
          evidence: [...wordsOn(probe, lost), ...(await complaintsIn(evidence, pod))],
          fix: `look for what blocks UDP port 53 on the way there, or run \`kubectl -n kube-system delete pod ${lost.replica}\``,
          follows,
        };
      }),
    dnsPodsOf,
  ),
};

export const outsideUnresolved: Diagnosis = {
  id: "dns-upstream-down",
  link: "services",
  description: "The cluster's DNS gets no answer for names outside the cluster (a warning)",
  async look(evidence) {
    const { probes } = await probingOf(evidence);
    if (!probes.some((probe) => failed(probe, "outside").length > 0)) return [];
    const forward = await settingOf(evidence, "forward");
    const loops = /\s(127\.|::1\b)/.test(forward ?? "")
      ? ", and a loopback address is the pod itself, so queries loop or are refused"
      : "";
    return [
      {
        severity: "warning",
        message: "pods resolve the cluster's names, but CoreDNS's upstream gives no answer for others",
        evidence: [...(forward ? [forward + loops] : []), ...(await dnsComplaints(evidence))],
        fix: `unless the cluster is meant to be isolated, correct the server that \`forward\` names: ${EDIT_COREFILE}`,
        follows: ["dns", "a node"],
      },
    ];
  },
};
