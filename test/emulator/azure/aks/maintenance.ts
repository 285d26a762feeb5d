import { z } from "zod";
import type { Kind } from "../kind.ts";
import { readBody } from "../request.ts";
import { nameOf, parentOf, TYPES } from "../resource.ts";
import { invalid } from "./fixed.ts";
import { checkAksIdle } from "./turns.ts";

const NAMES = ["default", "aksManagedAutoUpgradeSchedule", "aksManagedNodeOSUpgradeSchedule"];

const upTo = (most: number) => z.int().min(1).max(most);
const dayOfWeek = z.enum(["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"]);
const weekIndex = z.enum(["First", "Second", "Third", "Fourth", "Last"]);

const WINDOW = z.strictObject({
  schedule: z.union([
    z.strictObject({ daily: z.strictObject({ intervalDays: upTo(7) }) }),
    z.strictObject({ weekly: z.strictObject({ intervalWeeks: upTo(4), dayOfWeek }) }),
    z.strictObject({ absoluteMonthly: z.strictObject({ intervalMonths: upTo(6), dayOfMonth: upTo(31) }) }),
    z.strictObject({ relativeMonthly: z.strictObject({ intervalMonths: upTo(6), dayOfWeek, weekIndex }) }),
  ]),
  durationHours: z.int().min(4).max(24),
  startTime: z.string().regex(/^\d\d:\d\d$/),
  utcOffset: z
    .string()
    .regex(/^[+-]\d\d:\d\d$/)
    .default("+00:00"),
  startDate: z.iso.date().optional(),
  notAllowedDates: z.array(z.strictObject({ start: z.iso.date(), end: z.iso.date() })).optional(),
});

const BODY = z.object({
  properties: z.strictObject({
    maintenanceWindow: WINDOW.optional(),
    timeInWeek: z.array(z.object({ day: dayOfWeek, hourSlots: z.array(z.int()) })).optional(),
    notAllowedTime: z.array(z.object({ start: z.string(), end: z.string() })).optional(),
  }),
});

export const maintenanceConfigurations: Kind = {
  type: TYPES.maintenance,
  missing: "NotFound",
  put(arm, { id, body }) {
    const [name, { maintenanceWindow: window, ...older }] = [nameOf(id), readBody(BODY, body).properties];
    if (!NAMES.includes(name)) invalid("name", `It must be one of ${NAMES.join(", ")}.`);
    if (name === "default" ? window && !("weekly" in window.schedule) : !window)
      invalid("maintenanceWindow", `${name} does not take this schedule.`);
    checkAksIdle(arm, `${parentOf(id)}/maintenanceConfigurations`);
    const maintenanceWindow = window && { startDate: arm.now().slice(0, 10), ...window };
    arm.save({ id, name, type: TYPES.maintenance, properties: { ...older, maintenanceWindow } });
    return { status: 200 };
  },
};
