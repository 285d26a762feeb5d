import { expect, onTestFinished, test } from "vitest";
import { withoutPatch } from "../../src/core/catalog/versions.ts";
import { upstreamRelease } from "../../src/kubeadm/artifacts/release.ts";
import { REGION, useAccount } from "../aws/support/account.ts";
import { manifestOf, writeFiles } from "../support/addons.ts";
import { BUSYBOX, VERSION } from "../support/cluster.ts";
import { liveRegion, URLS, VPC } from "../support/ec2/region.ts";
import { plugin } from "../support/network-plugin.ts";

const account = useAccount({ shared: true });

test("booted machines take the file's network plugin, its feature gates and its kubelet settings", async () => {
  const region = await liveRegion(account.emulator, REGION);
  onTestFinished(region.stop);
  // Control planes do not get BusyBox's image, but the pause image of the packages source has its commands.
  const manifest = manifestOf(plugin).replace(BUSYBOX, upstreamRelease(VERSION).images.pause);
  writeFiles(account.folder, { "net.yaml": manifest });
  await account.save({
    target: "ec2",
    version: withoutPatch(VERSION),
    network: { cidr: VPC, podCidr: "10.244.0.0/16", cni: "none" },
    artifacts: { source: URLS.mirror },
    controlPlane: { count: 1 },
    kubernetes: { featureGates: { ContainerStopSignals: true } },
    pools: [{ name: "web", min: 1, kubelet: { podPidsLimit: 777 } }],
    addons: [{ name: "net", manifest: "./net.yaml" }],
  });
  // It returns once probe pods reach one another, a Service and DNS.
  const { exitCode, stderr } = await account.slipway(["apply", "--yes"]);
  expect(exitCode, stderr).toBe(0);

  expect(region.machines.size).toBe(2);
  for (const { id, group } of region.machines.values()) {
    expect(await region.shell(id, "ls /etc/cni/net.d")).toBe("own.conflist");
    const kubelet = await region.shell(id, "cat /var/lib/kubelet/config.yaml");
    expect(kubelet).toContain("ContainerStopSignals: true");
    expect(kubelet.includes("podPidsLimit: 777")).toBe(group.includes("-web"));
  }
  expect(region.problems).toEqual([]);
});
