import type { Finding } from "../util/error.ts";

/** For `lookUpRules`. */
export const DEFAULT_KEPT = {
  "default-kept":
    "Warning: a running cluster lacks a setting that new clusters get by default, and its file does not give that setting",
};

/** A better default never reaches a running cluster unasked. `toTake` and `toKeep` are lines for the file. */
export const defaultKept = (path: string, what: string, toTake: string, toKeep: string): Finding => ({
  rule: "default-kept",
  severity: "warning",
  path,
  message: `${what}, unlike on a new cluster; Slipway leaves that as it is`,
  fix: `add \`${toTake}\` to change it, or \`${toKeep}\` to keep it`,
});
