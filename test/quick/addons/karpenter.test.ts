import { expect, test } from "vitest";
import { karpenter } from "../../../src/providers/aws/eks/karpenter.ts";
import { specOf } from "../spec/support.ts";

test("a zone with only tainted nodes does not keep Karpenter's second replica pending", () => {
  const pools = `
pools:
  - { name: system, zones: [eu-central-1a] }
  - { name: batch, zones: [eu-central-1b], taints: [team=a:NoSchedule] }`;
  const { values, adapt } = karpenter(specOf("eks", `addons: [karpenter]${pools}`), 35);
  const overZones = { maxSkew: 1, topologyKey: "topology.kubernetes.io/zone", whenUnsatisfiable: "DoNotSchedule" };
  const fromChart = { kind: "Deployment", spec: { template: { spec: { topologySpreadConstraints: [overZones] } } } };
  const [deployment] = adapt([fromChart], [{ kind: "aws.eks-cluster", name: "shop", outputs: { groupId: "sg-0a" } }]);
  expect(values.replicas).toBe(2);
  expect(deployment.spec.template.spec.topologySpreadConstraints).toEqual([
    { ...overZones, nodeTaintsPolicy: "Honor" },
  ]);
});
