// Runs the steps of a validation on a pool. Each worker holds the table, so results have the bits of the plain call.
import { canShareMemory, Copier, type Chunk } from "../backend/workers/copier.ts";
import type { Job } from "../backend/workers/job.ts";
import type { WorkerThread } from "../backend/workers/worker-thread.ts";
import type { Dataset } from "../data/dataset.ts";
import type { Label } from "../data/types.ts";
import { computeAccuracy, type HeldOutResults } from "../statistics/metrics.ts";
import { validateRepeats, type CrossValidation } from "../validation/cross-validate.ts";
import { createFoldSteps, type CrossValidationInput } from "../validation/fold-steps.ts";
import { summarizePermutations, type PermutationInput, type PermutationTest } from "../validation/permutation-test.ts";
import type { WorkerTasks } from "./worker-tasks.ts";

/** Without shared memory each worker has its own copy of the table. Together they have at most this many elements. */
const MAX_COPIES_LENGTH = 2 ** 27;

/** Returns a function that gives one shared copy if workers can share memory, and otherwise a new copy on each call. */
function createCopyGetter<T>(copy: (isShared: boolean) => Promise<T>): () => Promise<T> {
  let sharedCopy: Promise<T> | undefined;
  return () => (canShareMemory() ? (sharedCopy ??= copy(true)) : copy(false));
}

/** Distributes the validations of one dataset, whose shared copy they all use. */
class FoldDistributor {
  readonly #job: Job<WorkerTasks>;
  readonly #copier: Copier;
  readonly #getRows: () => Promise<Chunk>;
  readonly #maxWorkerCount: number;

  constructor(job: Job<WorkerTasks>, copier: Copier, dataset: Dataset) {
    const { rowCount, columnCount } = dataset.table;
    this.#job = job;
    this.#copier = copier;
    this.#getRows = createCopyGetter((isShared) => copier.copyDataset(dataset, 0, rowCount, isShared));
    this.#maxWorkerCount = canShareMemory()
      ? Infinity
      : Math.max(1, Math.floor(MAX_COPIES_LENGTH / (rowCount * columnCount)));
  }

  async runFolds(input: CrossValidationInput, onProgress: (fraction: number) => void): Promise<HeldOutResults> {
    const loadInput = this.#createInputLoader(input);
    const steps = createFoldSteps(input, onProgress);
    for (;;) {
      const { done, value: step } = steps.next();
      if (done) return step;
      const getFoldMoments = createCopyGetter((isShared) => this.#copier.copyData(step.foldMoments, isShared));
      await this.#job.distributeTasks({
        taskCount: step.taskCount,
        maxWorkerCount: this.#maxWorkerCount,
        async prepareWorker(worker) {
          await loadInput(worker);
          await worker.call("callFoldRunner", "setFoldMoments", [await getFoldMoments()]);
        },
        prepareInput: step.getArguments,
        runTask: async (worker, args, task) => {
          const result = await worker
            .call("callFoldRunner", step.method, args)
            .catch((error) => this.#copier.rethrowWorkerError(error, input.dataset.table));
          step.onResult(result as never, task);
        },
      });
      await this.#job.yieldToEventLoop();
    }
  }

  /** Returns the accuracy under each permutation. The observed labels count as one step of the progress. */
  async runPermutations({ observed, permutationCount, createTask }: PermutationInput): Promise<number[]> {
    const accuracies = Array.from({ length: permutationCount }, () => NaN);
    let completedCount = 1;
    await this.#job.distributeTasks({
      taskCount: permutationCount,
      maxWorkerCount: this.#maxWorkerCount,
      queueDepth: 2,
      prepareWorker: this.#createInputLoader(observed),
      prepareInput: createTask,
      runTask: async (worker, task, index) => {
        accuracies[index] = await worker.call("scorePermutation", task);
        this.#job.reportProgress(++completedCount / (permutationCount + 2));
      },
    });
    return accuracies;
  }

  #createInputLoader(input: CrossValidationInput): (worker: WorkerThread<WorkerTasks>) => Promise<void> {
    const { dataset: _dataset, getExcludedColumns: _getExcludedColumns, ...folds } = input;
    const stateKey = {};
    const getFolds = createCopyGetter((isShared) => this.#copier.copyData(folds, isShared));
    return async (worker) => {
      if (worker.stateKey === stateKey) return;
      worker.stateKey = stateKey;
      await worker.call("loadFolds", await getFolds(), await this.#getRows());
    };
  }
}

function withDistributor<T>(
  job: Job<WorkerTasks>,
  dataset: Dataset,
  task: (distributor: FoldDistributor) => Promise<T>,
): Promise<T> {
  return job.withTableCopy(async (freeBuffers) => {
    const copier = new Copier(job, freeBuffers);
    const result = await task(new FoldDistributor(job, copier, dataset));
    copier.recycleSharedCopies();
    return result;
  });
}

export function crossValidateOnPool<L extends Label>(
  job: Job<WorkerTasks>,
  inputs: readonly CrossValidationInput<L>[],
): Promise<CrossValidation<L>> {
  return withDistributor(job, inputs[0].dataset, async (distributor) => {
    const repeats = validateRepeats(inputs);
    let step = repeats.next();
    for (let repeat = 0; !step.done; repeat++) {
      const reportProgress = (fraction: number): void => job.reportProgress((repeat + fraction) / inputs.length);
      step = repeats.next(await distributor.runFolds(step.value, reportProgress));
    }
    return step.value;
  });
}

export function testPermutationsOnPool(job: Job<WorkerTasks>, input: PermutationInput): Promise<PermutationTest> {
  const { observed, permutationCount } = input;
  return withDistributor(job, observed.dataset, async (distributor) => {
    const results = await distributor.runFolds(observed, (fraction) =>
      job.reportProgress(fraction / (permutationCount + 2)),
    );
    return summarizePermutations(computeAccuracy(observed.dataset, results), await distributor.runPermutations(input));
  });
}
