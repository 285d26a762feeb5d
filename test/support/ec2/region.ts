import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { clients } from "../../aws/support/account.ts";
import { controlNodes } from "./cloud-controller.ts";
import { forwardLoadBalancer } from "./load-balancer.ts";
import { containerMachines } from "./machines.ts";
import { metadataService } from "./metadata.ts";
import { mirrorWithStandIns } from "./mirror.ts";

export const VPC = "10.213.0.0/16";
const GATEWAY = "10.213.0.1";
const PORTS = { metadata: 18169, aws: 18443, mirror: 18080, controller: 18258 };
export const URLS = Object.fromEntries(
  Object.entries(PORTS).map(([name, port]) => [name, `http://${GATEWAY}:${port}`]),
);

/** Gives each instance of the emulator a container that boots its launch template's user data. */
export async function liveRegion(emulator, region) {
  const { ec2, autoscaling, iam } = clients(region);
  const scratch = mkdtempSync(join(tmpdir(), "slipway-ec2-"));
  // In memory: nine machines unpack their images here, and would mostly wait for the disk.
  await execa("mount", ["--types", "tmpfs", "tmpfs", scratch]);
  const environment = { AWS_ENDPOINT_URL: URLS.aws, AWS_EC2_METADATA_SERVICE_ENDPOINT: URLS.metadata };
  const containers = await containerMachines(scratch, { cidr: VPC, gateway: GATEWAY, environment });
  const mirror = await mirrorWithStandIns(scratch, URLS.controller);
  const machines = new Map();
  const machineAt = (address) => [...machines.values()].find((machine) => machine.address === address);

  const outage = { ofAws: false };
  const servers = {
    metadata: createServer(metadataService(machineAt, emulator.credentialsOf)),
    mirror: createServer(mirror.serve),
    aws: createTcpServer((socket) => {
      if (outage.ofAws) return socket.destroy();
      pipeline(socket, connect(new URL(emulator.env.AWS_ENDPOINT_URL).port, "127.0.0.1"), socket, () => {});
    }),
    controller: createServer(async (request, response) => {
      const server = `https://${request.socket.remoteAddress}:6443`;
      const [token, certificateAuthority] = (await text(request).catch(() => "")).split(" ");
      response.end();
      // Others may have overtaken it, or its API may be down. It calls again.
      await controlNodes({ server, certificateAuthority, token }, machines).catch((error) => {
        if (error.status === 403) problems.push(error);
      });
    }),
  };
  const balancer = forwardLoadBalancer(region, machineAt);
  emulator.setHealthCheck(balancer.isHealthy);

  async function launch({ InstanceId: id, AutoScalingGroupName: group, LaunchTemplate: template }) {
    const [instance] = (await ec2.describeInstances({ InstanceIds: [id] })).Reservations[0].Instances;
    const { LaunchTemplateVersions: versions } = await ec2.describeLaunchTemplateVersions({
      LaunchTemplateId: template.LaunchTemplateId,
      Versions: [template.Version],
    });
    const InstanceProfileName = instance.IamInstanceProfile.Arn.split("/").at(-1);
    const [{ RoleName: role }] = (await iam.getInstanceProfile({ InstanceProfileName })).InstanceProfile.Roles;
    const machine = { id, group, role, address: instance.PrivateIpAddress, zone: instance.Placement.AvailabilityZone };
    machines.set(id, machine);
    await containers.boot({ ...machine, userData: Buffer.from(versions[0].LaunchTemplateData.UserData, "base64") });
  }

  async function follow() {
    const { AutoScalingInstances: instances } = await autoscaling.describeAutoScalingInstances();
    for (const id of [...machines.keys()].filter((id) => !instances.some(({ InstanceId }) => InstanceId === id))) {
      await containers.remove(id);
      machines.delete(id);
    }
    await Promise.all(instances.filter(({ InstanceId }) => !machines.has(InstanceId)).map(launch));
    // The gateway's address exists once a container does.
    for (const [name, server] of Object.entries(servers)) {
      if (machines.size > 0 && !server.listening) await once(server.listen(PORTS[name], GATEWAY), "listening");
    }
    for (const { InstanceId, LifecycleState } of instances) {
      machines.get(InstanceId).terminating = LifecycleState.startsWith("Terminating");
    }
    for (const { Attachments = [] } of (await ec2.describeVolumes()).Volumes) {
      for (const { InstanceId, VolumeId, Device } of Attachments) {
        if (Device === "/dev/sdf" && machines.has(InstanceId)) await containers.plugIn(InstanceId, VolumeId);
      }
    }
    await balancer.follow();
  }

  const problems = [];
  let running = true;
  const following = (async () => {
    while (running)
      await follow().then(
        () => sleep(1000),
        (error) => {
          // At once, since `apply` would wait long for a machine that never came.
          if (problems.push(error) === 1) process.stderr.write(`${error.stack}\n`);
          return sleep(1000);
        },
      );
  })();

  return {
    machines,
    mirror,
    /** As machines meet it. The test itself still gets through. */
    outage,
    /** What went wrong in the stand-ins themselves. */
    problems,
    restart: containers.restart,
    shell: containers.shell,
    console: containers.console,
    async stop() {
      running = false;
      await following;
      await containers.cleanUp();
      for (const server of [...Object.values(servers), balancer]) server.close();
      await execa("umount", ["--lazy", scratch]);
      rmSync(scratch, { recursive: true, force: true });
    },
  };
}
