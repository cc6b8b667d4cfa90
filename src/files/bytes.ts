// The bytes of a file, wherever they come from.
import { concatenateInto } from "../data/matrix.ts";
import { DiscriminantError } from "../errors/error.ts";
import { createInvalidValueError } from "../errors/invalid.ts";

export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** A path (in Node), a `Blob` or `File`, bytes, or a stream of bytes, which can be read only once. */
export type FileSource = string | URL | Blob | ArrayBuffer | Uint8Array | AsyncIterable<Uint8Array>;

export interface RandomAccess {
  readonly byteLength: number;
  slice(start: number, end?: number): ArrayBuffer | Promise<ArrayBuffer>;
}

export interface ByteSource {
  /** The file's name in messages. */
  readonly name?: string;
  /** Yields the bytes from the start. Each chunk is valid until the next is requested. */
  readChunks(): Chunks;
  readonly randomAccess?: RandomAccess;
}

/** A format that needs the whole file in memory is refused above this size. */
export const MAX_BUFFERED_BYTES = 2 ** 31;
const NodeBuffer = globalThis.process?.getBuiltinModule?.("node:buffer")?.Buffer;

/** Returns a buffer of which the caller writes every byte. In Node it is not zeroed first. */
export function allocateBuffer(byteLength: number): ArrayBuffer {
  const buffer = NodeBuffer?.allocUnsafeSlow(byteLength).buffer;
  return buffer?.byteLength === byteLength ? buffer : new ArrayBuffer(byteLength);
}

export function createSizeError(subject: string, maxByteCount: number, hint: string): DiscriminantError {
  return new DiscriminantError("TOO_LARGE", `${subject} exceeds ${maxByteCount / 2 ** 20} MB. ${hint}`, {
    expected: maxByteCount,
  });
}

/** Returns all bytes of a file whose remaining chunks are `chunks`. */
export async function readAllBytes(chunks: Chunks, randomAccess?: RandomAccess): Promise<ArrayBuffer> {
  function checkLength(byteCount: number): void {
    if (byteCount > MAX_BUFFERED_BYTES)
      throw createSizeError("The file", MAX_BUFFERED_BYTES, "Pass the path of a Parquet or CSV file.");
  }
  checkLength(randomAccess?.byteLength ?? 0);
  if (randomAccess) return randomAccess.slice(0, randomAccess.byteLength);
  const copies: Uint8Array[] = [];
  let byteCount = 0;
  for await (const chunk of chunks) {
    checkLength((byteCount += chunk.length));
    copies.push(new Uint8Array(chunk));
  }
  return concatenateInto(new Uint8Array(byteCount), copies).buffer as ArrayBuffer;
}

/** Yields views of at most `maxLength` bytes. */
export async function* splitChunks(chunks: Chunks, maxLength: number): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks)
    for (let offset = 0; offset < chunk.length; offset += maxLength) yield chunk.subarray(offset, offset + maxLength);
}

function createBlobSource(blob: Blob, name?: string): ByteSource {
  const [byteLength, chunkLength] = [blob.size, 2 ** 20];
  const slice = (start: number, end?: number): Promise<ArrayBuffer> => blob.slice(start, end).arrayBuffer();
  async function* readChunks(): AsyncGenerator<Uint8Array> {
    for (let start = 0; start < byteLength; start += chunkLength)
      yield new Uint8Array(await slice(start, start + chunkLength));
  }
  return { name, readChunks, randomAccess: { byteLength, slice } };
}

function createStreamSource(stream: AsyncIterable<Uint8Array>): ByteSource {
  let isConsumed = false;
  async function* readChunks(): AsyncGenerator<Uint8Array> {
    const hint = "This file must be read twice, which a stream cannot be.";
    if (isConsumed) throw createInvalidValueError("source", "a path, a Blob or bytes", stream, { hint });
    isConsumed = true;
    for await (const chunk of stream) {
      if (!ArrayBuffer.isView(chunk)) throw createInvalidValueError("source", "a stream of Uint8Array chunks", chunk);
      yield chunk;
    }
  }
  return { readChunks };
}

export async function createByteSource(source: unknown): Promise<ByteSource> {
  const fs = globalThis.process?.getBuiltinModule?.("node:fs");
  if (fs && (typeof source === "string" || source instanceof URL)) {
    // Unlike openAsBlob, stat throws the system's error.
    if (!fs.statSync(source).isFile())
      throw createInvalidValueError("source", "the path of a regular file", String(source));
    return createBlobSource(await fs.openAsBlob(source), String(source));
  }
  if (source instanceof Blob) return createBlobSource(source, (source as Partial<File>).name);
  if (source instanceof ArrayBuffer || ArrayBuffer.isView(source))
    return createBlobSource(new Blob([source as ArrayBuffer]));
  if (typeof source === "object" && source !== null && Symbol.asyncIterator in source)
    return createStreamSource(source as AsyncIterable<Uint8Array>);
  throw createInvalidValueError("source", `${fs ? "a path, " : ""}a Blob, bytes or a stream of bytes`, source);
}
