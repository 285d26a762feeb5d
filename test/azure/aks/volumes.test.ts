import { expect, test } from "vitest";
import { apply, destroy, plan } from "../../../src/index.ts";
import { killAfterEachWrite } from "../../support/interruptions.ts";
import { sample } from "../../support/sampling.ts";
import { build, CLUSTER, fileOf, NODE_GROUP, refusal, refusing, SCOPE, useSubscription } from "./support.ts";

const subscription = await useSubscription();
const { emulator, put, counts } = subscription;

const REFUGE = `${SCOPE}/resourceGroups/shop-rg-volumes`;
const DISKS = "providers/Microsoft.Compute/disks";
const ADDRESSES = `${NODE_GROUP}/providers/Microsoft.Network/publicIPAddresses`;
const ID = { id: "7kq2m9xw4d" };
const namesIn = (list) => list.map(({ name }) => name);
const deletes = () => subscription.writes().filter((call) => call.action.startsWith("DELETE"));

const KEPT = { resourceGroups: 1, disks: 2, storageAccounts: 1 };

async function buildWithVolumes(more = {}) {
  await subscription.save(more);
  await build(fileOf(more));
  const disk = (name, properties) => put(`${NODE_GROUP}/providers/Microsoft.Compute/disks/${name}`, { properties });
  await disk("pvc-in-use", { diskState: "Attached" });
  await disk("pvc-released", { diskState: "Unattached" });
  await disk("a-nodes-own", { diskState: "Attached", osType: "Linux" });
  await put(`${NODE_GROUP}/providers/Microsoft.Storage/storageAccounts/f0shares`);
}

test("destroy moves users' volumes out of the node resource group, and lists them", async () => {
  await buildWithVolumes();
  const { exitCode, stdout } = await subscription.slipway(["destroy", "--yes"]);
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/stay.*shop-rg-volumes:\n.*pvc-in-use\n.*pvc-released\n.*f0shares\n.*--delete-volumes/);
  expect(await counts()).toEqual(KEPT);
});

test("they are kept whichever write destroy is killed after", async () => {
  await buildWithVolumes();
  await killAfterEachWrite(subscription, "destroy");
  expect(await counts()).toEqual(KEPT);
});

test("a volume that appears while the user is asked is kept too", async () => {
  await build(fileOf());
  await destroy(fileOf(), { confirm: () => put(`${NODE_GROUP}/providers/Microsoft.Compute/disks/late`) });
  expect(await counts()).toEqual({ resourceGroups: 1, disks: 1 });
});

test("--delete-volumes shows them in the plan, and leaves nothing", async () => {
  await buildWithVolumes();
  const { stdout } = await subscription.slipway(["destroy", "--yes", "--delete-volumes", "--json"]);
  expect(JSON.parse(stdout).changes).toContainEqual(
    expect.objectContaining({ action: "delete", kind: "azure.disk", name: "pvc-in-use" }),
  );
  expect(await counts()).toEqual({});
});

test.each(sample([/moveResources/, /stop/, /PATCH tags/], 1))(
  "if Azure refuses %s, nothing is deleted",
  async (action) => {
    await buildWithVolumes();
    emulator.setFaults(refusing(action));
    expect(await refusal(destroy(fileOf()))).toMatchObject({
      rule: "volumes-at-risk",
      fix: expect.stringContaining("--delete-volumes"),
    });
    expect(deletes()).toEqual([]);
    await destroy(fileOf(), { deleteVolumes: true });
    expect((await counts()).disks).toBeUndefined();
  },
);

test("a snapshot that Azure cannot move stops destroy while the cluster still runs", async () => {
  await buildWithVolumes();
  await put(`${NODE_GROUP}/providers/Microsoft.Compute/snapshots/nightly`, { properties: { incremental: true } });
  expect(await refusal(destroy(fileOf()))).toMatchObject({
    rule: "volumes-at-risk",
    message: expect.stringContaining("nightly"),
  });
  expect((await subscription.read(CLUSTER)).properties.powerState.code).toBe("Running");
});

test("a static address is kept, and all else that AKS did not make is named", async () => {
  await build(fileOf());
  const used = { ipConfiguration: { id: "a front end" } };
  await put(`${ADDRESSES}/static`, { tags: { "aks-managed-cluster-name": "shop" } });
  await put(`${ADDRESSES}/outbound`, { tags: { "aks-managed-type": "aks-slb-managed-outbound-ip" }, properties: used });
  await put(`${ADDRESSES}/kubernetes-a1b2`, { tags: { "k8s-azure-service": "shop/web" }, properties: used });
  await put(`${NODE_GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/mine`);
  await put(`${NODE_GROUP}/providers/Microsoft.Compute/snapshots/image`, { properties: { osType: "Linux" } });
  const { kept, changes } = await destroy(fileOf());
  expect(namesIn(kept.all)).toEqual(["image", "static"]);
  expect(namesIn(changes.filter(({ kind }) => kind === "azure.node-group-resource"))).toEqual([
    "Microsoft.Network/publicIPAddresses/kubernetes-a1b2",
    "Microsoft.ManagedIdentity/userAssignedIdentities/mine",
  ]);
  expect(await counts()).toEqual({ resourceGroups: 1, publicIPAddresses: 1, snapshots: 1 });
});

test("a private API's zone in any of Azure's clouds, or the gateway add-on's address, does not stop destroy", async () => {
  await build(fileOf());
  for (const suffix of ["azmk8s.io", "cx.prod.service.azk8s.cn", "cx.aks.containerservice.azure.us"]) {
    const zone = `${NODE_GROUP}/providers/Microsoft.Network/privateDnsZones/a1.privatelink.region.${suffix}`;
    await put(zone, { location: "global" });
  }
  await put(`${ADDRESSES}/gateway-appgwpip`, { properties: { ipConfiguration: { id: "a front end" } } });
  const { changes } = await destroy(fileOf());
  expect(namesIn(changes)).toContain("Microsoft.Network/publicIPAddresses/gateway-appgwpip");
  expect(await counts()).toEqual({});
});

test("a Lustre file system or an address in use stops destroy, and --delete-volumes names them", async () => {
  await build(fileOf());
  await put(`${NODE_GROUP}/providers/Microsoft.StorageCache/amlFilesystems/scratch`);
  await put(`${ADDRESSES}/static`, { properties: { ipConfiguration: { id: "a front end" } } });
  expect((await refusal(destroy(fileOf()))).message).toMatch(/static .*scratch /);
  expect(deletes()).toEqual([]);
  const { changes } = await destroy(fileOf(), { deleteVolumes: true });
  expect(namesIn(changes)).toEqual(expect.arrayContaining(["static", "scratch"]));
});

test("nothing that appears while the user is asked is deleted", async () => {
  await build(fileOf());
  const arrivals = [
    [true, `${DISKS}/late`],
    [true, "providers/Microsoft.ManagedIdentity/userAssignedIdentities/late"],
    [false, "providers/Microsoft.ManagedIdentity/userAssignedIdentities/later"],
    [false, "providers/Microsoft.StorageCache/amlFilesystems/late"],
  ];
  for (const [deleteVolumes, path] of arrivals) {
    const confirm = () => put(`${NODE_GROUP}/${path}`);
    expect((await refusal(destroy(fileOf(), { deleteVolumes, confirm }))).message).toContain("late");
  }
  expect(deletes()).toEqual([]);
});

test("a caller who cannot see the volumes is not told to delete them, and can only agree to the whole group", async () => {
  await buildWithVolumes();
  emulator.setFaults(refusing(/LIST disks/));
  const { rule, fix } = await refusal(destroy(fileOf()));
  expect(rule).toBe("volumes-at-risk");
  expect(fix).not.toContain("--delete-volumes");
  expect(deletes()).toEqual([]);
  const { changes } = await destroy(fileOf(), { deleteVolumes: true });
  expect(namesIn(changes)).toContainEqual(expect.stringMatching(/^MC_shop-rg_shop_westeurope and all that it holds/));
});

test("if AKS refuses the stop, Kubernetes detaches the disks", async () => {
  const pod = (name, volumes) => ({ metadata: { name, namespace: "shop" }, spec: { nodeName: "a", volumes } });
  const ended = [];
  const kubernetes = await subscription.withKubernetes((serve) => ({
    async serve(request, response) {
      if (request.method === "DELETE") {
        ended.push(request.url);
        await emulator.plant(`${NODE_GROUP}/${DISKS}/pvc-in-use`, { properties: { diskState: "Unattached" } });
      }
      serve(request, response);
    },
  }));
  kubernetes.served.set("/api/v1/pods", { items: [pod("db", [{ persistentVolumeClaim: {} }]), pod("web", [])] });
  await buildWithVolumes();
  await emulator.plant(CLUSTER, { properties: { nodeProvisioningProfile: { mode: "Auto" } } });
  await destroy(fileOf());
  expect(ended).toEqual(["/api/v1/namespaces/shop/pods/db"]);
  expect([...kubernetes.nodes.values()].map(({ spec }) => spec.unschedulable)).toEqual([true, true]);
  expect(await counts()).toEqual(KEPT);
});

async function interruptAfterTheMove() {
  emulator.setFaults(refusing(/^DELETE (?!privateDnsZones)/));
  await refusal(destroy(fileOf(ID)));
  emulator.setFaults({});
  expect(namesIn((await subscription.read(`${REFUGE}/${DISKS}`)).value)).toEqual(["pvc-in-use", "pvc-released"]);
}

test("apply moves back what an interrupted destroy moved, and a later cluster leaves it where it is", async () => {
  await buildWithVolumes(ID);
  await interruptAfterTheMove();
  const steps = async () => (await plan(fileOf(ID))).steps.map(({ action, name }) => `${action} ${name}`);
  expect((await steps())[0]).toMatch(/^move pvc-in-use, pvc-released and f0shares back/);
  await apply(fileOf(ID), { wait: false });
  expect((await subscription.read(`${REFUGE}/resources`)).value).toEqual([]);
  expect((await subscription.read(`${NODE_GROUP}/${DISKS}/pvc-in-use`)).name).toBe("pvc-in-use");

  await destroy(fileOf(ID));
  await build(fileOf(ID));
  expect((await subscription.read(`${REFUGE}/resources`)).value).toHaveLength(3);
});

test("the next destroy lists what was moved, and only the cluster's own file deletes it afterwards", async () => {
  await buildWithVolumes(ID);
  await interruptAfterTheMove();
  expect(namesIn((await destroy(fileOf(ID))).kept.all)).toEqual(["pvc-in-use", "pvc-released", "f0shares"]);
  const stranger = await put(`${REFUGE}/${DISKS}/someone-elses`);
  const others = [{}, { id: "0therclus1" }, { ...ID, region: "northeurope" }];
  for (const more of [...others, { ...ID, name: "other", azure: { resourceGroup: "shop-rg" } }])
    expect((await destroy(fileOf(more), { deleteVolumes: true })).changes).toEqual([]);
  expect(await counts()).toEqual({ ...KEPT, disks: 3 });

  const { changes } = await destroy(fileOf(ID), { deleteVolumes: true });
  expect(namesIn(changes)).toEqual(["pvc-in-use", "pvc-released", "f0shares"]);
  expect(await counts()).toEqual({ resourceGroups: 1, disks: 1 });
  await emulator.arm("DELETE", stranger);
  await destroy(fileOf(ID), { deleteVolumes: true });
  expect(await counts()).toEqual({});
});
