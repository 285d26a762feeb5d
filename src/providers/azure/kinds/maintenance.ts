import { isDeepStrictEqual } from "node:util";
import { atCreation, NO_RISKS } from "../../../core/engine/kind.ts";
import { FREE } from "../../../core/plan/meters.ts";
import { type ArmResource, list } from "../client/arm.ts";
import type { Azure } from "../client/azure.ts";
import { readRecords, removeRecord, writeRecord } from "../client/records.ts";
import { AKS_API, cluster, clusterAddress, whenIdle } from "./cluster.ts";
import { armKind, idKey, parentOf } from "./kind.ts";

export interface Window {
  schedule: {
    daily?: { intervalDays: number };
    weekly?: { intervalWeeks: number; dayOfWeek: string };
    absoluteMonthly?: { intervalMonths: number; dayOfMonth: number };
    relativeMonthly?: { intervalMonths: number; dayOfWeek: string; weekIndex: string };
  };
  startTime: string;
  durationHours: number;
  utcOffset: string;
  notAllowedDates: { start: string; end: string }[];
}

export interface WindowProps {
  parent: string;
  maintenanceWindow: Window;
}

export interface SeenWindow {
  maintenanceWindow?: Partial<Window>;
  timeInWeek?: { day: string; hourSlots: number[] }[];
  notAllowedTime?: object[];
}

/** AKS knows a window's purpose by its name. */
export const WINDOW_NAMES = {
  upgrades: "aksManagedAutoUpgradeSchedule",
  nodeOS: "aksManagedNodeOSUpgradeSchedule",
  releases: "default",
};

/** Without the start date that AKS adds. Terraform's provider still writes `default` in the older form, as hours. */
export function windowIn({ maintenanceWindow, timeInWeek = [] }: SeenWindow): Partial<Window> | undefined {
  const [slots] = timeInWeek.length === 1 ? timeInWeek : [];
  const older = slots && {
    schedule: { weekly: { intervalWeeks: 1, dayOfWeek: slots.day } },
    startTime: `${String(Math.min(...slots.hourSlots)).padStart(2, "0")}:00`,
    durationHours: slots.hourSlots.length,
  };
  const { schedule = {}, startTime, durationHours, ...rest }: Partial<Window> = maintenanceWindow ?? older ?? {};
  return {
    schedule: Object.fromEntries(Object.entries(schedule).filter(([, value]) => value)),
    startTime,
    durationHours,
    utcOffset: rest.utcOffset ?? "+00:00",
    notAllowedDates: rest.notAllowedDates ?? [],
  };
}

export const allWindows = (azure: Azure) =>
  list<ArmResource<SeenWindow>>(azure, clusterAddress(azure, "/maintenanceConfigurations"));

/** A window has no tags, so a record beside the lock tells one of the file's from one that was set in the portal. */
const RECORD = "window-";
const nameIn = (id: string) => id.replace(/.*\//, "");

const configuration = armKind<WindowProps, object, SeenWindow>({
  name: "azure.maintenance-window",
  type: `${cluster.type}/maintenanceConfigurations`,
  apiVersion: AKS_API,
  seconds: 5,
  rare: true,
  untagged: true,
  fields: {
    maintenanceWindow: { effect: "update", same: isDeepStrictEqual },
    parent: atCreation("it is the cluster, which is never replaced"),
  },
  usage: FREE,
  risks: NO_RISKS,
  async find(azure) {
    const [[owner], ours] = await Promise.all([cluster.find(azure), readRecords(azure, RECORD)]);
    const all = owner ? await allWindows(azure) : [];
    return all
      .filter(({ name }) => owner?.managedBy || ours.includes(name))
      .map((each) => ({ ...each, owner: { name: each.name } }));
  },
  idOf: (_azure, name, { parent }) => `${parent}/maintenanceConfigurations/${name}`,
  read: ({ id, properties }) => ({
    props: { maintenanceWindow: windowIn(properties) as Window },
    goesWith: idKey(parentOf(id)),
  }),
  async before(azure, id, work) {
    await writeRecord(azure, RECORD + idKey(nameIn(id)), nameIn(id));
    await whenIdle(azure, work, { poolsToo: false });
  },
  finish: () => ({ timeInWeek: null, notAllowedTime: null }),
});

export const maintenanceWindow: typeof configuration = {
  ...configuration,
  async delete(azure, found, work) {
    await configuration.delete(azure, found, work);
    await removeRecord(azure, RECORD + idKey(found.name));
  },
};
