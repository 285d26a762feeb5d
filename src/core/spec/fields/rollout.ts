import { compound, field, part, text } from "../declare.ts";

const surge = text("a number of nodes up to 9999, or a percentage", "33%", /^(?:0|[1-9]\d{0,3}|(?:[1-9]?\d|100)%)$/);
const pods = text("a number of pods or a percentage, above 0", "25%", /^(?:[1-9]\d{0,3}|(?:[1-9]\d?|100)%)$/);
const duration = text(
  "a time such as 90s, 30m or 1h30m",
  "30m",
  /^[1-9](?:\d{0,2}h(?:\d\d?m)?(?:\d\d?s)?|\d{0,3}m(?:\d\d?s)?|\d{0,4}s)$/,
);

// No part has a default here, so that a spec shows what the file wrote. `rolloutOf` fills in the rest.
const settings = (onPool: boolean) => {
  const otherwise = (value: string) => (onPool ? "the cluster's" : value);
  return compound({
    surge: part(
      surge,
      "The most extra nodes of a pool at one time. With 0, an old node is removed before its replacement is created.",
      {
        otherwise: otherwise("10 nodes or a third of the pool, whichever is more"),
        aliases: "maxSurge",
      },
    ),
    maxUnavailable: part(pods, "The most pods of any one workload that are not Ready at one time, and at least one.", {
      otherwise: otherwise("25%"),
      aliases: "maxUnavailablePercentage",
    }),
    drainTimeout: part(duration, "How long a node's drain may make no progress before the roll stops.", {
      otherwise: otherwise("30m"),
      aliases: "nodeDrainTimeout drainTimeoutInMinutes",
    }),
  });
};

const NOTES = { aliases: "rollingUpdate updateConfig upgradeSettings", edit: "in place", rehearsal: "kept" } as const;

export const rollout = field(settings(false), "How nodes are replaced.", NOTES);
export const poolRollout = field(settings(true), "How this pool's nodes are replaced.", NOTES);
