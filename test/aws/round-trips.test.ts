import { expect, test } from "vitest";
import { type ClusterFile, check, plan } from "../../src/index.ts";
import { namesIn, roundsOf } from "../support/round-trips.ts";
import { putAsNode, tiny } from "./ec2/support.ts";
import { build, small, useAccount } from "./support/account.ts";
import { selfSigned } from "./support/endpoint.ts";

const account = useAccount();

const MOST_ROUNDS = 4;
/** A busy machine can only split a round in two, so a count that is too high is taken again with a longer hold. */
const HOLDS_MS = [200, 1000, 5000];

const FIELDS = {
  id: "7kq2m9xw4d",
  pools: [
    { name: "a", machine: "t3.medium", min: 1 },
    { name: "b", machine: "m6g.large", min: 0, max: 2 },
  ],
};

async function expectFewRounds(file: ClusterFile): Promise<void> {
  for (const operation of [check, plan]) {
    // moto loads each service at its first call, and the prices are fetched once a day.
    await operation(file);
    let rounds: string[] = [];
    for (const holdMs of HOLDS_MS) {
      rounds = (await roundsOf(account.emulator, holdMs, () => operation(file))).map(namesIn);
      if (rounds.length <= MOST_ROUNDS) break;
    }
    expect(rounds.slice(MOST_ROUNDS), `${operation.name} after\n${rounds.join("\n")}`).toEqual([]);
  }
}

test("on eks, check and plan wait for four calls in a row at most", async () => {
  const file = small(FIELDS);
  await expectFewRounds(file);
  await build(file);
  await expectFewRounds(file);
});

test("on ec2 they do too, with the keys that the way to the API needs", async () => {
  const file = tiny(FIELDS);
  await expectFewRounds(file);
  await build(file);
  const { pem, certificate } = await selfSigned("IP:127.0.0.1");
  await putAsNode({ "shared/ca.crt": certificate, "keys/kubernetes-ca": pem });
  await expectFewRounds(file);
});
