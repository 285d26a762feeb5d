import { type ExportedCluster, GUARDED, type ManualStep, type TerraformPart } from "../exporter.ts";
import { type Body, block } from "./hcl.ts";

// `prevent_destroy` sees only the blocks that are in the configuration. The parts here have addresses that no edit of
// the cluster file takes away, and stand in for the blocks that one can.

export type NamedPart = TerraformPart & { name: string };

export interface Guard {
  /** The settings that `apply` would refuse to change. States hold them, so a new key would trip every guard. */
  fixed: Body;
  /** Blocks of no instances, at addresses where the state must hold none. */
  absent?: NamedPart[];
}

/** Neither Terraform nor a scanner reads this file until it has been copied to `LIFTED_FILE`. */
export const LIFT_FILE = "lift-guard.tf.off";
export const LIFTED_FILE = "lifted_override.tf";

export function guardParts(
  { cluster, target, region, running }: ExportedCluster,
  { fixed, absent = [] }: Guard,
): NamedPart[] {
  const settings = {
    type: "terraform_data",
    name: "guard",
    body: { triggers_replace: { name: cluster, target, region, ...fixed } },
    lifecycle: { keep: GUARDED },
  };
  // An import creates nothing, and its HCL is edited by hand from then on.
  return running.size > 0 ? absent : [settings, ...absent];
}

/** An override file that sets `prevent_destroy` aside. */
export const liftBody = (parts: NamedPart[]): Body => ({
  resource: parts
    .filter(({ lifecycle }) => lifecycle?.keep === GUARDED)
    .map(({ type, name }) => block({ lifecycle: block({ prevent_destroy: false }) }, type, name)),
});

export const GUARD_STEPS: ManualStep[] = [
  {
    when: "guard",
    text: "`prevent_destroy` fails any plan that would delete or replace the cluster, its data or its network. If an edit of the cluster file trips it, undo the edit. A block that you delete by hand takes its guard with it.",
  },
  {
    when: "guard",
    text: "To give up the cluster and its data on purpose, or to start again after a first deployment failed, lift the guard. With `protect: true` in the cluster file, first set that to false, export and deploy.",
    command: `cp ${LIFT_FILE} ${LIFTED_FILE}`,
  },
  { when: "guard", text: "The next export puts the guard back, and so does:", command: `rm ${LIFTED_FILE}` },
];
