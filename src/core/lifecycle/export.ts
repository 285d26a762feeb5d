import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { definitionOf, openDriver, targetsWith } from "../../providers/index.ts";
import { requireNameOfNew } from "../adoption/name.ts";
import { observe } from "../engine/observe.ts";
import { ADOPTED_TAG } from "../engine/tags.ts";
import type { Format, ManualStep } from "../export/exporter.ts";
import { writeFolder } from "../export/folder.ts";
import { readmeOf, withManualSteps } from "../export/manual-steps.ts";
import { runningCluster } from "../export/running.ts";
import { undeployedEdits } from "../export/undeployed-edits.ts";
import type { ClusterFile } from "../spec/load.ts";
import type { Spec } from "../spec/spec.ts";
import { listOf } from "../spec/words.ts";
import { failure } from "../util/error.ts";
import type { Run } from "../util/events.ts";
import { checkedSpec, type Options, operate, reportFindings } from "./operation.ts";
import { requireOwn } from "./ownership.ts";

export interface ExportOptions extends Options {
  format: Format;
  /** The folder to write to. Without it, nothing is written. */
  output?: string;
  /** Terraform only, and needs the account: adds the blocks that take the running cluster over. */
  import?: boolean;
}

export interface Export {
  /** By path below the output folder. */
  files: Record<string, string>;
  /** The command that builds the cluster, in that folder. */
  deploy: string;
  /** What the format leaves to its user. */
  chores: ManualStep[];
}

function rendererOf(spec: Spec, { format, import: imports }: ExportOptions) {
  requireNameOfNew(spec.name);
  const { exports } = definitionOf(spec);
  if (!exports?.formats.includes(format)) {
    const fix = exports
      ? `export ${listOf(exports.formats, "or")}`
      : `export a file whose target is ${listOf(
          targetsWith((each) => each.exports),
          "or",
        )}`;
    throw failure({
      rule: "export-format",
      path: "target",
      message: `${format} cannot describe the target ${spec.target}`,
      fix,
    });
  }
  if (imports && format !== "terraform") {
    throw failure({
      rule: "export-format",
      message: `${format} has no import blocks`,
      fix: "export terraform, or leave out --import",
    });
  }
  return exports.render;
}

async function toImport(spec: Spec, run: Run) {
  const driver = await openDriver(spec, run);
  const observed = await observe(driver.cloud);
  if (observed.some(({ props }) => Object(props).tags?.[ADOPTED_TAG])) {
    throw failure({
      rule: "export-format",
      message:
        "this cluster was adopted, and an export would replace its sign-in, nodes and network with those of a new Slipway cluster",
      fix: "export it without --import, for a new cluster; or let the other tool import the running one by itself",
    });
  }
  requireOwn(driver, spec.name, observed);
  return runningCluster(driver, spec, observed, run);
}

/** The cluster for another engine. Offline unless it is to import, and the same bytes each time. */
export function exportCluster(file: ClusterFile, options: ExportOptions): Promise<Export> {
  return operate(file, options, async (run) => {
    const { format, output } = options;
    const spec = checkedSpec(file, run);
    const render = rendererOf(spec, options);
    const running = options.import ? await toImport(spec, run) : undefined;
    reportFindings(running?.findings ?? [], run);
    const rendering = withManualSteps(await render(spec, format, running), spec);

    const readme = `README.${format}.md`;
    const earlier = output && (await readFile(join(output, readme), "utf8").catch(() => undefined));
    const all = new Map([...rendering.files, [readme, readmeOf(spec, format, rendering)]]);
    const files = new Map([...all].sort(([a], [b]) => (a < b ? -1 : 1)));
    const { leftOver = [] } = output === undefined ? {} : await writeFolder(output, format, files);
    const warning = {
      rule: "file-left-over",
      severity: "warning",
      fix: "remove it, unless you still need it",
    } as const;
    reportFindings(
      leftOver.map((path) => ({
        ...warning,
        message: `${path} is no longer part of the export, but stays, since it was edited`,
      })),
      run,
    );
    reportFindings(undeployedEdits(rendering, earlier), run);
    return { files: Object.fromEntries(files), deploy: rendering.deploy, chores: rendering.manualSteps };
  });
}
