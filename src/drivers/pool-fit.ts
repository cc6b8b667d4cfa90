// Drives the estimator on a pool. One worker runs the generator and merges results; all workers run its passes.
import { checkMomentsSize } from "../data/limits.ts";
import { Copier } from "../backend/workers/copier.ts";
import type { Job } from "../backend/workers/job.ts";
import type { WorkerThread } from "../backend/workers/worker-thread.ts";
import { selectRows, type Dataset } from "../data/dataset.ts";
import { groupIndices } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";
import { getScatterForm, type FitArguments } from "../estimators/fit.ts";
import type { ModelParameters } from "../model/parameters.ts";
import type { Pass, PassResult } from "../plan/pass.ts";
import { runPass } from "../statistics/passes.ts";
import type { WorkerTasks } from "./worker-tasks.ts";

/** A chunk has at least this many elements, so that its messages cost little in comparison. */
const MIN_CHUNK_LENGTH = 2 ** 18;
/** Rows per scatter of a chunk. Creating and merging a scatter costs as much as adding a few hundred rows to it. */
const MIN_ROWS_PER_SCATTER = 4096;
const MIN_ROWS_PER_CLASS = 16;
/** There are more chunks than this only to keep each below MAX_CHUNK_LENGTH. */
const PREFERRED_CHUNK_COUNT = 64;
const MAX_CHUNK_LENGTH = 2 ** 22;
/** The progress at the end of the first pass. */
const FIRST_PASS_PROGRESS = 0.9;

/** Returns a power of two where possible, which divides evenly among typical core counts. */
function getChunkCount({ table: { rowCount, columnCount }, classes }: Dataset, scatterCount: number): number {
  const minRowCount = Math.max(
    scatterCount * MIN_ROWS_PER_SCATTER,
    MIN_ROWS_PER_CLASS * classes.length,
    MIN_CHUNK_LENGTH / columnCount,
  );
  const maxChunkCount = 2 ** (31 - Math.clz32(Math.max(1, Math.floor(rowCount / minRowCount))));
  return Math.min(
    maxChunkCount,
    Math.max(PREFERRED_CHUNK_COUNT, Math.ceil((rowCount * columnCount) / MAX_CHUNK_LENGTH)),
  );
}

/** Returns the rows in chunk order, and the chunk count. Neither depends on the workers, so the result's bits do not. */
function partitionDataset(dataset: Dataset, pass: Pass): [Dataset, number] {
  const form = pass.type === "moments" ? pass.form : "diagonal";
  const chunkCount = getChunkCount(dataset, { diagonal: 0, pooled: 1, perClass: dataset.classes.length }[form]);
  if (form !== "perClass" || 2 * chunkCount >= getChunkCount(dataset, 1)) return [dataset, chunkCount];
  // In class order, each chunk has the scatters of only a few classes.
  const sortedRows = new Int32Array(groupIndices(dataset.classIndices, dataset.classes.length)[0].buffer);
  return [selectRows(dataset, sortedRows), getChunkCount(dataset, 1)];
}

/** Runs a pass on chunks, and sends their results to `coordinator` in chunk order. */
async function distributePass(
  job: Job<WorkerTasks>,
  coordinator: WorkerThread<WorkerTasks>,
  { dataset, settings }: FitArguments,
  pass: Pass,
): Promise<void> {
  const copier = new Copier(job);
  const [rows, taskCount] = partitionDataset(dataset, pass);
  const getChunkStart = (task: number): number => Math.floor((rows.table.rowCount * task) / taskCount);
  const pendingResults = new Map<number, PassResult>();
  const merges: Promise<unknown>[] = [];
  let [completedCount, isComplete] = [0, false];
  await job.distributeTasks({
    taskCount,
    reservedWorker: coordinator,
    isComplete: () => isComplete,
    prepareInput: (task) => copier.copyDataset(rows, getChunkStart(task), getChunkStart(task + 1)),
    async runTask(worker, chunk, task) {
      const { result, values } = await worker
        .call("runPass", structuredClone(pass), chunk, settings.precision)
        .catch((error) => copier.rethrowWorkerError(error, dataset.table));
      copier.recycleValues(values);
      pendingResults.set(task, result);
      // Merges are not awaited here, since the coordinator may be busy with a chunk of its own.
      for (let next = merges.length; pendingResults.has(next); pendingResults.delete(next++)) {
        merges.push(coordinator.call("mergeResult", pendingResults.get(next)!).then((value) => (isComplete = value)));
        merges[next].catch(() => {});
      }
      job.reportProgress((FIRST_PASS_PROGRESS * ++completedCount) / taskCount);
    },
  });
  await Promise.all(merges);
}

export async function fitOnPool<L extends Label>(
  job: Job<WorkerTasks>,
  fit: FitArguments<L>,
): Promise<ModelParameters<L>> {
  const { dataset, settings } = fit;
  const form = getScatterForm(fit);
  checkMomentsSize(form, dataset.table.columnCount, dataset.classes.length);
  const copier = new Copier(job);
  const parameters = await job.withWorker(async (coordinator) => {
    coordinator.stateKey = undefined;
    let step = await coordinator.call("startEstimator", settings, form);
    while (!step.done) {
      const pass = step.value;
      const rows =
        pass.type === "rows"
          ? await copier.copyDataset(runPass(dataset, pass))
          : await distributePass(job, coordinator, fit, pass);
      step = await coordinator
        .call("resumeEstimator", rows ?? undefined)
        .catch((error) => copier.rethrowWorkerError(error, dataset.table));
    }
    return step.value;
  });
  return parameters as ModelParameters<L>;
}
