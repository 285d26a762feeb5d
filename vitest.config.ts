import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const MINUTE = 60_000;

/** Time-outs are many times what a test takes alone, since `npm test` runs suites side by side. */
const suite = (name: string, minutes: number, more = {}) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    testTimeout: minutes * MINUTE,
    hookTimeout: minutes * MINUTE,
    expect: { poll: { timeout: 15_000 } },
    ...more,
  },
});

const SHARED_WORKERS = {
  isolate: false,
  setupFiles: "test/support/fresh-file.ts",
  // Nearly all that a call allocates dies young, and the other workers have the other cores.
  execArgv: ["--min-semi-space-size=32", "--max-semi-space-size=64", "--single-threaded-gc"],
};

/** A worker's downloads keep the proxy of its first, whichever file makes it. Nothing listens there. */
const DEAD_END = { HTTPS_PROXY: "http://127.0.0.1:1", NO_PROXY: "localhost,127.0.0.1,127.0.0.0/8" };

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    // A test spends about half its time waiting.
    maxWorkers: 2 * availableParallelism(),
    env: { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" },
    projects: [
      suite("quick", 3),
      suite("aws", 10, { ...SHARED_WORKERS, env: DEAD_END }),
      suite("azure", 10, SHARED_WORKERS),
      suite("export", 15),
      suite("package", 10),
      suite("cluster", 20, { fileParallelism: false, sequence: { groupOrder: 1 } }),
    ],
  },
});
