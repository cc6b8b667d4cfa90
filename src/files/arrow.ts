import {
  CompressionType,
  setCompressionCodec,
  tableFromIPC,
  Type,
  type Batch as ArrowBatch,
  type Table,
} from "@uwdata/flechette";
import { decompressBlock } from "lz4js";
import type { Batch } from "../csv/batch.ts";
import { createSizeError, MAX_BUFFERED_BYTES, readAllBytes } from "./bytes.ts";
import { decompressZstd, type Decompressor } from "./codecs.ts";
import { splitArrowStream } from "./arrow-stream.ts";
import { readFields, type Field, type FieldGroup, type ValueChunk } from "./columnar.ts";
import type { ReadRequest } from "./batch-reader.ts";

const LZ4_MAGIC = 0x184d2204;
const MAX_LZ4_RATIO = 255;
const UTF8_DECODER = new TextDecoder();

/** Reads an LZ4 frame. lz4js's own reader has no bounds checks, and copies an uncompressed block a byte at a time. */
function decompressLz4Frame(frame: Uint8Array, length: number): Uint8Array {
  const view = new DataView(frame.buffer, frame.byteOffset, frame.length);
  if (view.getUint32(0, true) !== LZ4_MAGIC || length > MAX_LZ4_RATIO * frame.length)
    throw new Error("invalid LZ4 frame");
  const [hasContentSize, hasBlockChecksums] = [frame[4] & 8, frame[4] & 16];
  const bytes = new Uint8Array(length);
  let byteCount = 0;
  for (let offset = hasContentSize ? 15 : 7, header; (header = view.getInt32(offset, true)) !== 0;) {
    const [start, size] = [offset + 4, header & 0x7fffffff];
    offset = start + size + (hasBlockChecksums ? 4 : 0);
    if (offset > frame.length) throw new Error("invalid LZ4 block length");
    // The top bit marks an uncompressed block.
    if (header < 0) bytes.set(frame.subarray(start, start + size), byteCount);
    byteCount = header < 0 ? byteCount + size : decompressBlock(frame, bytes, start, size, byteCount);
  }
  if (byteCount !== length) throw new Error("invalid LZ4 block");
  return bytes;
}

/** Decodes a range of ASCII strings with one call, where the library makes one per value. */
function createTextChunk(batch: ArrowBatch<unknown>): ValueChunk {
  const { length, nullCount, offsets, values } = batch;
  function slice(start: number, end: number): ArrayLike<unknown> {
    const firstOffset = Number(offsets[start]);
    const bytes = (values as Uint8Array).subarray(firstOffset, Number(offsets[end]));
    const text = UTF8_DECODER.decode(bytes);
    if (text.length !== bytes.length) return batch.slice(start, end) as ArrayLike<unknown>;
    const strings: (string | null)[] = [];
    for (let i = start, offset = 0; i < end; i++) {
      const string = text.slice(offset, (offset = Number(offsets[i + 1]) - firstOffset));
      strings.push(nullCount === 0 || batch.isValid(i) ? string : null);
    }
    return strings;
  }
  return { length, slice };
}

function decodeWithCodecs(bytes: ArrayBuffer | Uint8Array[], decodeLz4: Decompressor, decodeZstd: Decompressor): Table {
  const encode = (input: Uint8Array): Uint8Array => input;
  setCompressionCodec(CompressionType.LZ4_FRAME, { decode: (input, length = 0) => decodeLz4(input, length), encode });
  setCompressionCodec(CompressionType.ZSTD, { decode: (input, length = 0) => decodeZstd(input, length), encode });
  return tableFromIPC(bytes, { useBigInt: true, useDate: true });
}

/** A first decoding only sums the lengths that the compressed buffers declare. It reads no values, so zeros stand for them. */
function decodeTable(bytes: ArrayBuffer | Uint8Array[]): Table {
  let [byteCount, zeros] = [0, new Uint8Array(0)];
  function countBuffer(_input: Uint8Array, length: number): Uint8Array {
    if (length < 0) throw new Error("invalid buffer length");
    if ((byteCount += length) > MAX_BUFFERED_BYTES)
      throw createSizeError("The decompressed Arrow data", MAX_BUFFERED_BYTES, "Save it as Parquet.");
    if (zeros.length < length) zeros = new Uint8Array(length);
    return zeros.subarray(0, length);
  }
  const table = decodeWithCodecs(bytes, countBuffer, countBuffer);
  return byteCount === 0 ? table : decodeWithCodecs(bytes, decompressLz4Frame, decompressZstd);
}

function decodeFields(bytes: ArrayBuffer | Uint8Array[]): FieldGroup {
  const table = decodeTable(bytes);
  const fields = table.names.map((name, j): Field => {
    const { data, type } = table.getChildAt(j);
    const isText = type.typeId === Type.Utf8 || type.typeId === Type.LargeUtf8;
    return {
      name: String(name),
      // Binary values are lists of bytes too, but their type has no child.
      isNested: "children" in type,
      ticksPerSecond: type.typeId === Type.Time ? 1000 ** type.unit : undefined,
      readChunks: () => (isText ? data.map(createTextChunk) : data).values(),
    };
  });
  return { fields, rowCount: table.numRows };
}

/** Reads the Arrow IPC file format, which is Feather. Its index is at its end. */
export async function* readArrowFile({ chunks, randomAccess, selectColumns }: ReadRequest): AsyncGenerator<Batch> {
  const group = decodeFields(await readAllBytes(chunks, randomAccess));
  yield* readFields([group], selectColumns, group.rowCount);
}

export function readArrowStream({ chunks, selectColumns }: ReadRequest): AsyncGenerator<Batch> {
  async function* decodeParts(): AsyncGenerator<FieldGroup> {
    for await (const part of splitArrowStream(chunks)) yield decodeFields(part);
  }
  return readFields(decodeParts(), selectColumns);
}
