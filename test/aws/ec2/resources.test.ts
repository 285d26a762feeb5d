import { gunzipSync } from "node:zlib";
import { SSM } from "@aws-sdk/client-ssm";
import { expect, test } from "vitest";
import { plan, userData } from "../../../src/index.ts";
import { build, expectSettled, fileOf, linesOf, REGION, story, tagsOf, useAccount, where } from "../support/account.ts";
import { addZone, allClients, machines, NODES, putAsNode, settings, tiny } from "./support.ts";

const account = useAccount();

async function templateOf(LaunchTemplateName: string) {
  const reply = await allClients().ec2.describeLaunchTemplateVersions({ LaunchTemplateName, Versions: ["$Latest"] });
  return reply.LaunchTemplateVersions?.[0]?.LaunchTemplateData ?? {};
}

const groupOf = async (name: string) =>
  (await allClients().autoscaling.describeAutoScalingGroups({ AutoScalingGroupNames: [name] })).AutoScalingGroups?.[0];

/** Every way into the cluster's security groups, as `group protocol ports source`. */
async function rules(): Promise<string[]> {
  const { SecurityGroups = [] } = await allClients().ec2.describeSecurityGroups(where("tag:slipway-cluster", "shop"));
  const nameOf = (id) => SecurityGroups.find(({ GroupId }) => GroupId === id)?.GroupName?.replace("shop-", "");
  return SecurityGroups.flatMap(({ GroupId, IpPermissions = [] }) =>
    IpPermissions.flatMap(({ IpProtocol, FromPort, ToPort, IpRanges = [], UserIdGroupPairs = [] }) =>
      [...IpRanges.map(({ CidrIp }) => CidrIp), ...UserIdGroupPairs.map((pair) => nameOf(pair.GroupId))].map(
        (source) => `${nameOf(GroupId)} ${IpProtocol} ${FromPort}..${ToPort} ${source}`,
      ),
    ),
  ).sort();
}

test("three control planes keep their addresses and disks, behind a load balancer that serves only 6443", async () => {
  const { ec2, elb, autoscaling } = allClients();
  // Under this default, an instance with Kubernetes' tags launches only if its template opts out.
  await ec2.modifyInstanceMetadataDefaults({ InstanceMetadataTags: "enabled" });
  const file = fileOf({ ...(await story("3-kubeadm-ha")), name: "shop", region: REGION });
  expect(linesOf(await build(file))).toEqual(linesOf(await plan(file, { offline: true })));

  const { controlPlanes, apiNames } = await settings();
  const running = await machines("control-plane");
  const zones = [];
  for (const { address, volumeId } of controlPlanes) {
    const machine = running.find(({ PrivateIpAddress }) => PrivateIpAddress === address);
    const { Volumes } = await ec2.describeVolumes({ VolumeIds: [volumeId] });
    expect(Volumes).toMatchObject([
      { Encrypted: true, VolumeType: "gp3", AvailabilityZone: machine?.Placement?.AvailabilityZone },
    ]);
    zones.push(machine?.Placement?.AvailabilityZone);
  }
  expect(new Set(zones).size).toBe(3);

  const [{ LoadBalancerArn, ...balancer }] = (await elb.describeLoadBalancers()).LoadBalancers;
  expect(balancer).toMatchObject({ Type: "network", Scheme: "internet-facing", DNSName: apiNames[0] });
  expect((await elb.describeListeners({ LoadBalancerArn })).Listeners).toMatchObject([{ Port: 6443, Protocol: "TCP" }]);
  const [{ TargetGroupArn, ...targets }] = (await elb.describeTargetGroups()).TargetGroups;
  expect(targets).toMatchObject({ TargetType: "ip", HealthCheckProtocol: "HTTPS", HealthCheckPath: "/readyz" });
  const { TargetHealthDescriptions } = await elb.describeTargetHealth({ TargetGroupArn });
  expect(TargetHealthDescriptions?.map(({ Target }) => Target?.Id)).toEqual(
    controlPlanes.map(({ address }) => address),
  );

  expect(await rules()).toEqual([
    "api tcp 6443..6443 0.0.0.0/0",
    "control-plane tcp 2379..2381 control-plane",
    "control-plane tcp 6443..6443 api",
    "nodes icmp -1..-1 nodes",
    "nodes tcp 0..2378 nodes",
    "nodes tcp 2382..65535 nodes",
    "nodes udp 0..65535 nodes",
  ]);
  const { SecurityGroups: forKubernetes } = await ec2.describeSecurityGroups(
    where("tag-key", "kubernetes.io/cluster/shop"),
  );
  expect(forKubernetes).toHaveLength(1);
  for (const { SecurityGroups, Tags } of await machines()) {
    expect(SecurityGroups?.map(({ GroupId }) => GroupId)).toContain(forKubernetes?.[0]?.GroupId);
    expect(tagsOf(Tags)["kubernetes.io/cluster/shop"]).toBe("owned");
  }

  for (const { pool, text } of await userData(file)) {
    const template = await templateOf(pool === "control-plane" ? "shop-control-plane-2" : `shop-pool-${pool}`);
    expect(gunzipSync(Buffer.from(template.UserData ?? "", "base64")).toString()).toBe(text);
    expect(template).toMatchObject({
      MetadataOptions: { HttpTokens: "required", HttpPutResponseHopLimit: 1 },
      PrivateDnsNameOptions: { HostnameType: "resource-name" },
      BlockDeviceMappings: [{ Ebs: { Encrypted: true } }],
    });
  }
  expect(await groupOf("shop-pool-batch")).toMatchObject({ CapacityRebalance: true, DesiredCapacity: 0 });
  expect(
    (await autoscaling.describeLifecycleHooks({ AutoScalingGroupName: "shop-pool-batch" })).LifecycleHooks,
  ).toMatchObject([
    {
      LifecycleHookName: "slipway-drain",
      LifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING",
      DefaultResult: "CONTINUE",
    },
  ]);

  // One that is lost comes back where it was, and finds its volume free.
  const [lost] = running;
  const { volumeId: VolumeId } = controlPlanes.find(({ address }) => address === lost.PrivateIpAddress);
  await ec2.attachVolume({ VolumeId, InstanceId: lost.InstanceId, Device: "/dev/sdf" });
  await ec2.terminateInstances({ InstanceIds: [lost.InstanceId] });
  const heir = (await machines("control-plane")).find(
    ({ PrivateIpAddress }) => PrivateIpAddress === lost.PrivateIpAddress,
  );
  expect(heir?.InstanceId).not.toBe(lost.InstanceId);
  await ec2.attachVolume({ VolumeId, InstanceId: heir?.InstanceId, Device: "/dev/sdf" });
  await expectSettled(file);
});

test("dedicated tenancy, allow-lists and SSH reach AWS as the story has them", async () => {
  await addZone();
  await build(fileOf({ ...(await story("1-kubeadm-dedicated")), name: "shop" }));
  expect((await rules()).filter((rule) => rule.includes("/"))).toEqual([
    "api tcp 6443..6443 203.0.113.0/24",
    "control-plane tcp 22..22 203.0.113.0/24",
    "pool-workers tcp 22..22 203.0.113.0/24",
  ]);
  for (const name of ["shop-control-plane-1", "shop-pool-workers"]) {
    expect(await templateOf(name)).toMatchObject({ Placement: { Tenancy: "dedicated" }, KeyName: expect.any(String) });
  }
  expect((await settings()).apiNames[1]).toBe("shop.example.com");
});

test("each system boots its maker's image for the machine's architecture, on the root disk of that image", async () => {
  const systems = ["al2023", "ubuntu", "debian"].flatMap((os) =>
    ["m6i.large", "m7g.large"].map((machine) => ({ os, machine })),
  );
  const pools = systems.map((pool, index) => ({ ...pool, name: `p${index}`, min: index === 0 ? 1 : 0, max: 1 }));
  await build(tiny({ pools }));
  for (const { name, os, machine } of pools) {
    const { ImageId = "", BlockDeviceMappings } = await templateOf(`shop-pool-${name}`);
    expect((await allClients().ec2.describeImages({ ImageIds: [ImageId] })).Images).toMatchObject([
      {
        Name: expect.stringContaining(os),
        Architecture: machine === "m7g.large" ? "arm64" : "x86_64",
        RootDeviceName: BlockDeviceMappings?.[0]?.DeviceName,
      },
    ]);
  }
});

test("a worker reads what is shared, and neither it nor a control plane can do more than its part", async () => {
  await build(tiny());
  await putAsNode({ "keys/kubernetes-ca": "secret", "shared/join": "token" });
  const as = async (part: string) =>
    new SSM({ region: REGION, credentials: await account.emulator.credentialsOf(`shop-${REGION}-${part}`) });
  const [worker, controlPlane] = [await as("node"), await as("control-plane")];
  const read = (ssm: SSM, name: string) =>
    ssm.getParameter({ Name: `${NODES}/${name}`, WithDecryption: true }).then(
      ({ Parameter }) => Parameter?.Value,
      ({ name }) => name,
    );
  const { keyArn: KeyId } = await settings();
  const write = (ssm: SSM, name: string) =>
    ssm.putParameter({ Name: `${NODES}/${name}`, Value: "x", Type: "SecureString", KeyId, Overwrite: true }).then(
      () => "written",
      ({ name }) => name,
    );

  expect(await read(worker, "shared/join")).toBe("token");
  expect(await read(worker, "settings")).toContain("keyArn");
  expect(await read(controlPlane, "keys/kubernetes-ca")).toBe("secret");
  expect(await write(controlPlane, "shared/join")).toBe("written");
  const denied = [
    await read(worker, "keys/kubernetes-ca"),
    await write(worker, "shared/join"),
    await write(controlPlane, "settings"),
  ];
  expect(denied).toEqual(Array(3).fill("AccessDeniedException"));
});

// A change here would make a newer Slipway replace the nodes of running clusters, or lose track of what they have.
test("what a cluster stores in AWS stays the same", async () => {
  const zoneId = await addZone();
  const pools = [
    { name: "web", min: 0, max: 2, labels: { tier: "web" }, taints: ["gpu=yes:NoSchedule"] },
    { name: "b", min: 1 },
  ];
  await build(tiny({ pools, protect: true, dns: { zone: "example.com" } }));
  const { Volumes } = await allClients().ec2.describeVolumes(where("tag-key", "slipway-resource"));
  const inventory = await account.emulator.inventory(REGION);
  const kinds = [
    "autoscaling.group",
    "elb.load-balancer",
    "elb.target-group",
    "iam.role",
    "kms.alias",
    "route53.record",
  ];
  expect({
    names: kinds.flatMap((kind) => inventory[kind]),
    parameters: inventory["ssm.parameter"]
      // A stored script is named after its text, and no running machine needs it.
      .filter((name) => !/\/(lock|boot)\//.test(name))
      .map((name) => name.replace(zoneId, "ZONE")),
    etcd: tagsOf(Volumes?.[0]?.Tags),
    controlPlane: tagsOf((await groupOf("shop-control-plane-1"))?.Tags),
    machine: tagsOf((await machines("control-plane"))[0]?.Tags)["slipway-node-settings"],
    pool: tagsOf((await groupOf("shop-pool-web"))?.Tags),
  }).toMatchInlineSnapshot(`
    {
      "controlPlane": {
        "slipway-choice": "ami-008ed2b66f1736261 /dev/xvda 17 eu-central-1a",
        "slipway-chosen-for": "3d494b1569@1.36",
        "slipway-cluster": "shop",
        "slipway-node-settings": "control-plane",
        "slipway-resource": "shop-control-plane-1",
        "slipway-tags": "05952 bfaf0",
        "slipway-target": "ec2",
      },
      "etcd": {
        "Name": "shop-etcd-1",
        "slipway-cluster": "shop",
        "slipway-protect": "true",
        "slipway-ranges": "10.244.0.0/16 172.20.0.0/16",
        "slipway-resource": "shop-etcd-1",
        "slipway-security": "networkPolicy=true audit=always",
        "slipway-tags": "11425 527e1 bc74a eb8a7",
        "slipway-target": "ec2",
        "slipway-version": "1.36",
      },
      "machine": "3d494b1569@1.36",
      "names": [
        "shop-control-plane-1",
        "shop-pool-b",
        "shop-pool-web",
        "shop-api",
        "shop-api",
        "shop-eu-central-1-control-plane",
        "shop-eu-central-1-node",
        "alias/slipway/shop",
        "_slipway.shop.example.com. TXT",
        "shop.example.com. A",
      ],
      "parameters": [
        "/slipway/shop/dns/ZONE",
        "/slipway/shop/kinds/aws.log-group",
        "/slipway/shop/nodes/settings",
      ],
      "pool": {
        "k8s.io/cluster-autoscaler/enabled": "true",
        "k8s.io/cluster-autoscaler/node-template/label/slipway/pool": "web",
        "k8s.io/cluster-autoscaler/node-template/label/tier": "web",
        "k8s.io/cluster-autoscaler/node-template/resources/ephemeral-storage": "50G",
        "k8s.io/cluster-autoscaler/node-template/taint/gpu": "yes:NoSchedule",
        "k8s.io/cluster-autoscaler/shop": "owned",
        "slipway-choice": "ami-008ed2b66f1736261 /dev/xvda 17 eu-central-1a",
        "slipway-cluster": "shop",
        "slipway-desired": "none",
        "slipway-node-settings": "b666672ff9@1.36",
        "slipway-resource": "shop-pool-web",
        "slipway-tags": "05952 33b8a 5c47a 6c93b 86cc4 ceedf fa1ab",
        "slipway-target": "ec2",
      },
    }
  `);
});
