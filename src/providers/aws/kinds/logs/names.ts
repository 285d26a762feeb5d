type Whose = { cluster: string; target: string };

/** EKS writes to this name and to no other. */
export const logGroupName = ({ cluster, target }: Whose): string =>
  target === "eks" ? `/aws/eks/${cluster}/cluster` : `/slipway/${cluster}/audit`;

/** The only periods that CloudWatch Logs takes. */
export const RETENTION_DAYS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];
