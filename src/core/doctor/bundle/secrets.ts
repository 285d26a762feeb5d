import { stripVTControlCharacters } from "node:util";
import type { V1Pod, V1Secret } from "@kubernetes/client-node";
import { FEW, ignoring, type KubeApi, KubeError, unlessApiFails } from "../../kube/api.ts";
import { gather } from "../../util/concurrency.ts";
import { caught, type Finding } from "../../util/error.ts";
import { looksRandom, SECRET_NAME } from "../../util/secrets.ts";
import type { PodLog } from "../pod-logs.ts";

// A program may print a password with nothing to show that it is one. So what its pod was given is looked up.

/** Shorter values, such as "true", are words of any log. */
const SHORTEST = 6;
const MOST_QUOTED_PODS = 100;

const containersOf = ({ spec }: V1Pod) => [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];

function secretPathsOf(pod: V1Pod): string[] {
  const names = [
    ...containersOf(pod).flatMap(({ env = [], envFrom = [] }) => [
      ...env.map(({ valueFrom }) => valueFrom?.secretKeyRef?.name),
      ...envFrom.map(({ secretRef }) => secretRef?.name),
    ]),
    ...(pod.spec?.volumes ?? []).flatMap(({ secret, projected }) => [
      secret?.secretName,
      ...(projected?.sources ?? []).map((source) => source.secret?.name),
    ]),
  ];
  return names.flatMap((name) => (name ? `/api/v1/namespaces/${pod.metadata?.namespace}/secrets/${name}` : []));
}

/** The variables and flags that are written into the pod itself, and whose name or look is a secret's. */
function literalsOf(pod: V1Pod): string[] {
  const pairs = containersOf(pod).flatMap(({ env = [], command = [], args = [] }) => [
    ...env.map(({ name, value = "" }) => [name, value]),
    ...[...command, ...args].map((arg) => /^(--[\w-]+)=(.*)/s.exec(arg)?.slice(1) ?? []),
  ]);
  const isPath = (value: string) => /^(\/[a-z\d._-]+)+\/?$/.test(value);
  return pairs.flatMap(([name = "", value = ""]) =>
    (SECRET_NAME.test(name) && !isPath(value)) || looksRandom(value) ? value : [],
  );
}

/** The secrets of these pods, and those of `logged` whose Secrets could not be read. */
export async function secretsOf(api: KubeApi, logged: V1Pod[], quoted: { namespace?: string; name?: string }[]) {
  const paths = new Set(quoted.map(({ namespace, name }) => `/api/v1/namespaces/${namespace}/pods/${name}`));
  const others = await gather(
    [...paths].slice(-MOST_QUOTED_PODS),
    (path) => api.get<V1Pod>(path).catch(unlessApiFails),
    FEW,
  );
  const pods = [...logged, ...others];
  const unread = new Set<string>();
  async function valuesOf(path: string): Promise<string[]> {
    const secret = await api.get<V1Secret>(path).catch(ignoring(404)).catch(caught(KubeError));
    if (!(secret instanceof KubeError))
      return Object.values(secret?.data ?? {}).map((data) => Buffer.from(data, "base64").toString());
    unread.add(path);
    return [];
  }
  const values = await gather([...new Set(pods.flatMap(secretPathsOf))], valuesOf, FEW);
  return {
    secrets: [...new Set([...values, ...pods.flatMap(literalsOf)])].filter((each) => each.length >= SHORTEST),
    unchecked: logged.filter((pod) => secretPathsOf(pod).some((path) => unread.has(path))),
  };
}

/** A finding may have shortened a line, so only its start is compared. */
const COMPARED = 40;

/** Leaves out the evidence that is taken from these logs, or from what their containers said as they ended. */
export function withoutQuotes(findings: Finding[], logs: PodLog[]): Finding[] {
  const said = logs.flatMap(({ pod: { status }, text }) => [
    stripVTControlCharacters(text),
    ...[...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])].flatMap(
      ({ state, lastState }) => (state?.terminated ?? lastState?.terminated)?.message ?? [],
    ),
  ]);
  const isQuote = (line: string) => said.some((text) => text.includes(line.slice(0, COMPARED)));
  return findings.map((finding) => ({ ...finding, evidence: finding.evidence?.filter((line) => !isQuote(line)) }));
}
