// Splits a text file into lines, for the formats that have one row per line.
import { ChunkDecoder } from "../csv/decoder.ts";
import { CHUNK_SIZE } from "../csv/reader.ts";
import { checkRowLength } from "../csv/row-checks.ts";
import { DiscriminantError } from "../errors/error.ts";
import { splitChunks } from "./bytes.ts";
import type { ReadRequest } from "./batch-reader.ts";

export interface Line {
  readonly text: string;
  /** From 1. */
  readonly line: number;
}

export function createLineError(line: number, reason: string): DiscriminantError {
  return new DiscriminantError("SHAPE_MISMATCH", `Invalid line ${line}: ${reason}`, { line });
}

/** Yields the non-blank lines, trimmed, in groups. */
export async function* readLines({ chunks, options }: ReadRequest): AsyncGenerator<Line[]> {
  const decoder = new ChunkDecoder(options.encoding);
  let [pendingText, lineCount] = ["", 0];
  const numberLines = (texts: string[]): Line[] =>
    texts.map((text) => ({ text: text.trim(), line: ++lineCount })).filter(({ text }) => text !== "");
  for await (const chunk of splitChunks(chunks, CHUNK_SIZE)) {
    const text = decoder.decodeChunk(chunk);
    pendingText += text;
    if (/[\r\n]/.test(text)) {
      // A final carriage return may be half of a line break.
      const texts = pendingText.split(/\r\n|\n|\r(?!$)/);
      pendingText = texts.pop() as string;
      // Any other line is within one chunk.
      checkRowLength(texts[0]?.length ?? 0, lineCount + 1);
      yield numberLines(texts);
    }
    checkRowLength(pendingText.length - (text.endsWith("\r") ? 1 : 0), lineCount + 1);
  }
  yield numberLines((pendingText + decoder.decodeChunk()).split("\r"));
}
