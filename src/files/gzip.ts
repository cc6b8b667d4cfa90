import { DiscriminantError } from "../errors/error.ts";
import { splitChunks, type Chunks } from "./bytes.ts";

/** Tables compress by less, even those that are nearly all zeros. A small file may exceed it. */
const MAX_RATIO = 400;
const MIN_LIMITED_BYTES = 2 ** 25;

type GunzipStream = ReadableWritablePair<Uint8Array, Uint8Array<ArrayBuffer>>;

/**
 * The standard stream refuses a file of several members, as bgzip writes. Node's own reads it, and tells how much of its
 * queued input it has consumed.
 */
function createGunzipStream(): [stream: GunzipStream, engine?: { bytesWritten: number }] {
  const zlib = globalThis.process?.getBuiltinModule?.("node:zlib");
  if (!zlib) return [new DecompressionStream("gzip")];
  const gunzip = zlib.createGunzip({ chunkSize: 2 ** 16 });
  return [process.getBuiltinModule("node:stream").Duplex.toWeb(gunzip) as ReadableWritablePair, gunzip];
}

export async function* decompressGzip(chunks: Chunks): AsyncGenerator<Uint8Array> {
  let [inputByteCount, outputByteCount] = [0, 0];
  const iterator = splitChunks(chunks, 2 ** 14);
  const input = new ReadableStream<Uint8Array<ArrayBuffer>>({
    async pull(controller) {
      const { value, done } = await iterator.next();
      if (done) return controller.close();
      inputByteCount += value.length;
      controller.enqueue(new Uint8Array(value));
    },
  });
  const [stream, engine] = createGunzipStream();
  const reader = input.pipeThrough(stream).getReader();
  const pendingChunks: Uint8Array[] = [];
  try {
    for (let result = await reader.read(); !result.done; result = await reader.read()) {
      outputByteCount += result.value.length;
      pendingChunks.push(result.value);
      // Data above the ratio is not parsed until its length shows that it is allowed.
      if (outputByteCount <= MAX_RATIO * (engine?.bytesWritten ?? inputByteCount)) yield* pendingChunks.splice(0);
      else if (outputByteCount > MIN_LIMITED_BYTES) {
        const message = `The gzip data expands over ${MAX_RATIO} times. If it is a table, decompress it first.`;
        throw new DiscriminantError("TOO_LARGE", message, { parameter: "source" });
      }
    }
    yield* pendingChunks;
  } finally {
    await reader.cancel();
  }
}
