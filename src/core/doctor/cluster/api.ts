import { isForbidden, KubeError } from "../../kube/api.ts";
import { caught } from "../../util/error.ts";
import { hasBooted } from "../boot.ts";
import type { Diagnosis, Evidence } from "../diagnosis.ts";
import { insideEach, replyIn } from "../inside.ts";

// One request, which a node makes to the API as its kubelet would.

/** curl's exit statuses for a certificate that fails verification, and for a CA file that is none. */
export const UNTRUSTED = [60, 77];

export function apiProbeIn(lines: string[]) {
  const { status, exit, said } = replyIn(lines);
  const server = said.find((line) => line.startsWith("server "))?.slice("server ".length);
  const words = said.filter((line) => line.startsWith("curl:"));
  return { status, exit, server, words, withToken: said.includes("with token") };
}

/** Until they have, the API comes and goes, and the published token may be an old one. */
export const controlPlanesBooted = async ({ machines }: Evidence) =>
  (await Promise.all(machines.filter(({ controlPlane }) => controlPlane).map(hasBooted))).every(Boolean);

export const apiUnreachable: Diagnosis = {
  id: "api-unreachable",
  link: "api",
  description: "This machine does not get through to the API: DNS, the connection, TLS or authorisation fails",
  async look({ nodes, apiFixes, namespace }) {
    const error = await nodes().then(() => undefined, caught(KubeError));
    if (!error) return [];
    // The API has answered, and knows who is asking. What they may not see is reported as such.
    if (namespace && isForbidden(error) && !error.message.includes("system:anonymous")) return [];
    // With no link at fault, the way there is fine, and the API is not yet or no longer behind it.
    const fix = error.link
      ? apiFixes[error.link]
      : "run `slipway apply`, which waits for the control plane and names what holds it up";
    return [{ message: error.message, fix, breaks: ["api"], follows: ["a control plane", "api"] }];
  },
};

export const apiBlocked: Diagnosis = {
  id: "api-blocked",
  link: "reach",
  needs: "a shell",
  description: "A node's own request to the API gets no answer",
  look: (evidence) =>
    insideEach(evidence.running, async (inside, machine) => {
      const { status, exit, server, words } = apiProbeIn(inside("knock"));
      if (!server || status > 0 || UNTRUSTED.includes(exit)) return undefined;
      const settled = await controlPlanesBooted(evidence);
      return {
        message: `cannot reach the API at ${server}`,
        evidence: [...words, ...inside("firewall").slice(0, 4)],
        fix: `look for what is in the way with \`ip route\` and \`nft list ruleset\` on the node (\`${machine.inspect}\`), and in the host's firewall`,
        starting: !settled,
        // A busy machine lets a request time out. It does not refuse one.
        lasting: exit === 7,
        follows: ["api"],
      };
    }),
};
