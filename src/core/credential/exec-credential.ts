import { issuerFor } from "../../providers/issuers.ts";
import type { Options } from "../lifecycle/operation.ts";
import { asking } from "../util/asking.ts";
import { failure } from "../util/error.ts";
import { abortable } from "../util/scope.ts";
import { cached } from "./cache.ts";
import { type Audience, EXEC_API_VERSION } from "./issuer.ts";

interface CredentialOptions extends Pick<Options, "signal" | "askForCode"> {
  /** Keeps a credential that takes a call to the cloud in a private file, and gives it again while it is good. */
  cache?: boolean;
}

/** What kubectl asks of the exec plugin of a cloud cluster. It needs no cluster file. */
export async function execCredential(
  audience: Audience,
  { signal = new AbortController().signal, askForCode, cache }: CredentialOptions = {},
) {
  const issuer = issuerFor(audience.target);
  if (!issuer) {
    throw failure({
      rule: "no-credential",
      message: `a cluster on ${audience.target} needs no token`,
      fix: "use `slipway kubeconfig`",
    });
  }
  const issue = () => asking(askForCode, () => abortable(signal, () => issuer.issue(audience)));
  const settings = cache && issuer.settings?.();
  const { expires, ...credential } = await (settings ? cached(audience, settings, issue) : issue());
  const status = { ...credential, expirationTimestamp: expires.toISOString().replace(/\.\d+/, "") };
  return { apiVersion: EXEC_API_VERSION, kind: "ExecCredential", status };
}
