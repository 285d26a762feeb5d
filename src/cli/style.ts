import type { WriteStream } from "node:tty";
import { stripVTControlCharacters, styleText } from "node:util";

export const isFancy = (stream: WriteStream): boolean =>
  stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";

type Style = Parameters<typeof styleText>[0];

/** How text looks on one stream. In a pipe, both leave it as it is. */
export interface Paint {
  (style: Style, text: string): string;
  /** The terminal's width. A pipe has no end. */
  columns: number;
  /** Breaks long lines between words, and indents what is carried over by `hang`. */
  wrap(text: string, hang?: number): string;
}

export function paintFor(stream: WriteStream): Paint {
  const fancy = isFancy(stream);
  const paint = (style: Style, text: string) => (fancy ? styleText(style, text, { validateStream: false }) : text);
  const wrap = (text: string, hang = 0) =>
    stream.isTTY && stream.columns > 0 ? text.replace(/.+/g, (line) => wrapLine(line, stream.columns, hang)) : text;
  return Object.assign(paint, { columns: (stream.isTTY && stream.columns) || Infinity, wrap });
}

/**
 * A command in backticks counts as one word, and no word is split, so that both can be copied. A long word is indented
 * less instead.
 */
function wrapLine(line: string, columns: number, hang: number): string {
  const lines = [""];
  for (const word of line.match(/ *(?:`[^`]*`|\S)+/g) ?? []) {
    const last = lines.pop() ?? "";
    const fits = last === "" || stripVTControlCharacters(last + word).length <= columns;
    const room = Math.max(0, columns - stripVTControlCharacters(word.trimStart()).length);
    lines.push(...(fits ? [last + word] : [last, " ".repeat(Math.min(hang, room)) + word.trimStart()]));
  }
  return lines.join("\n");
}

/** A log line may hold anything, and a terminal would act on it. */
export const printable = (text: string): string => stripVTControlCharacters(text).replace(/(?!\t)\p{Cc}/gu, " ");

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function duration(seconds: number): string {
  if (seconds < 60) return `${seconds.toFixed(1)}s`;
  return `${Math.floor(seconds / 60)}m ${String(Math.floor(seconds % 60)).padStart(2, "0")}s`;
}

export function table(rows: string[][]): string {
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = rows[0]?.map((_, column) => width(column)) ?? [];
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
