import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Credentials } from "@aws-sdk/client-sts";
import { inheritOwner, makePrivateFolder } from "../../../core/util/files.ts";

// An MFA code works once, and kubectl starts Slipway anew for every command. So a session that took a code is kept
// where and as the AWS CLI keeps its own, and one code serves both.

type Request = Record<string, string | number | undefined>;

/** The name is a digest of the request, as Python writes JSON. */
function fileOf(request: Request): string {
  const members = Object.keys(request)
    .sort()
    .flatMap((name) => (request[name] === undefined ? [] : `"${name}": ${JSON.stringify(request[name])}`));
  const digest = createHash("sha1")
    .update(`{${members.join(", ")}}`)
    .digest("hex");
  return join(homedir(), ".aws", "cli", "cache", `${digest}.json`);
}

/** For a home folder that cannot be written. */
const unsaved = new Map<string, string>();

/** The session for this request, if there is one with more than `marginMs` left. */
export async function cachedSession(request: Request, marginMs: number): Promise<Credentials | undefined> {
  const file = fileOf(request);
  try {
    const { Credentials: session } = JSON.parse(unsaved.get(file) ?? (await readFile(file, "utf8")));
    const Expiration = new Date(session.Expiration.replace(/UTC$/, "Z"));
    return Expiration.getTime() - Date.now() > marginMs ? { ...session, Expiration } : undefined;
  } catch {
    return undefined;
  }
}

export async function cacheSession(request: Request, session: Credentials): Promise<void> {
  const [file, text] = [fileOf(request), JSON.stringify({ Credentials: session })];
  try {
    await makePrivateFolder(dirname(file));
    const { default: writeFileAtomic } = await import("write-file-atomic");
    await writeFileAtomic(file, text, { mode: 0o600 });
    await inheritOwner(file);
    unsaved.delete(file);
  } catch {
    unsaved.set(file, text);
  }
}
