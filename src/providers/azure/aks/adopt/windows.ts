import type { ArmResource } from "../../client/arm.ts";
import { type SeenWindow, WINDOW_NAMES, windowIn } from "../../kinds/maintenance.ts";
import { unless } from "./pools.ts";

/** The older form has any hours of any days, of which a file can say one stretch of four or more. */
function isOneStretch({ maintenanceWindow, timeInWeek = [], notAllowedTime = [] }: SeenWindow): boolean {
  const hours = timeInWeek[0]?.hourSlots ?? [];
  const isWhole = hours.length >= 4 && Math.max(...hours) - Math.min(...hours) === hours.length - 1;
  return Boolean(maintenanceWindow) || (timeInWeek.length === 1 && isWhole && notAllowedTime.length === 0);
}

/** An item of `azure.maintenance`. Undefined if none can say this window. */
export function windowFields({ name, properties }: ArmResource<SeenWindow>) {
  const [purpose] = Object.entries(WINDOW_NAMES).find(([, each]) => each === name) ?? [];
  if (!purpose || !isOneStretch(properties)) return undefined;
  const { schedule = {}, startTime, durationHours, utcOffset, notAllowedDates = [] } = windowIn(properties) ?? {};
  const { daily, weekly, absoluteMonthly, relativeMonthly } = schedule;
  const interval = daily?.intervalDays ?? weekly?.intervalWeeks ?? (absoluteMonthly ?? relativeMonthly)?.intervalMonths;
  return {
    for: purpose,
    day: (weekly ?? relativeMonthly)?.dayOfWeek,
    week: relativeMonthly?.weekIndex,
    dayOfMonth: absoluteMonthly?.dayOfMonth,
    interval: unless(interval, 1),
    start: startTime,
    hours: unless(durationHours, 4),
    utcOffset: unless(utcOffset, "+00:00"),
    except: notAllowedDates.length > 0 ? notAllowedDates.map(({ start, end }) => `${start}/${end}`) : undefined,
  };
}
