/** What a new local cluster runs when its file names no version: the newest that both artifact sources have. */
export const DEFAULT_LOCAL_VERSION = "1.34";

/** The newest that needs nothing of its runtime beyond what containerd 2.1 has. */
export const NEWEST_LOCAL_MINOR = 36;
