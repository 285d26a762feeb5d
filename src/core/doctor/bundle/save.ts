import { stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";
import writeFileAtomic from "write-file-atomic";
import manifest from "../../../../package.json" with { type: "json" };
import { tarOf } from "../../../kubeadm/artifacts/tar.ts";
import { mapValues } from "../../export/words.ts";
import { KubeError, kubeApi } from "../../kube/api.ts";
import { type Finding, failure, messageOf } from "../../util/error.ts";
import { MIB, readPlainFile } from "../../util/files.ts";
import { withoutSecrets } from "../../util/secrets.ts";
import { maskSecrets } from "../../util/urls.ts";
import type { Subject } from "../examine.ts";
import type { PodLog } from "../pod-logs.ts";
import { collect } from "./collect.ts";
import { withoutQuotes } from "./secrets.ts";

const FORMAT = "slipway-doctor-bundle/v1";

const refusal = (path: string, rule: string, why: string) =>
  failure({ rule, message: `cannot write the bundle ${path}: ${why}`, fix: "name another file with --bundle" });

const isZipped = (path: string) => /\.t?gz$/.test(path);

/** A bundle overwrites no file but an earlier one. */
export async function requireRoomFor(path: string): Promise<void> {
  if (path === "-" || path === "") throw refusal(path, "file-unwritable", "the report is printed there");
  const present = await stat(path).catch(() => undefined);
  if (!present || (present.isFile() && present.size === 0)) return;
  const isBundle = await readPlainFile(path, 64 * MIB)
    .then((bytes) => (isZipped(path) ? gunzipSync(bytes) : bytes).subarray(0, 1024).includes(FORMAT))
    .catch(() => false);
  if (!isBundle) throw refusal(path, "file-exists", "it exists, and is not an earlier bundle");
}

/** Writes one JSON document, packed if the file's name asks for that. */
export async function saveBundle(
  path: string,
  subject: Subject | undefined,
  report: { findings: Finding[] },
  read: PodLog[],
  signal: AbortSignal,
): Promise<void> {
  const access = Promise.resolve(subject?.access ?? Promise.reject(new KubeError("the cluster was not found")));
  const api = access.then((each) => kubeApi(each, signal));
  const pods = read.map(({ pod }) => pod);
  const { kubernetes, secrets, unchecked, evidence } = await collect(
    api,
    subject?.cloud?.machines ?? [],
    pods,
    subject?.namespace,
  );
  const findings = withoutQuotes(
    report.findings,
    read.filter(({ pod }) => unchecked.includes(pod)),
  );
  const own = await access.then((each) => each.token?.()).catch(() => undefined);
  const hidden = (text: string) => withoutSecrets(maskSecrets(text, own ? [own, ...secrets] : secrets));
  const { logs, ...rest } = JSON.parse(
    JSON.stringify({ ...report, findings, ...evidence }, (_, value) =>
      typeof value === "string" ? hidden(value) : value,
    ),
  );
  const bundle = {
    format: FORMAT,
    takenAt: new Date().toISOString(),
    versions: {
      slipway: manifest.version,
      node: process.version,
      platform: `${process.platform}/${process.arch}`,
      kubernetes,
    },
    ...rest,
    logs: mapValues(logs, (text: string) => text.trimEnd().split("\n")),
  };
  const text = `${JSON.stringify(bundle, null, 2)}\n`;
  const content = /\.(tar|tar\.gz|tgz)$/.test(path) ? await buffer(tarOf([{ name: "bundle.json", text }])) : text;
  await writeFileAtomic(path, isZipped(path) ? gzipSync(content) : content, { mode: 0o600 }).catch((error) => {
    throw refusal(path, "file-unwritable", messageOf(error));
  });
}
