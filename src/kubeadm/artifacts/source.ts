import { existsSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { newestPackaged, PACKAGED_VERSIONS, withoutPatch } from "../../core/catalog/versions.ts";
import { caught, failure, SlipwayError } from "../../core/util/error.ts";
import type { Work } from "../../core/util/events.ts";
import { cacheFolder } from "../../core/util/files.ts";
import { readStored, sha256, storeText } from "./files.ts";
import { networkFault } from "./network-fault.ts";
import { originOf, urlOf } from "./origin.ts";
import { ARCHITECTURE, exactVersion, layout, PACKAGED_DEBIAN, readRelease } from "./release.ts";

// A source is "upstream", "packages" or the URL of a mirror. What downloads or builds is loaded only when needed.

export const sourceName = (source: string): string =>
  source === "upstream" || source === "packages" ? source : `mirror-${sha256(source).slice(0, 12)}`;

/** Where the cache keeps what came from a source. Served over HTTP, this folder is a mirror. */
export const sourceFolder = (source: string, architecture = ARCHITECTURE): string =>
  join(cacheFolder(), sourceName(source) + (architecture === ARCHITECTURE ? "" : `-${architecture}`));

const isCached = (source: string, version: string, architecture?: string): boolean =>
  existsSync(join(sourceFolder(source, architecture), layout.release(version)));

/** Why a cluster of this version cannot be had from upstream, unless it is in the cache or upstream answers. */
export async function upstreamFault(asked: string, architecture: string) {
  if (isCached("upstream", (await pinnedIn(sourceFolder("upstream"), asked)) ?? "", architecture)) return undefined;
  const { get, HttpError, textOf } = await import("./http.ts");
  try {
    const url = urlOf(originOf("upstream").release, layout.stable(withoutPatch(asked)));
    await textOf(await get(url, AbortSignal.timeout(5000)));
    return undefined;
  } catch (error) {
    if (error instanceof SlipwayError) throw error;
    return error instanceof HttpError && error.response.status === 404 ? undefined : networkFault(error);
  }
}

/** The patch release for a file's version. A minor version stays at the patch that is in the cache. */
export async function exactVersionOf(source: string, asked: string, work: Work): Promise<string> {
  if (source === "packages") return packagedVersion(asked);
  const known = await pinnedIn(sourceFolder(source), asked);
  if (known) return known;
  const version = await (await import("./download.ts")).newestPatch(originOf(source), asked, work);
  await storeText(join(sourceFolder(source), layout.stable(asked)), version);
  return version;
}

export async function pinnedIn(folder: string, asked: string): Promise<string | undefined> {
  if (asked.split(".").length === 3) return `v${asked}`;
  const file = join(folder, layout.stable(asked));
  return existsSync(file) ? readStored(file, (text) => exactVersion.parse(text.trim())) : undefined;
}

function packagedVersion(asked: string): string {
  const version = newestPackaged(asked);
  if (version) return version;
  throw failure({
    rule: "version-not-packaged",
    path: "version",
    message: `the packages source has no Kubernetes ${asked}`,
    fix: `choose one of ${PACKAGED_VERSIONS.map((each) => each.slice(1)).join(", ")}, or the upstream source`,
  });
}

const missingTools = () => ["mmdebstrap", "micromamba"].filter((tool) => !which.sync(tool, { nothrow: true }));

/** Whether this machine can make a cluster of this version from packages. */
export const canPackage = (asked: string, architecture: string): boolean =>
  architecture === ARCHITECTURE && (isCached("packages", newestPackaged(asked) ?? "") || missingTools().length === 0);

/** Fails, saying what to install, unless this machine can get the release. */
export function requireTools(source: string, version: string, architecture = ARCHITECTURE): void {
  if (source !== "packages" || canPackage(version.slice(1), architecture)) return;
  const other = "use upstream or a mirror as artifacts.source";
  const isFit = process.platform === "linux" && architecture === ARCHITECTURE;
  throw failure({
    rule: "packages-tools-missing",
    path: "artifacts.source",
    message: isFit
      ? `the packages source needs ${missingTools().join(" and ")}, which this machine lacks`
      : `the packages source needs Slipway to run on Linux on ${architecture}, as the nodes do`,
    fix: isFit ? `install Debian's mmdebstrap and debian-archive-keyring, and micromamba; or ${other}` : other,
  });
}

/** What an earlier Slipway made from packages has containerd 1.7. It still serves where it cannot be made again. */
const isOutdated = async (source: string, version: string) =>
  source === "packages" &&
  (await readRelease(sourceFolder(source), version)).base !== PACKAGED_DEBIAN &&
  missingTools().length === 0;

/** Fills the cache, if need be, and returns the folder. */
export async function obtainRelease(source: string, version: string, work: Work, architecture?: string) {
  const folder = sourceFolder(source, architecture);
  const download = async () =>
    (await import("./download.ts")).downloadRelease(originOf(source), version, folder, work, architecture);
  if (isCached(source, version, architecture) && !(await isOutdated(source, version))) {
    // An earlier release of Slipway fetched no enforcer. Without the source, the cluster does without it too.
    const isWhole = source === "packages" || (await readRelease(folder, version)).images.enforcer;
    if (!isWhole) await download().catch(caught(SlipwayError));
  } else if (source === "packages") await (await import("./packages.ts")).buildRelease(version, folder, work);
  else await download();
  return folder;
}
