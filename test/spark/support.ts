/** Takes Python's part in the protocol of dist/spark.mjs, with one process per partition and no Spark. */
import { spawn, spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { tableFromArrays, tableToIPC } from "@uwdata/flechette";
import { DiscriminantError, loadModel } from "../../src/index.ts";

const SCRIPT_PATH = fileURLToPath(new URL("../../dist/spark.mjs", import.meta.url));
const HEADER_LENGTH = 9;

export type Columns = Record<string, any[]>;

function encodeFrame(value: unknown): Buffer {
  const payload = value instanceof Uint8Array ? value : Buffer.from(JSON.stringify(value));
  const header = Buffer.alloc(HEADER_LENGTH);
  header.writeBigUInt64LE(BigInt(payload.length), 1);
  return Buffer.concat([header, payload]);
}

/** Returns the complete frames at the start of `bytes`, and the remaining bytes. Throws for an error frame. */
function decodeFrames(bytes: Buffer): [frames: Buffer[], remainder: Buffer] {
  const end = bytes.length < HEADER_LENGTH ? Infinity : HEADER_LENGTH + Number(bytes.readBigUInt64LE(1));
  if (end > bytes.length) return [[], bytes];
  const payload = bytes.subarray(HEADER_LENGTH, end);
  if (bytes[0]) {
    const { code, message, details } = JSON.parse(payload.toString());
    throw new DiscriminantError(code, message, details);
  }
  const [frames, remainder] = decodeFrames(bytes.subarray(end));
  return [[payload, ...frames], remainder];
}

async function* readFrames(stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer, never> {
  let remainder: Buffer = Buffer.alloc(0);
  for await (const chunk of stream) {
    let frames: Buffer[];
    [frames, remainder] = decodeFrames(Buffer.concat([remainder, chunk]));
    yield* frames;
  }
  throw new Error("The fit process exited without a model.");
}

/** Runs a command on all its input frames, and returns its output frames. */
export function runCommand(command: string, frames: unknown[]): Buffer[] {
  const input = Buffer.concat(frames.map(encodeFrame));
  const { stdout, stderr, status } = spawnSync(process.execPath, [SCRIPT_PATH, command], { input, maxBuffer: 2 ** 30 });
  if (status !== 0) throw new Error(`The command ${command} exited with status ${status}: ${stderr}`);
  return decodeFrames(stdout)[0];
}

/** Returns rows [start, end) as IPC streams of up to `batchLength` rows. */
export function encodeBatches(columns: Columns, start: number, end: number, batchLength: number): Uint8Array[] {
  return Array.from({ length: Math.ceil((end - start) / batchLength) }, (_, batch) => {
    const batchStart = start + batch * batchLength;
    const batchEnd = Math.min(end, batchStart + batchLength);
    const entries = Object.entries(columns).map(([name, values]) => [name, values.slice(batchStart, batchEnd)]);
    return tableToIPC(tableFromArrays(Object.fromEntries(entries)), { format: "stream" })!;
  });
}

export function toColumns(X: number[][], otherColumns: Columns): Columns {
  return { ...Object.fromEntries(X[0].map((_, j) => [`x${j}`, X.map((row) => row[j])])), ...otherColumns };
}

export interface Cluster {
  /** The first row of each partition after the first. Default: a partition of one row, an empty one, and two more. */
  splits?: number[];
  batchLength?: number;
  /** Returns the rows that a job reads. */
  getColumns?(jobIndex: number): Columns;
}

/** Returns the model, and each request of the driver. The first two results of a pass are merged by a separate process. */
export async function fitPartitions(kind: string, columns: Columns, fitOptions: object = {}, cluster: Cluster = {}) {
  const { weights, groups, ...options } = fitOptions as any;
  const rowCount = columns.label.length;
  const { splits = [1, 1, Math.ceil(rowCount / 3)], batchLength = 1000, getColumns = () => columns } = cluster;
  const features =
    options.features ?? Object.keys(columns).filter((name) => !["label", weights, groups].includes(name));
  const child = spawn(process.execPath, [SCRIPT_PATH, "fit"], { stdio: ["pipe", "pipe", "inherit"] });
  using _ = child;
  const frames = readFrames(child.stdout);
  const readFrame = async () => (await frames.next()).value;
  const writeFrames = (...values: unknown[]) => child.stdin.write(Buffer.concat(values.map(encodeFrame)));
  writeFrames({
    model: kind,
    options: { ...options, features: undefined },
    columns: { label: "label", weights, groups },
    hasInferredFeatures: !options.features,
  });
  const { type } = JSON.parse(String(await readFrame()));
  if (type !== "features") throw new Error(`Invalid first request: expected "features", received "${type}".`);
  writeFrames(features);
  const requests: any[] = [];
  for (let jobIndex = 0; ;) {
    const request = JSON.parse(String(await readFrame()));
    requests.push(request);
    if (request.type === "model") {
      const passTypes = requests.flatMap(({ statistics }) => statistics?.pass_type ?? []);
      return { model: loadModel(await readFrame()) as any, requests, passTypes };
    }
    if (request.type === "count") writeFrames(Math.min(request.limit, rowCount));
    if (request.type !== "pass") continue;
    const [task, jobColumns] = [await readFrame(), getColumns(jobIndex++)];
    const outputs = [0, ...splits].flatMap((start, index) => {
      const batches = encodeBatches(jobColumns, start, splits[index] ?? jobColumns.label.length, batchLength);
      return batches.length > 0 ? runCommand("pass", [task, index, ...batches]) : [];
    });
    if (outputs.length > 2) outputs.unshift(...runCommand("merge", [task, 2, ...outputs.splice(0, 2)]));
    writeFrames(outputs.length, ...outputs);
  }
}
