// What a shell or a template was to fill in. Its braces would end a YAML map, so they are hidden while the text is parsed.

/** IAM's own variables, which have a colon and then a word, are none of these. */
const BRACED = /\$\{[A-Za-z_]\w{0,99}(?::?[-=?+][^{}\n\\]{0,200})?\}|\{\{[^{}\n\\]{1,200}\}\}/g;
const BARE = /\$[A-Z_][A-Z\d_]+\b|^\$[a-z_]\w+$|\$\([^()\n]{1,200}\)/g;

/** Unicode keeps these code points for such use within a program, so no text has them. */
const HIDDEN = new Map([..."{}[],:#\"'|"].map((sign, index) => [sign, String.fromCharCode(0xfdd0 + index)]));
const SHOWN = new Map([...HIDDEN].map(([sign, hidden]) => [hidden, sign]));

/** Each character stays one, so that places in the text stay true. */
export const hideVariables = (text: string): string =>
  text.replace(BRACED, (variable) => [...variable].map((sign) => HIDDEN.get(sign) ?? sign).join(""));

export const showVariables = (text: string): string =>
  text.replace(/[\ufdd0-\ufdd9]/g, (hidden) => SHOWN.get(hidden) as string);

export const allVariablesIn = (text: string): string[] => [...(text.match(BRACED) ?? []), ...(text.match(BARE) ?? [])];

export const variableIn = (text: string): string | undefined => allVariablesIn(text)[0];

/** The same for a shell's variable with braces, without them, and with a default. */
export const nameIn = (variable: string): string => /^\$\{?(\w+)/.exec(variable)?.[1] ?? variable;

/** A line with which a template repeats, leaves out or brings in others. */
export const TEMPLATE_LOGIC =
  /^[ \t]*(?:\{\{-?[ \t]*(?:if|range|with)\b|\{%|%\{)|^(?:\$\{\w+\}|[ \t]*\{\{.*\}\})[ \t]*$/m;

/** Stands for a value that only the account knows, and so becomes a line to edit. */
export const placeholderFor = (...words: string[]): string =>
  `\${${words.join("_").replace(/\W/g, "_").toUpperCase().slice(0, 100)}}`;
