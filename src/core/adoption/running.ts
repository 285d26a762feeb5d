/** What a user is told about a part of a cluster that runs. */
export interface Note {
  /** `not-imported`: the file lacks it. `import-choice`: the file says something that a new cluster's would not. */
  rule: "not-imported" | "import-choice";
  /** The part, in the cloud's own words, or the field of the file. */
  path: string;
  message: string;
  fix: string;
}

/** A cluster that another tool made, in the words of a cluster file. */
export interface Description {
  /** Its name and place, in words. */
  title: string;
  /**
   * The file without `apiVersion` and `id`. What is undefined or an empty map is left out, but an empty list is written.
   * What `check --offline` refuses and a file can do without is taken out again, with a note.
   */
  fields: Record<string, unknown>;
  notes: Note[];
}

/** The tool that made a cluster, and can still change or delete it. */
export interface OldOwner {
  tool: string;
  /** The tag that shows it. Absent: nothing does, and it is a guess. */
  tag?: string;
  /** What makes it let go without deleting, line by line. */
  steps: string[];
}

export const notImported = (path: string, what: string, fix: string): Note => ({
  rule: "not-imported",
  path,
  message: `${path} is not imported: ${what}`,
  fix,
});

export const importChoice = (path: string, message: string, fix: string): Note => ({
  rule: "import-choice",
  path,
  message,
  fix,
});

/** The fix for a file that has the name of a cluster which another tool made. `flags` are those that locate it. */
export const howToAdopt = (flags: string): string =>
  `to take it over, run \`slipway import ${flags}\` and then \`slipway apply --adopt\`; for another cluster, choose another name`;
