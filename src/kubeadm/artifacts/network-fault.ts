import { messageOf } from "../../core/util/error.ts";
import { redact } from "../../core/util/urls.ts";

const UNTRUSTED = /^(UNABLE_TO_(GET_ISSUER_CERT|VERIFY_LEAF)|SELF_SIGNED_CERT|DEPTH_ZERO_SELF_SIGNED|CERT_UNTRUSTED)/;

const chainOf = (error: unknown): unknown[] =>
  Object(error).cause ? [error, ...chainOf(Object(error).cause)] : [error];

/** Why a request failed. `fix` is there if the fault lies on this machine's side, where trying again would not help. */
export function networkFault(error: unknown): { reason: string; fix?: string } {
  // `fetch` only says that it failed, and keeps the reason in a cause.
  const root = error instanceof TypeError ? chainOf(error).at(-1) : error;
  const code = `${Object(root).code ?? ""}`;
  const reason = redact(messageOf(root) || code);
  if (UNTRUSTED.test(code)) {
    return {
      reason: `its certificate is not trusted (${reason}), as happens behind a proxy that inspects TLS`,
      fix: "set NODE_EXTRA_CA_CERTS to a PEM file with that proxy's CA, which local nodes then trust as well",
    };
  }
  if (/^(CERT_(HAS_EXPIRED|NOT_YET_VALID)|ERR_TLS_CERT_ALTNAME)/.test(code)) {
    const fix = "check this machine's clock, and whether the network wants you to sign in first";
    return { reason: `its certificate is not valid (${reason})`, fix };
  }
  if (/^407 |Proxy response \(407\)/.test(reason)) {
    const fix = "write HTTPS_PROXY as http://USER:PASSWORD@HOST:PORT";
    return { reason: "the proxy asks for a user and a password (407)", fix };
  }
  return { reason };
}
