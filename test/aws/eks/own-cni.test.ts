import { join } from "node:path";
import { expect, test } from "vitest";
import { apply, destroy, plan } from "../../../src/index.ts";
import { manifestOf, writeFiles } from "../../support/addons.ts";
import { deployment } from "../../support/cluster.ts";
import { build, clients, linesOf, REGION, refusal, small, useAccount } from "../support/account.ts";
import { startEndpoint } from "../support/endpoint.ts";
import { standInKubernetes } from "../support/kubernetes.ts";
import { withObjects } from "../support/objects.ts";

const account = useAccount();
const clusterName = "shop";

/** A file that lists an application before the CNI, and an API whose nodes are Ready only once it has that CNI. */
async function withOwnCni(more = {}) {
  const names = ["app", "tigera-operator"];
  writeFiles(account.folder, Object.fromEntries(names.map((name) => [`${name}.yaml`, manifestOf(deployment(name))])));
  const kubernetes = standInKubernetes();
  const { serve } = withObjects(kubernetes.serve);
  const applied = [];
  kubernetes.isReady = () => applied.includes("tigera-operator");
  const endpoint = await startEndpoint((request, response) => {
    const [, name] = (request.method === "PATCH" && /\/deployments\/([\w-]+)/.exec(request.url)) || [];
    if (name) applied.push(name);
    if (name === "tigera-operator") account.emulator.runOwnCni();
    return serve(request, response);
  });
  account.emulator.setClusterEndpoint(endpoint);
  const addons = names.map((name, index) => ({ name: `own-${index}`, manifest: join(account.folder, `${name}.yaml`) }));
  return { applied, file: small({ network: { zones: 2, cni: "none", policy: false }, addons, ...more }) };
}

test("the user's CNI goes in before EKS waits for nodes, and the cluster has nothing of the VPC CNI", async () => {
  const pools = [{ name: "a" }, { name: "b" }];
  const { file, applied } = await withOwnCni({ pools });

  const { deferred } = await build(file);
  expect(linesOf({ changes: deferred })).toEqual(
    pools.map(({ name }) => `create aws.eks-node-group shop-pool-${name}`),
  );

  await apply(file);
  expect(applied).toEqual(["tigera-operator", "app"]);
  expect((await clients().eks.listAddons({ clusterName })).addons).not.toContain("vpc-cni");
  expect(JSON.stringify(await account.emulator.inventory(REGION))).not.toContain(`${REGION}-cni`);
  expect(await plan(file)).toMatchObject({ changes: [], steps: [] });
  expect(await refusal(plan(small({ pools })))).toMatchObject({ rule: "cannot-change", path: "network.cni" });

  await destroy(file);
  expect(await account.emulator.inventory(REGION)).toEqual({});
});

test("it also goes in before Slipway waits for self-managed nodes", async () => {
  const { file, applied } = await withOwnCni({ pools: [{ name: "a", managed: false }] });
  await apply(file);
  expect(applied).toEqual(["tigera-operator", "app"]);
});
