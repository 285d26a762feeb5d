import { BIN, inCheckout, table } from "./measure.ts";
import { atSite, type Choices, CLOUDS, type Cloud, type Site, type Usage } from "./site.ts";
import { addStrangers } from "./strangers.ts";

const CASES = [
  { title: "1 pool", pools: 1, strangers: 0 },
  { title: "10 pools", pools: 10, strangers: 0 },
  { title: "100 pools", pools: 100, strangers: 0 },
  { title: "1 pool, 5,000 strangers", pools: 1, strangers: 5000 },
];

interface Command {
  line: string;
  call: string;
  options?: object;
  only?: Cloud[];
  /** No Kubernetes API answers here, which some commands report as a failure. */
  statuses?: number[];
}

const exportTo = (format: string, only?: Cloud[]): Command => ({
  line: `export ${format} --output ${format}`,
  only,
  call: "exportCluster",
  options: { format, output: format },
});

/** In the order of a cluster's life. */
const COMMANDS: Command[] = [
  { line: "check --offline", call: "check", options: { offline: true } },
  { line: "plan --offline", call: "plan", options: { offline: true } },
  { line: "userdata", call: "userData", only: ["eks", "ec2"] },
  { line: "policy", call: "policy", only: ["eks", "ec2"] },
  exportTo("terraform"),
  exportTo("arm", ["aks"]),
  { line: "check", call: "check" },
  { line: "apply --yes --no-wait", call: "apply", options: { wait: false } },
  { line: "plan", call: "plan" },
  { line: "status", call: "status", statuses: [0, 1] },
  { line: "doctor", call: "doctor", statuses: [0, 1] },
  { line: "kubeconfig", call: "writeKubeconfig", only: ["eks", "aks"] },
  { line: "destroy --yes", call: "destroy" },
];

const regionOf = (target: Cloud) => (target === "aks" ? "westeurope" : "us-east-2");

export function fileOf(target: Cloud, count: number) {
  const machine = target === "aks" ? "Standard_D2s_v5" : "t3.medium";
  // moto takes longer over each machine the more there are, so only the first pool starts with one.
  const pools = Array.from({ length: count }, (_, index) => ({
    name: `p${index}`,
    machine,
    min: index ? 0 : 1,
    max: 2,
  }));
  return { apiVersion: "slipway/v1", name: "bench", target, region: regionOf(target), pools };
}

async function liveByCommand({ run }: Site, commands: Command[]): Promise<Usage[]> {
  const used: Usage[] = [];
  for (const { line, statuses } of commands)
    used.push(await run([process.execPath, BIN, ...line.split(" ")], { statuses }));
  return used;
}

async function liveByLibrary({ run }: Site, commands: Command[]): Promise<number[]> {
  const times: number[] = [];
  for (const { call, options = {} } of commands) {
    const { stdout } = await run([
      process.execPath,
      inCheckout("bench/library-call.js"),
      call,
      JSON.stringify(options),
    ]);
    times.push(Number(stdout));
  }
  return times;
}

async function measureAt(site: Site): Promise<void> {
  const { target } = site;
  const commands = COMMANDS.filter(({ only }) => only?.includes(target) ?? true);
  await site.write(fileOf(target, 1));
  // moto loads each service at its first call, and Slipway fills its code cache.
  await liveByCommand(site, commands);

  const columns: string[][] = [];
  for (const { pools, strangers } of CASES) {
    await site.cloud.reset();
    await site.write(fileOf(target, pools));
    await addStrangers(site, regionOf(target), strangers);
    const used = await liveByCommand(site, commands);
    const calls = await liveByLibrary(site, commands);
    columns.push(
      used.map(({ cpu, megabytes, requests }, index) =>
        [cpu.toFixed(2), calls[index]?.toFixed(2), megabytes.toFixed(0), requests].join(" / "),
      ),
    );
  }
  table(
    `${target}: command's CPU s / library call's CPU s / MB / requests`,
    ["Command", ...CASES.map(({ title }) => title)],
    commands.map(({ line }, index) => [
      `\`${line.replace(/ --(yes|no-wait|output \w+)/g, "")}\``,
      ...columns.map((column) => column[index] as string),
    ]),
  );
}

/** How each command grows with the cluster, and with the rest of the account. */
export async function benchScale({ targets = CLOUDS }: Choices): Promise<void> {
  for (const target of targets) await atSite(target, measureAt);
}
