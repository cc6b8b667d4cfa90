// Splits an Arrow IPC stream into shorter streams, so that its rows are read as they arrive.
import { allocateBuffer, createSizeError, MAX_BUFFERED_BYTES, type Chunks } from "./bytes.ts";

/** A part ends with the record batch that exceeds this length. The first part determines which lists become columns. */
const PART_LENGTH = 2 ** 24;
/** The continuation marker, and the length of the metadata. */
const PREFIX_LENGTH = 8;
const HEADER_TYPES = { schema: 1, dictionaryBatch: 2 };
/** Field indices of the FlatBuffers tables `Message` and `DictionaryBatch`. */
const FIELDS = { headerType: 1, header: 2, bodyLength: 3, dictionaryId: 0, isDelta: 2 };

interface Message {
  readonly bytes: Uint8Array;
  readonly metadata: FlatTable;
}

/** A FlatBuffers table. An absent field is 0. */
class FlatTable {
  readonly #view: DataView;
  readonly #start: number;

  /** `pointer` is the position of the table's offset. */
  constructor(view: DataView, pointer: number) {
    [this.#view, this.#start] = [view, pointer + view.getUint32(pointer, true)];
  }

  readByte(field: number): number {
    const position = this.#findField(field);
    return position && this.#view.getUint8(position);
  }

  readLong(field: number): number {
    const position = this.#findField(field);
    return position && Number(this.#view.getBigInt64(position, true));
  }

  readTable(field: number): FlatTable {
    return new FlatTable(this.#view, this.#findField(field));
  }

  #findField(field: number): number {
    const [view, entry] = [this.#view, 4 + 2 * field];
    const vtable = this.#start - view.getInt32(this.#start, true);
    const offset = entry < view.getUint16(vtable, true) ? view.getUint16(vtable + entry, true) : 0;
    return offset && this.#start + offset;
  }
}

/** Returns a longer copy of the first bytes of a message. */
function extendMessage(bytes: Uint8Array, addedLength: number): Uint8Array {
  if (addedLength < 0) throw new Error("invalid message length");
  if (bytes.length + addedLength > MAX_BUFFERED_BYTES)
    throw createSizeError("An Arrow record batch", MAX_BUFFERED_BYTES, "Write the stream with shorter batches.");
  const copy = new Uint8Array(allocateBuffer(bytes.length + addedLength));
  copy.set(bytes);
  return copy;
}

async function* readMessages(chunks: Chunks): AsyncGenerator<Message> {
  let bytes: Uint8Array = new Uint8Array(PREFIX_LENGTH);
  let byteCount = 0;
  let metadata: FlatTable | undefined;
  for await (let chunk of chunks) {
    while (chunk.length >= bytes.length - byteCount) {
      bytes.set(chunk.subarray(0, bytes.length - byteCount), byteCount);
      [chunk, byteCount] = [chunk.subarray(bytes.length - byteCount), bytes.length];
      if (metadata) {
        yield { bytes, metadata };
        [bytes, byteCount, metadata] = [new Uint8Array(PREFIX_LENGTH), 0, undefined];
      } else if (byteCount > PREFIX_LENGTH) {
        metadata = new FlatTable(new DataView(bytes.buffer), PREFIX_LENGTH);
        bytes = extendMessage(bytes, metadata.readLong(FIELDS.bodyLength));
      } else {
        const [marker, metadataLength] = new Int32Array(bytes.buffer);
        if (marker !== -1) throw new Error("invalid message marker");
        // This length marks the end of the stream.
        if (metadataLength === 0) return;
        bytes = extendMessage(bytes, metadataLength);
      }
    }
    bytes.set(chunk, byteCount);
    byteCount += chunk.length;
  }
  if (byteCount > 0) throw new Error("the last message is truncated");
}

/** Yields at least one list of messages. Each starts with the schema, and with the dictionaries that are in effect. */
export async function* splitArrowStream(chunks: Chunks): AsyncGenerator<Uint8Array[]> {
  /** The messages that later ones depend on, by dictionary id. */
  const context = new Map<number | "schema", Uint8Array[]>();
  let [part, partLength]: [Uint8Array[], number] = [[], 0];
  for await (const { bytes, metadata } of readMessages(chunks)) {
    part.push(bytes);
    partLength += bytes.length;
    const type = metadata.readByte(FIELDS.headerType);
    if (type === HEADER_TYPES.schema) context.set("schema", context.get("schema") ?? [bytes]);
    else if (type === HEADER_TYPES.dictionaryBatch) {
      const header = metadata.readTable(FIELDS.header);
      const id = header.readLong(FIELDS.dictionaryId);
      if (header.readByte(FIELDS.isDelta)) context.get(id)?.push(bytes);
      else context.set(id, [bytes]);
    } else if (partLength > PART_LENGTH) {
      yield part;
      [part, partLength] = [[...context.values()].flat(), 0];
    }
  }
  yield part;
}
