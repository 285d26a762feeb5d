import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { apply, check, destroy, kubeconfig, parseClusterFile, plan, risksOf, status } from "../../src/index.ts";
import { build, refusal } from "./operations.ts";
import { CLOUDS, hasTurn } from "./sampling.ts";

export const MINE = "7kq2m9xw4d";
export const THEIRS = "p3v8zt5hcn";
const OFFICE = "8.8.8.0/24";

/** The warnings of an operation, by rule. */
export async function warningsOf(operation) {
  const warnings = [];
  await operation({ onEvent: ({ type, finding }) => type === "warning" && warnings.push(finding) });
  return warnings;
}

/** What every cloud target owes a user who has two files, or has left a line out. `base` is a small cluster's file. */
export function ownershipTests(account, base) {
  const file = (more = {}) => parseClusterFile(JSON.stringify({ ...base, ...more }), "cluster.yaml");
  const poolOf = (more) => [{ ...base.pools[0], ...more }];
  const guarded = { protect: true, access: { api: { allow: [OFFICE] } } };

  const testInTurn = (title, body) =>
    test(title, ({ skip }) => {
      skip(!hasTurn(base.target, CLOUDS, title));
      return body();
    });

  async function expectRefused(rule, ...operations) {
    const before = account.writes().length;
    for (const operation of operations) expect((await refusal(operation()))?.rule, String(operation)).toBe(rule);
    expect(account.writes().slice(before)).toEqual([]);
  }

  testInTurn("a cluster with an id obeys no other file, and status tells the id", async () => {
    await build(file({ id: MINE, ...guarded }));
    for (const stranger of [file({ id: THEIRS, protect: false }), file({ protect: false })]) {
      await expectRefused(
        "wrong-cluster",
        () => build(stranger),
        () => apply(stranger, { wait: false, adopt: true }),
        () => plan(stranger),
        () => kubeconfig(stranger),
        () => destroy(stranger, { deleteVolumes: true }),
      );
      expect((await status(stranger)).id).toBe(MINE);
    }
    await account.save(base);
    expect((await account.slipway(["status"])).stdout).toContain(MINE);

    const renamed = await warningsOf((options) => plan(file({ id: MINE, name: "store" }), options));
    expect(renamed).toContainEqual(
      expect.objectContaining({ rule: "orphaned-cluster", message: expect.stringContaining("cluster shop in") }),
    );
    await build(file({ id: MINE, protect: false }));
    await destroy(file({ id: MINE }));
    expect((await status(file())).state).toBe("absent");
  });

  testInTurn("a cluster without an id takes one from a file that changes nothing else, at no risk", async () => {
    await build(file());
    const editing = file({ id: THEIRS, pools: poolOf({ min: 3 }) });
    await expectRefused(
      "not-adopted",
      () => build(editing),
      () => destroy(file({ id: MINE })),
    );
    expect((await check(editing)).map(({ rule }) => rule)).toContain("not-adopted");
    const taken = await apply(file({ id: MINE }), { wait: false, safeOnly: true });
    expect(taken.changes.filter(({ action }) => action !== "update")).toEqual([]);
    expect((await status(file())).id).toBe(MINE);
    expect((await plan(file({ id: MINE }))).changes).toEqual([]);
  });

  testInTurn("a file that does not know the cluster's guards cannot give it an id unasked", async () => {
    await build(file(guarded));
    await expectRefused("not-adopted", () => build(file({ id: THEIRS })));
  });

  testInTurn("--adopt gives the id along with other changes", async () => {
    await build(file());
    await account.save({ ...base, id: MINE, pools: poolOf({ min: 3 }) });
    expect((await account.slipway(["apply", "--yes", "--no-wait", "--adopt"])).exitCode).toBe(0);
    expect((await status(file())).id).toBe(MINE);
    await destroy(file({ id: MINE }));
  });

  testInTurn("silence keeps protect and the allow-list, and saying otherwise is an exposure", async () => {
    await build(file(guarded));
    for (const silent of [file(), file({ protect: null, access: { api: { public: true } } })]) {
      expect((await build(silent)).changes).toEqual([]);
      const fixes = (await check(silent)).filter(({ rule }) => rule === "guard-kept").map(({ fix }) => fix);
      expect(fixes).toEqual([expect.stringContaining("protect: true"), expect.stringContaining(`allow: [${OFFICE}]`)]);
    }
    await expectRefused("protected", () => destroy(file()));

    const opened = [{ protect: false }, ...[["0.0.0.0/0"], ["8.8.0.0/16"], [OFFICE, "9.9.9.9"]].map(allowing)];
    for (const more of opened) expect(risksOf(await plan(file(more))), JSON.stringify(more)).toEqual(["exposure"]);
    await expectRefused("not-safe", () => apply(file(allowing(["0.0.0.0/0"])), { wait: false, safeOnly: true }));
    await apply(file(allowing(["8.8.8.8"])), { wait: false, safeOnly: true });
  });

  testInTurn("silence keeps a private API private", async () => {
    await build(file({ access: { api: { public: false } } }));
    expect((await build(file())).changes).toEqual([]);
    await expectRefused("guard-kept", () => build(file(allowing([OFFICE]))));
  });

  testInTurn("a saved plan is carried out unasked, and only while it is the plan", async () => {
    const saved = join(account.folder, "plan.json");
    const applying = async () => {
      const { exitCode, stdout } = await account.slipway(["apply", "--plan", saved, "--no-wait", "--json"]);
      return exitCode === 0 ? "done" : JSON.parse(stdout).findings.at(-1).rule;
    };
    await account.save(base);
    const { stdout } = await account.slipway(["plan", "--out", "cluster.yaml", "--json"]);
    expect(JSON.parse(stdout).findings).toMatchObject([{ rule: "file-exists" }]);
    await account.slipway(["plan", "--out", saved]);
    // A plan for a new cluster has the same lines, whatever the size of its disks.
    await account.save({ ...base, pools: poolOf({ diskGiB: 200 }) });
    expect(await applying()).toBe("plan-stale");
    await account.save(base);
    expect(await applying()).toBe("done");

    await account.save({ ...base, tags: { team: "web" } });
    await account.slipway(["plan", "--out", saved]);
    await build(file({ tags: { owner: "ada" } }));
    expect(await applying()).toBe("plan-stale");

    await writeFile(saved, (await readFile(saved, "utf8")).slice(0, 200));
    expect(await applying()).toBe("not-a-plan");
    await rm(saved);
    await mkdir(saved);
    expect(await applying()).toBe("file-unreadable");
    await rm(saved, { recursive: true });
  });
}

const allowing = (allow) => ({ access: { api: { allow } } });
