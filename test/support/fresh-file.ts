import { vi } from "vitest";

// A worker goes on from file to file, since loading the modules and starting moto take longer than most tests.
// Whatever the last file stubbed starts afresh, but modules stay loaded: so a shared one registers no hook as it loads.
// Loading them again would also leave their AsyncLocalStorages behind, and each of those slows every promise.
vi.useRealTimers();
vi.restoreAllMocks();
vi.unstubAllEnvs();
