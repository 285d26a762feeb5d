import type { Live } from "../engine/observe.ts";
import { CRD, groupKind, type KubeObject } from "../kube/objects.ts";
import { ANY_DOMAIN } from "../spec/fields/kubernetes.ts";
import { builtInOf, type Spec } from "../spec/spec.ts";
import type { Chart } from "./addon.ts";

// The parts of built-in add-ons that several targets share. Each target lists its own recipes.

/** What a built-in add-on puts into a cluster through its API. */
export interface Parts extends Partial<Pick<Chart, "values" | "kinds" | "lateValues" | "adapt">> {
  chart?: { repo: string; chart: string; version: string };
  /** Default: kube-system. */
  namespace?: string;
  objects?: KubeObject[];
  /** What `adapt` takes from the file. An edit of it installs the add-on again. */
  adaptedTo?: unknown[];
}

/** What a running cluster has that a new one would not. */
export interface Legacy {
  selfSignedKubelets?: boolean;
}

export type Recipe<S extends Spec = Spec> = (spec: S, minor: number, legacy?: Legacy) => Parts;

/** Of a resource that the target's graph has for the add-on. */
export function outputsOf<Outputs>(built: readonly Live[], kind: string, name: string): Outputs {
  const found = built.find((live) => live.kind === kind && live.name === name);
  if (!found) throw new Error(`The graph has no ${kind} ${name}.`);
  return found.outputs as Outputs;
}

/** A cluster may have Windows nodes too. */
export const ON_LINUX = { nodeSelector: { "kubernetes.io/os": "linux" } };

/** Headlamp, which the retired Kubernetes Dashboard names as its successor. */
export const dashboard: Recipe = () => ({
  chart: { repo: "https://kubernetes-sigs.github.io/headlamp", chart: "headlamp", version: "0.45.0" },
  namespace: "dashboard",
  // Users sign in with a token of their own. By default the chart would make its account a cluster admin.
  values: { ...ON_LINUX, fullnameOverride: "headlamp", clusterRoleBinding: { create: false } },
});

export const metricsServer: Recipe = (_spec, _minor, legacy) => ({
  chart: { repo: "https://kubernetes-sigs.github.io/metrics-server", chart: "metrics-server", version: "3.13.1" },
  values: { ...ON_LINUX, ...(legacy?.selfSignedKubelets && { args: ["--kubelet-insecure-tls"] }) },
});

/** Traefik, as the default IngressClass, since ingress-nginx is retired. */
export const traefik = (values: object): Parts => ({
  chart: { repo: "https://traefik.github.io/charts", chart: "traefik", version: "41.3.0" },
  namespace: "ingress",
  values: { ...ON_LINUX, fullnameOverride: "traefik", global: { checkNewVersion: false }, ...values },
  kinds: ["policy/v1/PodDisruptionBudget"],
  // The chart also carries the CRDs of a paid product, and those of the Gateway API, which are not one add-on's.
  adapt: (objects) =>
    objects.filter((object) => groupKind(object) !== CRD || /^\w+\.traefik\.io$/.test(object.metadata.name)),
});

export const EXTERNAL_DNS = {
  chart: { repo: "https://kubernetes-sigs.github.io/external-dns", chart: "external-dns", version: "1.21.1" },
  namespace: "external-dns",
};

/** Undefined if ExternalDNS is held to none, since the file names none, or "*". */
export const limitedTo = (domains: string[] | undefined) => (domains?.includes(ANY_DOMAIN) ? undefined : domains);

/** It changes and deletes only the records that a TXT record marks with this owner. */
export function dnsSettingsOf(spec: Spec, domains = builtInOf(spec, "external-dns")?.domains) {
  const txtOwnerId = `slipway-${spec.target}-${spec.region}-${spec.name}`;
  return { txtOwnerId, policy: "sync", ...(limitedTo(domains) && { domainFilters: domains }) };
}
