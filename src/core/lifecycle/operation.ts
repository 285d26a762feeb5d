import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { definitionOf } from "../../providers/index.ts";
import { requireIgnorable } from "../checks/ignore.ts";
import { checkOffline } from "../checks/index.ts";
import type { Driver } from "../driver.ts";
import { acquireLock } from "../engine/lock.ts";
import { kubernetesFilesOf, unlimitedAnonymous } from "../spec/kubernetes-files.ts";
import type { ClusterFile } from "../spec/load.ts";
import { artifactSourceProblem } from "../spec/schema.ts";
import { isPublicKey, type Locator, type Spec } from "../spec/spec.ts";
import { type Ask, asking } from "../util/asking.ts";
import { type Finding, hasErrors, messageOf, SlipwayError } from "../util/error.ts";
import { hearingCalls, type Run, type SlipwayEvent } from "../util/events.ts";
import { withHome } from "../util/files.ts";
import { abortable } from "../util/scope.ts";
import { isUrl } from "../util/urls.ts";
import { withOrigin } from "./ownership.ts";

/** A path in the file starts from the file's folder, wherever the command runs. */
const pathIn = (file: ClusterFile, path: string) => resolve(dirname(file.path), withHome(path));

function withAddonPaths(spec: Spec, file: ClusterFile): Spec {
  const isRemote = (text: string) => isUrl(text) || /^oci:\/\//i.test(text);
  // As Helm reads it, `stable/app` is a folder if there is one, and else a chart of a repository that the user added.
  const isName = (chart: string) => /^\w[\w.-]*\/[\w-]+$/.test(chart) && !existsSync(pathIn(file, chart));
  const addons = spec.addons.map((addon) => {
    if (addon.kind === "manifest" && !isRemote(addon.manifest))
      return { ...addon, manifest: pathIn(file, addon.manifest) };
    if (addon.kind !== "chart" || addon.repo || isRemote(addon.chart) || isName(addon.chart)) return addon;
    return { ...addon, chart: pathIn(file, addon.chart) };
  });
  return { ...spec, addons };
}

function withKeyPath(spec: Spec, file: ClusterFile): Spec {
  const { access } = spec;
  if (!access?.ssh || isPublicKey(access.ssh.publicKey)) return spec;
  return { ...spec, access: { ...access, ssh: { ...access.ssh, publicKey: pathIn(file, access.ssh.publicKey) } } };
}

export interface Options {
  onEvent?(event: SlipwayEvent): void;
  /** Stops the operation: no call starts, writes under way get 5 s, and it rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Also send a `call` event for each request to a cloud, to Kubernetes or to a program. */
  verbose?: boolean;
  /** Asks the user for a one-time code, where the credentials need one. */
  askForCode?: Ask;
}

export interface CheckOptions extends Options {
  /** Checks of the account whose errors count as warnings. Any other rule is refused. */
  ignore?: readonly string[];
}

/** Runs an operation on a file. Findings that name a field leave it with their place in that file. */
export async function operate<T>(
  file: Pick<ClusterFile, "locate"> & Partial<Pick<ClusterFile, "spec">>,
  options: CheckOptions & { ignoreRemovedApis?: boolean },
  body: (run: Run) => Promise<T>,
): Promise<T> {
  const { onEvent, ignore, signal = new AbortController().signal } = options;
  const emit = (event: SlipwayEvent) =>
    onEvent?.(event.type === "warning" ? { ...event, finding: file.locate(event.finding) } : event);
  try {
    signal.throwIfAborted();
    if (ignore && file.spec) await requireIgnorable(file.spec, ignore);
    const ignored = options.ignoreRemovedApis ? [...(ignore ?? []), "removed-api"] : ignore;
    const start = () => abortable(signal, () => body({ emit, signal, ignore: ignored }));
    const result = await asking(options.askForCode, () => (options.verbose ? hearingCalls(emit, start) : start()));
    // A read that was cut may have been taken for one that found nothing.
    signal.throwIfAborted();
    return result;
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof SlipwayError)) throw error;
    throw new SlipwayError(
      error.findings.map((finding) => file.locate(finding)),
      { cause: error.cause },
    );
  }
}

/** Throws if there are errors among the findings, and otherwise reports them as warnings. */
export function reportFindings(findings: readonly Finding[], run: Run): void {
  if (hasErrors(findings)) throw new SlipwayError(findings);
  for (const finding of findings) run.emit({ type: "warning", finding });
}

/** The spec of a file that passes its offline checks, with the environment's say in it. */
export function checkedSpec(file: ClusterFile, run: Run): Spec {
  let spec: Spec | undefined = file.spec;
  const source = process.env.SLIPWAY_ARTIFACTS;
  // The nodes of a managed cluster take no source, so none is wrong for them.
  const problem = source && artifactSourceProblem(source, spec && "artifacts" in spec ? spec.target : undefined);
  if (source && !problem && spec && "artifacts" in spec) spec = { ...spec, artifacts: { source } };
  const findings = checkOffline({ ...file, spec: spec as ClusterFile["spec"] });
  if (problem) findings.push({ ...problem, severity: "error", message: `SLIPWAY_ARTIFACTS: ${problem.message}` });
  reportFindings(findings, run);
  spec = definitionOf(spec as Spec).withPaths?.(spec as Spec, (path) => pathIn(file, path)) ?? spec;
  const kubernetesFiles = kubernetesFilesOf(spec as Spec, file.path);
  const whole = { ...(spec as Spec), ...(kubernetesFiles && { kubernetesFiles }) };
  reportFindings(unlimitedAnonymous(whole), run);
  return withOrigin(withAddonPaths(withKeyPath(whole, file), file), file);
}

/** For what only has to find the cluster, which works on a file that no longer passes its checks. */
export function locatorOf(file: ClusterFile): Locator {
  if (file.locator) return file.locator;
  throw new SlipwayError(file.findings);
}

/** Runs `body` as the cluster's one writer. It says through `keepLease` whether a cluster may be left to keep a lease for. */
export async function locked<T>(
  driver: Driver,
  command: string,
  outer: Run,
  body: (run: Run, keepLease: (something: boolean) => void) => Promise<T>,
): Promise<T> {
  const lock = await acquireLock(driver.leases, command);
  let erase = false;
  try {
    const run = { ...outer, signal: AbortSignal.any([outer.signal, lock.lost]) };
    const result = await lock.guard(() =>
      body(run, (something) => {
        erase = !something;
      }),
    );
    lock.check();
    return result;
  } catch (error) {
    lock.check();
    throw error;
  } finally {
    // What happened to the cluster matters more than this, and the lease ends by itself.
    await lock
      .release({ erase })
      .catch((error) => outer.emit({ type: "notice", message: `The lock was not released: ${messageOf(error)}` }));
  }
}
