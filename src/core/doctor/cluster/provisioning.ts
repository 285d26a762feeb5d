import { ignoring } from "../../kube/api.ts";
import { complaintOf, listProvisioning, type Provisioning } from "../../kube/provisioned.ts";
import { type Diagnosis, type Problem, secondsSince } from "../diagnosis.ts";

const MOST = 5;

/** Each with the condition that has to hold, and the time that it usually takes to. */
const STAGES = [
  { plural: "nodepools", type: "Ready", seconds: 60, what: "a NodePool is not ready, and launches no node" },
  { plural: "nodeclaims", type: "Launched", seconds: 60, what: "Karpenter cannot launch a machine" },
  { plural: "nodeclaims", type: "Registered", seconds: 300, what: "a machine of Karpenter's has not joined" },
] as const;

export const provisioningStuck: Diagnosis = {
  id: "provisioning-stuck",
  link: "add-ons",
  description: "A NodePool of Karpenter is not ready, or its machine is not launched or does not join",
  async look(evidence): Promise<Problem[]> {
    const api = await evidence.api;
    const read = async (plural: "nodepools" | "nodeclaims") =>
      (await listProvisioning(api, plural).catch(ignoring(403))) ?? [];
    const nodepools = await read("nodepools");
    const all = { nodepools, nodeclaims: nodepools.length > 0 ? await read("nodeclaims") : [] };
    const told = new Set<Provisioning>();
    return STAGES.flatMap(({ plural, type, seconds, what }): Problem[] => {
      const stuck = all[plural]
        .filter(({ metadata }) => !metadata.deletionTimestamp && secondsSince(metadata.creationTimestamp) > seconds)
        .filter((each) => !told.has(each) && complaintOf(each, type));
      if (!stuck[0]) return [];
      for (const each of stuck) told.add(each);
      return [
        {
          message: what,
          evidence: stuck.slice(0, MOST).flatMap((each) => complaintOf(each, type) ?? []),
          fix: `deal with that cause; \`kubectl describe ${plural} ${stuck[0].metadata.name}\` shows more`,
        },
      ];
    });
  },
};
