import { createReadStream, fstatSync, mkdtempSync, openSync, readSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CHUNK_SIZE } from "../csv/reader.ts";
import { allocateBuffer, type ByteSource, type Chunks } from "../files/bytes.ts";
import { runFileOperation, UsageError } from "./errors.ts";
import type { ProgressBar } from "./progress.ts";

/** Yields the bytes of a file, or of standard input for `-`. */
export async function* streamFile(path: string, progress?: ProgressBar): AsyncGenerator<Uint8Array> {
  if (path === "-" && process.stdin.isTTY) throw new UsageError("Cannot read -: standard input is a terminal.");
  const fd = path === "-" ? 0 : openFile(path);
  const { size } = fstatSync(fd);
  let byteCount = 0;
  for await (const chunk of path === "-" ? process.stdin : createReadStream("", { fd, highWaterMark: CHUNK_SIZE })) {
    progress?.update((byteCount += (chunk as Uint8Array).length), size);
    yield chunk as Uint8Array;
  }
}

/** Opens a file for one pass. A pipe is read as its bytes arrive. */
export function openSource(path: string, progress?: ProgressBar): ByteSource {
  const isFile = path !== "-" && runFileOperation("read", path, () => statSync(path)).isFile();
  return isFile
    ? createSeekableSource(path, openFile(path), progress)
    : { name: path, readChunks: () => streamFile(path, progress) };
}

/** Opens a file for a fit, which may read it twice. A pipe is first copied to a temporary file. */
export async function openSeekableSource(path: string, progress: ProgressBar): Promise<Required<ByteSource>> {
  const source = openSource(path, progress);
  if (source.randomAccess) return source as Required<ByteSource>;
  return createSeekableSource(path, await copyToTemporaryFile(source.readChunks()), progress);
}

function createSeekableSource(name: string, fd: number, progress?: ProgressBar): Required<ByteSource> {
  const { size: byteLength } = fstatSync(fd);
  let readByteCount = 0;
  function readBytes(target: Uint8Array, start: number): Uint8Array {
    let length = 0;
    for (let count = 1; length < target.length && count > 0; length += count)
      count = runFileOperation("read", name, () =>
        readSync(fd, target, length, Math.min(target.length - length, 2 ** 30), start + length),
      );
    progress?.update((readByteCount += length), byteLength);
    return target.subarray(0, length);
  }
  function* readChunks(): Generator<Uint8Array> {
    const buffer = new Uint8Array(CHUNK_SIZE);
    readByteCount = 0;
    for (let start = 0; start < byteLength; start += CHUNK_SIZE)
      yield readBytes(buffer.subarray(0, byteLength - start), start);
  }
  function slice(start: number, end = byteLength): ArrayBuffer {
    const bytes = new Uint8Array(allocateBuffer(Math.min(end, byteLength) - start));
    // The read is short if the file was truncated meanwhile.
    return bytes.fill(0, readBytes(bytes, start).length).buffer;
  }
  return { name, readChunks, randomAccess: { byteLength, slice } };
}

function openFile(path: string): number {
  return runFileOperation("read", path, () => {
    const fd = openSync(path, "r");
    // Opening a directory succeeds; reading it throws the system error.
    if (fstatSync(fd).isDirectory()) readSync(fd, new Uint8Array(1));
    return fd;
  });
}

async function copyToTemporaryFile(chunks: Chunks): Promise<number> {
  const directory = runFileOperation("write", tmpdir(), () => mkdtempSync(join(tmpdir(), "discriminant-")));
  const fd = openSync(join(directory, "input"), "w+");
  // The open descriptor retains the data, and no file remains however the process exits.
  rmSync(directory, { recursive: true });
  for await (const chunk of chunks) runFileOperation("write", tmpdir(), () => writeFileSync(fd, chunk));
  return fd;
}
