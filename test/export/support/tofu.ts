import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { afterAll } from "vitest";
import { ROOT } from "../../support/cli.ts";

export const TOOLS = join(ROOT, ".tools");
export const PROVIDERS = join(TOOLS, "tofu/providers");

/** A folder that goes when the file's tests are over. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "slipway-export-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function writeAll(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

/** Runs a program in a network namespace with nothing in it. */
export const cutOff = (program, args, options = {}) =>
  execa("unshare", ["--net", program, ...args], { all: true, ...options });

/** What `tofu init` leaves, less the hashes. To make or check those, it reads the whole provider: for AWS, a gigabyte. */
function linkProviders(folder) {
  const source = "registry.opentofu.org/hashicorp";
  const locks = readdirSync(join(PROVIDERS, source)).map((name) => {
    const [version] = readdirSync(join(PROVIDERS, source, name));
    return `provider "${source}/${name}" {\n  version = "${version}"\n}\n`;
  });
  writeAll(folder, { ".terraform.lock.hcl": locks.join("") });
  mkdirSync(join(folder, ".terraform"), { recursive: true });
  rmSync(join(folder, ".terraform/providers"), { recursive: true, force: true });
  symlinkSync(PROVIDERS, join(folder, ".terraform/providers"));
}

/** OpenTofu in a folder. It has no network, unless it is given an emulator, which is then its proxy for all else too. */
export function tofuIn(cwd, emulator?) {
  const url = emulator?.url ?? emulator?.env.AWS_ENDPOINT_URL;
  const env = {
    TF_CLI_CONFIG_FILE: "/dev/null",
    TF_CLI_ARGS: "-no-color",
    TF_INPUT: "0",
    // A provider builds its whole schema at each start, and would collect garbage all the way.
    GOGC: "300",
    ...emulator?.env,
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
  };
  const program = join(TOOLS, "tofu/bin/tofu");
  const tofu = (args, options = {}) => (emulator ? execa : cutOff)(program, args, { cwd, env, all: true, ...options });
  return Object.assign(tofu, { linkProviders: () => linkProviders(cwd) });
}
