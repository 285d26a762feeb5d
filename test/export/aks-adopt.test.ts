import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { apply, destroy, importCluster, plan } from "../../src/index.ts";
import { CLUSTER, fileOf, linesOf, refusal, useSubscription } from "../azure/aks/support.ts";
import { cloudFor } from "./support/azurerm.ts";
import { scratch, tofuIn, writeAll } from "./support/tofu.ts";

const subscription = await useSubscription();
const root = scratch();
const HCL = readFileSync(new URL("../fixtures/adopt-aks.tf", import.meta.url), "utf8");

async function expectEmptyPlan(fields) {
  expect(await plan(fileOf(fields))).toMatchObject({ changes: [], steps: [] });
}

test("a cluster that OpenTofu made is adopted, rolled, upgraded and destroyed, and its network stays", async () => {
  const kubernetes = await subscription.withKubernetes();
  writeAll(root, { "main.tf": HCL });
  const tofu = tofuIn(root, await cloudFor(subscription.emulator, root));
  tofu.linkProviders();
  await tofu(["apply", "-auto-approve"]);

  const { text, findings: notes } = await importCluster({
    target: "aks",
    name: "shop",
    region: "westeurope",
    resourceGroup: "shop-rg",
  });
  expect(notes.filter(({ rule }) => rule !== "import-choice")).toEqual([]);
  let fields = parse(text);
  expect(fields).toMatchObject({
    network: { existing: { subnetIds: [expect.stringMatching(/shop-vnet\/subnets\/nodes$/)] } },
    controlPlane: { role: expect.stringMatching(/shop-aks$/) },
    pools: [
      { name: "system", min: 2, taints: ["CriticalAddonsOnly=true:NoSchedule"] },
      { name: "web", min: 1, max: 4, maxPods: 60, kubelet: { podPidsLimit: 4096 }, rollout: { surge: "33%" } },
    ],
    azure: { tier: "standard", maintenance: [{ for: "upgrades", day: "Sunday", hours: 6 }] },
  });
  const findings = [];
  const options = { adopt: true, safeOnly: true, onEvent: ({ finding }) => finding && findings.push(finding) };
  expect(linesOf(await apply(fileOf(fields), options)).filter((line) => !line.startsWith("create"))).toEqual([]);
  expect(kubernetes.drained).toEqual([]);
  await expectEmptyPlan(fields);

  const { message, evidence } = findings.find(({ rule }) => rule === "old-owner");
  expect(message).toContain("ManagedBy");
  const removed = evidence.join("\n").match(/^removed \{\n.*\n.*\n\}$/gm);
  const letGo = (_, type, name) => removed.find((block) => block.includes(`${type}.`)).replace("NAME", name);
  writeAll(root, { "main.tf": HCL.replace(/^resource "(azurerm_kubernetes_\w+)" "(\w+)" \{.*?^\}/gms, letGo) });
  expect((await tofu(["apply", "-auto-approve"])).stdout).toContain("0 destroyed");

  fields = { ...fields, pools: [fields.pools[0], { ...fields.pools[1], machine: "Standard_D4s_v5" }] };
  await apply(fileOf(fields));
  expect(kubernetes.drained).toEqual(Array(2).fill(expect.stringMatching(/^aks-web-/)));
  expect(Object.values(await subscription.pools())).toMatchObject([
    { vmSize: "Standard_D2s_v5" },
    { vmSize: "Standard_D4s_v5", count: 2, enableEncryptionAtHost: true, kubeletConfig: { podMaxPids: 4096 } },
  ]);
  await expectEmptyPlan(fields);

  fields = { ...fields, version: "1.36" };
  await apply(fileOf(fields));
  const { currentKubernetesVersion, agentPoolProfiles } = (await subscription.read(CLUSTER)).properties;
  expect([currentKubernetesVersion, ...agentPoolProfiles.map((pool) => pool.currentOrchestratorVersion)]).toEqual(
    Array(3).fill(expect.stringMatching(/^1\.36\./)),
  );
  await expectEmptyPlan(fields);

  expect(await refusal(destroy(fileOf(fields)))).toMatchObject({ rule: "protected" });
  await apply(fileOf({ ...fields, protect: false }));
  await destroy(fileOf({ ...fields, protect: false }));
  expect((await subscription.read(CLUSTER)).error).toBeDefined();
  // OpenTofu misses nothing of what it still has: the group, the network, the identity and its role.
  await tofu(["plan", "-detailed-exitcode"]);
});
