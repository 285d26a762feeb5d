import { basename, resolve, sep } from "node:path";
import { execa } from "execa";
import { EXEC_API_VERSION } from "../credential/issuer.ts";
import { reported } from "../util/events.ts";
import { withoutSecrets } from "../util/secrets.ts";
import { KubeError } from "./api.ts";
import { badContext, type KubeContext } from "./context.ts";

/** The `status` of an ExecCredential. Certificate and key are PEM. */
interface Credential {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

export interface SignInOptions {
  /** There is a terminal, which the plugin may use to ask for a code. */
  interactive?: boolean;
}

const API_VERSIONS = [EXEC_API_VERSION, `${EXEC_API_VERSION}beta1`];
/** Time enough to sign in with a browser. */
const UNATTENDED_MS = 120_000;

function parsed(output: string) {
  try {
    return JSON.parse(output) ?? {};
  } catch {
    return {};
  }
}

/** Runs the context's plugin when it is first asked, and again once what that gave has expired. */
export function execPlugin(
  { name, cluster, user: { exec, folder } }: KubeContext,
  certificateAuthority: string,
  signal: AbortSignal,
  options: SignInOptions,
): () => Promise<Credential> {
  if (!exec || !API_VERSIONS.includes(exec.apiVersion)) {
    const fix = "write the kubeconfig again with a newer version of the tool that wrote it";
    throw badContext(name, `its plugin speaks ${exec?.apiVersion}, which kubectl has dropped too`, fix);
  }
  const { apiVersion, command, interactiveMode, installHint } = exec;
  const interactive = options.interactive === true && interactiveMode !== "Never";
  const about = exec.provideClusterInfo && {
    server: cluster.server,
    "tls-server-name": cluster["tls-server-name"] || undefined,
    "insecure-skip-tls-verify": cluster["insecure-skip-tls-verify"] || undefined,
    "certificate-authority-data": certificateAuthority || undefined,
    "proxy-url": cluster["proxy-url"] || undefined,
    config: cluster.extensions?.find((each) => each.name === "client.authentication.k8s.io/exec")?.extension,
  };
  const info = { apiVersion, kind: "ExecCredential", spec: { interactive, ...(about && { cluster: about }) } };
  const variables = (exec.env ?? []).map((each) => [each.name, each.value ?? ""]);
  const env = { ...Object.fromEntries(variables), KUBERNETES_EXEC_INFO: JSON.stringify(info) };
  const args = exec.args ?? [];
  const failed = (what: string) =>
    new KubeError(withoutSecrets(`the context's plugin ${basename(command)} ${what}`), 401, "authorisation");

  async function run(): Promise<Credential> {
    if (interactiveMode === "Always" && !interactive) throw failed("needs a terminal, and there is none");
    const start = async () =>
      execa(command.includes(sep) ? resolve(folder, command) : command, args, {
        env,
        stdin: interactive ? "inherit" : "ignore",
        stderr: options.interactive ? "inherit" : "pipe",
        timeout: options.interactive ? undefined : UNATTENDED_MS,
        cancelSignal: signal,
        reject: false,
      });
    // Its arguments may hold a client's secret, and its output holds the token, so neither is ever shown.
    const result = await reported(
      { to: "program", request: () => command, answer: ({ exitCode }) => ({ outcome: `exit ${exitCode}` }) },
      start,
    );
    signal.throwIfAborted();
    if (result.code === "ENOENT") throw failed(`is not installed${installHint ? `: ${installHint.trim()}` : ""}`);
    if (result.failed) {
      const how = result.timedOut
        ? `hangs for ${UNATTENDED_MS / 1000} s`
        : `fails (${result.code ?? `exit status ${result.exitCode}`})`;
      throw failed([how, ...(result.stderr ?? "").trim().split("\n").filter(Boolean).slice(-3)].join(": "));
    }
    const answer = parsed(result.stdout);
    const status: Credential = answer.status ?? {};
    if (answer.apiVersion !== apiVersion) throw failed(`prints no ExecCredential of ${apiVersion}`);
    if (!status.token && !(status.clientCertificateData && status.clientKeyData)) {
      throw failed("gives neither a token nor a certificate with its key");
    }
    return status;
  }

  let latest: Promise<Credential> | undefined;
  return async () => {
    latest ??= run();
    const held = latest;
    const { expirationTimestamp = "" } = await held;
    // Of many requests that find it expired, one runs the plugin.
    if (Date.parse(expirationTimestamp) <= Date.now() && latest === held) latest = run();
    return latest;
  };
}
