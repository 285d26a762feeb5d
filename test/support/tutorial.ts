import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { BIN, ROOT } from "./cli.ts";

const page = readFileSync(join(ROOT, "docs/tutorial.md"), "utf8");

/** The blocks of commands before the part on EKS. */
const LOCAL_BLOCKS = [...page.split(/^## .*EKS/m)[0].matchAll(/^```sh\n(.*?)^```/gms)].map(([, text]) => text);

/** A reader's shell, in an empty folder that has the cluster's name. `next` runs the tutorial's next block as written. */
export async function followTutorial(cluster) {
  const [folder, programs] = [join(cluster.folder, cluster.name), join(cluster.folder, "bin")];
  for (const path of [folder, programs]) mkdirSync(path);
  symlinkSync(BIN, join(programs, "slipway"));
  symlinkSync(await cluster.kubectlProgram(), join(programs, "kubectl"));
  const env = {
    PATH: [programs, dirname(process.execPath), process.env.PATH].join(delimiter),
    SLIPWAY_ARTIFACTS: "packages",
    KUBECACHEDIR: join(cluster.folder, "cache"),
    no_proxy: "*",
  };
  const left = [...LOCAL_BLOCKS];
  const next = async () => (await cluster.run("sh", ["-ec", left.shift()], { cwd: folder, env, reject: true })).stdout;
  return { folder, left, next };
}
