import type { V1Deployment } from "@kubernetes/client-node";
import { type Addon, fingerprintOf } from "../../../core/addons/addon.ts";
import { outputsOf, type Recipe } from "../../../core/addons/recipes.ts";
import type { Live } from "../../../core/engine/observe.ts";
import type { KubeObject } from "../../../core/kube/objects.ts";
import { ACCOUNTS, type AwsAddon, addonRolePart } from "../graph/addon-settings.ts";
import { roleName } from "../graph/builder.ts";
import type { EksSpec } from "./fields.ts";
import { addonOf, type EksIdentity, identityPart, irsaFor, usesIrsa } from "./service-accounts.ts";

// With IRSA, a pod gets its role only if its service account names that role.

const ROLE_ANNOTATION = "eks.amazonaws.com/role-arn";

const roleArnOf = (spec: EksSpec, { role }: EksIdentity, part: string, built: readonly Live[]) =>
  role ?? outputsOf<{ arn: string }>(built, "aws.role", roleName(spec.name, spec.region, part)).arn;

const serviceAccountOf = ({ namespace, serviceAccount: name, labels }: EksIdentity, roleArn?: string) => ({
  apiVersion: "v1",
  kind: "ServiceAccount",
  metadata: {
    name,
    namespace,
    ...(labels && { labels }),
    ...(roleArn && { annotations: { [ROLE_ANNOTATION]: roleArn } }),
  },
});

/** The service accounts that no add-on brings. Those with Pod Identity are made only for their labels. */
export function irsaAccounts(spec: EksSpec): Addon[] {
  const namesRole = (identity: EksIdentity) => usesIrsa(identity) && !addonOf(spec, identity);
  const accounts = spec.identities.filter((identity) => namesRole(identity) || identity.labels);
  if (accounts.length === 0) return [];
  const namespaces = [...new Set(accounts.map(({ namespace }) => namespace))].map((name) => ({
    apiVersion: "v1",
    kind: "Namespace",
    metadata: { name },
  }));
  const objects = [...namespaces, ...accounts.map((account) => serviceAccountOf(account))];
  const complete: Addon["complete"] = (built) => [
    ...namespaces,
    ...accounts.map((each) =>
      serviceAccountOf(each, namesRole(each) ? roleArnOf(spec, each, identityPart(each), built) : undefined),
    ),
  ];
  const addon = { name: "slipway-identities", path: "identities", builtIn: true, namespace: "kube-system" };
  const theirRoles = accounts.some(({ role }) => role) ? [accounts.map(({ role = "" }) => role)] : [];
  return [{ ...addon, objects, complete, fingerprint: fingerprintOf(objects, ...theirRoles) }];
}

function withRole(object: KubeObject, roleArn: string): KubeObject {
  const copy = structuredClone(object);
  // A pod is given its role when it is made, so one with another role has to be replaced.
  const ofPods = copy.kind === "Deployment" ? (copy as V1Deployment).spec?.template.metadata : undefined;
  const metadata = copy.kind === "ServiceAccount" ? copy.metadata : ofPods;
  if (metadata) metadata.annotations = { ...metadata.annotations, [ROLE_ANNOTATION]: roleArn };
  return copy;
}

/** Lets an identity give a built-in chart its role by IRSA. */
export const withIrsa =
  (name: AwsAddon, recipe: Recipe<EksSpec>): Recipe<EksSpec> =>
  (spec, minor) => {
    const parts = recipe(spec, minor);
    const identity = irsaFor(spec, ACCOUNTS[name]);
    if (!identity) return parts;
    const { adapt = (objects) => objects, adaptedTo = [] } = parts;
    return {
      ...parts,
      adaptedTo: [...adaptedTo, identity.role ?? "irsa"],
      adapt(objects, built) {
        const roleArn = roleArnOf(spec, identity, addonRolePart(name), built);
        return adapt(objects, built).map((object) => withRole(object, roleArn));
      },
    };
  };
