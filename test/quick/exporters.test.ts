import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { reachable } from "../../src/core/engine/graph.ts";
import { NOTE_KIND } from "../../src/core/engine/kind.ts";
import { keyOf, resolve } from "../../src/core/engine/resource.ts";
import { definitionOf, offlineDriver, targetsWith } from "../../src/providers/index.ts";
import { fileOf, STORIES } from "../export/support/files.ts";
import { THEIRS } from "../support/walk/samples.ts";

// An export carries a property if another value of it gives other files or other manual steps. A kind's `fields` has to
// name every property, so a new one is tried here even if no file below sets it.

const NOISE = createHash("shake256", { outputLength: 9500 }).digest("base64");
const GUID = "00000000-0000-0000-0000-000000000000";
const { ssh } = STORIES[0].access;
const pool = { min: 1, max: 3, spot: true, labels: { a: "b" }, taints: ["a=b:PreferNoSchedule"] };
const onAws = { region: "eu-central-1", tags: { team: "a" }, access: { ssh }, network: { nat: "none" } };

/** With the stories, these have a resource of every kind. */
const FILES = [
  { ...onAws, target: "ec2", pools: [{ name: "a", preBootstrap: `# ${NOISE}` }] },
  { ...onAws, target: "ec2", access: { api: { certificate: "arn:aws:acm:eu-central-1:111122223333:certificate/a" } } },
  { ...onAws, target: "ec2", dns: { zone: "example.com", private: true }, pools: [{ name: "a", ...pool }] },
  {
    ...{ ...onAws, target: "eks", addons: ["storage"] },
    identities: [
      { serviceAccount: "shop/api", policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] },
      { serviceAccount: "shop/worker", method: "irsa", policies: ["cert-manager"] },
    ],
    access: { ssh, admins: ["arn:aws:iam::111122223333:role/ops"] },
    pools: [{ name: "a", ...pool }],
  },
  {
    ...{ ...onAws, target: "eks", network: { zones: 2 }, addons: ["karpenter"] },
    aws: { fargate: [{ namespace: "jobs", labels: { a: "b" } }] },
  },
  { ...onAws, target: "eks", network: { zones: 2 }, pools: [], aws: { autoMode: true } },
  {
    ...{ target: "aks", region: "westeurope", tags: { team: "a" }, access: { ssh }, addons: ["ingress", "storage"] },
    identities: [{ serviceAccount: "shop/api", policies: ["Reader", `${GUID} on /subscriptions/${GUID}`] }],
    azure: {
      logAnalyticsWorkspace: `/subscriptions/${GUID}/resourceGroups/g/providers/Microsoft.OperationalInsights/workspaces/logs`,
    },
    pools: [
      { name: "a", min: 1, max: 2 },
      { name: "b", ...pool },
      { name: "c", os: "windows" },
    ],
  },
  {
    ...{ target: "aks", region: "westeurope", logs: { types: ["audit"] }, addons: ["karpenter"] },
    encryption: { secrets: THEIRS.vaultKey, disks: THEIRS.diskEncryptionSet },
    access: { users: [{ principal: GUID, role: "view", namespaces: ["shop"] }] },
    azure: {
      kubeletIdentity: THEIRS.azureIdentities[1],
      maintenance: [{ for: "nodeOS", day: "Sunday", start: "02:00", except: ["2027-12-20/2028-01-03"] }],
      cluster: { properties: { autoScalerProfile: { expander: "priority" } } },
    },
    pools: ["a", "b"].map((name) => ({
      name,
      azure: { agentPool: { properties: { osDiskType: "Managed", scaleDownMode: "Deallocate" } } },
    })),
  },
  {
    ...{ target: "eks", region: "eu-central-1", aws: { cluster: { zonalShiftConfig: { enabled: true } } } },
    pools: [
      { name: "a", subnets: "public", aws: { launchTemplate: { NetworkInterfaces: [{ InterfaceType: "efa" }] } } },
      { name: "b", ingress: [{ protocol: "udp", port: 500, toPort: 600, from: ["10.0.0.0/8"] }] },
    ],
  },
  ...STORIES,
];

/** Every kind on Azure compares this, and no graph asks for it. */
const NO_PROPERTY = "provisioningState";

const UNLINKED = "no-longer-a-reference";

/** Each is a path, and the whole value with another in that place. */
function* variantsOf(value, path) {
  if (Array.isArray(value) && value.length > 0) {
    for (const [at, item] of variantsOf(value[0], path)) yield [at, value.with(0, item)];
  } else if (value?.$ref) {
    yield [path.join("."), UNLINKED];
  } else if (/(tags|labels)$/i.test(path.at(-1)) && value) {
    yield [path.join("."), { ...value, other: "other" }];
  } else if (value?.constructor === Object && Object.keys(value).length > 0) {
    for (const [key, member] of Object.entries(value)) {
      for (const [at, other] of variantsOf(member, [...path, key])) yield [at, { ...value, [key]: other }];
    }
  } else {
    const others = { boolean: [!value], number: [value + 1], string: [`${value}x`, undefined] }[typeof value];
    for (const other of others ?? ["other", ["other"], { other: "other" }]) yield [path.join("."), other];
  }
}

/** The resource and what it refers to, since a large graph is slow to write hundreds of times. */
function around(resource, graph) {
  if (graph.length < 30) return graph;
  const references = (each) => {
    const keys = [];
    resolve(each.props, (target) => keys.push(target.resource));
    return keys;
  };
  const needed = reachable([keyOf(resource)], new Map(graph.map((each) => [keyOf(each), references(each)])));
  return graph.filter((each) => each === resource || needed.has(keyOf(each)));
}

/** Of all the kind's properties: those that reach the export, and the reasons that its exporter gives for others. */
async function fatesOf(kind, format, clusters) {
  const [paths, carried, excused] = [new Set(), new Set(), new Set()];
  const unset = Object.fromEntries(Object.keys(kind.fields).map((name) => [name, undefined]));
  for (const { spec, graph } of clusters) {
    for (const resource of graph.filter((each) => each.kind === kind.name)) {
      const render = (props) =>
        definitionOf(spec).exports.render(spec, format, {
          graph: around(resource, graph).map((each) => (each === resource ? { ...each, props } : each)),
          running: new Map(),
        });
      const textOf = ({ files, clusterSteps }) => JSON.stringify([[...files], clusterSteps]);
      const { [NO_PROPERTY]: _, ...props } = { ...unset, ...resource.props };
      // What has a reason is tried on one resource, to see that it needs it.
      const isDone = (path) => carried.has(path) || (paths.has(path) && excused.has(path));
      const variants = [...variantsOf(props, [])].filter(([path]) => !isDone(path));
      if (variants.length === 0) continue;
      const usual = await render(props);
      for (const [name, reason] of Object.entries(usual.leftOut.get(keyOf(resource)) ?? {})) {
        if (reason) excused.add(name);
      }
      for (const [path, other] of variants) {
        paths.add(path);
        if (carried.has(path)) continue;
        // A format that fails without a reference uses it. A made-up value may just be of the wrong type.
        const differs = await render(other).then(
          (changed) => textOf(changed) !== textOf(usual),
          ({ code }) => code === "secret-in-export" || JSON.stringify(other).includes(UNLINKED),
        );
        if (differs) carried.add(path);
      }
    }
  }
  const isIn = (path, name) => `${path}.`.startsWith(`${name}.`);
  // Where a property is unset in one file and a structure in another, its members speak for it.
  const lost = [...paths].filter((path) => ![...carried].some((each) => isIn(each, path)));
  return {
    tried: paths.size > 0,
    silentlyAbsent: lost.filter((path) => ![...excused].some((name) => isIn(path, name))),
    needlessReasons: [...excused].filter((name) => !lost.some((path) => isIn(path, name))),
  };
}

describe.for(targetsWith(({ exports }) => exports))("%s", async (target) => {
  const offline = await offlineDriver(target);
  const specs = FILES.filter((fields) => fields.target === target).map((fields) => fileOf(fields).spec);
  const clusters = specs.map((spec) => ({ spec, graph: offline.graph(spec) }));

  test.for(definitionOf({ target }).exports.formats)("%s carries every property, or says why not", async (format) => {
    // A note is how `apply` finds a rare kind again, and is in no graph.
    for (const kind of offline.kinds.filter(({ name }) => name !== NOTE_KIND)) {
      const fates = await fatesOf(kind, format, clusters);
      expect.soft(fates, kind.name).toEqual({ tried: true, silentlyAbsent: [], needlessReasons: [] });
    }
  });
});
