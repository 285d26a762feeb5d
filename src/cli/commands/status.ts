import { type Status, status } from "../../index.ts";
import { action, command, type Invocation } from "../command.ts";
import { renderWork } from "../render-plan.ts";
import { printable, table } from "../style.ts";

function renderImages({ images }: Status, spelt: (text: string) => string): string[] {
  if (images.length === 0) return [];
  const rows = images.map(({ pool, name, ageDays, newer }) => [
    pool,
    printable(name),
    ageDays === undefined ? "?" : `${ageDays} ${ageDays === 1 ? "day" : "days"}`,
    newer === undefined ? "?" : printable(newer ?? "none"),
  ]);
  const advice = images.some(({ newer }) => newer) ? [spelt("`slipway roll` takes the newer images.")] : [];
  return [[table([["POOL", "IMAGE", "AGE", "NEWER IMAGE"], ...rows]), ...advice].join("\n")];
}

function render(found: Status, { paint, spelt }: Invocation<object>): string {
  const { cluster, id, target, place, state, problem, api, version, pools, nodes, findings = [] } = found;
  const title = paint.wrap(
    `Cluster ${paint("bold", cluster)} (${target}, ${place}${id ? `, id ${printable(id)}` : ""}): ${paint(state === "ready" ? "green" : "yellow", state)}`,
    4,
  );
  if (state === "absent") return `${title}\n${spelt("`slipway apply` creates it.")}`;
  const drift = renderWork(found, paint);
  const poolTable = table([
    ["POOL", "READY"],
    ...pools.map(({ name, ready = "?", size }) => [name, `${ready} of ${size}`]),
  ]);
  const sections = api
    ? [
        `${title}\nAPI ${api.server}, Kubernetes ${api.version}`,
        poolTable,
        table([
          ["NODE", "VERSION", "ADDRESS", "STATE"],
          ...nodes.map((node) => [
            node.name,
            node.version ?? "",
            node.address ?? "",
            printable(node.problem ?? (node.cordoned ? "Ready, cordoned" : "Ready")),
          ]),
        ]),
      ]
    : [
        [
          title,
          ...(version ? [`Kubernetes ${version}`] : []),
          paint.wrap(`The nodes cannot be seen: ${problem}.`),
        ].join("\n"),
        poolTable,
      ];
  return [
    ...sections,
    ...(findings.length > 0
      ? [["Faults:", ...findings.map(({ message }) => paint.wrap(`  ${printable(message)}`, 4))].join("\n")]
      : []),
    ...renderImages(found, spelt),
    ...(found.backupOverdue ? [paint.wrap(`The backup is overdue: ${found.backupOverdue}.`)] : []),
    drift.length > 0
      ? [spelt("Drift, which `slipway apply` would repair:"), ...drift].join("\n")
      : api
        ? "No drift."
        : "No drift in what could be seen.",
    ...(state === "ready" ? [] : [spelt("`slipway doctor` looks for the cause.")]),
  ].join("\n\n");
}

export const statusCommand = command("status", "show the control plane, node pools, nodes, versions and drift", [
  "slipway status",
  "slipway status --json | jq -r .state",
]).action(
  action(async (invocation) => {
    const found = await status(await invocation.clusterFile(), invocation.options);
    return { json: found, text: render(found, invocation) };
  }),
);
