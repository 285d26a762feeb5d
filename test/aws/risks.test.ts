import { expect, test } from "vitest";
import { plan } from "../../src/index.ts";
import { sample } from "../support/sampling.ts";
import { machines, TINY } from "./ec2/support.ts";
import { build, expectSettled, fileOf, useAccount } from "./support/account.ts";

const account = useAccount();

const api = (fields) => ({ access: { api: fields } });
const WEB = { name: "web", min: 1, max: 3, desired: 2 };
const web = (more) => ({ pools: [{ ...WEB, ...more }] });
const BOUNDARY = { aws: { permissionsBoundary: "arn:aws:iam::aws:policy/PowerUserAccess" } };
const GUARDED = { protect: true, ...api({ allow: ["1.2.3.0/25", "1.2.3.128/25"] }), ...web({}), ...BOUNDARY };
const TARGETS = { eks: { network: { zones: 2 } }, ec2: TINY };

const risksIn = ({ changes, steps }) => [...new Set([...changes, ...steps].flatMap(({ risks }) => risks))].sort();

test.each(sample(["eks", "ec2"], 1, "edits"))(
  "on %s, each edit has its risks, and silence has none",
  async (target) => {
    const base = { ...TARGETS[target], ...GUARDED };
    await build(fileOf(base));
    const edits = [
      [{ tags: { team: "a" } }, []],
      [{ protect: undefined, access: undefined }, []],
      [{ protect: false }, ["exposure"]],
      [{ aws: undefined }, ["exposure"]],
      [api({ allow: ["1.2.3.4/32"] }), []],
      [api({ allow: ["1.2.3.0/24"] }), []],
      [api({ allow: ["1.2.2.0/23"] }), ["exposure"]],
      [api({ public: false }), target === "ec2" ? ["disruption"] : []],
      [web({ desired: 3, labels: { tier: "web" } }), []],
      [web({ desired: 1 }), ["disruption"]],
      [web({ diskGiB: 99 }), ["disruption"]],
      [web({ ingress: [{ port: 80, from: ["0.0.0.0/0"] }] }), ["exposure"]],
      [{ pools: [WEB, { name: "more", min: 1 }] }, []],
      target === "eks"
        ? [web({ taints: ["drain=yes:NoExecute"] }), ["disruption"]]
        : [{ controlPlane: { count: 3 } }, []],
    ];
    for (const [edit, risks] of edits) {
      expect(risksIn(await plan(fileOf({ ...base, ...edit }))), JSON.stringify(edit)).toEqual(risks);
    }
  },
);

test.each(sample(["eks", "ec2"], 1, "private"))(
  "on %s, a private API stays so unless the file says otherwise",
  async (target) => {
    await build(fileOf({ ...TARGETS[target], ...api({ public: false }) }));
    await expectSettled(fileOf(TARGETS[target]));
    expect(risksIn(await plan(fileOf({ ...TARGETS[target], ...api({ public: true }) })))).toContain("exposure");
  },
);

test.each(sample(["eks", "ec2"], 1, "id"))(
  "on %s, taking an id touches no machine or pod, and shows a later rename",
  async (target) => {
    const base = { ...TARGETS[target], ...(target === "eks" && { addons: ["storage"] }), tags: { team: "a" } };
    await build(fileOf(base));
    const ids = async () => (await machines()).map(({ InstanceId }) => InstanceId);
    const [before, calls] = [await ids(), account.writes().length];
    const file = fileOf({ ...base, id: "first-id" });
    expect(risksIn(await build(file))).toEqual([]);
    await expectSettled(file);
    expect(await ids()).toEqual(before);
    expect(
      account
        .writes()
        .slice(calls)
        .map(({ action }) => action),
    ).not.toContain("UpdateAddon");

    const events = [];
    await plan(fileOf({ ...base, id: "first-id", name: "renamed", region: "eu-west-1" }), {
      onEvent: (event) => void (event.type === "warning" && events.push(event.finding.message)),
    });
    expect(events).toContainEqual(expect.stringMatching(/shop.*eu-central-1/));
  },
);

test("a first apply that died with its bucket untagged is finished by the same file", async () => {
  const file = fileOf({ ...TINY, id: "first-id" });
  const refusal = { code: "AccessDenied", message: "not yet", status: 403 };
  account.emulator.setFaults({ refuse: ({ action }) => (action === "PutBucketTagging" ? refusal : undefined) });
  await expect(build(file)).rejects.toThrow("not yet");
  account.emulator.setFaults({});
  await build(file);
  await expectSettled(file);
});
