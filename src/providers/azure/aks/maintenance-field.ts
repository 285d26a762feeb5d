import { choice, compound, field, list, part, text, whole } from "../../../core/spec/declare.ts";

const DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"] as const;
const TIME = "(?:[01]\\d|2[0-3]):[0-5]\\d";
const DATE = "\\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\\d|3[01])";

const governed = choice(["upgrades", "nodeOS", "releases"], {
  upgrades: "aksManagedAutoUpgradeSchedule autoUpgrade",
  nodeOS: "aksManagedNodeOSUpgradeSchedule",
  releases: "default",
});

const window = compound({
  for: part(
    governed,
    "What the window applies to: the upgrade channel, the node OS channel, or AKS's own weekly releases.",
    {
      required: true,
    },
  ),
  day: part(choice(DAYS), "The day of the week.", { otherwise: "every day", aliases: "dayOfWeek" }),
  week: part(choice(["First", "Second", "Third", "Fourth", "Last"]), "Makes it monthly, on that `day` of the month.", {
    aliases: "weekIndex",
  }),
  dayOfMonth: part(whole(1, 31, 1), "Makes it monthly, on this date.", { notWith: "day" }),
  interval: part(whole(1, 7, 2), "How many days, weeks or months lie between two windows.", { default: 1 }),
  start: part(text("a time as HH:MM", "02:00", new RegExp(`^${TIME}$`)), "When it opens.", {
    required: true,
    aliases: "startTime",
  }),
  hours: part(whole(4, 24, 6), "How long it stays open.", { default: 4, aliases: "duration durationHours" }),
  utcOffset: part(text("an offset such as +01:00", "+01:00", new RegExp(`^[+-]${TIME}$`)), "The time zone.", {
    default: "+00:00",
  }),
  except: part(
    list(text("two dates, as FIRST/LAST", "2027-12-20/2028-01-03", new RegExp(`^${DATE}/${DATE}$`))),
    "Spans of days on which it stays closed.",
    { default: [], aliases: "notAllowed notAllowedDates" },
  ),
});

export const maintenance = field(list(window), "When AKS may do its own upgrades.", {
  default: [],
  otherwise: "at any time",
  aliases: "maintenanceWindow maintenanceWindows maintenanceConfigurations",
  edit: "in place",
  rehearsal: "left out",
});
