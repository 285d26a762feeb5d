import { atCreation, CONSTANT, risksWhere } from "../../../core/engine/kind.ts";
import type { Tags } from "../../../core/engine/tags.ts";
import { FREE } from "../../../core/plan/meters.ts";
import { METERS } from "../catalog/prices.ts";
import { type ArmResource, get } from "../client/arm.ts";
import { clusterId } from "./cluster.ts";
import { alike, always, location } from "./fields.ts";
import { armKind } from "./kind.ts";

export const WORKSPACE_API = "2023-09-01";

interface WorkspaceProps {
  location: string;
  tags: Tags;
  "properties.sku.name": "PerGB2018";
  retentionInDays: number;
}

/** Where the control plane's logs go if the file names no workspace. */
export const workspace = armKind<WorkspaceProps>({
  name: "azure.log-workspace",
  type: "Microsoft.OperationalInsights/workspaces",
  apiVersion: WORKSPACE_API,
  seconds: 30,
  rare: true,
  fields: { location: location("refuse"), retentionInDays: always("update"), "properties.sku.name": CONSTANT },
  // It is charged by what is sent to it.
  usage: FREE,
  risks: ({ action, live, wanted: { retentionInDays = 0 } }) =>
    risksWhere({ deletion: action === "delete" || retentionInDays < (live?.props.retentionInDays ?? 0) }),
});

type Category = { category: string; enabled: boolean };

interface SettingProps {
  parent: string;
  workspaceId: string;
  logAnalyticsDestinationType: "Dedicated";
  logs: Category[];
}

/** Azure answers with every category, and those that were not asked for are switched off. */
export const categoriesOf = (logs: Category[] = []): string[] =>
  logs.flatMap(({ category, enabled }) => (enabled ? category : []));

export const SETTING_NAME = "slipway";

const type = "Microsoft.Insights/diagnosticSettings";
const apiVersion = "2021-05-01-preview";
const idOn = (cluster: string) => `${cluster}/providers/${type}/${SETTING_NAME}`;

/** A guess at what the API server of a quiet cluster writes. Reads make up most of a full audit log. */
const gibPerMonth = (logs: Category[]) => (categoriesOf(logs).includes("kube-audit") ? 30 : 10);

/** Sends the control plane's logs to a workspace. It is ours by its name, and would outlive its cluster. */
export const diagnosticSetting = armKind<SettingProps, object, Partial<SettingProps>>({
  name: "azure.diagnostic-setting",
  type,
  apiVersion,
  seconds: 5,
  rare: true,
  untagged: true,
  fields: {
    workspaceId: always("update"),
    logs: { effect: "update", same: (wanted, live) => alike(categoriesOf(wanted), categoriesOf(live)) },
    logAnalyticsDestinationType: CONSTANT,
    parent: atCreation("it is the cluster, which is never replaced"),
  },
  usage: ({ logs }) => [
    {
      item: "control-plane logs",
      meters: [METERS.logs],
      min: gibPerMonth(logs),
      max: gibPerMonth(logs),
      unit: "GiB",
      note: "billed by volume; the quantity is an estimate for a quiet cluster",
    },
  ],
  risks: ({ live, wanted }) =>
    risksWhere({ exposure: categoriesOf(live?.props.logs).some((each) => !categoriesOf(wanted.logs).includes(each)) }),
  explain: (differences) =>
    differences.map((each) =>
      each.field === "logs"
        ? { ...each, from: categoriesOf(each.from as Category[]), to: categoriesOf(each.to as Category[]) }
        : each,
    ),
  async find(azure) {
    const found = await get<ArmResource<Partial<SettingProps>>>(azure, { id: idOn(clusterId(azure)), apiVersion });
    return found ? [{ ...found, owner: { name: SETTING_NAME } }] : [];
  },
  idOf: (_azure, _name, { parent }) => idOn(parent),
  read: ({ properties: { workspaceId } }) => ({ uses: workspaceId ? [workspaceId] : [] }),
});
