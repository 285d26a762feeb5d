import { isDeepStrictEqual } from "node:util";
import type { Driver } from "../../../core/driver.ts";
import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { CONTROL_PLANE } from "../../../core/kube/nodes.ts";
import { compareVersions, isOlder, type Stage, versionAt } from "../../../core/plan/upgrade-route.ts";
import { quietly } from "../../../core/util/events.ts";
import { exactVersionOf } from "../../../kubeadm/artifacts/source.ts";
import type { LocalSpec } from "../fields.ts";
import { type LocalFacts, lastRoll } from "../graph/facts.ts";
import type { PoolImages } from "../graph/machines.ts";
import { node } from "../kinds/node.ts";
import { nodeImageName, versionOfImage } from "../node-image/image.ts";
import { poolOf, recordedFacts } from "../observed.ts";
import { rolledFacts } from "../rolls.ts";
import { editedSecurity } from "./security.ts";

/** The nodes of a pool, or the control planes. Oldest version first. */
const nodesOf = (pool: string, observed: readonly Live[]) =>
  liveOf(observed, node)
    .filter((live) => poolOf(live) === pool)
    .map(({ props: { image = "" } }) => ({ name: pool, image, version: versionOfImage(image) }))
    .sort((a, b) => compareVersions(a.version, b.version));

export const localVersions: Driver<LocalSpec>["versions"] = {
  running(spec, observed) {
    const facts = recordedFacts(observed);
    return (
      facts && {
        controlPlane: facts.version.slice(1),
        pools: spec.pools.flatMap(({ name }) => nodesOf(name, observed)),
      }
    );
  },
  async offered(asked, spec, observed, run) {
    const source = spec.artifacts.source ?? (recordedFacts(observed) as LocalFacts).source;
    return (await exactVersionOf(source, asked, quietly(run))).slice(1);
  },
};

/** The facts with the file's tags, the stage's version and the rolls that are asked for. */
export function revised(facts: LocalFacts, spec: LocalSpec, stage: Stage | undefined): LocalFacts {
  const version = stage ? `v${stage.version}` : facts.version;
  const source = spec.artifacts.source ?? facts.source;
  const upgraded = version !== facts.version && {
    version,
    source,
    image: nodeImageName(source, version),
    firstVersion: facts.firstVersion ?? facts.version,
  };
  const tags = { ...spec.tags };
  const rolled = rolledFacts(facts, spec);
  const edited = editedSecurity(spec, facts);
  if (!upgraded && !rolled && !edited && isDeepStrictEqual(tags, facts.tags)) return facts;
  return { ...facts, ...rolled, ...upgraded, ...edited, tags, revision: (facts.revision ?? 0) + 1 };
}

/** A pool keeps the newest version that it has. A new one must be no newer than any API server. */
export function poolImages(
  spec: LocalSpec,
  facts: LocalFacts,
  observed: readonly Live[],
  stage: Stage | undefined,
): PoolImages {
  const [oldest] = nodesOf(CONTROL_PLANE, observed);
  return new Map(
    spec.pools.map(({ name }) => {
      const roll = lastRoll(facts, name);
      const running = versionAt(stage, "pools") ? facts : (nodesOf(name, observed).at(-1) ?? oldest ?? facts);
      const { image } = roll && !isOlder(versionOfImage(roll.image), versionOfImage(running.image)) ? roll : running;
      const version = `v${versionOfImage(image)}`;
      const upgradedTo = version === (facts.firstVersion ?? facts.version) ? undefined : version;
      return [name, { image, upgradedTo, rolls: roll?.generation }];
    }),
  );
}
