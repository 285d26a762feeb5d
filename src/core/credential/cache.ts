import { randomUUID } from "node:crypto";
import { lstat, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { makePrivateFolder, stateFolder } from "../util/files.ts";
import { shortHash } from "../util/names.ts";
import type { Audience, Credential, SignInSettings } from "./issuer.ts";

/** A credential with less time left is not used again, since the API's clock may be ahead. */
const MARGIN_MS = 2 * 60_000;

const digestOf = (value: unknown) => shortHash(JSON.stringify(value), 64);

async function contentOf(path: string): Promise<unknown> {
  const found = await stat(path);
  if (found.isDirectory()) return Promise.all((await readdir(path)).map((name) => contentOf(join(path, name))));
  return found.isFile() && readFile(path, "utf8");
}

/** It changes when the user signs out, signs in as someone else, or names other credentials. */
async function callerOf({ variables, paths }: SignInSettings): Promise<string> {
  const environment = Object.entries(process.env).filter(([name]) => variables.test(name));
  const contents = await Promise.all(paths.map((path) => contentOf(path).catch(() => undefined)));
  return digestOf([environment.sort(), contents]);
}

/** A file that someone else could have read or written is not trusted. */
async function read(file: string, caller: string): Promise<Credential | undefined> {
  const { uid, mode } = await lstat(file);
  if (uid !== process.getuid?.() || (mode & 0o077) !== 0) return undefined;
  const kept = JSON.parse(await readFile(file, "utf8"));
  const expires = new Date(kept.credential.expires);
  return kept.caller === caller && expires.getTime() - Date.now() > MARGIN_MS
    ? { ...kept.credential, expires }
    : undefined;
}

/** The file is always a new one, so that it takes neither the mode, the owner nor the link of what was there. */
async function write(file: string, text: string): Promise<void> {
  await makePrivateFolder(dirname(file));
  const draft = `${file}.${randomUUID()}`;
  try {
    await writeFile(draft, text, { mode: 0o600, flag: "wx" });
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

/** The caller's last credential for the cluster while it is good, and else a new one. A broken cache only costs time. */
export async function cached(
  { target, cluster, region, authority }: Audience,
  settings: SignInSettings,
  issue: () => Promise<Credential>,
): Promise<Credential> {
  // Without owners and modes, as on Windows, nothing shows that a file is private.
  if (!process.getuid) return issue();
  // Not in the cache folder, which people share and CI systems upload.
  const file = join(stateFolder(), "credentials", `${digestOf([target, cluster, region, authority])}.json`);
  const caller = await callerOf(settings);
  const kept = await read(file, caller).catch(() => undefined);
  if (kept) return kept;
  const credential = await issue();
  await write(file, JSON.stringify({ caller, credential })).catch(() => {});
  return credential;
}
