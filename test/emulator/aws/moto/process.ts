import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { devNull } from "node:os";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import type { Reply } from "../wire/reply.ts";
import type { RawRequest } from "../wire/request.ts";

const PYTHON = fileURLToPath(new URL("../../../../.tools/moto/bin/python", import.meta.url));
const SERVER = fileURLToPath(new URL("serve.py", import.meta.url));

/** Nothing is inherited: a developer's own AWS settings must not reach moto. */
const ENVIRONMENT = {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
  MOTO_ALLOW_NONEXISTENT_REGION: "true",
  MOTO_EC2_LOAD_DEFAULT_AMIS: "false",
  MOTO_DISABLE_GLOBAL_CORS: "true",
  PYTHONWARNINGS: "ignore",
};

export interface MotoProcess {
  /** The body of a 500 is its traceback. */
  send(request: RawRequest): Promise<Reply>;
  stop(): Promise<void>;
}

export const RESET: RawRequest = { method: "POST", path: "/moto-api/reset", headers: {}, body: "" };

/** It takes seconds to start and warm up, so one that is given back waits for this worker's next test file. */
const idleMotos: MotoProcess[] = [];

export async function startMoto(): Promise<MotoProcess> {
  const idle = idleMotos.pop();
  if (!idle) return spawnMoto();
  await idle.send(RESET);
  return idle;
}

async function spawnMoto(): Promise<MotoProcess> {
  if (!existsSync(PYTHON)) throw new Error("moto is not installed: run scripts/install-moto.sh");
  const child = spawn(PYTHON, [SERVER], { env: ENVIRONMENT });
  let log = "";
  child.stderr.on("data", (chunk) => {
    log = `${log}${chunk}`.slice(-1500);
  });
  // A write to a process that has ended fails, which the missing reply reports with the log.
  child.stdin.on("error", () => {});
  const closed = once(child, "close");
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function nextLine(): Promise<string> {
    const { done, value } = await lines.next();
    if (!done) return value;
    await closed;
    throw new Error(`moto has ended:\n${log}`);
  }
  await nextLine();
  // Once it is given back it keeps no process alive, and it ends when its standard input closes.
  for (const handle of [child, child.stdin as Socket, child.stderr as Socket]) handle.unref();
  const replies = child.stdout as Socket;
  const moto: MotoProcess = {
    async send({ method, path, headers, body }) {
      const { "transfer-encoding": _chunked, expect: _expect, ...kept } = headers;
      replies.ref();
      child.stdin.write(
        `${JSON.stringify({ method, path, headers: kept, body: Buffer.from(body).toString("latin1") })}\n`,
      );
      // Replies come in the order of their requests.
      const reply = JSON.parse(await nextLine());
      return { ...reply, body: Buffer.from(reply.body, "latin1") };
    },
    async stop() {
      replies.unref();
      if (!idleMotos.includes(moto)) idleMotos.push(moto);
    },
  };
  return moto;
}
