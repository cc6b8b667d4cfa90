/** Control characters, line separators and bidirectional overrides. */
const CONTROL_CHARACTER_PATTERN = /[\p{Cc}\u2028\u2029\u202A-\u202E\u2066-\u2069]/gu;

/** Replaces each control character with its `\u` escape, so that `text` cannot control a terminal. */
export function escapeControlCharacters(text: string): string {
  return text.replace(CONTROL_CHARACTER_PATTERN, (match) => `\\u${match.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
