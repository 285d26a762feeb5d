import { DEFAULT_VERSION } from "../../../../core/catalog/versions.ts";
import type { OfflineDriver } from "../../../../core/driver.ts";
import { awsPriceList } from "../../catalog/prices.ts";
import { presumedLogGroup } from "../../graph/logs.ts";
import { type Answers, guesses, presumedFacts } from "../../resolve/offline.ts";
import type { Ec2Spec } from "../fields.ts";
import { type Ec2Pool, endpointServices, type Facts } from "../graph/facts.ts";
import { ec2Graph } from "../graph/index.ts";
import { ec2UserData } from "../graph/machines.ts";
import { newSecurity } from "../graph/security.ts";
import { EC2_KINDS } from "../kinds.ts";

export function presumedEc2Facts(spec: Ec2Spec, answers: Answers<Pick<Ec2Pool, "machines" | "os" | "image">>): Facts {
  const security = newSecurity(spec);
  const { zones, member, ...shared } = presumedFacts(spec, endpointServices(security), answers);
  const { machine, count } = spec.controlPlane;
  return {
    ...shared,
    version: spec.version ?? DEFAULT_VERSION,
    zoneId: spec.dns?.zone,
    security,
    logGroup: presumedLogGroup(spec.logs),
    controlPlane: {
      choice: { ...answers.choose({ os: "al2023", machines: [machine] }), zones },
      members: Array.from({ length: count }, (_, index) => member(index)),
    },
  };
}

export const offlineEc2: OfflineDriver<Ec2Spec> = {
  kinds: EC2_KINDS,
  prices: awsPriceList,
  graph: (spec) => ec2Graph(spec, presumedEc2Facts(spec, guesses(spec))),
  userData: (spec) => ec2UserData(spec, spec.version ?? DEFAULT_VERSION),
};
