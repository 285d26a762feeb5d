import { addonsInside } from "../../../src/core/addons/declared.ts";

// A row has a pattern for the titles of edits, and the reason. A row that has become untrue fails the walk too.

const INSIDE =
  /^(?!(e..|aks) addons\[\]\.domains|eks addons\[\]\.v).* addons(\[\]\.|=dashboard)|^(local|ec2) addons=metrics-server|^(local|ec2|eks) addons=ingress| identities\[\]\.labels/;
const ALWAYS_THERE = /^local addons=storage|^aks addons=(metrics-server|autoscaler)/;
const ON_NEW_CLUSTERS = /^(eks|ec2) network\.policy=true|^eks.* pools\[\]\.podsUseNodeRole=false/;
const ROLLOUT = /^(?!aks).* (pools\[\]\.)?rollout\.|rollout\.maxUnavailable/;
const REHEARSED = [/^(?!local ).* local\./, "It is for the file's rehearsal."];

const locator = (file) => file.locator;
const addons = (file) => addonsInside(file.spec);
const spec = (file) => file.spec;

/** The third item gives what changes instead. */
export const NOT_IN_THE_GRAPH = [
  [...REHEARSED, spec],
  [ON_NEW_CLUSTERS, "A new cluster has that anyway.", spec],
  [/^local id$| (aws\.account|azure\.subscription)$/, "It says which cluster the file may change.", locator],
  [INSIDE, "It goes in through the Kubernetes API.", addons],
  [ALWAYS_THERE, "Every such cluster has it.", spec],
  [ROLLOUT, "It says how Slipway goes about a change.", spec],
  [/^local (version|tags|artifacts\.source)$/, "It reaches the graph once the runtime has been asked.", spec],
  [/^local pools\[\]\.max$/, "Nothing scales a local pool. The file takes it so that a cloud's pool fits.", spec],
  [/^ec2 network\.existing\.subnetIds$/, "It reaches the graph once the account has told the subnets' zones.", spec],
];

/** Edits of what a new machine boots with, after which the running ones stay. */
export const SAME_MACHINES = [
  [/^local local\.registry$/, "Running nodes are handed the one file that it takes."],
  [/^(local|ec2|eks unmanaged) pools\[\]\.(labels|taints)$/, "Running nodes get them through the Kubernetes API."],
  [/ (controlPlane\.labels|kubernetes\.kubeProxy)$/, "A running cluster gets them through the Kubernetes API."],
  [/^(local|ec2) network\.policy=false$/, "A running cluster gets it through the Kubernetes API."],
  [/^local logs/, "Control planes are compared by the facts in their labels, which the runtime has to tell."],
  [/^local controlPlane\.count$/, "The list of control planes matters only to a node that joins."],
  [/^ec2 artifacts\.source$/, "A running machine has all that it would download."],
  [/^ec2 network\.existing\.subnetIds$/, "A machine stays in its subnet, and later ones start in the new one."],
];

/** The third item is what the export tells its user to run instead. */
export const NOT_EXPORTED = [
  REHEARSED,
  [ON_NEW_CLUSTERS, "A new cluster has that anyway."],
  [INSIDE, "No format reaches the Kubernetes API.", "slipway addons"],
  [ALWAYS_THERE, "Every such cluster has it."],
  [ROLLOUT, "It says how Slipway goes about a change."],
  [/ azure\.servicePrincipal\.secretEnv /, "The secret is a parameter, which the other engine asks for."],
];

/** The third item is the rule of the refusal. */
export const REFUSED_BY_EXPORTS = [[/^ec2 kubernetes\.files/, "They may hold secrets.", "secret-in-export"]];

/** Texts that an export has in another form. */
export const REWRITTEN = {
  public: "On aks it is a flag.",
  AcrPull: "ARM names a role by its id.",
  Reader: "ARM names a role by its id.",
  AKS_SP_SECRET: "The secret is a parameter.",
};

export const NO_CHANGE_IN_THE_CLOUD = [
  REHEARSED,
  [ON_NEW_CLUSTERS, "A new cluster has that anyway."],
  [INSIDE, "It goes in through the Kubernetes API."],
  [ALWAYS_THERE, "Every such cluster has it."],
  [ROLLOUT, "It says how Slipway goes about a change."],
  [/^eks aws\.autoMode=false$/, "It is off already. Unlike silence, this would turn off what someone else turned on."],
  [/^aks addons=storage$/, "AKS switches its disk driver on unasked."],
  [/^aks azure\.servicePrincipal\.secretEnv$/, "Azure does not show the secret, so it is sent only at the creation."],
];

/** Edits that a run without a wait does not begin. The third item is the action of a step that stays planned. */
export const NEEDS_THE_API = [[/^ec2 version$/, "Our own control planes are backed up and drained first.", "upgrade"]];

/** The third item is what the edit takes, whatever its field declares. */
export const OTHER_EFFECT = [
  [/ pools\[\]\.podsUseNodeRole=false/, "A new cluster has that anyway.", "in place"],
  [/^aks azure\.subscription$/, "The stand-in has only one subscription.", "refused"],
  [/ pools\[\]\.policies\[\]\./, "Only a pool's first policy gives it another role.", "in place"],
  [/^aks version$/, "AKS renews the machines itself, within the same pool.", "in place"],
];

/** azurerm takes only ASCII in a resource group's name, so the export refuses another. */
export const isBeyondTerraform = ({ azure }) => /[^ -~]/.test(azure?.resourceGroup ?? "");

export const rowFor = (table, title) => table.find(([pattern]) => pattern.test(title));
