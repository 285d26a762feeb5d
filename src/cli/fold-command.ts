const CARRIED_OVER = " \\";
const INDENT = "  ";

/** A line's words, which end only at spaces that a shell ignores. `open` has the quotes and brackets that are open. */
function wordsOf(line: string, open: string[]): string[] {
  const words: string[] = [];
  let word = "";
  for (let at = 0; at < line.length; ) {
    const inside = open.at(-1);
    const [token = ""] = (inside === "'" ? /^./s : /^(?:\\.|\$\(|.)/s).exec(line.slice(at)) ?? [];
    at += token.length;
    const isQuoted = inside === "'" || inside === '"';
    if (token === " " && !isQuoted && word.trim() !== "") {
      words.push(word);
      word = "";
      continue;
    }
    word += token;
    if (token === inside) open.pop();
    else if (token === "$(") open.push(")");
    else if ((token === "'" || token === '"') && !isQuoted) open.push(token);
  }
  return [...words, word];
}

/** An option stays with its value where both fit in `room`, and an operator with what it follows. */
function phrasesOf(words: string[], room: number): string[] {
  const phrases: string[] = [];
  for (const word of words) {
    const last = phrases.at(-1) ?? "";
    const isValue = /^ *--[\w-]+$/.test(last) && !word.startsWith("-") && last.length + word.length < room;
    phrases.push(isValue || /^(\\|&&|\|)$/.test(word) ? `${phrases.pop()} ${word}` : word);
  }
  return phrases;
}

/** Parts a line that is one long, unquoted path after a slash. An indent would become a space inside that path. */
function foldPath(line: string, columns: number): string {
  if (line.length <= columns || !/^ *[\w./-]+\)?( \\)?$/.test(line)) return line;
  const end = line.lastIndexOf("/", columns - 2) + 1;
  return end > 0 ? `${line.slice(0, end)}\\\n${foldPath(line.slice(end), columns)}` : line;
}

/** Indents a shell command, and carries its long lines over with backslashes, so that it can still be copied. */
export function foldCommand(command: string, width: number): string {
  const columns = width - INDENT.length;
  const open: string[] = [];
  const room = columns - CARRIED_OVER.length;
  const fold = (line: string) => {
    const words = wordsOf(line, open);
    if (line.length <= columns) return line;
    const lines: string[] = [];
    for (const phrase of phrasesOf(words, room - 2)) {
      const last = lines.at(-1);
      if (last === undefined) lines.push(phrase);
      else lines.push(last.length + phrase.length < room ? `${lines.pop()} ${phrase}` : `  ${phrase}`);
    }
    return lines.join(`${CARRIED_OVER}\n`);
  };
  const lines = command.split("\n").flatMap((line) => fold(line).split("\n"));
  return lines.map((line) => foldPath(INDENT + line, width)).join("\n");
}
