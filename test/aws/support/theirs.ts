import { addWayOut, usersNetwork } from "./network.ts";
import { addTheirKey, addTheirRole } from "./roles.ts";

/** Makes roles, a key and a network, and gives the fields of a cluster that has only those. */
export async function withTheirs(target) {
  const [key, existing] = [await addTheirKey(), await addWayOut(await usersNetwork())];
  const role = await addTheirRole("arn:aws:iam::123456789012:role/platform/control-plane", target);
  const forNodes = await addTheirRole("arn:aws:iam::123456789012:role/platform/nodes", "ec2");
  const forPods = await addTheirRole("arn:aws:iam::123456789012:role/platform/pods", "pods.eks");
  const accounts = ["shop/api", "kube-system/aws-node", "kube-system/ebs-csi-controller-sa"];
  return {
    target,
    ...(target === "eks" && {
      addons: ["storage"],
      identities: accounts.map((serviceAccount) => ({ serviceAccount, role: forPods })),
    }),
    network: { existing },
    access: { api: { public: false } },
    encryption: { secrets: key, disks: key },
    controlPlane: { role, ...(target === "ec2" && { count: 1 }) },
    pools: [{ name: "web", min: 1, role: forNodes }],
  };
}
