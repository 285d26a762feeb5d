export const SUBSCRIPTION = "00000000-0000-0000-0000-000000000000";
export const TENANT = "aaaaaaaa-0000-0000-0000-000000000000";

export interface ServicePrincipal {
  clientId: string;
  objectId: string;
}

/** Who signs in. */
export const CALLER = {
  clientId: "cccccccc-0000-0000-0000-000000000000",
  objectId: "dddddddd-0000-0000-0000-000000000000",
  secret: "emulator-client-secret",
  /** The one federated assertion that has not run out. */
  assertion: "emulator-fresh-assertion",
};

/** The principal and the workspace that the fifth scenario names. */
export const SCENARIO_PRINCIPAL: ServicePrincipal = {
  clientId: "11111111-1111-1111-1111-111111111111",
  objectId: "22222222-2222-2222-2222-222222222222",
};
export const WORKSPACE = `/subscriptions/${SUBSCRIPTION}/resourceGroups/logs/providers/Microsoft.OperationalInsights/workspaces/logs`;

/** The application that stands for every AKS API server in Entra. */
export const AKS_SERVER_APP = "6dae42f8-4368-4678-94ff-3960e28e3630";

/** The directory's people, by object id. */
export const PEOPLE = {
  "66666666-6666-6666-6666-666666666666": "User",
  "77777777-7777-7777-7777-777777777777": "Group",
} as const;
