import { existsSync, readdirSync } from "node:fs";
import { execaSync } from "execa";
import which from "which";

/** Something that a machine may lack, the checks and test files that cannot do without it, and how to get it. */
interface Need {
  of: RegExp;
  isMet: boolean;
  step: string;
}

const has = (program: string) => which.sync(program, { nothrow: true }) !== null;
const succeeds = (program: string, ...args: string[]) => !execaSync(program, args, { reject: false }).failed;

const MICROMAMBA = "install micromamba (https://mamba.readthedocs.io)";

const tool = (stamp: string, script: string, of: RegExp): Need => ({
  of,
  isMet: existsSync(`.tools/${stamp}`),
  step: has("micromamba") ? `run scripts/${script}` : MICROMAMBA,
});

const program = (name: string, of: RegExp, from = name): Need => ({ of, isMet: has(name), step: `install ${from}` });

const CLUSTERS = /^test\/cluster\//;
const RELEASED = ".tools/released";

export const NEEDS: Need[] = [
  tool("moto/bin/python", "install-moto.sh", /^test\/(aws\/|export\/(emulator|second)|cluster\/(eks|ec2)-)/),
  tool("tofu/providers", "install-judges.sh", /^test\/export\/(aks|emulator|passed|second|terraform)/),
  tool("checkov/installed", "install-judges.sh", /^test\/export\/checkov/),
  tool("awscli/installed", "install-judges.sh", /^test\/(aws\/credentials\/|export\/second)/),
  tool("traefik/installed", "install-judges.sh", /^test\/cluster\/rehearsal/),
  tool(
    "helm/installed",
    "install-helm.sh",
    /\/(before-paying|built-ins|released|secrets|mirror|addons|karpenter|open-network|rehearsal)\.test/,
  ),
  { of: CLUSTERS, isMet: has("micromamba"), step: MICROMAMBA },
  {
    of: /^test\/(cluster\/|export\/(checkov|command|passed|signals|terraform))/,
    isMet: succeeds("unshare", "--net", "true"),
    step: "run as root on Linux",
  },
  program("podman", CLUSTERS),
  program("mmdebstrap", CLUSTERS),
  program("ip", CLUSTERS, "iproute2"),
  program("mkfs.ext4", /^test\/cluster\/ec2-/, "e2fsprogs"),
  program("dockerd", /\/(open-network|every-day)\.test/, "Docker"),
  { of: /\/open-network\.test/, isMet: existsSync(".tools/docker/installed"), step: "run scripts/install-docker.sh" },
  program(
    "openssl",
    /^test\/(aws\/|azure\/|quick\/checks\/laptops|cluster\/settings|export\/(aks|emulator-adopt|emulator-doctor)|cluster\/.*-endpoint)/,
  ),
  program("zsh", /\/completion\.test/),
  program("fish", /\/completion\.test/),
  program("shellcheck", /^lint:shell$/),
  {
    of: /^test\/quick\/bootstrap\/(ec2-text|user-data)/,
    isMet: succeeds("/usr/bin/python3", "-c", "import yaml"),
    step: "install python3-yaml",
  },
  {
    of: /\/released\.test/,
    isMet: existsSync(RELEASED) && readdirSync(RELEASED).some((name) => existsSync(`${RELEASED}/${name}/dist`)),
    step: "run test/support/build-released.sh, in a clone with its history",
  },
];
