// The floor of a job on this CPU and engine: its arithmetic on a bare tile, one copy of its input, and a new result.
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import type { Task } from "./job.ts";
import { type Contender, createSyncContender } from "./measure.ts";

type TileName = "multiplyFloat64" | "multiplyFloat32" | "multiplyInt16";
type Tiles = Record<TileName, (iterationCount: number, isWide: boolean) => number> & { fillPanels(): void };

const ITERATION_COUNT = 100;
const WINDOW_BYTES = 2 ** 15;

let tiles: Tiles | undefined;

function compileTiles(): Tiles {
  // A subprocess, because in this process V8 would optimize the compiler before the tile.
  const flags = "--optimizeLevel 3 --enable simd,relaxed-simd --runtime stub --outFile ../../build/bench/tile.wasm";
  execSync(`asc tile.ts ${flags}`, { cwd: "bench/assembly", stdio: "pipe" });
  const module = new WebAssembly.Module(readFileSync("build/bench/tile.wasm"));
  const compiled = new WebAssembly.Instance(module).exports as unknown as Tiles;
  compiled.fillPanels();
  return compiled;
}

/** Returns a register tile of the engine's vector width, with its operands in cache, and the operation count of one call. */
export function createReferenceTile(name: TileName = "multiplyFloat64"): { contender: Contender; flopCount: number } {
  const multiply = (tiles ??= compileTiles())[name];
  const isWide = process.execArgv.includes("--experimental-wasm-revectorize");
  const runTile = (): number => multiply(ITERATION_COUNT, isWide);
  return { contender: createSyncContender(runTile), flopCount: runTile() };
}

/** Returns the operation count of the job's standard algorithm, without exponentials. */
function countOperations({ job: { model, operation }, dataset: { X, classCount }, batchSize }: Task): number {
  const triangleCount = X.cols * (X.cols + 1);
  if (operation === "fit") return X.rows * triangleCount + ((model === "qda" ? classCount : 1) * X.cols ** 3) / 3;
  const scoreCount = operation === "transform" ? Math.min(X.cols, classCount - 1) : classCount - 1;
  return batchSize * (model === "qda" ? classCount * triangleCount : 2 * X.cols * scoreCount);
}

/** Returns the narrowest arithmetic that gives the job's result. Labels need only float32. */
function selectTile({ job: { operation }, inputFormat }: Task): TileName {
  if (operation === "fit" && inputFormat === "bytes") return "multiplyInt16";
  return operation === "predict" || inputFormat === "floats" ? "multiplyFloat32" : "multiplyFloat64";
}

function createCopyContender({ dataset: { X }, inputFormat, batchSize }: Task): Contender {
  const elementSize = inputFormat === "floats" ? 4 : inputFormat === "bytes" ? 1 : 8;
  const source = new Uint8Array(X.data.buffer, 0, batchSize * X.cols * elementSize);
  const window = new Uint8Array(WINDOW_BYTES);
  return createSyncContender(() => {
    for (let offset = 0; offset < source.length; offset += WINDOW_BYTES)
      window.set(source.subarray(offset, offset + WINDOW_BYTES));
  });
}

function createResultContender({ job: { operation }, dataset: { X, classCount }, batchSize }: Task): Contender {
  if (operation === "predict") {
    return createSyncContender(() => {
      const labels: number[] = [];
      labels.length = batchSize;
      return labels.fill(1);
    });
  }
  const lengths = {
    fit: X.cols * X.cols,
    predictOne: 0,
    predictProba: batchSize * classCount,
    transform: batchSize * Math.min(X.cols, classCount - 1),
  };
  return createSyncContender(() => new Float64Array(lengths[operation]).fill(1));
}

/** Milliseconds per call. The three parts do not overlap on one thread. */
export interface Floor {
  tileMs: number;
  copyMs: number;
  resultMs: number;
}

/** Returns the contenders to time beside a job, and the function from their times to its floor. */
export function createFloorContenders(task: Task): [Contender[], (times: number[]) => Floor] {
  const tile = createReferenceTile(selectTile(task));
  return [
    [tile.contender, createCopyContender(task), createResultContender(task)],
    ([tileMs, copyMs, resultMs]) => ({ tileMs: (tileMs * countOperations(task)) / tile.flopCount, copyMs, resultMs }),
  ];
}

export function sumFloor({ tileMs, copyMs, resultMs }: Floor): number {
  return tileMs + copyMs + resultMs;
}
