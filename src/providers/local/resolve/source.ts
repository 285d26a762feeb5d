import { DEFAULT_VERSION } from "../../../core/catalog/versions.ts";
import { failure, SlipwayError } from "../../../core/util/error.ts";
import { quietly, type Run } from "../../../core/util/events.ts";
import { canPackage, exactVersionOf, upstreamFault } from "../../../kubeadm/artifacts/source.ts";
import { DEFAULT_LOCAL_VERSION } from "../catalog/versions.ts";
import type { LocalSpec } from "../fields.ts";
import type { Runtime } from "../runtime/runtime.ts";

/** Where a new cluster's Kubernetes comes from, and its exact version. */
export async function sourceAndVersion({ architecture }: Runtime, spec: LocalSpec, run: Run) {
  const asked = spec.version ?? DEFAULT_LOCAL_VERSION;
  const source = spec.artifacts.source ?? (await defaultSource(asked, architecture, run));
  const exact = (version: string) => exactVersionOf(source, version, quietly(run));
  if (spec.version || !spec.rehearsal) return { source, version: await exact(asked) };
  const ofTheCloud = spec.rehearsal.version ?? DEFAULT_VERSION;
  try {
    return { source, version: await exact(ofTheCloud) };
  } catch (error) {
    if (!(error instanceof SlipwayError) || run.signal.aborted) throw error;
    const version = await exact(asked);
    const message = `The rehearsal runs ${asked}, where ${spec.rehearsal.of} would run ${ofTheCloud}: ${error.message}.`;
    run.emit({ type: "notice", message });
    return { source, version };
  }
}

async function defaultSource(asked: string, architecture: string, run: Run): Promise<string> {
  const fault = await upstreamFault(asked, architecture);
  if (!fault) return "upstream";
  const finding = { rule: "upstream-unreachable", path: "artifacts.source" };
  const message = `Upstream is out of reach: dl.k8s.io: ${fault.reason}`;
  const fix = fault.fix ?? "check the network and HTTPS_PROXY, or name a mirror as artifacts.source";
  if (fault.fix || !canPackage(asked, architecture)) throw failure({ ...finding, message, fix });
  const instead = "The cluster is made from Debian's and conda-forge's packages, isolated, and can pull no image";
  run.emit({
    type: "warning",
    finding: {
      ...finding,
      severity: "warning",
      message: `${message}. ${instead}`,
      fix: `${fix}; or write "artifacts: { source: packages }" to accept such a cluster`,
    },
  });
  return "packages";
}
