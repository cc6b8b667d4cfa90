// Decompresses blocks of known length: natively in Node, which is several times as fast, and otherwise in JavaScript.
import { Decompress, ZstdErrorCode, type ZstdError } from "fzstd";
import { DiscriminantError } from "../errors/error.ts";

export type Decompressor = (input: Uint8Array, length: number) => Uint8Array;

/** Returns the function `name` of `node:zlib` if the runtime has it. Its result has a buffer of its own. */
export function getNativeDecompressor(
  name: "gunzipSync" | "zstdDecompressSync" | "brotliDecompressSync",
): Decompressor | undefined {
  const decompress = globalThis.process?.getBuiltinModule?.("node:zlib")?.[name];
  if (!decompress) return undefined;
  return (input, length) => {
    const bytes = decompress(input, { chunkSize: length + 64, maxOutputLength: length + 1 });
    if (bytes.length !== length) throw new Error("invalid decompressed length");
    // A short result is a view of Node's shared pool.
    const isPooled = bytes.buffer.byteLength !== length + 64 || bytes.byteOffset > 0;
    return isPooled ? new Uint8Array(bytes) : new Uint8Array(bytes.buffer, 0, length);
  };
}

/** The library's `decompress` pads or truncates data to the length of a buffer, and without one has no limit. */
function decompressPortableZstd(input: Uint8Array, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  let byteCount = 0;
  const stream = new Decompress((block) => {
    if (byteCount + block.length > length) throw new Error("invalid decompressed length");
    bytes.set(block, byteCount);
    byteCount += block.length;
  });
  try {
    stream.push(input, true);
  } catch (cause) {
    if ((cause as ZstdError).code !== ZstdErrorCode.WindowSizeTooLarge) throw cause;
    const message = "The Zstandard window exceeds 32 MB. Read the file in Node, or compress it at a level below 20.";
    throw new DiscriminantError("TOO_LARGE", message, { cause });
  }
  if (byteCount !== length) throw new Error("invalid decompressed length");
  return bytes;
}

export const decompressZstd: Decompressor = getNativeDecompressor("zstdDecompressSync") ?? decompressPortableZstd;
