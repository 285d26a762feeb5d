// What a shell or a template was to fill in. Its braces would end a YAML map, so they are hidden while the text is parsed.

/** IAM's own variables, which have a colon and then a word, are none of these. */
const BRACED = /\$\{[A-Za-z_]\w{0,99}(?::?[-=?+][^{}\n]{0,200})?\}|\{\{[^{}\n]{1,200}\}\}/g;
const BARE = /\$[A-Z_][A-Z\d_]+\b|\$\([^()\n]{1,200}\)/;

const HIDDEN = new Map([..."{}[],:#\"'|"].map((sign, index) => [sign, String.fromCharCode(0xe000 + index)]));
const SHOWN = new Map([...HIDDEN].map(([sign, hidden]) => [hidden, sign]));

/** Each character stays one, so that places in the text stay true. */
export const hideVariables = (text: string): string =>
  text.replace(BRACED, (variable) => [...variable].map((sign) => HIDDEN.get(sign) ?? sign).join(""));

export const showVariables = (text: string): string =>
  text.replace(/[\ue000-\ue009]/g, (hidden) => SHOWN.get(hidden) as string);

export const variableIn = (text: string): string | undefined => text.match(BRACED)?.[0] ?? BARE.exec(text)?.[0];
