// Fits a classifier in one synchronous pass over blocks of rows, whose features the caller may still revise.
import { withPrecision } from "../backend/wasm/precision.ts";
import { checkClassCount } from "../covariance/estimate.ts";
import { inferTable } from "../data/containers.ts";
import { readDataset } from "../data/dataset.ts";
import { getDiagonal, type Matrix } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";
import { LDA, QDA } from "../estimators/estimators.ts";
import { estimateModelFromMoments } from "../estimators/gaussian.ts";
import { readFitSettings, type ModelOptions, type PoolingOptions } from "../estimators/options.ts";
import { ClassStats } from "../statistics/class-stats.ts";
import { createModel } from "../model/create-model.ts";
import type { Moments } from "../plan/pass.ts";
import { createEmptyMoments, mergeMomentsInPlace } from "../statistics/merge.ts";
import { computeMoments, getClasses, getScatterDiagonals } from "../statistics/moments.ts";

interface Block {
  X: Matrix;
  y: Label[];
  weights?: Float64Array;
}

type ClassifierKind = "lda" | "qda";

export interface RunningFit {
  add(block: Block): void;
  readonly classes: Label[];
  /** Returns the number of columns that vary within a class. */
  countVaryingColumns(): number;
  /** Returns `undefined` if the data requires tuning, which is better done on the rows. */
  fitModel(options: ModelOptions & PoolingOptions): LDA | QDA | undefined;
}

export function createRunningFit(kind: ClassifierKind, features: string[], isDiagonal: boolean): RunningFit {
  return new (isDiagonal ? VarianceFit : ScatterFit)(kind, features);
}

/** ClassStats tells dependent columns from extreme rows without a second pass, which plain moments cannot. */
class ScatterFit implements RunningFit {
  readonly #kind: ClassifierKind;
  readonly #stats: ClassStats;

  constructor(kind: ClassifierKind, features: string[]) {
    this.#kind = kind;
    this.#stats = new ClassStats({ features, pooled: kind === "lda" });
  }

  get classes(): Label[] {
    return this.#stats.classes;
  }

  add({ X, y, weights }: Block): void {
    this.#stats.add(X, y, { weights });
  }

  countVaryingColumns(): number {
    const { data, cols } = this.#stats.scatter();
    return getDiagonal(data, cols).filter((value) => value > 0).length;
  }

  fitModel(options: ModelOptions & PoolingOptions): LDA | QDA | undefined {
    const model = (this.#kind === "qda" ? QDA : LDA).fromStats(this.#stats, options);
    return model.warnings.some(({ code }) => code === "SHRINKAGE_NOT_VALIDATED") ? undefined : model;
  }
}

/** Keeps K·p variances, where ClassStats would keep K·p² covariances. */
class VarianceFit implements RunningFit {
  readonly #kind: ClassifierKind;
  readonly #features: string[];
  #moments: Moments;

  constructor(kind: ClassifierKind, features: string[]) {
    this.#kind = kind;
    this.#features = features;
    this.#moments = createEmptyMoments("diagonal", features.length);
  }

  get classes(): Label[] {
    return getClasses(this.#moments);
  }

  add({ X, y, weights }: Block): void {
    const dataset = readDataset<Label>(inferTable(X, undefined, "X"), y, { weights });
    if (dataset.classes.length > 0)
      this.#moments = mergeMomentsInPlace(this.#moments, computeMoments(dataset, "diagonal"));
  }

  countVaryingColumns(): number {
    const diagonals = getScatterDiagonals(this.#moments);
    return this.#features.filter((_, j) => diagonals.some((diagonal) => diagonal[j] > 0)).length;
  }

  fitModel(options: ModelOptions & PoolingOptions): LDA | QDA | undefined {
    checkClassCount(this.classes);
    const [moments, features] = [this.#moments, this.#features];
    const settings = readFitSettings(this.#kind, { ...options, features });
    const estimator = estimateModelFromMoments(settings, { moments, hasRows: true, excludedColumns: [] });
    const step = withPrecision(settings.precision, () => estimator.next());
    return step.done ? (createModel(step.value) as LDA | QDA) : undefined;
  }
}
