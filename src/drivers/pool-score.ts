// Scores on a pool. Each worker holds the model, and runs one of its methods on chunks of rows.
import { checkAttached, Copier } from "../backend/workers/copier.ts";
import type { Job } from "../backend/workers/job.ts";
import { isShared } from "../backend/workers/messages.ts";
import { memoize } from "../data/memoize.ts";
import { createLabelDecoder } from "../data/labels.ts";
import { createLabelArray, readOutput, type OutputType } from "../data/output.ts";
import { readTable } from "../data/containers.ts";
import { DenseTable, type Table } from "../data/table.ts";
import type { Label } from "../data/types.ts";
import { MarkedTable } from "../model/invalid-rows.ts";
import { KINDS } from "../model/kinds.ts";
import { Model } from "../model/model.ts";
import type { ModelParameters } from "../model/parameters.ts";
import { copyRowList, snapshotTable } from "./snapshot.ts";
import { scoreTable, type ScoringMethod, type ScoringResult } from "./scoring-methods.ts";
import type { WorkerTasks } from "./worker-tasks.ts";

// A chunk is a few milliseconds of work: at most this many input and output elements, and this many multiplications.
const MAX_CHUNK_LENGTH = 2 ** 18;
const MAX_CHUNK_PRODUCTS = 2 ** 26;
const MIN_CHUNK_ROW_COUNT = 64;

/** A call with fewer multiplications than this, setup included, takes less time than a round trip to a worker. */
const MAX_LOCAL_PRODUCTS = 2 ** 21;
/** Up to this many classes, a linear model scores a row in the time of copying it to a worker and its results back. */
const MAX_LOCAL_CLASS_COUNT = 12;

/** Identifies a model's parameters without keeping them alive. */
const getStateKey = memoize<ModelParameters, object>(() => ({}));

function getChunkHeight({ kind, gaussians: { classCount, columnCount } }: ModelParameters): number {
  const productsPerRow = classCount * columnCount * (KINDS[kind].isPerClass ? columnCount / 2 : 1);
  return Math.max(
    MIN_CHUNK_ROW_COUNT,
    Math.min(MAX_CHUNK_LENGTH / (columnCount + classCount), MAX_CHUNK_PRODUCTS / productsPerRow) & ~63,
  );
}

/** Returns whether scoring a table occupies the calling thread no longer than sending it to workers would. */
function isFasterLocally(
  { kind, gaussians, settings }: ModelParameters,
  method: ScoringMethod,
  table: DenseTable,
): boolean {
  const { classCount, columnCount } = gaussians;
  const needsDistances = ["mahalanobis", "logDensity"].includes(method) || (method === "decide" && settings.abstain);
  const isLinear = !KINDS[kind].isPerClass && !needsDistances;
  if (settings.missing) return false;
  if (classCount * columnCount * (table.rowCount + columnCount) * (isLinear ? 1 : columnCount) <= MAX_LOCAL_PRODUCTS)
    return true;
  return isLinear && classCount <= MAX_LOCAL_CLASS_COUNT && !isShared(table.values);
}

/** Calls `onResult` with each chunk's result and the index of its first row. The calling thread scores into `getOutput`. */
async function scoreChunks(
  job: Job<WorkerTasks>,
  model: Model,
  method: ScoringMethod,
  source: Table,
  onResult: (result: ScoringResult, start: number) => void,
  getOutput?: (start: number, end: number) => Float64Array | Int32Array | undefined,
): Promise<void> {
  const parameters = Model.getParameters(model);
  const stateKey = getStateKey(parameters);
  const policy = Model.getScorer(model).getMissingValuePolicy(method === "transform" ? "scores" : "posteriors");
  const allowsMissing = policy !== undefined;
  const marksInvalidRows = method === "decide" && parameters.settings.abstain?.invalidRows;
  const needsMarks = marksInvalidRows && !(source instanceof DenseTable);
  const table = snapshotTable(needsMarks ? new MarkedTable(source, policy) : source, allowsMissing);
  const copier = new Copier(job);
  const height = getChunkHeight(parameters);
  const taskCount = Math.max(1, Math.ceil(table.rowCount / height));
  const getRange = (task: number): [number, number] => [task * height, Math.min(table.rowCount, (task + 1) * height)];
  let completedCount = 0;
  function finishTask(result: ScoringResult, task: number): void {
    onResult(result, task * height);
    if (++completedCount < taskCount) job.reportProgress(completedCount / taskCount);
  }
  if (table instanceof DenseTable && isFasterLocally(parameters, method, table)) {
    for (let task = 0; task < taskCount; task++) {
      await job.yieldToEventLoop();
      checkAttached("X", table.values, table.rowCount * table.columnCount);
      finishTask(scoreTable(model, method, table.sliceRows(...getRange(task)), getOutput?.(...getRange(task))), task);
    }
    return;
  }
  await job.distributeTasks({
    taskCount,
    queueDepth: 2,
    async prepareWorker(worker) {
      if (worker.stateKey === stateKey) return;
      worker.stateKey = undefined;
      await worker.call("loadModel", await copier.copyData(parameters));
      worker.stateKey = stateKey;
    },
    async prepareInput(task) {
      const chunk = await copier.copyTable(table, ...getRange(task));
      // The copy has NaN for text, which would be taken for a missing value.
      const error =
        allowsMissing &&
        !(table instanceof DenseTable) &&
        (await copier.findInvalidValue(table, ...getRange(task), true));
      if (error) throw error;
      return chunk;
    },
    async runTask(worker, chunk, task) {
      const { result, values } = await worker
        .call("scoreChunk", method, chunk)
        .catch((error) => copier.rethrowWorkerError(error, table, ...getRange(task), allowsMissing));
      copier.recycleValues(values);
      finishTask(result, task);
    },
  });
}

/** Returns the results of a method for all rows, in `out` or a new array of `type`. */
export async function scoreOnPool<T extends Float64Array | Int32Array>(
  job: Job<WorkerTasks>,
  model: Model,
  method: ScoringMethod,
  X: unknown,
  type: OutputType<T>,
  out: T | undefined,
): Promise<{ data: T; rows: number; cols: number }> {
  const table = readTable(copyRowList(X), Model.getScorer(model).schema);
  let matrix: { data: T; rows: number; cols: number } | undefined;
  function storeResult(result: ScoringResult, start: number): void {
    const { data, cols } = "cols" in result ? result : { data: result as T, cols: 1 };
    matrix ??= { data: readOutput(out, type, table.rowCount * cols, table), rows: table.rowCount, cols };
    checkAttached("out", matrix.data, table.rowCount * cols);
    if (data.buffer !== matrix.data.buffer) matrix.data.set(data, start * cols);
  }
  function getOutput(start: number, end: number): Float64Array | Int32Array | undefined {
    if (matrix) checkAttached("out", matrix.data, table.rowCount * matrix.cols);
    return matrix?.data.subarray(start * matrix.cols, end * matrix.cols);
  }
  await scoreChunks(job, model, method, table, storeResult, getOutput);
  return matrix!;
}

export async function predictOnPool<L extends Label>(
  job: Job<WorkerTasks>,
  model: Model<L>,
  method: "predict" | "decide",
  X: unknown,
): Promise<(L | null)[]> {
  const { schema, parameters } = Model.getScorer(model);
  const table = readTable(copyRowList(X), schema);
  const labels = createLabelArray<L | null>(table.rowCount);
  await scoreChunks(job, model, method === "decide" ? method : "predictIndex", table, (result, start) => {
    if (Array.isArray(result)) result.forEach((label, i) => (labels[start + i] = label as L | null));
    else createLabelDecoder(labels, parameters.classes)(result as Int32Array, 0, (result as Int32Array).length, start);
  });
  return labels;
}
