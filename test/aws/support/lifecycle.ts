import { describe, expect, test } from "vitest";
import { destroy, doctor, plan } from "../../../src/index.ts";
import { EVERY_FAULT } from "../../emulator/index.ts";
import { sample } from "../../support/sampling.ts";
import { build, expectSettled, type Fields, fileOf, linesOf, useAccount } from "./account.ts";

export type Story = [title: string, fields: Fields & { region: string; pools?: Fields[] }];

/** The life of a cluster on any target of AWS. `prepare` makes what a file expects the account to have. */
export function lifecycleTests(files: Story[], prepare = async (_fields: Fields) => {}): void {
  const account = useAccount();
  const conditions = Object.entries({ "no faults": {}, "every fault": EVERY_FAULT });
  describe.each(sample(conditions, 1))("with %s", (title, faults) => {
    test.each(sample(files, 1, title))("%s is applied, edited and destroyed without a trace", async (_, fields) => {
      const { emulator } = account;
      await prepare(fields);
      const before = await emulator.inventory(fields.region);
      emulator.setFaults(faults);

      const created = await build(fileOf(fields));
      expect(created.place).toBe(`account 123456789012, ${fields.region}`);
      // No plan can see what the cloud still hides.
      emulator.skip(EVERY_FAULT.staleMs);
      await expectSettled(fileOf(fields));
      // No Kubernetes API stands in here, and doctor finds nothing else amiss.
      if (faults !== EVERY_FAULT) {
        const errors = (await doctor(fileOf(fields))).findings.filter(({ severity }) => severity === "error");
        expect(errors).toMatchObject([{ rule: "api-unreachable" }]);
      }

      const pools = (fields.pools ?? [{ name: "general", min: 2 }]).map((pool) => ({
        ...pool,
        max: 6,
        labels: { tier: "web" },
        ingress: [{ port: 8080, from: ["10.1.0.0/16"] }],
      }));
      const edited = fileOf({
        ...fields,
        tags: { team: "payments" },
        pools: [...pools, { name: "arm", machine: "m6g.large", min: 1 }],
      });
      const planned = await plan(edited);
      expect(planned.changes.filter(({ action }) => action === "replace")).toEqual([]);
      expect(linesOf(await build(edited))).toEqual(linesOf(planned));
      emulator.skip(EVERY_FAULT.staleMs);
      await expectSettled(edited);

      await destroy(edited);
      expect(await emulator.inventory(fields.region)).toEqual(before);
    });
  });
}
