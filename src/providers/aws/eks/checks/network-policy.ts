import { bringsOwnCni } from "../../../../core/addons/cni.ts";
import { poolsOf, rule, withPaths } from "../../../../core/checks/rule.ts";
import type { EksSpec } from "../fields.ts";
import { enforcesPolicy, isEnforcer, POLICY_SETTING, policyInValues, writtenPolicy } from "../network-policy.ts";

const PATH = "network.policy";

export const networkPolicy = rule(
  {
    "network-policy":
      "`network.policy` is true, and another setting of the file prevents enforcement. It is a warning where another enforcer turns the default off, or runs beside the VPC CNI's",
    "unenforced-pods": "Warning: NetworkPolicy is not enforced for some of the cluster's pods",
  },
  function* (spec: EksSpec) {
    const { policy } = spec.network;
    const finding = { rule: "network-policy", path: PATH, uses: ["addons"] } as const;
    const [enforcer, enforcerAt] = withPaths(spec.addons, "addons").find(([addon]) => isEnforcer(addon)) ?? [];
    if (policy !== undefined && policy !== (policyInValues(spec) ?? policy)) {
      const message = `the values of vpc-cni say the opposite, in ${POLICY_SETTING}`;
      yield { ...finding, message, fix: "remove that value" };
    } else if (bringsOwnCni(spec) && policy) {
      const message = "the VPC CNI enforces NetworkPolicy, and with `cni: none` the cluster does not have it";
      yield { ...finding, message, fix: "write `policy: false`, and turn enforcement on in your own CNI" };
    } else if (writtenPolicy(spec) === undefined && !enforcesPolicy(spec)) {
      yield {
        ...finding,
        severity: "warning",
        path: enforcerAt ?? "network.cni",
        message: `a new cluster leaves NetworkPolicy to ${enforcer?.name ?? "your own CNI"}, and nothing else enforces it`,
        fix: "turn enforcement on there, and add `network: { policy: false }` to end this warning",
      };
    } else if (enforcer && enforcesPolicy(spec)) {
      const message = `${enforcer.name} may enforce NetworkPolicy too, and AWS supports only one enforcer at a time`;
      yield {
        ...finding,
        severity: "warning",
        message,
        fix: "write `policy: false`, or remove that add-on",
        seeAlso: enforcerAt,
      };
    }
    if (!enforcesPolicy(spec)) return;

    const { fargate = [] } = spec.aws as { fargate?: { namespace: string }[] };
    const unenforced = [
      ...poolsOf(spec).flatMap(([{ name, os }, at]) =>
        os === "windows" ? { path: `${at}.os`, pods: `the pods of the Windows pool ${name}` } : [],
      ),
      ...withPaths(fargate, "aws.fargate").map(([{ namespace }, path]) => ({
        path,
        pods: `the pods of ${namespace} that run on Fargate`,
      })),
    ];
    for (const { path, pods } of unenforced) {
      yield {
        rule: "unenforced-pods",
        severity: "warning",
        path,
        uses: [PATH],
        message: `NetworkPolicy is not enforced for ${pods}, since the VPC CNI enforces it only on Linux nodes`,
        fix: "protect those pods with security groups, and with NetworkPolicies on the Linux pods that they talk to",
      };
    }
  },
);
