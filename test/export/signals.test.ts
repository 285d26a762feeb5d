import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { parse as parseToml } from "smol-toml";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { decodeUserData } from "../../src/index.ts";
import { bootStateIn } from "../../src/kubeadm/bootstrap/console.ts";
import { sample } from "../support/sampling.ts";
import { exported, STORIES, TRICKY } from "./support/files.ts";
import { cutOff, scratch, writeAll } from "./support/tofu.ts";

const root = scratch();
const CONSOLE = join(root, "console");
const [, , kubeadm, isolated] = STORIES;

const PARTITIONS = Object.entries({
  "eu-central-1": "amazonaws.com",
  "us-gov-west-1": "amazonaws.com",
  "cn-north-1": "amazonaws.com.cn",
  "eusc-de-east-1": "amazonaws.eu",
  "us-iso-east-1": "c2s.ic.gov",
  "us-isob-east-1": "sc2s.sgov.gov",
  "eu-isoe-west-1": "cloud.adc-e.uk",
  "us-isof-south-1": "csp.hci.ic.gov",
});

const resourcesOf = async (fields) =>
  parse((await exported(fields, "cloudformation")).files["template.yaml"]).Resources;

/** A launch template's user data, as CloudFormation would give it to EC2. */
function userDataOf(resources, id, [region, suffix]) {
  const pseudo = { "AWS::Region": region, "AWS::URLSuffix": suffix, "AWS::StackName": "the-stack" };
  const named = (name) => pseudo[name] ?? resources[name]?.Properties.RoleName ?? `value-of-${name}`;
  const text = (value) =>
    value["Fn::Sub"]?.replace(/\$\{(.*?)\}/g, (_, name) => named(name)) ??
    value["Fn::Join"]?.[1].map(text).join("") ??
    (typeof value === "string" ? value : named(value.Ref ?? value["Fn::GetAtt"].join(".")));
  const { UserData } = resources[id].Properties.LaunchTemplateData;
  return typeof UserData === "string"
    ? gunzipSync(Buffer.from(UserData, "base64")).toString()
    : text(UserData["Fn::Base64"]);
}

/** Runs a script with no network, a recording cfn-signal and stand-ins for these programs. Returns each recorded call. */
async function run(files, programs, { withCfnSignal = true } = {}) {
  const folder = mkdtempSync(join(root, "node-"));
  const recorder = withCfnSignal && { "opt/aws/bin/cfn-signal": `#!/bin/bash\necho "$*" >>/calls\n` };
  const standIns = Object.entries(programs).map(([name, body]) => [`stand-ins/${name}`, `#!/bin/bash\n${body}\n`]);
  writeAll(folder, {
    ...files,
    ...recorder,
    ...Object.fromEntries(standIns),
    calls: "",
    "dev/console": "",
    "dev/null": "",
    "usr/.keep": "",
  });
  writeAll(root, { console: "" });
  // A root of its own, with the host's programs.
  const enter = `cd "$0"; chmod -R +x .; mount --rbind /usr usr; mount --bind /dev/null dev/null; mkdir -p proc tmp etc/alternatives
    mount --bind "$1" dev/console; mount --rbind /proc proc; mount --bind /etc/alternatives etc/alternatives; ln -s /proc/self/fd dev/fd; ln -s usr/bin usr/lib usr/lib64 .
    exec chroot . env -i PATH=/stand-ins:/usr/bin /boot.sh`;
  await cutOff("unshare", ["--mount", "bash", "-ec", enter, folder, CONSOLE], { reject: false });
  return readFileSync(join(folder, "calls"), "utf8").split("\n").filter(Boolean);
}

describe("on eks", () => {
  const node = ({ failed = "none", log }) => ({
    "systemd-run": 'shift 3; exec "$@"',
    systemctl: `[[ $3 == ${failed} ]]`,
    journalctl: `echo '${log}'`,
    sleep: "",
  });
  const scriptIn = (text) => ({ "boot.sh": /#!\/bin\/bash\nSTACK=[\s\S]*?(?=\n--\w+\n)/.exec(text)[0] });

  test.for(sample(PARTITIONS, 2, "node"))(
    "a Linux node in %s reports that it has joined, or why not",
    async (partition) => {
      const [region, suffix] = partition;
      const resources = await resourcesOf({ ...isolated, region, network: { zones: 2, nat: "none" } });
      const script = scriptIn(userDataOf(resources, "PoolLinuxLaunchTemplate", partition));
      const address = `--stack the-stack --resource PoolLinuxAutoScalingGroup --region ${region} --url https://cloudformation.${region}.${suffix} --role isolated-${region}-own-node`;
      expect(await run(script, node({ log: "Successfully registered node" }))).toEqual([
        `--exit-code 0 --reason the node has joined ${address}`,
      ]);
      expect(await run(script, node({ failed: "nodeadm-run", log: "error: no CIDR" }))).toEqual([
        `--exit-code 1 --reason nodeadm-run: error: no CIDR ${address}`,
      ]);
      expect(bootStateIn([readFileSync(CONSOLE, "utf8")])).toMatchObject({
        stage: "failed",
        step: "nodeadm-run: error: no CIDR",
      });
      expect(resources.CloudformationVpcEndpoint.Properties.PrivateDnsEnabled).toBe(true);
      expect(resources.PoolLinuxAutoScalingGroup.DependsOn).toContain("CloudformationVpcEndpoint");
    },
  );

  test("Windows and Bottlerocket nodes signal too, every group waits, and a user's script stays text", async () => {
    const pools = [
      { ...isolated.pools[0], preBootstrap: TRICKY },
      isolated.pools[1],
      { name: "rocket", managed: false, os: "bottlerocket" },
    ];
    const resources = await resourcesOf({ ...isolated, pools });
    const of = (pool) => userDataOf(resources, `Pool${pool}LaunchTemplate`, PARTITIONS[4]);
    expect(of("Windows")).toContain(
      "$URL = 'https://cloudformation.us-iso-east-1.c2s.ic.gov'\n$ROLE = 'isolated-us-iso-east-1-own-windows-node'",
    );
    expect(of("Windows").match(/cfn-signal.*/g)).toEqual([expect.stringMatching(/--url \$URL --role \$ROLE$/)]);
    expect(of("Windows")).toMatch(/try \{\n& .*Start-EKSBootstrap.*\nConfirm-Step/);
    expect(parseToml(of("Rocket")).settings.cloudformation).toMatchObject({
      "stack-name": "the-stack",
      "logical-resource-id": "PoolRocketAutoScalingGroup",
    });
    expect(of("Linux")).not.toContain("{{resolve:");
    expect(await decodeUserData(Buffer.from(of("Linux")))).toContain(TRICKY);
    expect(resources.PoolLinuxAutoScalingGroup).toMatchObject({
      CreationPolicy: {
        ResourceSignal: { Count: 2 },
        AutoScalingCreationPolicy: { MinSuccessfulInstancesPercent: 100 },
      },
      UpdatePolicy: {
        AutoScalingRollingUpdate: {
          MinSuccessfulInstancesPercent: 100,
          MinInstancesInService: 1,
          WaitOnResourceSignals: true,
        },
      },
    });
  });
});

describe("on ec2", () => {
  const CREDENTIALS = '{\n  "AccessKeyId" : "id",\n  "SecretAccessKey" : "a/b",\n  "Token" : "c+="\n}';

  /** The exported scripts, with their steps replaced by one that ends as told, and the metadata service by answers. */
  function bootOf(text, join) {
    const files = Object.fromEntries(parse(text).write_files.map(({ path, content }) => [path.slice(1), content]));
    const steps = `for name in prepare_machine fetch_stored_files run_pre_bootstrap equip_machine start_containerd containerd_started; do eval "$name() { :; }"; done
      boot_role() { step "joining the cluster" bash -c '${join}'; }
      metadata() { case $1 in instance-id) echo i-1 ;; */the-role) echo '${CREDENTIALS}' ;; *) echo the-role ;; esac; }`;
    return {
      ...files,
      "etc/slipway/lib/98-test.sh": steps,
      "boot.sh": files["var/lib/cloud/scripts/per-boot/slipway"],
    };
  }
  // Debian has no jq until the boot has installed it.
  const programs = {
    "systemd-run": "",
    jq: "exit 127",
    curl: `case $* in
      *:stack-name*) echo '<value>the-stack</value>' ;;
      *:logical-id*) echo '<value>TheGroup</value>' ;;
      *) echo "$*" $(cat "\${!#}") >>/calls ;;
    esac`,
  };

  test.for(sample(PARTITIONS, 2, "worker"))(
    "a worker in %s reports that it has joined, or why not",
    async (partition) => {
      const [region, suffix] = partition;
      const text = userDataOf(
        await resourcesOf({ name: "shop", target: "ec2", region, network: { zones: 2 }, pools: [{ name: "a" }] }),
        "PoolALaunchTemplate",
        partition,
      );
      const url = `https://cloudformation.${region}.${suffix}`;
      const address = `--stack the-stack --resource TheGroup --region ${region} --url ${url} --role the-role`;
      expect(await run(bootOf(text, "true"), programs)).toEqual([
        `--exit-code 0 --reason the node has joined ${address}`,
      ]);
      const failing = bootOf(text, "echo no token; exit 3");
      expect(await run(failing, programs)).toEqual([`--exit-code 3 --reason joining the cluster: no token ${address}`]);
      const [request] = await run(failing, programs, { withCfnSignal: false });
      expect(request).toContain(
        `aws:amz:${region}:cloudformation ${url} --data Action=SignalResource&Version=2010-05-15&StackName=the-stack&LogicalResourceId=TheGroup&UniqueId=i-1&Status=FAILURE`,
      );
      expect(request).toContain('user = "id:a/b" header = "X-Amz-Security-Token: c+="');
    },
  );

  test("control planes start together, are counted together, and are replaced in turn, before the pools", async () => {
    const resources = await resourcesOf(kubeadm);
    expect(resources.ControlPlane1AutoScalingGroup.CreationPolicy.ResourceSignal.Count).toBe(0);
    expect(resources.ControlPlane3AutoScalingGroup.DependsOn).toContain("ControlPlane2AutoScalingGroup");
    expect(resources.ControlPlanesJoined.CreationPolicy.ResourceSignal.Count).toBe(3);
    expect(resources.PoolSteadyAutoScalingGroup.DependsOn).toEqual(
      expect.arrayContaining(["ControlPlane3AutoScalingGroup", "ControlPlanesJoined"]),
    );
    const calls = await run(bootOf(userDataOf(resources, "ControlPlane2LaunchTemplate", []), "true"), programs);
    expect(calls.map((call) => /--resource (\w+)/.exec(call)[1])).toEqual(["TheGroup", "ControlPlanesJoined"]);
  });
});
