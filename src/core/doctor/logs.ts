import { stripVTControlCharacters } from "node:util";

const ALARMING = /^[EF]\d{4} |\b(error|fatal|panic|failed)\b/i;

/** The frames of a stack in Go, Java, JavaScript or Python. What went wrong stands before or after them. */
const FRAME = /^\s+(at |File "|\/|\S+\.go:)|^(goroutine \d|created by )|^[\w./-]+\.[\w.()*[\]]+\((0x|\{|\.\.\.|\)).*/;

const distinctIn = (lines: readonly string[]) => [
  ...new Set(lines.map(stripVTControlCharacters).flatMap((line) => (!FRAME.test(line) && line.trim()) || [])),
];

export const alarmingLines = (lines: readonly string[]): string[] =>
  distinctIn(lines).filter((line) => ALARMING.test(line));

/** The last few lines that sound like trouble, or else simply the last few. */
export function tellingLines(lines: readonly string[], most = 4): string[] {
  const alarming = alarmingLines(lines);
  return (alarming.length > 0 ? alarming : distinctIn(lines)).slice(-most);
}

/** The last line with this sign and what led to it, if there is one. */
export function leadingUpTo(sign: RegExp, lines: readonly string[]): string[] | undefined {
  const at = lines.findLastIndex((line) => sign.test(line));
  return at < 0 ? undefined : tellingLines(lines.slice(Math.max(at - 10, 0), at + 1));
}
