import { posix } from "node:path";
import { withoutSecrets } from "../../core/util/secrets.ts";
import { shellWord } from "../../kubeadm/bootstrap/shell.ts";

// What hooks, file assets and scripts have in common once they are part of a `preBootstrap`.

const CERTIFICATES = /-----BEGIN CERTIFICATE-----[\w\s+/=]*-----END CERTIFICATE-----/g;

export const isOnlyCertificates = (text: string): boolean => text.replace(CERTIFICATES, "").trim() === "";

/** kOps keeps hooks and file assets in its state store, and more people can read user data than that. */
export function looksSecret(text: string): boolean {
  const rest = text.replace(CERTIFICATES, "");
  return withoutSecrets(rest) !== rest;
}

export const IN_USER_DATA = [
  "have a preBootstrap fetch it, as from Secrets Manager",
  "it seems to hold a secret, which would be readable in the nodes' user data",
] as const;

export const FOR_DEBIAN = /^[^#\n]*\b(apt|apt-get|dpkg|snap)\s/m;

export const NOT_ON_DEBIAN = [
  "write one script for Amazon Linux 2023 in controlPlane.preBootstrap",
  "it uses Debian's package tools, and control planes run Amazon Linux 2023",
] as const;

/** Commands that write the text as it is. */
export function writing(path: string, text: string, mode: string): string {
  const [folder, file] = [posix.dirname(path), path].map(shellWord);
  return `mkdir -p ${folder}\nprintf %s ${shellWord(text)} >${file}\nchmod ${mode} ${file}\n`;
}
