import { expect, test } from "vitest";
import { check, destroy, plan, policy } from "../../../src/index.ts";
import { actWith } from "../checks/support.ts";
import { build, clients, expectSettled, linesOf, REGION, refusal, small, useAccount } from "../support/account.ts";

const account = useAccount();
const clusterName = "shop";

const describe = async (addonName) => (await clients().eks.describeAddon({ clusterName, addonName })).addon;
const valuesOf = async (name) => JSON.parse((await describe(name)).configurationValues);

/** The policies of each service account's role. */
async function rightsOf(name) {
  const { eks, iam } = clients();
  const rights = (await describe(name)).podIdentityAssociations.map(async (arn) => {
    const { association } = await eks.describePodIdentityAssociation({
      clusterName,
      associationId: arn.split("/").at(-1),
    });
    const { AttachedPolicies } = await iam.listAttachedRolePolicies({
      RoleName: association.roleArn.split("/").at(-1),
    });
    return [association.serviceAccount, AttachedPolicies.map(({ PolicyName }) => PolicyName).sort()];
  });
  return Object.fromEntries(await Promise.all(rights));
}

test("add-ons of EKS get their values and recommended roles under the least policy, follow edits, and go", async () => {
  const cni = { name: "vpc-cni", values: { env: { WARM_IP_TARGET: "2" } } };
  const addons = [cni, "adot", "cert-manager", "aws-efs-csi-driver", { name: "kube-proxy", values: { mode: "ipvs" } }];
  const file = small({ tags: { team: "a" }, addons });
  const identities = [
    {
      serviceAccount: "kube-system/efs-csi-controller-sa",
      policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"],
    },
  ];
  const edited = small({ tags: { team: "a" }, addons: ["vpc-cni", "aws-efs-csi-driver"], identities });
  await actWith(account.emulator, [...(await policy(file)).parts, ...(await policy(edited)).parts]);

  await build(file);
  await expectSettled(file);
  expect((await valuesOf("vpc-cni")).env).toEqual({ WARM_IP_TARGET: "2", ADDITIONAL_ENI_TAGS: '{"team":"a"}' });
  expect(await rightsOf("aws-efs-csi-driver")).toEqual({ "efs-csi-controller-sa": ["AmazonEFSCSIDriverPolicy"] });
  expect(await rightsOf("adot")).toEqual({
    "adot-col-container-logs": ["CloudWatchAgentServerPolicy"],
    "adot-col-otlp-ingest": ["AWSXrayWriteOnlyAccess"],
    "adot-col-prom-metrics": ["AmazonPrometheusRemoteWriteAccess", "CloudWatchAgentServerPolicy"],
  });

  const { changes } = await build(edited);
  const risksOf = (name) => changes.find((change) => change.name === name).risks;
  expect([risksOf("vpc-cni"), risksOf("cert-manager")]).toEqual([[], ["disruption", "deletion"]]);
  expect((await valuesOf("vpc-cni")).env).toEqual({ ADDITIONAL_ENI_TAGS: '{"team":"a"}' });
  expect(await valuesOf("kube-proxy")).toEqual({});
  expect(await rightsOf("aws-efs-csi-driver")).toEqual({ "efs-csi-controller-sa": ["AmazonS3ReadOnlyAccess"] });
  await expectSettled(edited);

  await destroy(edited);
  const left = Object.values(await account.emulator.inventory(REGION)).flat();
  expect(left.filter((name) => !name.startsWith("deployer"))).toEqual([]);
});

test("check names what EKS would refuse, at its place and without showing a value", async () => {
  const addons = [
    { name: "vpc-cni", values: { env: { WARM_IP_TARGT: "hunter2", MINIMUM_IP_TARGET: 12 } } },
    { name: "kube-proxy", values: { mode: "hunter2" } },
    { name: "coredns", values: { autoScaling: { minReplicas: 2 } } },
    { name: "metrics-server", values: { replica: 3 } },
    { name: "aws-efs-csi-driver", version: "3.3" },
    "acme_agent",
  ];
  const errors = (await check(small({ addons }))).filter(({ severity }) => severity === "error");
  expect(Object.fromEntries(errors.map(({ path, fix }) => [path, fix]))).toEqual({
    "addons[0].values.env.WARM_IP_TARGT": 'did you mean "WARM_IP_TARGET"?',
    "addons[0].values.env.MINIMUM_IP_TARGET": "put it in quotes",
    "addons[1].values.mode": 'use "iptables", "ipvs" or "nftables"',
    "addons[2].values.autoScaling": "add it",
    "addons[3].values.replica": 'did you mean "replicas"?',
    "addons[4].version": expect.stringContaining("v3.3.0-eksbuild.1"),
    "addons[5]": expect.stringContaining("describe-addon-versions"),
  });
  expect(JSON.stringify(errors)).not.toContain("hunter2");
});

test("a pinned version stays through an upgrade, waits for it, or stops it before it begins", async () => {
  const efs = { name: "aws-efs-csi-driver", version: "v3.3.0-eksbuild.1" };
  const at = (version, ...addons) => small({ version, addons: [efs, ...addons] });
  const cni = (version) => ({ name: "vpc-cni", version });
  await build(at("1.34"));
  // Two minor versions down, which EKS takes only one at a time.
  expect(linesOf(await build(at("1.34", cni("v1.17.0-eksbuild.1"))))).toEqual(["update aws.eks-addon vpc-cni"]);

  const stopped = await refusal(plan(at("1.35", cni("v1.17.0-eksbuild.1"))));
  expect(stopped).toMatchObject({ rule: "addon-not-offered", path: "addons[1].version" });

  await build(at("1.34", cni("v1.19.0-eksbuild.1")));
  const upgraded = at("1.35", { name: "kube-proxy", version: "v1.35.1-eksbuild.1" });
  await build(upgraded);
  const versions = ["aws-efs-csi-driver", "kube-proxy", "vpc-cni"].map(
    async (name) => (await describe(name)).addonVersion,
  );
  expect(await Promise.all(versions)).toEqual([efs.version, "v1.35.1-eksbuild.1", "v1.21.0-eksbuild.1"]);
});
