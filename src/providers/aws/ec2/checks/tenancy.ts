import { keysOf } from "../../../../core/catalog/table.ts";
import { allMachines, poolsOf, type RuleFinding, rule } from "../../../../core/checks/rule.ts";
import type { Finding } from "../../../../core/util/error.ts";
import { EC2_MACHINES, ec2Machine } from "../../catalog/index.ts";
import { knownMachinesOf } from "../../checks/machines.ts";
import type { Ec2Spec } from "../fields.ts";

const OR_SHARE = ', or remove "tenancy: dedicated"';
const orShare = (fix: string) => ({ fix: fix + OR_SHARE, seeAlso: "network.tenancy" });

function largestLike(name: string): string {
  const family = name.slice(0, name.indexOf(".") + 1);
  const vcpus = (each: string) => ec2Machine(each)?.vcpus ?? 0;
  const sizes = keysOf(EC2_MACHINES).filter((each) => each.startsWith(family) && !each.includes(".metal"));
  return sizes.reduce((largest, each) => (vcpus(each) > vcpus(largest) ? each : largest), name);
}

function* misfits(spec: Ec2Spec): Iterable<RuleFinding<"dedicated-tenancy-machine" | "dedicated-tenancy-spot">> {
  for (const [name, path] of allMachines(spec)) {
    if (ec2Machine(name)?.dedicated !== false) continue;
    const message = `${name} cannot run in a VPC with dedicated tenancy`;
    yield { rule: "dedicated-tenancy-machine", path, message, ...orShare(`use t3.${name.split(".")[1]}`) };
  }
  for (const [pool, at] of poolsOf(spec).filter(([{ spot }]) => spot)) {
    const [unsold] =
      knownMachinesOf(pool, at).find(
        ([{ name, burstable }]) => burstable || (!name.includes(".metal") && largestLike(name) !== name),
      ) ?? [];
    if (!unsold) continue;
    yield {
      rule: "dedicated-tenancy-spot",
      path: `${at}.spot`,
      uses: [`${at}.machine`, "pools[].machine[]"],
      message: `${unsold.name} is not offered as spot with dedicated tenancy`,
      ...orShare(unsold.burstable ? 'remove "spot"' : `use ${largestLike(unsold.name)}, remove "spot"`),
    };
  }
}

export const dedicatedTenancy = rule(
  {
    "dedicated-tenancy-machine": "A burstable instance type other than T3 cannot run in a VPC with dedicated tenancy",
    "dedicated-tenancy-spot":
      "With dedicated tenancy, AWS sells spot only for a family's largest and metal sizes, and not for T families",
  },
  (spec: Ec2Spec) => (spec.network.tenancy === "dedicated" ? misfits(spec) : []),
);

/** The same rule for a VPC of the user's that turns out to have dedicated tenancy, which the file cannot lift. */
export const unfitForDedicated = (spec: Ec2Spec): Finding[] =>
  [...misfits(spec)].map(({ rule, path, message, fix }) => ({
    rule,
    severity: "error",
    path,
    message,
    fix: fix.replace(OR_SHARE, ", or use another VPC"),
  }));
