import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { pack } from "tar-stream";

export type TarEntry = { name: string; executable?: boolean; isPrivate?: boolean } & (
  | { text: string }
  | { file: string }
  | { link: string }
);

/** Streams an archive, which is the same bytes for the same entries. */
export function tarOf(entries: readonly TarEntry[]): Readable {
  const archive = pack();
  const fill = async () => {
    for (const entry of entries) {
      const mode = (entry.executable ? 0o755 : 0o644) & (entry.isPrivate ? 0o700 : 0o777);
      const header = { name: entry.name, mode, mtime: new Date(0) };
      if ("text" in entry) archive.entry(header, entry.text);
      else if ("link" in entry) archive.entry({ ...header, type: "symlink", linkname: entry.link });
      else {
        const { size } = await stat(entry.file);
        await pipeline(createReadStream(entry.file, { highWaterMark: 1 << 20 }), archive.entry({ ...header, size }));
      }
    }
    archive.finalize();
  };
  fill().catch((error) => archive.destroy(error));
  return Readable.from(archive, { objectMode: false });
}
