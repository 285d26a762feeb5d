import { paginateDescribeVpcs } from "@aws-sdk/client-ec2";
import { expect, test } from "vitest";
import { aws, createRole, emulator, REGION, refusal, resetBeforeEach } from "./support.ts";

resetBeforeEach();

const { ec2, iam, eks, ssm, sts } = aws;
const createVpc = () => ec2.createVpc({ CidrBlock: "10.0.0.0/16" });

async function codes(): Promise<string[]> {
  const calls = [ec2.describeVpcs({}), sts.getCallerIdentity({}), ssm.describeParameters({}), eks.listClusters({})];
  return (await Promise.all(calls.map(refusal))).map((text) => text.split(":")[0] ?? "");
}

test("each protocol throttles, fails and rejects credentials in its own words", async () => {
  emulator.setFaults({ throttle: 1 });
  expect(await codes()).toEqual([
    "RequestLimitExceeded",
    "Throttling",
    "ThrottlingException",
    "TooManyRequestsException",
  ]);
  emulator.setFaults({ serverErrors: 1, only: ({ service }) => service !== "sts" });
  expect(await codes()).toEqual(["InternalError", "accepted", "InternalServerError", "ServerException"]);
  emulator.setCredentials("expired");
  expect(await codes()).toEqual(["RequestExpired", "ExpiredToken", "ExpiredTokenException", "ExpiredTokenException"]);
  emulator.setCredentials("invalid");
  expect(await codes()).toEqual([
    "AuthFailure",
    "InvalidClientTokenId",
    "UnrecognizedClientException",
    "UnrecognizedClientException",
  ]);
});

test("a seed decides which calls are struck", async () => {
  const pattern = async (seed: number) => {
    emulator.setFaults({ seed, throttle: 0.5 });
    const results = [];
    for (let n = 0; n < 16; n++) results.push(await refusal(eks.listClusters({})));
    return results;
  };
  const first = await pattern(1);
  expect(await pattern(1)).toEqual(first);
  expect(await pattern(2)).not.toEqual(first);
});

test("a lost reply leaves the write in place", async () => {
  emulator.setFaults({ lostReplies: 1 });
  await expect(createVpc()).rejects.toMatchObject({ code: "ECONNRESET" });
  expect(emulator.calls).toMatchObject([
    { service: "ec2", action: "CreateVpc", writes: true, status: 200, fault: "lostReply" },
  ]);
  expect((await emulator.inventory(REGION))["ec2.vpc"]).toHaveLength(1);
});

test("new resources are unseen for a while", async () => {
  emulator.setFaults({ staleMs: 3_600_000 });
  const VpcId = (await createVpc()).Vpc?.VpcId;
  await createRole("node", "ec2.amazonaws.com");
  const seen = async () => [
    (await ec2.describeVpcs({})).Vpcs?.some((vpc) => vpc.VpcId === VpcId),
    (await refusal(ec2.createRouteTable({ VpcId }))).split(":")[0],
    (await iam.listRoles({})).Roles?.length,
  ];
  expect(await seen()).toEqual([false, "InvalidVpcID.NotFound", 0]);
  emulator.skip(3_600_000);
  expect(await seen()).toEqual([true, "accepted", 1]);
});

test("lists come two at a time, and a quota counts the default VPC", async () => {
  emulator.setFaults({ pageSize: 2, quotas: { networks: 3 } });
  await createVpc();
  await createVpc();
  expect(await refusal(createVpc())).toMatch(/^VpcLimitExceeded/);
  const sizes = [];
  for await (const page of paginateDescribeVpcs({ client: ec2 }, {})) sizes.push(page.Vpcs?.length);
  expect(sizes).toEqual([2, 1]);
  for (const name of ["a", "b", "c"]) await createRole(name, "ec2.amazonaws.com");
  const { IsTruncated, Marker } = await iam.listRoles({});
  expect(IsTruncated).toBe(true);
  expect(await iam.listRoles({ Marker })).toMatchObject({ IsTruncated: false, Roles: [{ Path: "/shop/" }] });
});

test("the write hook sees the write before the client does", async () => {
  const events: string[] = [];
  emulator.afterWrite(async ({ action }) => {
    events.push(`${action} left ${Object.keys(await emulator.inventory(REGION))}`);
  });
  await ec2.describeVpcs({});
  await createVpc();
  expect([...events, "reply"]).toEqual(["CreateVpc left ec2.vpc", "reply"]);
});

test("a test can refuse chosen calls, and a reset forgets everything", async () => {
  await createVpc();
  emulator.setFaults({
    refuse: ({ writes }) => (writes ? { code: "UnauthorizedOperation", message: "no", status: 403 } : undefined),
  });
  expect(await refusal(createVpc())).toBe("UnauthorizedOperation: no");
  await emulator.reset();
  expect([emulator.calls, await emulator.inventory(REGION)]).toEqual([[], {}]);
  expect(await refusal(createVpc())).toBe("accepted");
});
