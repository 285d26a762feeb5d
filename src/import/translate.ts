import { toolOf } from "../core/spec/read/foreign.ts";
import { failure } from "../core/util/error.ts";
import { documentsOf } from "./documents.ts";
import { eksctl } from "./eksctl/cluster.ts";
import { finish, type Imported } from "./finish.ts";
import type { Importer } from "./importer.ts";
import { k3d } from "./k3d.ts";
import { kind } from "./kind/cluster.ts";
import { kops } from "./kops/cluster.ts";
import type { Remark, Setting } from "./setting.ts";
import { variableIn } from "./variables.ts";

const IMPORTERS: Record<string, Importer | undefined> = { eksctl, kOps: kops, kind, k3d };

const groupOf = (document: Setting) => document.get("apiVersion").peek()?.split("/")[0] ?? "";

function notImportable(documents: Setting[], file: string) {
  const [rule, line] = ["not-importable", documents[0]?.line];
  if (documents.some((document) => groupOf(document) === "slipway")) {
    return failure({ rule, file, line, message: `${file} is a cluster file already`, fix: "use it with -f FILE" });
  }
  const isOfKops = documents.some((document) => toolOf(groupOf(document)) === "kOps");
  return failure({
    ...{ rule, file, line },
    message: `${file} describes no cluster of eksctl, kOps, kind or k3d`,
    fix: isOfKops
      ? "put the Cluster and its InstanceGroups into one file, as `kops get -o yaml` prints them"
      : "name a file whose apiVersion starts with eksctl.io, kops.k8s.io, kind.x-k8s.io or k3d.io",
  });
}

/** `kops get -o json` prints a list, and kubectl wraps one. */
const unwrapped = (document: Setting): Setting[] =>
  document.form === "list"
    ? document.items()
    : document.get("kind").peek()?.endsWith("List")
      ? document.get("items").items()
      : [document];

/** The cluster file for the first cluster that a text describes. */
export function translate(text: string, file: string, output?: string): Imported {
  const remarks: Remark[] = [];
  const documents = documentsOf(text, file, remarks).flatMap(unwrapped);
  const [found] = documents.flatMap((cluster) => {
    const tool = toolOf(groupOf(cluster)) ?? "";
    const importer = IMPORTERS[tool];
    return importer?.kinds.includes(cluster.get("kind").peek() ?? "") ? { cluster, tool, importer } : [];
  });
  if (!found) throw notImportable(documents, file);
  const { cluster, tool, importer } = found;
  const others = documents.filter((document) => document !== cluster);
  cluster.skip("apiVersion", "kind");
  const draft = importer.draft(cluster, others);

  function accountForTheRest(): Remark[] {
    for (const document of documents) {
      const unread = document.unread();
      if (unread.includes(document.get("kind")) || unread.includes(document)) {
        document.lose("a cluster file describes one cluster: import another apart, and list a manifest under addons");
        continue;
      }
      for (const setting of unread) {
        const way = importer.ways.find(([path]) => path.test(setting.path))?.[1] ?? importer.otherwise;
        const text = setting.peek();
        // Of a switch or a choice, only the value says what to write.
        const isOpen = text !== undefined && variableIn(text) === text;
        setting.lose(isOpen ? `put a value in the place of ${text}, as with envsubst, and import the file again` : way);
      }
    }
    return remarks;
  }
  return finish(draft, { title: `${tool}'s file`, file, remarks: accountForTheRest }, output);
}
