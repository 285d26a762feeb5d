import { KUBELET_FIELDS } from "../../catalog/kubelet.ts";
import { converted, field, free, map, text } from "../declare.ts";

/** They are sized to a cloud's machine, or lean on its system, and a container has neither. */
const OF_THE_MACHINE =
  /[Rr]eserved|[Cc]group|Manager|^(enforceNodeAllocatable|resolvConf|failSwapOn|memorySwap|protectKernelDefaults|imageGC|imageM)/;

/** The kubelet wants `cpu: 1` as text. Sorted, so that moving a line replaces no nodes. */
function normalised(value: unknown, model: unknown): unknown {
  if (Array.isArray(value) || typeof value !== "object" || value === null) {
    const isText = ["text", "quantity", "threshold", "duration"].includes(model as string);
    return isText && ["number", "boolean"].includes(typeof value) ? `${value}` : value;
  }
  const modelOf = (key: string) => Object(model)[key] ?? Object(model)["*"];
  return Object.fromEntries(
    Object.entries(value)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([key, inner]) => [key, normalised(inner, modelOf(key))]),
  );
}

/** Fields of one of Kubernetes' configuration types. A rule holds them against the model. */
export const modelled = (type: string, model: object, [name, example]: [string, string]) =>
  converted(
    map(text(`a field of ${type}`, name), { ...free, example }),
    (written) => normalised(written, model) as Record<string, unknown>,
  );

export const kubelet = field(
  modelled("KubeletConfiguration", KUBELET_FIELDS, ["containerLogMaxSize", "50Mi"]),
  "Fields of KubeletConfiguration. Thresholds that `evictionHard` leaves out keep their defaults.",
  {
    aliases: "kubeletExtraConfig kubeletConfig kubeletConfiguration kubeletExtraArgs",
    edit: "new nodes",
    rehearsal: (given) => Object.fromEntries(Object.entries(given).filter(([name]) => !OF_THE_MACHINE.test(name))),
  },
);
