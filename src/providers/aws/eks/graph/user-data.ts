import { stringify as toToml } from "smol-toml";
import { stringify as toYaml } from "yaml";
import { withAllThresholds } from "../../../../core/catalog/kubelet.ts";
import type { Input } from "../../../../core/engine/resource.ts";
import { bootRecord } from "../../../../core/kube/labels-and-taints.ts";
import { POOL_LABEL } from "../../../../core/kube/nodes.ts";
import type { KubeletSettings, Taint } from "../../../../core/spec/spec.ts";
import { nthAddress } from "../../../../core/util/cidr.ts";
import { shortHash } from "../../../../core/util/names.ts";
import { MOST_USER_DATA_BYTES } from "../../checks/machines.ts";
import type { EksSpec } from "../fields.ts";
import { bottlerocketKubelet } from "./bottlerocket-kubelet.ts";
import { drainService, GRACEFUL_SHUTDOWN } from "./drain.ts";
import { type EksPool, joinsByItself } from "./facts.ts";

/** What exists only once the control plane does. Neither holds a character that any format here would escape. */
export interface Endpoint {
  server: Input<string>;
  certificateAuthority: Input<string>;
}

type PowerShellStep = { title: string; lines: string[] };

/** What an export adds to user data: on Amazon Linux, on Bottlerocket, and around the steps of Windows. */
interface Additions {
  firstScript?: string;
  drainScript?: string;
  settings?: object;
  powerShell?(steps: PowerShellStep[]): string[];
}

/** Is asked for each pool that EKS does not manage, with the names of its group and its role. */
export type BootHook = (group: string, role: Input<string>) => Additions;

/** A pool's user data, as pieces of one text. Empty where EKS's own is all that a node needs. */
export function nodeUserData(spec: EksSpec, pool: EksPool, endpoint: Endpoint, more: Additions = {}): Input<string>[] {
  return written(spec, pool, endpoint, {
    ...more,
    drainScript: drainsItself(spec, pool) ? drainService(spec) : undefined,
  });
}

/** What a cluster's endpoint takes at most. */
const LONGEST_ENDPOINT: Endpoint = { server: "s".repeat(80), certificateAuthority: "c".repeat(1480) };

/** Without what is added only where there is room. */
export const leastUserDataBytes = (spec: EksSpec, pool: EksPool): number =>
  Buffer.byteLength(written(spec, pool, LONGEST_ENDPOINT, {}).join(""));

/** With room for what an export adds. */
const DRAIN_BYTES = 4096;

/** A pool whose own script leaves no room for the service goes without. */
export const drainsItself = (spec: EksSpec, pool: EksPool): boolean =>
  !pool.managed && pool.os === "al2023" && leastUserDataBytes(spec, pool) + DRAIN_BYTES <= MOST_USER_DATA_BYTES;

function written(spec: EksSpec, pool: EksPool, endpoint: Endpoint, more: Additions): Input<string>[] {
  // No script can hold its own hash, so none can be mistaken for these.
  const unique = shortHash(pool.preBootstrap ?? "", 16);
  const holes = { server: `${unique}:server`, certificateAuthority: `${unique}:certificateAuthority` };
  const join: Join = {
    ...holes,
    name: spec.name,
    serviceCidr: spec.network.serviceCidr,
    dnsAddress: nthAddress(spec.network.serviceCidr, 10),
    labels: { ...pool.labels, [POOL_LABEL]: pool.name, ...(!pool.managed && bootRecord(pool)) },
    taints: pool.taints,
  };
  const node = { ...pool, join: joinsByItself(pool) ? join : undefined, ssh: spec.access.ssh !== undefined, unique };
  return WRITERS[pool.os](node, more)
    .split(new RegExp(`${unique}:(server|certificateAuthority)`))
    .map((piece, index) => (index % 2 === 1 ? endpoint[piece as keyof Endpoint] : piece));
}

interface Join {
  name: string;
  server: string;
  certificateAuthority: string;
  serviceCidr: string;
  dnsAddress: string;
  labels: Record<string, string>;
  taints: Taint[];
}

interface NodeSettings {
  join?: Join;
  maxPods?: number;
  kubelet?: KubeletSettings;
  preBootstrap?: string;
  managed: boolean;
  ssh: boolean;
  unique: string;
}

const base64 = (text: string) => Buffer.from(text).toString("base64");

function kubeletFlags({ labels, taints }: Join): string[] {
  const spelt = taints.map(({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`);
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  return [
    `--node-labels=${pairs.join(",")}`,
    ...(spelt.length > 0 ? [`--register-with-taints=${spelt.join(",")}`] : []),
  ];
}

function scriptPart(text: string): string {
  const script = text.startsWith("#!") ? text : `#!/bin/bash -e\n${text}`;
  const type = 'Content-Type: text/x-shellscript; charset="utf-8"';
  // Mail parsers keep only plain ASCII lines as they are, and in an export CloudFormation would fill in {{resolve:...}}.
  if (/^[\t\n -~]*$/.test(script) && !script.includes("{{resolve:")) return `${type}\n\n${script}`;
  return `${type}\nContent-Transfer-Encoding: base64\n\n${base64(script).replace(/.{76}/g, "$&\n")}`;
}

/** Those that nodeadm sets. */
const EVICTION_HARD = { "memory.available": "100Mi", "nodefs.available": "10%", "nodefs.inodesFree": "5%" };

function al2023(
  { join, maxPods, kubelet, preBootstrap, unique }: NodeSettings,
  { firstScript, drainScript }: Additions,
): string {
  const tuned = (maxPods || kubelet) && { maxPods, ...withAllThresholds(kubelet, EVICTION_HARD) };
  const spec = {
    cluster: join && {
      name: join.name,
      apiServerEndpoint: join.server,
      certificateAuthority: join.certificateAuthority,
      cidr: join.serviceCidr,
    },
    kubelet: { config: tuned, flags: join && kubeletFlags(join) },
  };
  const config = toYaml(
    { apiVersion: "node.eks.aws/v1alpha1", kind: "NodeConfig", spec },
    { defaultStringType: "QUOTE_DOUBLE", defaultKeyType: "PLAIN", doubleQuotedAsJSON: true, lineWidth: 0 },
  );
  const parts = [
    ...(firstScript ? [`Content-Type: text/x-shellscript\n\n${firstScript}`] : []),
    ...(drainScript ? [scriptPart(drainScript)] : []),
    ...(preBootstrap ? [scriptPart(preBootstrap)] : []),
    ...(join || tuned ? [`Content-Type: application/node.eks.aws\n\n${config}`] : []),
  ];
  if (parts.length === 0) return "";
  const head = `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="${unique}"\n`;
  return `${[head, ...parts].join(`\n--${unique}\n`)}\n--${unique}--\n`;
}

function bottlerocket({ join, maxPods, kubelet, managed, ssh }: NodeSettings, more: Additions): string {
  const taints = new Map<string, string[]>();
  for (const { key, value = "", effect } of join?.taints ?? [])
    taints.set(key, [...(taints.get(key) ?? []), `${value}:${effect}`]);
  const kubernetes = {
    ...(join && {
      "cluster-name": join.name,
      "api-server": join.server,
      "cluster-certificate": join.certificateAuthority,
      "cluster-dns-ip": join.dnsAddress,
      "node-labels": join.labels,
    }),
    ...(taints.size > 0 && { "node-taints": Object.fromEntries(taints) }),
    // The two periods must suit each other, so a file that gives one gets neither of ours.
    ...(!managed && !kubelet?.shutdownGracePeriod && GRACEFUL_SHUTDOWN),
    ...(maxPods && { "max-pods": maxPods }),
    ...bottlerocketKubelet(kubelet),
  };
  // The SSH server runs in the admin container.
  const settings = {
    ...((join || maxPods || kubelet) && { kubernetes }),
    ...(ssh && { "host-containers": { admin: { enabled: true } } }),
    ...more.settings,
  };
  return Object.keys(settings).length > 0 ? toToml({ settings }) : "";
}

/** Encoded, a script cannot end the surrounding tag. As a file of its own, its `exit` does not skip the join. */
const powerShellScript = (text: string) => [
  "$script = Join-Path $env:ProgramData 'slipway-pre-bootstrap.ps1'",
  // Windows PowerShell reads a file as UTF-8 only after a byte order mark.
  `[IO.File]::WriteAllBytes($script, [Convert]::FromBase64String('${base64(`\uFEFF${text}`)}'))`,
  "& $script",
];

function windows({ join, maxPods, preBootstrap }: NodeSettings, more: Additions): string {
  const steps = preBootstrap ? [{ title: "preBootstrap", lines: powerShellScript(preBootstrap) }] : [];
  if (join) {
    const parameters = Object.entries({
      EKSClusterName: join.name,
      APIServerEndpoint: join.server,
      Base64ClusterCA: join.certificateAuthority,
      ServiceCIDR: join.serviceCidr,
      DNSClusterIP: join.dnsAddress,
      KubeletExtraArgs: [...kubeletFlags(join), ...(maxPods ? [`--max-pods=${maxPods}`] : [])].join(" "),
    }).map(([name, value]) => `-${name} '${value.replaceAll("'", "''")}'`);
    const title = "Start-EKSBootstrap.ps1";
    steps.push({ title, lines: [`& "$env:ProgramFiles\\Amazon\\EKS\\${title}" ${parameters.join(" ")}`] });
  }
  const lines = more.powerShell?.(steps) ?? steps.flatMap((step) => step.lines);
  return lines.length > 0 ? ["<powershell>", ...lines, "</powershell>\n"].join("\n") : "";
}

const WRITERS = { al2023, bottlerocket, windows };
