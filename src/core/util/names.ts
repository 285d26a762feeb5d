import { createHash } from "node:crypto";

export const shortHash = (text: string, length: number): string =>
  createHash("sha256").update(text).digest("hex").slice(0, length);

/** `name` if it fits, else its start and a hash of the whole. Running clusters carry these, so this never changes. */
export const fit = (name: string, limit: number): string =>
  name.length <= limit ? name : `${name.slice(0, limit - 7).replace(/-+$/, "")}-${shortHash(name, 6)}`;

/** As much of a name as a DNS label can hold. */
export function asLabel(name: string, longest = 63): string {
  const letters = name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return letters
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-/, "")
    .slice(0, longest)
    .replace(/-$/, "");
}
