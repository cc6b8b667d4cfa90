// The messages that this process exchanges with Python over stdin and stdout. A frame is an error flag (1 byte), the
// length of the payload (8 bytes, little-endian) and the payload.
import { readSync, writeSync } from "node:fs";
import type { DiscriminantError } from "../errors/error.ts";

const HEADER_LENGTH = 9;
const [STDIN, STDOUT] = [0, 1];
/** `readSync` and `writeSync` take a 32-bit length. */
const MAX_TRANSFER_LENGTH = 2 ** 30;

let frameBuffer = Buffer.alloc(0);

/** Fills `target`. Returns false if stdin ends first. */
function readBytes(target: Uint8Array): boolean {
  for (let offset = 0; offset < target.length;) {
    const byteCount = readSync(STDIN, target, offset, Math.min(target.length - offset, MAX_TRANSFER_LENGTH), null);
    if (byteCount === 0) return false;
    offset += byteCount;
  }
  return true;
}

function writeBytes({ buffer, byteOffset, byteLength }: ArrayBufferView): void {
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  for (let offset = 0; offset < byteLength;)
    offset += writeSync(STDOUT, bytes, offset, Math.min(byteLength - offset, MAX_TRANSFER_LENGTH));
}

/** Yields each frame until stdin ends. The frames share one buffer, so each is valid until the next is read. */
export function* readFrames(): Generator<Buffer> {
  for (const header = Buffer.alloc(HEADER_LENGTH); readBytes(header);) {
    const length = Number(header.readBigUInt64LE(1));
    if (length > frameBuffer.length) frameBuffer = Buffer.allocUnsafeSlow(length);
    const payload = frameBuffer.subarray(0, length);
    if (!readBytes(payload)) throw new Error(`Truncated frame on stdin: expected ${length} bytes.`);
    yield payload;
  }
}

/** Returns a copy of the next frame, which must exist. */
export function readFrame(): Buffer {
  const { done, value } = readFrames().next();
  if (done) throw new Error("Unexpected end of stdin: expected a frame.");
  return Buffer.from(value);
}

export function writeFrame(payload: ArrayBufferView, isError = false): void {
  const header = Buffer.alloc(HEADER_LENGTH, Number(isError));
  header.writeBigUInt64LE(BigInt(payload.byteLength), 1);
  writeBytes(header);
  writeBytes(payload);
}

export function readJson<T>(): T {
  return JSON.parse(readFrame().toString()) as T;
}

export function writeJson(value: unknown): void {
  writeFrame(Buffer.from(JSON.stringify(value)));
}

export function writeError({ code, message, details }: DiscriminantError): void {
  const text = JSON.stringify({ code, message, details }, (_, item: unknown) =>
    typeof item === "bigint" ? String(item) : item,
  );
  writeFrame(Buffer.from(text), true);
}
