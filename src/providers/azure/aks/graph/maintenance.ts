import { declare } from "../../../../core/engine/kind.ts";
import type { Ref, Resource } from "../../../../core/engine/resource.ts";
import { maintenanceWindow, WINDOW_NAMES, type Window } from "../../kinds/maintenance.ts";
import type { AksSpec } from "../fields.ts";

type Written = AksSpec["azure"]["maintenance"][number];

function scheduleOf({ day: dayOfWeek, week: weekIndex, dayOfMonth, interval }: Written): Window["schedule"] {
  if (dayOfMonth) return { absoluteMonthly: { intervalMonths: interval, dayOfMonth } };
  if (!dayOfWeek) return { daily: { intervalDays: interval } };
  return weekIndex
    ? { relativeMonthly: { intervalMonths: interval, dayOfWeek, weekIndex } }
    : { weekly: { intervalWeeks: interval, dayOfWeek } };
}

export const maintenanceWindows = ({ azure }: AksSpec, clusterId: Ref<string>): Resource[] =>
  azure.maintenance.map((each, index) =>
    declare(
      maintenanceWindow,
      WINDOW_NAMES[each.for],
      {
        parent: clusterId,
        maintenanceWindow: {
          schedule: scheduleOf(each),
          startTime: each.start,
          durationHours: each.hours,
          utcOffset: each.utcOffset,
          notAllowedDates: each.except.map((span) => ({ start: span.slice(0, 10), end: span.slice(11) })),
        },
      },
      { sources: { maintenanceWindow: `azure.maintenance[${index}]` } },
    ),
  );
