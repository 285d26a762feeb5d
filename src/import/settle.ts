import { checkOffline } from "../core/checks/index.ts";
import { parseClusterFile } from "../core/spec/load.ts";
import { anyIndex, lineageOf, stepsOf } from "../core/spec/path.ts";
import { errorsIn, type Finding } from "../core/util/error.ts";
import { dataOf, originsOf, textsIn, type Value } from "./draft.ts";
import { render } from "./render.ts";
import { allVariablesIn, nameIn, variableIn } from "./variables.ts";

// The importers repeat none of the rules. `check` judges what they wrote, and what it refuses is taken out again.

/**
 * What may be left out whole, innermost first. `*` is any key. Nothing here guards access or data, and no part of a
 * policy's statement is among it, since the rest would allow more.
 */
const DROPPABLE = [
  "tags.* registries.* controlPlane.labels.* controlPlane.tags.* controlPlane.policies[] access.users[] access.admins[] logs.types[]",
  "pools[].labels.* pools[].tags.* pools[].taints[] pools[].policies[] pools[].kubelet.* pools[].aws.*.*",
  "controlPlane.kubelet.* controlPlane.maxPods pools[].maxPods pools[].rollout.* rollout.* identities[].policies[] identities[]",
  "addons[].version addons[].values addons[] aws.cluster.* aws.fargate[] azure.cluster.*.* pools[].azure.*.*.*",
  "kubernetes.*.* local.ports[] local.mounts[] local.registry local.apiPort logs.retentionDays",
].flatMap((line) => line.split(" ").map((pattern) => stepsOf(pattern)));

function isDroppable(path: string): boolean {
  const steps = stepsOf(anyIndex(path));
  return DROPPABLE.some(
    (pattern) => pattern.length === steps.length && pattern.every((step, at) => step === "*" || step === steps[at]),
  );
}

/** A script's variables are for the node's shell, and a file or a chart's values may be templates of their own. */
const isVerbatim = (path: string) =>
  /\.preBootstrap$|^kubernetes\.files.*\.content$|^addons\[\d+\]\.values\b/.test(path);

/** Published files have xxx or <ACCOUNT> for an account. Whoever moves in knows the value, and wants the setting. */
const isPlaceholder = (value?: Value) => typeof value?.content === "string" && /^arn:|<.+>/.test(value.content);

/** Without a statement that denies, the others would allow more. */
const isDenial = ({ content }: Value) =>
  content instanceof Map && /^deny$/i.test(String(content.get("Effect")?.content));

/** A line of the new file that its user has to edit. */
export type Todo = Pick<Finding, "message" | "fix"> & { path: string };

function variablesIn(paths: Map<string, Value>): Todo[] {
  const texts = [...paths].map(([path, { content }]) => ({ path, text: typeof content === "string" ? content : "" }));
  // Whatever fills in a variable elsewhere in the file fills it in a script too.
  const filled = new Set(texts.flatMap(({ path, text }) => (isVerbatim(path) ? [] : allVariablesIn(text).map(nameIn))));
  return texts.flatMap(({ path, text }) => {
    const own = allVariablesIn(text).find((variable) => filled.has(nameIn(variable)));
    const name = variableIn(String(stepsOf(path).at(-1))) ?? own;
    return name ? [{ path, message: `${path} needs a value for ${name}`, fix: `replace ${name} with its value` }] : [];
  });
}

/** For a file whose values come from no other file: they hold no variables, and have no setting to report their loss. */
export type OnLoss = (loss: Todo) => void;

/** Drops what `check` refuses and can be done without. Returns the data, and what is still wrong with it. */
export function settle(file: Value, onLoss?: OnLoss): { data: unknown; todos: Todo[] } {
  for (;;) {
    const paths = new Map<string, Value>();
    const data = dataOf(file, paths);
    const variables = onLoss ? [] : variablesIn(paths);
    const open = new Set(variables.flatMap(({ path }) => lineageOf(path)));
    const errors = errorsIn(checkOffline(parseClusterFile(render(data), "")));
    const todos = new Map(variables.map((todo) => [todo.path, todo]));
    let hasDropped = false;
    for (const { path = "", message, fix: withLine } of errors) {
      // The lines of this draft are not those of the final text.
      const fix = withLine.replace(/ \(line \d+\)$/, "");
      const place = lineageOf(path).findLast((each) => paths.has(each) && isDroppable(each));
      const value = place === undefined || open.has(path) ? undefined : paths.get(place);
      if (
        !value ||
        isDenial(value) ||
        (!onLoss && (isPlaceholder(paths.get(path)) || (!isVerbatim(path) && textsIn(value).some(variableIn))))
      ) {
        if (!todos.has(path)) todos.set(path, { path, message, fix });
      } else if (!value.isDropped) {
        for (const setting of new Set(originsOf(value)))
          setting.lose(fix, message.replace(/^pools\[\d+\]\./, "a pool's "));
        onLoss?.({ path: place ?? path, message, fix });
        hasDropped = value.isDropped = true;
      }
    }
    if (!hasDropped) return { data, todos: [...todos.values()] };
  }
}
