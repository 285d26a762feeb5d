import { expect, test } from "vitest";
import { BUILT_IN_ADDONS } from "../../../src/core/spec/spec.ts";
import { apply, check, destroy, plan } from "../../../src/index.ts";
import { useStandInCharts, valuesIn } from "../../support/addons.ts";
import { deniedCalls, leastRole } from "../checks/support.ts";
import { build, clients, FOUR_LINES, linesOf, REGION, refusal, small, useAccount } from "../support/account.ts";
import { startEndpoint } from "../support/endpoint.ts";
import { standInKubernetes } from "../support/kubernetes.ts";
import { withObjects } from "../support/objects.ts";
import { addTheirRole } from "../support/roles.ts";

const account = useAccount();
const addons = [...BUILT_IN_ADDONS];
const clusterName = "shop";

test("the six built-ins come from EKS where it has them, each with a role of its own, and go again", async () => {
  await useStandInCharts({ ...FOUR_LINES, addons }, account.folder);
  const { serve, objects } = withObjects(standInKubernetes().serve);
  account.emulator.setClusterEndpoint(await startEndpoint(serve));

  const applied = await apply(small({ addons }));
  expect(applied.steps.map(({ name }) => name)).toEqual(
    ["storage", "autoscaler", "dashboard", "ingress"].map((name) => `add-on ${name}`),
  );
  const { eks } = clients();
  expect((await eks.listAddons({ clusterName })).addons).toEqual(
    expect.arrayContaining(["aws-ebs-csi-driver", "metrics-server", "external-dns"]),
  );
  const { associations } = await eks.listPodIdentityAssociations({ clusterName });
  const roles = associations.map(async ({ associationId, namespace, serviceAccount }) => {
    const { association } = await eks.describePodIdentityAssociation({ clusterName, associationId });
    return `${namespace}/${serviceAccount} ${association.roleArn.split("/").at(-1)}`;
  });
  expect((await Promise.all(roles)).sort()).toEqual([
    "external-dns/external-dns shop-eu-central-1-addon-external-dns",
    "kube-system/aws-node shop-eu-central-1-cni",
    "kube-system/cluster-autoscaler shop-eu-central-1-addon-autoscaler",
    "kube-system/ebs-csi-controller-sa shop-eu-central-1-addon-storage",
  ]);
  expect(objects.get("/apis/storage.k8s.io/v1/storageclasses/encrypted")).toMatchObject({
    metadata: { annotations: { "storageclass.kubernetes.io/is-default-class": "true", "slipway/addon": "storage" } },
    parameters: { encrypted: "true" },
  });
  expect(objects.get("/api/v1/namespaces/kube-system/secrets/slipway-addon-ingress").metadata.labels).toEqual({
    "slipway/addon": "ingress",
  });
  expect(await plan(small({ addons }))).toMatchObject({ changes: [], steps: [], unseen: [] });

  const removed = await apply(small());
  expect(linesOf(removed)).toContain("delete aws.eks-addon aws-ebs-csi-driver");
  expect([...objects.keys()].filter((path) => !path.endsWith("/kube-system"))).toEqual([]);
  await destroy(small());
  expect(await account.emulator.inventory(REGION)).toEqual({});
});

test("without Helm, apply stops before it makes anything, and --no-wait goes on and says what it skipped", async () => {
  await account.save({ network: { zones: 2 }, addons: ["dashboard"] });
  const withoutHelm = (...args) => account.slipway(args, { PATH: account.folder });
  const { stdout } = await withoutHelm("apply", "--yes", "--json");
  expect(JSON.parse(stdout).findings).toMatchObject([{ rule: "helm-missing", severity: "error", path: "addons[0]" }]);
  expect(account.writes()).toEqual([]);
  expect(await withoutHelm("apply", "--yes", "--no-wait")).toMatchObject({
    exitCode: 0,
    stderr: expect.stringMatching(/Add-ons .* skipped/),
  });
});

test("an add-on that needs Pod Identity is refused where nodes cannot reach it", async () => {
  account.emulator.setFaults({ endpointZones: { "eks-auth": [] } });
  const file = small({ network: { zones: 2, nat: "none" }, addons: ["metrics-server", "storage"] });
  expect(await refusal(plan(file))).toMatchObject({ rule: "addon-unavailable", path: "addons[1]" });
});

test("where there is no Pod Identity, add-ons get their roles by IRSA under the least policy, and can change back", async () => {
  const { emulator } = account;
  const { eks, iam } = clients();
  const addons = ["storage", "karpenter", "aws-efs-csi-driver"];
  await useStandInCharts({ ...FOUR_LINES, addons }, account.folder);
  const { serve, objects } = withObjects(standInKubernetes().serve);
  emulator.setClusterEndpoint(await startEndpoint(serve));
  emulator.setFaults({ absentAddons: ["eks-pod-identity-agent"] });
  const { fix } = await refusal(plan(small({ addons: ["karpenter"] })));
  expect(fix).toContain("{ serviceAccount: kube-system/karpenter, method: irsa }");

  const theirs = await addTheirRole("arn:aws:iam::123456789012:role/platform/disks", "pods.eks");
  const byIrsa = (name, more = {}) => ({ serviceAccount: `kube-system/${name}`, method: "irsa", ...more });
  const identities = [
    ...["aws-node", "karpenter", "efs-csi-controller-sa"].map((name) => byIrsa(name)),
    byIrsa("ebs-csi-controller-sa", { role: theirs }),
  ];
  const file = small({ addons, identities });
  const asDeployer = await leastRole(emulator, file);
  await asDeployer(() => apply(file));
  expect(deniedCalls(emulator)).toEqual([]);
  expect(await asDeployer(() => plan(file))).toMatchObject({ changes: [], steps: [] });

  const roleOf = async (addonName) => (await eks.describeAddon({ clusterName, addonName })).addon.serviceAccountRoleArn;
  async function subjectsOf(arn) {
    const { Role } = await iam.getRole({ RoleName: arn.split("/").at(-1) });
    return decodeURIComponent(Role.AssumeRolePolicyDocument).match(/(?<=system:serviceaccount:kube-system:)[\w-]+/g);
  }
  expect(await roleOf("aws-ebs-csi-driver")).toBe(theirs);
  expect(await subjectsOf(await roleOf("vpc-cni"))).toEqual(["aws-node"]);
  expect(await subjectsOf(await roleOf("aws-efs-csi-driver"))).toEqual(["efs-csi-controller-sa", "efs-csi-node-sa"]);
  const named = ({ metadata }) => metadata.annotations?.["eks.amazonaws.com/role-arn"];
  const ofKarpenter = () => named(objects.get("/api/v1/namespaces/kube-system/serviceaccounts/karpenter"));
  expect(await subjectsOf(ofKarpenter())).toEqual(["karpenter"]);
  const { template } = objects.get("/apis/apps/v1/namespaces/kube-system/deployments/karpenter").spec;
  expect(named(template)).toBe(ofKarpenter());

  emulator.setFaults({});
  const usual = small({ addons, aws: { oidcProvider: true } });
  await apply(usual);
  expect(await plan(usual)).toMatchObject({ changes: [], steps: [] });
  expect([await roleOf("aws-ebs-csi-driver"), await roleOf("vpc-cni"), ofKarpenter()].filter(Boolean)).toEqual([]);
  expect((await eks.listPodIdentityAssociations({ clusterName })).associations).toHaveLength(4);
  expect((await emulator.inventory(REGION))["iam.oidc-provider"]).toHaveLength(1);
  expect((await check(file)).filter(({ rule }) => rule === "addon-needs-restart")).toHaveLength(3);
});

test("the load balancer controller is told its place and keeps its certificate, and built-ins take values", async () => {
  const autoscaler = { name: "autoscaler", values: { extraArgs: { "scale-down-unneeded-time": "20m" } } };
  const withReplicas = (replicaCount) => [{ name: "load-balancer-controller", values: { replicaCount } }, autoscaler];
  await useStandInCharts({ ...FOUR_LINES, addons: withReplicas(3) }, account.folder);
  const { serve, objects } = withObjects(standInKubernetes().serve);
  account.emulator.setClusterEndpoint(await startEndpoint(serve));
  const inSystem = (path) => `/api/v1/namespaces/kube-system/${path}`;
  const valuesOf = (name) => valuesIn(objects.get(inSystem(`configmaps/${name}-values`)));

  await apply(small({ addons: withReplicas(3), tags: { note: "a: b" } }));
  const { eks } = clients();
  const { vpcId } = (await eks.describeCluster({ name: clusterName })).cluster.resourcesVpcConfig;
  expect(valuesOf("load-balancer-controller")).toMatchObject({ clusterName, region: REGION, vpcId, replicaCount: 3 });
  expect(valuesOf("autoscaler").extraArgs).toMatchObject({
    expander: "least-waste",
    "scale-down-unneeded-time": "20m",
  });
  const { spec } = objects.get("/apis/apps/v1/namespaces/kube-system/deployments/load-balancer-controller");
  expect(spec.template.spec.containers[0].args).toContain("--default-tags=note=a: b");
  const { associations } = await eks.listPodIdentityAssociations({ clusterName });
  expect(associations.map(({ serviceAccount }) => serviceAccount)).toContain("aws-load-balancer-controller");

  const data = { "ca.crt": btoa("authority"), "tls.crt": btoa("certificate"), "tls.key": btoa("private") };
  objects.set(inSystem("secrets/aws-load-balancer-tls"), { metadata: {}, data });
  const { steps } = await apply(small({ addons: withReplicas(2), tags: { note: "a: b" } }));
  expect(steps.map(({ action, name }) => `${action} ${name}`)).toEqual(["update add-on load-balancer-controller"]);
  expect(valuesOf("load-balancer-controller").webhookTLS).toEqual({
    caCert: "authority",
    cert: "certificate",
    key: "private",
  });
});

test("external-dns writes only in its domains, but one that could write anywhere is left so until the file says", async () => {
  const { eks, iam } = clients();
  const withDomains = (domains) => small({ addons: [{ name: "external-dns", domains }] });
  async function reach() {
    const names = { RoleName: `shop-${REGION}-addon-external-dns`, PolicyName: "external-dns" };
    const { Statement } = JSON.parse(decodeURIComponent((await iam.getRolePolicy(names)).PolicyDocument));
    const writes = Statement.find(({ Action }) => Action.includes("route53:ChangeResourceRecordSets"));
    const { addon } = await eks.describeAddon({ clusterName, addonName: "external-dns" });
    const limits = writes && Object.values(writes.Condition["ForAllValues:StringLike"] ?? { any: "anywhere" });
    return [limits?.[0] ?? "nowhere", JSON.parse(addon.configurationValues).domainFilters];
  }
  await build(withDomains(undefined));
  expect(await reach()).toEqual(["nowhere", undefined]);

  await build(withDomains(["*"]));
  expect((await plan(withDomains(undefined))).changes).toEqual([]);
  expect(await check(withDomains(undefined))).toContainEqual(
    expect.objectContaining({ rule: "default-kept", path: "addons[0]" }),
  );
  expect(await reach()).toEqual(["anywhere", undefined]);

  await build(withDomains(["example.com"]));
  expect(await reach()).toEqual([["example.com", "*.example.com"], ["example.com"]]);
});
