import { definitionOf, offlineDriver, targetsWith } from "../../providers/index.ts";
import type { ClusterFile } from "../spec/load.ts";
import { listOf } from "../spec/words.ts";
import type { LeastPolicy } from "../target.ts";
import { failure } from "../util/error.ts";
import { checkedSpec, type Options, operate, reportFindings } from "./operation.ts";

/** The least that credentials need for every command on this file. Works offline. */
export function policy(file: ClusterFile, options: Options = {}): Promise<LeastPolicy> {
  return operate(file, options, async (run) => {
    const spec = checkedSpec(file, run);
    const { leastPolicy } = definitionOf(spec);
    if (!leastPolicy) {
      const message = `an IAM policy is for clusters on AWS, and this one's target is ${spec.target}`;
      const fix = `use it with the target ${listOf(
        targetsWith((each) => each.leastPolicy),
        "or",
      )}`;
      throw failure({ rule: "no-policy", path: "target", message, fix });
    }
    const { findings, ...least } = await leastPolicy(spec, (await offlineDriver(spec.target)).graph(spec));
    reportFindings(findings, run);
    return least;
  });
}
