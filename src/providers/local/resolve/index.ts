import { minorOf } from "../../../core/catalog/versions.ts";
import type { Resolved, Step } from "../../../core/driver.ts";
import { inTurn } from "../../../core/engine/file-leases.ts";
import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { keyOf, type Resource } from "../../../core/engine/resource.ts";
import { CONTROL_PLANE } from "../../../core/kube/nodes.ts";
import type { Stage } from "../../../core/plan/upgrade-route.ts";
import { initialSize } from "../../../core/spec/spec.ts";
import { gather } from "../../../core/util/concurrency.ts";
import type { Finding } from "../../../core/util/error.ts";
import type { Run } from "../../../core/util/events.ts";
import { obtainRelease, requireTools } from "../../../kubeadm/artifacts/source.ts";
import { policyWarnings } from "../../../kubeadm/security.ts";
import { localPlatform } from "../bootstrap/platform.ts";
import { NEWEST_LOCAL_MINOR } from "../catalog/versions.ts";
import { findClaims, foreignClaims } from "../claims.ts";
import type { LocalSpec } from "../fields.ts";
import { BOOTED_WITH_LABEL, type LocalFacts } from "../graph/facts.ts";
import { claimsName, localGraph } from "../graph/index.ts";
import { clusterSettingsOf, machinesOf } from "../graph/machines.ts";
import { forwardedPorts } from "../graph/ports.ts";
import type { ContainerProps } from "../kinds/container.ts";
import { network } from "../kinds/network.ts";
import { node } from "../kinds/node.ts";
import { controlPlaneOf } from "../kubeadm.ts";
import { hasImage, versionOfImage } from "../node-image/image.ts";
import { poolOf, recordedFacts } from "../observed.ts";
import { findGuests } from "../runtime/guests.ts";
import { proxyFindings } from "../runtime/host-settings.ts";
import { nameClash, namesOf } from "../runtime/objects.ts";
import { podmanHostFindings } from "../runtime/podman-host.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { newFacts, refusedEdits } from "./facts.ts";
import { mountFindings, portFindings, takenAddresses } from "./host.ts";
import { withRanges } from "./ranges.ts";
import { registryPreparations } from "./registry.ts";
import { renamedPools } from "./renames.ts";
import { securityFindings, withSecurity } from "./security.ts";
import { imageSharing } from "./share-images.ts";
import { poolImages, revised } from "./versions.ts";
export async function resolveLocal(
  runtime: Runtime,
  file: LocalSpec,
  observed: readonly Live[],
  run: Run,
  stage?: Stage,
): Promise<Resolved> {
  const recorded = recordedFacts(observed);
  const facts = recorded ? revised(recorded, file, stage) : await newFacts(runtime, file, run);
  const spec = withRanges(file, facts);
  const isClaimsInUse = observed.some(({ name }) => name === claimsName(spec.name));
  const { claims: kept, owner } = (isClaimsInUse ? undefined : await findClaims(runtime)) ?? {};
  const foreign = foreignClaims(runtime, owner, spec.id);
  if (kept && foreign.length === 0) {
    const message = `The volume ${kept.name} exists, with the claims' data of an earlier cluster. The new cluster mounts it.`;
    run.emit({ type: "notice", message });
  }
  const images = poolImages(spec, facts, observed, stage);
  const nodes = new Map(liveOf(observed, node).map((live) => [live.name, live.props]));
  const guests = liveOf(observed, network).length > 0 ? await findGuests(runtime, observed) : [];
  const onNetwork = [...guests, ...(observed as Live<ContainerProps>[]).map(({ name, props }) => ({ ...props, name }))];
  const addresses = new Map(onNetwork.flatMap(({ name, address }) => (address ? [[name, address]] : [])));
  const secured = withSecurity(spec, facts);
  const resources = localGraph(secured, facts, addresses, images);
  const all = machinesOf(spec, images);
  const machines = new Map(all.map((machine) => [machine.name, machine.settings]));
  const renamed = renamedPools(spec, all, observed);
  const unused = [...new Set([facts, ...images.values()].map(({ image }) => image))].filter(
    (wanted) => ![...nodes.values()].some(({ image }) => image === wanted),
  );
  const source = spec.artifacts.source ?? facts.source;
  const [host, clashes, preparations, forRegistry, ports] = await Promise.all([
    podmanHostFindings(runtime),
    nameClashes(runtime, resources, kept ? [...observed, kept] : observed),
    gather(unused, (image) => imagePreparations(runtime, image, source)),
    registryPreparations(runtime, spec, facts, observed),
    portFindings(forwardedPorts(spec, facts.loopbackPort), observed),
  ]);
  return {
    resources,
    spec,
    version: facts.version,
    findings: [
      ...refusedEdits(spec, recorded ?? facts),
      ...foreign,
      ...clashes,
      ...host,
      ...(facts.isolated ? [] : proxyFindings(runtime)),
      ...ports,
      ...mountFindings(spec),
      ...takenAddresses(runtime, resources, guests),
      ...untestedVersion(facts),
      ...securityFindings(spec, facts),
    ],
    preparations: [
      ...preparations,
      ...forRegistry,
      ...(recorded ? imageSharing(runtime, observed, recorded, facts, stage) : []),
    ],
    async repairs(api, version) {
      const { systemRepairs } = await import("../../../kubeadm/system/repairs.ts");
      const bootstrap = {
        platform: localPlatform,
        cluster: clusterSettingsOf(secured, facts.subnet),
        nodeCount: machines.size,
      };
      return systemRepairs(api, bootstrap, version);
    },
    async settings(api) {
      const { kubeProxySteps } = await import("../../../kubeadm/system/kube-proxy-settings.ts");
      return kubeProxySteps(api, spec, localPlatform);
    },
    warnings: policyWarnings(spec, facts.source),
    controlPlane: controlPlaneOf(runtime, spec, facts, observed),
    pools: [
      { name: CONTROL_PLANE, size: spec.controlPlane.count },
      ...spec.pools.map((pool) => ({
        name: pool.name,
        size: initialSize(pool),
        wanted: all.flatMap(({ name, pool: own }) => (own === pool.name ? keyOf({ kind: node.name, name }) : [])),
        present: liveOf(observed, node).flatMap((live) =>
          [pool.name, renamed.get(pool.name)].includes(poolOf(live)) ? live.id : [],
        ),
      })),
    ],
    labelsAndTaintsFor({ metadata: { name } }) {
      const settings = machines.get(name);
      if (!settings) return undefined;
      const wanted = { labels: settings.labels, taints: settings.taints };
      const booted = nodes.get(name)?.labels?.[BOOTED_WITH_LABEL];
      return { wanted, bootedWith: booted ? JSON.parse(booted) : wanted };
    },
  };
}

async function imagePreparations(runtime: Runtime, image: string, source: string): Promise<Step[]> {
  if (await hasImage(runtime, image)) return [];
  const version = `v${versionOfImage(image)}`;
  requireTools(source, version, runtime.architecture);
  const step: Step = {
    action: "build",
    name: `node image ${version} (${source})`,
    run: (work) =>
      inTurn("cache", work, async () => {
        if (await hasImage(runtime, image)) return;
        const folder = await obtainRelease(source, version, work, runtime.architecture);
        const { buildNodeImage } = await import("../node-image/build.ts");
        await buildNodeImage(runtime, image, { folder, version }, work);
      }),
  };
  return [step];
}

async function nameClashes(
  runtime: Runtime,
  resources: Resource[],
  owned: readonly { name: string }[],
): Promise<Finding[]> {
  const ours = new Set(owned.map(({ name }) => name));
  const coming = new Set(resources.map(({ name }) => name).filter((name) => !ours.has(name)));
  if (coming.size === 0) return [];
  const taken = await Promise.all([namesOf(runtime, "container"), namesOf(runtime, "volume")]);
  return taken
    .flat()
    .filter((name) => coming.has(name))
    .map((name) => nameClash(runtime, name));
}

function untestedVersion({ version }: LocalFacts): Finding[] {
  if (minorOf(version) <= NEWEST_LOCAL_MINOR) return [];
  const message = `nodes have containerd 2.1, which is older than Kubernetes ${version}`;
  const fix = `if the nodes do not come up, use 1.${NEWEST_LOCAL_MINOR}`;
  return [{ rule: "version-too-new", severity: "warning", path: "version", message, fix }];
}
