import { createHash } from "node:crypto";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { parse } from "yaml";
import { WITH_HELM } from "./addons.ts";
import { ROOT, workspace } from "./cli.ts";
import { serveOnLoopback } from "./loopback.ts";

// The released build makes a cluster, and today's takes it over. Both run only as commands.

const FIXTURES = join(ROOT, "test/fixtures/released");

export const releasedFile = (target) => parse(readFileSync(join(FIXTURES, `${target}.yaml`), "utf8"));

/** Gives a workspace the add-ons' files. Returns its `json`, but for the released build, which is built on first use. */
export async function releasedIn(space) {
  cpSync(FIXTURES, space.folder, { recursive: true });
  const { stdout: bin } = await execa(join(ROOT, "test/support/build-released.sh"));
  // A cache of its own, so that its nodes have the containerd that they had.
  const env = { SLIPWAY_CACHE: join(ROOT, ".tools/released/cache") };
  return async (...args) =>
    JSON.parse((await space.run(process.execPath, [bin, ...args, "--json"], { reject: true, env })).stdout);
}

/** A mirror that has the fixtures' chart under every chart's name and version, since the two builds' may differ. */
async function chartMirror() {
  const { stdout: chart } = await execa("tar", ["-cz", "-C", FIXTURES, "chart"], {
    encoding: "buffer",
    stripFinalNewline: false,
  });
  const checksum = createHash("sha256").update(chart).digest("hex");
  return serveOnLoopback(({ url }, response) => {
    if (!url.startsWith("/addons/")) response.writeHead(404).end();
    else response.end(url.endsWith(".sha256") ? checksum : chart);
  });
}

/** A workspace with a cloud target's file, until the test ends. */
export async function cloudWorkspace(target) {
  const space = workspace({ env: { ...WITH_HELM, SLIPWAY_ARTIFACTS: await chartMirror() } });
  onTestFinished(space.remove);
  const edit = (changes) => space.write({ ...releasedFile(target), ...changes });
  edit({});
  return { ...space, edit, released: await releasedIn(space) };
}

const HARMFUL_ACTIONS = ["replace", "delete", "drain", "remove", "shrink", "upgrade"];
const entriesOf = ({ changes, steps }) => [...changes, ...steps];
const lineOf = ({ action, kind = "step", name }) => `${action} ${kind} ${name}`;

/** Today's plan and apply may add what is safe. `made` are the released build's results, which they must recognise. */
export async function expectSafeTakeover(space, ...made) {
  const existing = made
    .flatMap(entriesOf)
    .filter(({ action }) => action === "create" || action === "install")
    .map(lineOf);
  expect(existing).toContain("install step add-on extras");
  const isUnsafe = (entry) =>
    HARMFUL_ACTIONS.includes(entry.action) || entry.risks?.length || existing.includes(lineOf(entry));

  for (const command of [["plan"], ["apply", "--yes"]]) {
    const result = await space.json(...command);
    expect(entriesOf(result).filter(isUnsafe)).toEqual([]);
    expect(result.unseen).toEqual([]);
  }
  expect(await space.json("status")).toMatchObject({ state: "ready", changes: [], steps: [] });
}

/** The released build's `protect` holds until today's applies `protect: false`. */
export async function liftProtection(space) {
  space.edit({ protect: false });
  expect(await space.refusal("destroy", "--yes")).toMatchObject([{ rule: "protected" }]);
  await space.json("apply", "--yes");
}

export async function destroyWithVolumes(space) {
  const result = await space.json("destroy", "--yes", "--delete-volumes");
  expect(readFileSync(space.env.KUBECONFIG, "utf8")).not.toContain("slipway-");
  return result;
}
