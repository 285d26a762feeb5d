import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import { problem } from "../../../../core/util/error.ts";
import type { Aws } from "../../client/aws.ts";
import { CHOICE_TAG, readChoice } from "../../graph/facts.ts";
import { type Group, groupsIn } from "../../groups.ts";
import { generationIn } from "../../kinds/autoscaling/machines.ts";
import { networkInterface } from "../../kinds/ec2/network-interface.ts";
import { volume } from "../../kinds/ec2/volume.ts";
import { useAnother } from "../../resolve/alternatives.ts";
import { SUBNETS } from "../../resolve/existing-network.ts";
import type { ResolvedNetwork } from "../../resolve/network.ts";
import { controlPlaneZones } from "../../resolve/pool-subnets.ts";
import type { Ec2Spec } from "../fields.ts";
import { CHOSEN_FOR_TAG, etcdName, type Facts, type Member, memberName } from "../graph/facts.ts";
import { choose } from "./choice.ts";
import { surroundingsIn } from "./stored.ts";

export const isControlPlane = ({ props }: Group): boolean => props.tags?.[CHOSEN_FOR_TAG] !== undefined;

/** The image stays for as long as `nodeSettings` does, and each member stays where its volume is. */
export async function fitControlPlane(
  aws: Aws,
  { controlPlane: { count, machine }, access }: Ec2Spec,
  observed: readonly Live[],
  placement: ResolvedNetwork,
  nodeSettings: string,
): Promise<Facts["controlPlane"]> {
  const [zones, { existing }] = [controlPlaneZones(placement), placement.network];
  const settled = groupsIn(observed).find(({ props }) => props.tags?.[CHOSEN_FOR_TAG] === nodeSettings);
  const kept = settled?.props.tags?.[CHOICE_TAG];
  const choice = kept
    ? readChoice(kept)
    : await choose(aws, { machines: [machine], os: "al2023" }, "controlPlane", zones);
  // A load balancer reaches only the zones in which it has a subnet.
  const isServed = (zone: string) =>
    !existing || !access.api.public || existing.publicSubnets.some((each) => each.zone === zone);
  const usable = choice.zones.filter((zone) => zones.includes(zone) && isServed(zone));
  if (usable.length === 0) {
    const message = "a public API needs a public subnet in a zone that can hold a control plane, and none is named";
    throw problem("existing-network", SUBNETS, message, "add one for each zone, or set access.api.public to false");
  }

  const known = Array.from({ length: count }, (_, index) => {
    const subnetId = liveOf(observed, networkInterface).find(({ name }) => name === memberName(aws.cluster, index))
      ?.props.subnetId;
    const subnet = (existing?.controlPlaneSubnets ?? existing?.subnets)?.find(({ id }) => id === subnetId);
    const disk = liveOf(observed, volume).find(({ name }) => name === etcdName(aws.cluster, index));
    const address = surroundingsIn(observed)?.controlPlanes[index]?.address;
    return { zone: disk?.props.zone ?? subnet?.zone, subnetId: subnet && subnetId, address };
  });
  const load = (zone: string) => known.filter((member) => member.zone === zone).length;
  for (const member of known) member.zone ??= usable.toSorted((a, b) => load(a) - load(b))[0];

  const stranded = known.find(({ zone = "" }) => zones.includes(zone) && !choice.zones.includes(zone));
  if (stranded) {
    const message = `a control plane's etcd volume is in ${stranded.zone}, which does not offer ${machine}`;
    throw problem("machine-not-offered", "controlPlane.machine", message, await useAnother(aws, machine, zones));
  }
  return { choice, members: known as Member[], generation: generationIn(nodeSettings) };
}
