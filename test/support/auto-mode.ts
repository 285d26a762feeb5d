/** A cluster with no pool, whose pods run on Auto Mode and on Fargate. */
export const AUTO_MODE = {
  ...{ name: "auto", target: "eks", region: "eu-central-1", network: { zones: 2 }, pools: [] },
  addons: ["storage", "coredns"],
  aws: {
    autoMode: true,
    nodePolicies: ["cloudwatch-agent"],
    fargate: [{ namespace: "jobs", labels: { size: "small" } }, { namespace: "batch-*" }],
  },
};
