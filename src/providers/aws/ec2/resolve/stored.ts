import { cannotChange } from "../../../../core/engine/changes.ts";
import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import type { Finding } from "../../../../core/util/error.ts";
import type { Aws } from "../../client/aws.ts";
import { volume } from "../../kinds/ec2/volume.ts";
import { writtenByNodes } from "../../kinds/ssm/node-parameter.ts";
import { parameter } from "../../kinds/ssm/parameter.ts";
import type { NodeSurroundings } from "../bootstrap/contract.ts";
import type { Ec2Spec } from "../fields.ts";
import { RANGES_TAG, THEIRS_TAG, theirMark, theirsOf } from "../graph/facts.ts";

// What a cluster remembers of itself, and the edits that this rules out.

/** One of the tags of the etcd volumes. */
export const stored = (observed: readonly Live[], tag: string): string | undefined =>
  liveOf(observed, volume).flatMap(({ props }) => props.tags?.[tag] ?? [])[0];

/** What the nodes were last told. */
export const surroundingsIn = (observed: readonly Live[]): NodeSurroundings | undefined =>
  liveOf(observed, parameter).flatMap(({ props: { value } }) => (value && "controlPlanes" in value ? value : []))[0];

/** Without the patch that runs, nothing tells an upgrade from a downgrade. */
export function ignoredPatch({ version: asked = "" }: Ec2Spec, running: string): Finding[] {
  if (!asked.startsWith(`${running}.`)) return [];
  const message = `the cluster was made as ${running}, and keeps the patch release that its first node installed`;
  const fix = `write "${running}"; a patch can be named with the next minor version`;
  return [{ rule: "patch-ignored", severity: "warning", path: "version", message, fix }];
}

function editsOfTheirs(spec: Ec2Spec, observed: readonly Live[]) {
  if (liveOf(observed, volume).length === 0) return [];
  const marks = stored(observed, THEIRS_TAG)?.split(" ") ?? [];
  return Object.entries(theirsOf(spec)).flatMap(([path, arn]) => {
    const had = marks.find((mark) => mark.startsWith(`${path}=`));
    if (had === (arn && theirMark(path, arn))) return [];
    return { path, edit: arn ? (had ? "change" : "be added") : "be removed" };
  });
}

export function fixedFields(spec: Ec2Spec, observed: readonly Live[]): Finding[] {
  const [podCidr, serviceCidr] = stored(observed, RANGES_TAG)?.split(" ") ?? [];
  const fields = [
    ["network.podCidr", podCidr, spec.network.podCidr],
    ["network.serviceCidr", serviceCidr, spec.network.serviceCidr],
  ] as const;
  const ranges = fields
    .filter(([, from, to]) => from !== undefined && from !== to)
    .map(([path, from, to]) => ({ path, edit: `change from ${from} to ${to}` }));
  return [...ranges, ...editsOfTheirs(spec, observed)].map(({ path, edit }) =>
    cannotChange(path, `${path} cannot ${edit} in a cluster that exists`),
  );
}

/** Keys outlive the etcd volumes only if a destroy was cut short. New nodes must not take them for their own. */
export async function oldKeys(aws: Aws, observed: readonly Live[]): Promise<Finding[]> {
  const [first] = liveOf(observed, volume).length === 0 ? await writtenByNodes(aws) : [];
  if (!first) return [];
  const message = `the etcd volumes of an earlier cluster ${aws.cluster} are gone, but not its keys, such as ${first}`;
  return [
    {
      rule: "old-keys",
      severity: "error",
      message,
      fix: "run `slipway destroy`, which removes them, and then apply again",
    },
  ];
}
