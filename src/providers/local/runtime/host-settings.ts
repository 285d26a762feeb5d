import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import type { Finding } from "../../../core/util/error.ts";
import { checkedProxy } from "../../../core/util/proxy.ts";
import type { NodeFile } from "../../../kubeadm/bootstrap/cloud-config.ts";
import type { LocalFacts } from "../graph/facts.ts";
import type { Runtime } from "./runtime.ts";

// What nodes need to pull images where this machine does: its proxy, and the CAs that it trusts beyond the usual ones.

const variable = (name: string) => process.env[name] || process.env[name.toUpperCase()] || "";
const isLoopback = ({ hostname }: URL) => /^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname);

const hostProxies = () =>
  ["http_proxy", "https_proxy"].filter(variable).map((name) => [name, new URL(checkedProxy(variable(name)))] as const);

/** A runtime in a virtual machine has a name for this machine's loopback. On Linux no container can reach it. */
function forNodes({ program }: Runtime, proxy: URL): string | undefined {
  if (!isLoopback(proxy)) return proxy.href;
  const hostname = program === "docker" ? "host.docker.internal" : "host.containers.internal";
  return process.platform === "linux" ? undefined : Object.assign(proxy, { hostname }).href;
}

export function proxyFindings(runtime: Runtime): Finding[] {
  const [name] = hostProxies().findLast(([, proxy]) => !forNodes(runtime, proxy)) ?? [];
  if (!name) return [];
  const message = `${name.toUpperCase()} is on this machine's loopback, which nodes cannot reach, so they pull without a proxy`;
  const fix = "let the proxy listen on an address of this machine that containers reach, and name that";
  return [{ rule: "proxy-on-loopback", severity: "warning", message, fix }];
}

/** As both systemd and bash read it. No URL has a quote or a space left in it. */
function proxySettings(runtime: Runtime, { subnet, podCidr, serviceCidr }: LocalFacts): string {
  const proxies = hostProxies().map(([name, proxy]) => [name, forNodes(runtime, proxy)?.replaceAll("'", "%27")]);
  const given = proxies.filter(([, url]) => url);
  if (given.length === 0) return "";
  const theirs: string[] = variable("no_proxy").match(/[^\s,']+/g) ?? [];
  // A lone "*" is understood by all programs, but not by all within a list.
  if (theirs.includes("*")) return "";
  const direct = [...theirs, "localhost", "127.0.0.1", subnet, podCidr, serviceCidr, ".svc", ".cluster.local"];
  return [...given, ["no_proxy", direct.join(",")]]
    .flatMap(([name = "", value]) => [name, name.toUpperCase()].map((spelt) => `${spelt}='${value}'\n`))
    .join("");
}

/** Where Debian, Fedora and Arch keep the CAs that an administrator has added. */
const ADDED_CAS = [
  "/usr/local/share/ca-certificates",
  "/etc/pki/ca-trust/source/anchors",
  "/etc/ca-certificates/trust-source/anchors",
];

/** Most of these places do not exist on any one machine. */
function orNone<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** Only certificates are taken, since such a file may hold a key as well. */
function extraAuthorities(): string {
  const named = [process.env.NODE_EXTRA_CA_CERTS, process.env.SSL_CERT_FILE].flatMap((path) => path || []);
  const added = ADDED_CAS.flatMap((folder) =>
    orNone(() => readdirSync(folder, { recursive: true }).map((name) => join(folder, `${name}`))),
  );
  const blocks = [...named, ...added].flatMap((path) =>
    orNone(() => readFileSync(path, "utf8").match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []),
  );
  const bare = (pem: string) => pem.replace(/\s/g, "");
  const usual = new Set(rootCertificates.map(bare));
  return [...new Set(blocks.filter((pem) => !usual.has(bare(pem))))].map((pem) => `${pem}\n`).join("");
}

/** They are copied into a node, since a proxy's URL may hold a password. Empty ones undo what an earlier start left. */
export const hostFiles = (runtime: Runtime, facts: LocalFacts): NodeFile[] => [
  { path: "/etc/slipway/host/proxy.env", content: proxySettings(runtime, facts) },
  { path: "/etc/slipway/host/authorities.pem", content: extraAuthorities() },
];

export const hasProxy = (): boolean => hostProxies().length > 0;
