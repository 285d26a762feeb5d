import { parseAllDocuments } from "yaml";

// A launch template of a managed group has its user data as a MIME archive, into which EKS merges its own part.

interface Part {
  type: string;
  body: string;
}

function partsOf(text: string): Part[] {
  const boundary = /^Content-Type: *multipart\/mixed;\s*boundary="?([^"\s]+)/im.exec(text)?.[1];
  if (!boundary) return [{ type: text.startsWith("#!") ? SCRIPT : "no MIME archive", body: text }];
  const pieces = `\n${text.replaceAll("\r\n", "\n")}`.split(`\n--${boundary}`).slice(1);
  return pieces
    .filter((piece) => !piece.startsWith("--"))
    .map((piece) => {
      const [head = "", ...rest] = piece.split("\n\n");
      const body = rest.join("\n\n");
      const type = /^Content-Type: *([^;\s]+)/im.exec(head)?.[1]?.toLowerCase() ?? "text/plain";
      const isEncoded = /^Content-Transfer-Encoding: *base64/im.test(head);
      return { type, body: isEncoded ? Buffer.from(body, "base64").toString() : body };
    });
}

const SCRIPT = "text/x-shellscript";
const NODE_CONFIG = "application/node.eks.aws";

/** Slipway's own user data joins the node, and a second join would undo its labels and taints. */
const JOINS = /\/etc\/eks\/bootstrap\.sh|\bnodeadm +init|eksctl\/bootstrap/;

interface NodeConfig {
  spec?: { cluster?: unknown; kubelet?: { config?: Record<string, unknown>; flags?: unknown } };
}

/** What a pool's fields can say of Amazon Linux's user data, and in words what they cannot. */
export function settingsIn(userData: string) {
  const parts = partsOf(userData).filter(({ body }) => body.trim());
  const [script, ...others] = parts.filter(({ type, body }) => type === SCRIPT && !JOINS.test(body));
  const lost = parts.flatMap((part) => {
    if (part === script || part.type === NODE_CONFIG) return [];
    if (part.type !== SCRIPT) return `a part that is ${part.type}`;
    return others.includes(part) ? "a further script" : "a script that joins the node";
  });
  const config: Record<string, unknown> = {};
  for (const { body } of parts.filter(({ type }) => type === NODE_CONFIG)) {
    for (const document of parseAllDocuments(body)) {
      if (document.errors.length > 0) lost.push("a NodeConfig that is no YAML");
      const given: NodeConfig | null = document.errors.length > 0 ? null : document.toJS();
      const { cluster: _, kubelet, ...rest } = given?.spec ?? {};
      Object.assign(config, kubelet?.config);
      lost.push(...[...Object.keys(rest), ...(kubelet?.flags ? ["kubelet.flags"] : [])].map((key) => `spec.${key}`));
    }
  }
  const { maxPods, ...kubelet } = config;
  return { fields: { maxPods, kubelet, preBootstrap: script && `${script.body.trim()}\n` }, lost };
}
