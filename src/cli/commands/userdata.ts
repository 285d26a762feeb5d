import { decodeUserData, MOST_USER_DATA_BYTES, userData } from "../../index.ts";
import { action, command } from "../command.ts";

/** Stops just past the limit, so that endless input is refused too. */
async function standardInput(): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MOST_USER_DATA_BYTES) break;
  }
  return Buffer.concat(chunks);
}

export const userDataCommand = command("userdata", "show the user data that nodes boot, or decode any user data", [
  "slipway userdata general",
  "slipway userdata control-plane",
  "slipway userdata --decode < user-data.b64",
])
  .argument("[pool]", "a node pool, or control-plane (default: all)")
  .option("--decode", "decode base64, gzip and MIME from standard input")
  .action(
    action<{ decode?: boolean }>(async ({ flags, args: [pool], options, clusterFile, misuse, aside }) => {
      if (flags.decode) {
        if (pool !== undefined || process.stdin.isTTY) misuse("--decode reads standard input: pipe the user data in");
        const text = await decodeUserData(await aside(standardInput));
        return { json: { text }, text };
      }
      const all = await userData(await clusterFile(), { ...options, pool });
      const text = all
        .map((each) => (pool === undefined ? `# --- ${each.pool} ---\n${each.text}` : each.text))
        .join("\n");
      return { json: { userData: all }, text };
    }),
  );
