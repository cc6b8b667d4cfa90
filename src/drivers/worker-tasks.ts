import { useWasm } from "../backend/wasm/module.ts";
import { withPrecision } from "../backend/wasm/precision.ts";
import { toDataset, toTable, type Chunk } from "../backend/workers/copier.ts";
import { removeEmptyClasses } from "../data/dataset.ts";
import type { Precision, NumericArray } from "../data/types.ts";
import { estimateModel } from "../estimators/gaussian.ts";
import type { FitSettings } from "../estimators/options.ts";
import { createModel } from "../model/create-model.ts";
import type { Model } from "../model/model.ts";
import type { ModelParameters } from "../model/parameters.ts";
import type { Estimator, Pass, PassResult, ScatterForm } from "../plan/pass.ts";
import type { Family, FamilyResult } from "../selection/families.ts";
import { SearchRunner, type SearchInput } from "../selection/search-runner.ts";
import { PassAccumulator, runPass } from "../statistics/passes.ts";
import { FoldRunner, type FoldInput } from "../validation/fold-runner.ts";
import { PermutationRunner, type PermutationTask } from "../validation/permutation-runner.ts";
import { scoreTable, type ScoringMethod, type ScoringResult } from "./scoring-methods.ts";

/** What a worker does. A task that takes a chunk returns its `values`, so that the calling thread can reuse them. */
export class WorkerTasks {
  /** What the tasks of one job share. Starting another job replaces it. */
  #state: {
    precision?: Precision;
    estimator?: Estimator<ModelParameters>;
    accumulator?: PassAccumulator;
    model?: Model;
    foldRunner?: FoldRunner;
    permutationRunner?: PermutationRunner;
    searchRunner?: SearchRunner;
  } = {};

  initialize(kernels: WebAssembly.Module): void {
    useWasm(kernels);
  }

  startEstimator(settings: FitSettings, form: ScatterForm): IteratorResult<Pass, ModelParameters> {
    this.#state = { precision: settings.precision, estimator: estimateModel(settings, form) };
    return this.resumeEstimator();
  }

  /** Resumes the estimator with `rows`, or else with the results merged since it yielded. */
  resumeEstimator(rows?: Chunk): IteratorResult<Pass, ModelParameters> {
    const { precision, estimator, accumulator } = this.#state;
    this.#state = {};
    const step = withPrecision(precision, () =>
      estimator!.next((rows ? toDataset(rows) : accumulator?.result) as PassResult),
    );
    if (step.done) return step;
    this.#state = { precision, estimator, accumulator: new PassAccumulator(step.value) };
    // The reply transfers its arrays, which the estimator still uses.
    return structuredClone(step);
  }

  runPass(pass: Pass, chunk: Chunk, precision: Precision | undefined): { result: PassResult; values: NumericArray } {
    return {
      result: withPrecision(precision, () => runPass(removeEmptyClasses(toDataset(chunk)), pass)),
      values: chunk.values,
    };
  }

  /** Merges the result of the next chunk. Returns whether the remaining chunks can be skipped. */
  mergeResult(result: PassResult): boolean {
    this.#state.accumulator!.addResult(result);
    return this.#state.accumulator!.isComplete;
  }

  loadModel(parameters: ModelParameters): void {
    this.#state = { model: createModel(parameters) };
  }

  scoreChunk(method: ScoringMethod, chunk: Chunk): { result: ScoringResult; values: NumericArray } {
    return { result: scoreTable(this.#state.model!, method, toTable(chunk)), values: chunk.values };
  }

  loadFolds(folds: Omit<FoldInput, "dataset">, rows: Chunk): void {
    const input = { ...folds, dataset: toDataset(rows) };
    this.#state = {
      precision: input.settings.precision,
      foldRunner: new FoldRunner(input),
      permutationRunner: new PermutationRunner(input),
    };
  }

  loadSearch(input: Omit<SearchInput, "sample">, rows: Chunk): void {
    const { precision } = input.settings;
    const searchRunner = withPrecision(precision, () => new SearchRunner({ ...input, sample: toDataset(rows) }));
    this.#state = { precision, searchRunner };
  }

  evaluateFamily(family: Family): FamilyResult | undefined {
    return withPrecision(this.#state.precision, () => this.#state.searchRunner!.evaluateFamily(family));
  }

  scorePermutation(task: PermutationTask): number {
    return this.#state.permutationRunner!.scorePermutation(task);
  }

  callFoldRunner(method: keyof FoldRunner, args: readonly unknown[]): unknown {
    const { precision, foldRunner } = this.#state;
    return withPrecision(precision, () => Reflect.apply(foldRunner![method], foldRunner, args));
  }
}
