import { createInvalidValueError } from "../errors/invalid.ts";

/** Returns whether engines can read `text`: they expect UTF-8, and stop at a NUL character. */
export function isEncodable(text: string): boolean {
  return text.isWellFormed() && !text.includes("\0");
}

/** Returns a label or a level after checking that engines can read it. */
export function requireEncodable(text: string): string {
  if (isEncodable(text)) return text;
  const expected = "labels and levels without NUL characters or lone surrogates";
  throw createInvalidValueError("model", expected, text, { code: "INVALID_MODEL" });
}
