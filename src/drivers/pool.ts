import type { Control } from "../backend/workers/async-call.ts";
import { Job } from "../backend/workers/job.ts";
import { WorkerPool } from "../backend/workers/worker-pool.ts";
import type { Matrix } from "../data/matrix.ts";
import { readInteger, readOptions } from "../data/options.ts";
import type { OutputType } from "../data/output.ts";
import type { Data, Label, Labels } from "../data/types.ts";
import { DiscriminantError } from "../errors/error.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import type { Fisher, LDA, QDA } from "../estimators/estimators.ts";
import { applySelectFunction, readFitArguments } from "../estimators/fit.ts";
import {
  getOptionNames,
  readEstimatorKind,
  type FisherOptions,
  type LDAOptions,
  type QDAOptions,
} from "../estimators/options.ts";
import { createModel } from "../model/create-model.ts";
import { KINDS } from "../model/kinds.ts";
import { Model } from "../model/model.ts";
import { readSelectionArguments, type ModelSelection, type SelectModelOptions } from "../selection/select-model.ts";
import {
  getFoldOptionNames,
  readCrossValidationInputs,
  readValidatedKind,
  type CrossValidation,
  type FoldOptions,
} from "../validation/cross-validate.ts";
import type { ClassifierType, FitOptionsOf } from "../validation/held-out.ts";
import {
  getPermutationOptionNames,
  readPermutationInput,
  type PermutationOptions,
  type PermutationTest,
} from "../validation/permutation-test.ts";
import { readControlledOptions } from "./control.ts";
import { fitOnPool } from "./pool-fit.ts";
import { crossValidateOnPool, testPermutationsOnPool } from "./pool-folds.ts";
import { predictOnPool, scoreOnPool } from "./pool-score.ts";
import { selectOnPool } from "./pool-selection.ts";
import type { ScoringMethod } from "./scoring-methods.ts";
import { copyRowList, snapshotFit, snapshotFolds } from "./snapshot.ts";
import type { WorkerTasks } from "./worker-tasks.ts";

/** The options of `new Pool`. */
export interface PoolOptions {
  /** The maximum number of concurrent workers. Default: one per core. */
  readonly workers?: number;
}

/** The options of a pool's scoring calls. */
export interface ScoreOptions<T = Float64Array> extends Control {
  /** The array to fill. */
  readonly out?: T;
}

const MAX_WORKER_COUNT = 1024;

function createClosedError(): DiscriminantError {
  return new DiscriminantError(
    "WORKER_FAILED",
    "The pool is closed. Await its calls before close(), or create a new Pool.",
  );
}

function checkModel(model: unknown, method: string): void {
  if (!(model instanceof Model)) throw createInvalidValueError("model", "a fitted model", model);
  if (method in model) return;
  const receivedText = `${KINDS[model.kind].name}, which has no ${method}`;
  throw createInvalidValueError("model", method === "transform" ? "LDA or Fisher" : "LDA or QDA", model, {
    receivedText,
  });
}

/**
 * Fits, scores and cross-validates on worker threads. Results have the same bits for any number of workers.
 * A call copies a small table at once; do not modify the values of a large one until the call settles.
 * Workers start on first use, and idle ones do not keep the process alive.
 */
export class Pool {
  readonly #workerPool: WorkerPool<WorkerTasks>;
  readonly #jobs = new Set<Job<WorkerTasks>>();
  #isClosed = false;

  constructor(options?: PoolOptions) {
    const workerCount = readInteger("workers", readOptions(options, ["workers"], "Pool").workers, 1, MAX_WORKER_COUNT);
    this.#workerPool = new WorkerPool(workerCount ?? globalThis.navigator?.hardwareConcurrency ?? 1);
  }

  /** The maximum number of concurrent workers. */
  get workers(): number {
    return this.#workerPool.maxWorkerCount;
  }

  /** As `LDA.fit`, `QDA.fit` or `Fisher.fit`. */
  fit<L extends Label>(estimator: typeof LDA, X: Data, y: Labels<L>, options?: LDAOptions & Control): Promise<LDA<L>>;
  fit<L extends Label>(estimator: typeof QDA, X: Data, y: Labels<L>, options?: QDAOptions & Control): Promise<QDA<L>>;
  fit<L extends Label>(
    estimator: typeof Fisher,
    X: Data,
    y: Labels<L>,
    options?: FisherOptions & Control,
  ): Promise<Fisher<L>>;
  fit<L extends Label>(
    estimator: typeof LDA | typeof QDA,
    X: Data,
    y: Labels<L>,
    options?: LDAOptions & Control,
  ): Promise<LDA<L> | QDA<L>>;
  async fit<L extends Label>(estimator: unknown, X: Data, y: Labels<L>, rawOptions?: unknown): Promise<Model<L>> {
    const kind = readEstimatorKind(estimator, false);
    const options = readControlledOptions(
      rawOptions,
      getOptionNames(kind, "rows"),
      `pool.fit with ${KINDS[kind].name}`,
    );
    return this.#runJob(options, async (job) => {
      const fit = applySelectFunction(readFitArguments(kind, copyRowList(X), y, options), X, options.select);
      return createModel(await fitOnPool(job, snapshotFit(fit)));
    });
  }

  /** As `selectModel`. */
  async selectModel<L extends Label>(
    X: Data,
    y: Labels<L>,
    rawOptions?: SelectModelOptions & Control,
  ): Promise<ModelSelection<L>> {
    const options = readControlledOptions(rawOptions, getOptionNames("qda", "rows"), "pool.selectModel");
    return this.#runJob(options, async (job) => {
      const [parameters, candidates] = await selectOnPool(
        job,
        snapshotFit(readSelectionArguments(copyRowList(X), y, options)),
      );
      return { model: createModel(parameters) as LDA<L> | QDA<L>, candidates };
    });
  }

  /** As `crossValidate`. The function `select` runs on the calling thread. */
  async crossValidate<L extends Label, D extends Data = Data, E extends ClassifierType | "auto" = ClassifierType>(
    estimator: E,
    X: D,
    y: Labels<L>,
    rawOptions?: FitOptionsOf<E> & FoldOptions<L, D> & Control,
  ): Promise<CrossValidation<L>> {
    const kind = readValidatedKind(estimator);
    const options = readControlledOptions(rawOptions, getFoldOptionNames(kind), "pool.crossValidate");
    return this.#runJob(options, (job) =>
      crossValidateOnPool(job, snapshotFolds(readCrossValidationInputs(kind, copyRowList(X), y, options))),
    );
  }

  /** As `permutationTest`. The function `select` runs on the calling thread. */
  async permutationTest<L extends Label, D extends Data = Data, E extends ClassifierType = ClassifierType>(
    estimator: E,
    X: D,
    y: Labels<L>,
    rawOptions?: FitOptionsOf<E> & PermutationOptions<L, D> & Control,
  ): Promise<PermutationTest> {
    const kind = readEstimatorKind(estimator, true);
    const options = readControlledOptions(rawOptions, getPermutationOptionNames(kind), "pool.permutationTest");
    return this.#runJob(options, (job) => {
      const rows = copyRowList(X);
      const [observed] = snapshotFolds(readCrossValidationInputs(kind, rows, y, options));
      return testPermutationsOnPool(job, readPermutationInput(observed, rows, options));
    });
  }

  /** As `model.predict`. */
  predict<L extends Label>(model: LDA<L> | QDA<L>, X: Data, options?: Control): Promise<L[]> {
    return this.#predictLabels(model, "predict", X, options) as Promise<L[]>;
  }

  /** As `model.decide`. */
  decide<L extends Label>(model: LDA<L> | QDA<L>, X: Data, options?: Control): Promise<(L | null)[]> {
    return this.#predictLabels(model, "decide", X, options);
  }

  /** As `model.predictIndex`. */
  async predictIndex(model: LDA | QDA, X: Data, options?: ScoreOptions<Int32Array>): Promise<Int32Array> {
    return (await this.#scoreRows<Int32Array>(model, "predictIndex", X, options, Int32Array)).data;
  }

  /** As `model.predictProba`. */
  predictProba(model: LDA | QDA, X: Data, options?: ScoreOptions): Promise<Matrix> {
    return this.#scoreRows(model, "predictProba", X, options, Float64Array);
  }

  /** As `model.predictLogProba`. */
  predictLogProba(model: LDA | QDA, X: Data, options?: ScoreOptions): Promise<Matrix> {
    return this.#scoreRows(model, "predictLogProba", X, options, Float64Array);
  }

  /** As `model.mahalanobis`. */
  mahalanobis(model: LDA | QDA, X: Data, options?: ScoreOptions): Promise<Matrix> {
    return this.#scoreRows(model, "mahalanobis", X, options, Float64Array);
  }

  /** As `model.logDensity`. */
  logDensity(model: LDA | QDA, X: Data, options?: ScoreOptions): Promise<Matrix> {
    return this.#scoreRows(model, "logDensity", X, options, Float64Array);
  }

  /** As `model.logLikelihoodRatio`. */
  async logLikelihoodRatio(model: LDA | QDA, X: Data, options?: ScoreOptions): Promise<Float64Array> {
    return (await this.#scoreRows(model, "logLikelihoodRatio", X, options, Float64Array)).data;
  }

  /** As `model.transform`. */
  transform(model: LDA | Fisher, X: Data, options?: ScoreOptions): Promise<Matrix> {
    return this.#scoreRows(model, "transform", X, options, Float64Array);
  }

  /** Terminates the workers at once. Pending and later calls reject with `WORKER_FAILED`. */
  close(): void {
    this.#isClosed = true;
    for (const job of this.#jobs) job.cancel(createClosedError());
    this.#workerPool.terminateIdleWorkers();
  }

  async #predictLabels<L extends Label>(
    model: Model<L>,
    method: "predict" | "decide",
    X: Data,
    options: unknown,
  ): Promise<(L | null)[]> {
    checkModel(model, method);
    return this.#runJob(readControlledOptions(options, [], `pool.${method}`), (job) =>
      predictOnPool(job, model, method, X),
    );
  }

  async #scoreRows<T extends Float64Array | Int32Array>(
    model: Model,
    method: ScoringMethod,
    X: Data,
    rawOptions: unknown,
    type: OutputType<T>,
  ): Promise<{ data: T; rows: number; cols: number }> {
    checkModel(model, method);
    const options = readControlledOptions(rawOptions, ["out"], `pool.${method}`);
    return this.#runJob(options, (job) => scoreOnPool(job, model, method, X, type, options.out as T | undefined));
  }

  async #runJob<T>(control: Control, body: (job: Job<WorkerTasks>) => Promise<T>): Promise<T> {
    if (this.#isClosed) throw createClosedError();
    const job = new Job(this.#workerPool, control);
    this.#jobs.add(job);
    try {
      return await job.run(body);
    } finally {
      this.#jobs.delete(job);
    }
  }
}
