import { DiscriminantError, type Message } from "../errors/error.ts";
import { createInvalidValueError } from "../errors/invalid.ts";

/** The encoding that each two-byte order mark declares. */
const ENCODING_BY_MARK: Partial<Record<string, string>> = { fffe: "utf-16le", feff: "utf-16be" };
const MARK_LENGTH = 2;

/** Decodes a file's bytes chunk by chunk. A UTF-16 byte order mark overrides `encoding`, as in the Encoding Standard. */
export class ChunkDecoder {
  #decoder: TextDecoder;
  /** The bytes received while they are too few for a mark; `undefined` afterward. */
  #firstBytes: Uint8Array | undefined = new Uint8Array(0);

  constructor(encoding = "utf-8") {
    try {
      this.#decoder = new TextDecoder(encoding, { fatal: true });
    } catch {
      throw createInvalidValueError("encoding", 'an encoding label such as "windows-1252"', encoding);
    }
  }

  /** Returns the text that `chunk` completes. A call without a chunk ends the file. */
  decodeChunk(chunk?: Uint8Array): string {
    const stream = chunk !== undefined;
    if (!this.#firstBytes) return this.#decodeBytes(chunk, stream);
    const bytes = new Uint8Array(this.#firstBytes.length + (chunk?.length ?? 0));
    bytes.set(this.#firstBytes);
    bytes.set(chunk ?? [], this.#firstBytes.length);
    this.#firstBytes = stream && bytes.length < MARK_LENGTH ? bytes : undefined;
    if (this.#firstBytes) return "";
    const encoding = ENCODING_BY_MARK[bytes.subarray(0, MARK_LENGTH).toHex()];
    if (encoding) this.#decoder = new TextDecoder(encoding, { fatal: true });
    return this.#decodeBytes(bytes, stream);
  }

  #decodeBytes(bytes: Uint8Array | undefined, stream: boolean): string {
    try {
      return this.#decoder.decode(bytes, { stream });
    } catch (cause) {
      const { encoding } = this.#decoder;
      const message: Message = (formatOption) =>
        `The file is not ${encoding.toUpperCase()} text. Save it as UTF-8, ` +
        `or set ${formatOption("encoding")} to a label such as "windows-1252".`;
      throw new DiscriminantError("INVALID_OPTION", message, { parameter: "encoding", received: encoding, cause });
    }
  }
}
