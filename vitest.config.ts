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

/** A worker's downloads keep the proxy of its first, whichever file makes it. Nothing listens there. */
const DEAD_END = { HTTPS_PROXY: "http://127.0.0.1:1", NO_PROXY: "localhost,127.0.0.1,127.0.0.0/8" };

const SHARED_WORKERS = {
  isolate: false,
  setupFiles: "test/support/fresh-file.ts",
  // Nearly all that a call allocates dies young, and the other workers have the other cores.
  execArgv: ["--min-semi-space-size=32", "--max-semi-space-size=64", "--single-threaded-gc"],
  // These tests need none of the machine's own authorities, and reading them is a quarter of a command's start.
  env: { ...DEAD_END, NODE_EXTRA_CA_CERTS: "" },
};

/** One mocks a module. The other collects garbage all the time, which is slow in a worker that has loaded much. */
const ALONE = ["test/quick/checks/host.test.ts", "test/quick/artifacts/download.test.ts"];

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    // A test spends about half its time waiting.
    maxWorkers: 2 * availableParallelism(),
    env: { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" },
    projects: [
      suite("quick", 3, { ...SHARED_WORKERS, exclude: ALONE }),
      suite("quick-alone", 3, { include: ALONE }),
      // Only the files of one project share workers, and these load the same modules.
      suite("clouds", 15, { ...SHARED_WORKERS, include: ["test/{aws,azure,export}/**/*.test.ts"] }),
      suite("package", 10),
      suite("cluster", 20, { fileParallelism: false, sequence: { groupOrder: 1 } }),
    ],
  },
});
