import { gatherColumns, mapValues, scatterColumns, sumValues } from "../data/matrix.ts";
import type { Estimator, Moments } from "../plan/pass.ts";
import { WEIGHT_TOLERANCE } from "../statistics/merge.ts";
import {
  computeColumnSums,
  computeMeans,
  createSquareRangeError,
  getClassWeights,
  getClasses,
  getScatterDiagonals,
  MIN_SQUARE,
} from "../statistics/moments.ts";
import { requestPass } from "../statistics/passes.ts";
import type { CovarianceSettings } from "./settings.ts";

/** The matrix classScatter·Wₖ + pooledScatter·W, where Wₖ is the scatter of class `index` and W the sum of all scatters. */
export interface ScatterCoefficients {
  readonly index: number;
  readonly classScatter: number;
  readonly pooledScatter: number;
}

/** A covariance: that matrix plus ridge·D, for the shrinkage target D. */
export interface CovarianceCoefficients extends ScatterCoefficients {
  readonly ridge: number;
}

/** The target variance of a column that is constant within classes, as a fraction of its total variance. */
const WITHIN_CONSTANT_VARIANCE_FRACTION = 1e-4;

/** With fewer degrees of freedom, tuned shrinkage moderates the variances of its target. */
const MIN_RELIABLE_DEGREES_OF_FREEDOM = 6;

/** Moments prepared for a fit: the columns in use, the shrinkage target, and the formula of each covariance. */
export class EstimationContext {
  readonly moments: Moments;
  readonly settings: CovarianceSettings;
  /** K × p. */
  readonly means: Float64Array;
  readonly classCount: number;
  /** 1, or `classCount`. */
  readonly covarianceCount: number;
  readonly totalWeight: number;
  readonly pooledDivisor: number;
  /** Rows of positive weight. */
  readonly rowCount: number;
  readonly constantColumns: number[] = [];
  /** Columns that are constant within each class but differ between classes. */
  readonly withinConstantColumns: number[] = [];
  /** The columns in use. The arrays below have one element for each. */
  readonly usedColumns: Int32Array;
  /** The variance that rounding alone could produce. */
  readonly roundingVariances: Float64Array;
  /** Sums of squares within classes, and in total. */
  readonly within: Float64Array;
  readonly total: Float64Array;
  /** D, on the scale of the pooled variances. The kurtosis target needs `applyKurtoses`. */
  target: Float64Array;
  readonly #diagonals: readonly Float64Array[];

  constructor(moments: Moments, settings: CovarianceSettings, excludedColumns: Iterable<number>) {
    const { columnCount, classes } = moments;
    this.moments = moments;
    this.settings = settings;
    this.means = computeMeans(moments);
    this.classCount = classes.length;
    this.covarianceCount = settings.isPerClass ? classes.length : 1;
    const weight = (this.totalWeight = sumValues(getClassWeights(moments)));
    this.pooledDivisor =
      (weight - (settings.divisor === "unbiased" ? classes.length : 0)) / (settings.varianceFactor ?? 1);
    this.rowCount = sumValues(classes.map(({ rowCount }) => rowCount));
    this.#diagonals = getScatterDiagonals(moments);

    const { within, total, magnitude } = computeColumnSums(moments, this.means, this.#diagonals);
    const roundingVariances = mapValues(magnitude, (value) =>
      Math.max(Number.EPSILON * value * (Number.EPSILON * value), MIN_SQUARE),
    );
    const excluded = new Set(excludedColumns);
    const usedColumns: number[] = [];
    for (let j = 0; j < columnCount; j++) {
      if (!Number.isFinite(total[j])) throw createSquareRangeError("overflow", j, settings.features);
      if (excluded.size > 0 && excluded.has(j)) continue;
      if (total[j] / weight <= roundingVariances[j]) {
        this.constantColumns.push(j);
        continue;
      }
      usedColumns.push(j);
      if (within[j] / weight <= roundingVariances[j]) {
        this.withinConstantColumns.push(j);
        within[j] = 0;
      }
    }
    this.usedColumns = new Int32Array(usedColumns);
    this.roundingVariances = gatherColumns(roundingVariances, columnCount, this.usedColumns);
    this.within = gatherColumns(within, columnCount, this.usedColumns);
    this.total = gatherColumns(total, columnCount, this.usedColumns);
    this.target = mapValues(usedColumns, (j) =>
      Math.max((within[j] || WITHIN_CONSTANT_VARIANCE_FRACTION * total[j]) / weight, MIN_SQUARE),
    );
    if (settings.shrinkage === undefined || settings.shrinkage === "auto") this.#moderateTarget();
    // The formula does not depend on the scale of D; this one keeps the scaled matrices near 1.
    if (settings.target === "identity")
      this.target.fill((sumValues(this.within) / weight || sumValues(this.target)) / usedColumns.length);
  }

  /** Requests fourth moments about the class means, with `scale` given on the columns in use. */
  requestFourthMoments(scale: Float64Array, isPerColumn: boolean): Estimator<Float64Array> {
    const { moments, means, usedColumns } = this;
    const fullScale = scatterColumns(scale, 1, moments.columnCount, usedColumns);
    return requestPass({ type: "fourthMoments", classes: getClasses(moments), means, scale: fullScale, isPerColumn });
  }

  /** Returns each column's kurtosis: 3 if Gaussian, and about 1/f if a fraction f of the rows differ from one value. */
  *computeKurtoses(): Estimator<Float64Array> {
    const { totalWeight } = this;
    const sums = yield* this.requestFourthMoments(
      mapValues(this.within, (scatter) => scatter && Math.sqrt(totalWeight / scatter)),
      true,
    );
    return mapValues(this.usedColumns, (j) => {
      let sum = 0;
      for (let i = j; i < sums.length; i += this.moments.columnCount) sum += sums[i];
      return Math.max(1, sum / totalWeight);
    });
  }

  /** Completes the kurtosis target. */
  *applyKurtoses(): Estimator<void> {
    this.target = mapValues(yield* this.computeKurtoses(), (kurtosis, j) => kurtosis * this.target[j]);
  }

  /** Returns D^−½. */
  computeScale(): Float64Array {
    return mapValues(this.target, (variance) => 1 / Math.sqrt(variance));
  }

  getUsedMeans(): Float64Array {
    return gatherColumns(this.means, this.moments.columnCount, this.usedColumns);
  }

  /** Returns whether covariance `index` is the pooled one: always for LDA, and for a QDA class with no variance. */
  usesPooledCovariance(index: number): boolean {
    if (!this.settings.isPerClass) return true;
    const { weight, rowCount } = this.moments.classes[index];
    if (rowCount < 2 || this.#getClassDivisor(index) <= WEIGHT_TOLERANCE * weight) return true;
    const diagonal = this.#diagonals[index];
    return this.usedColumns.every((j, i) => this.within[i] === 0 || diagonal[j] / weight <= this.roundingVariances[i]);
  }

  /** Returns covariance `index` before shrinkage. */
  getScatterCoefficients(index: number, pooling: number): ScatterCoefficients {
    const pooledScatter = this.pooledDivisor > 0 ? 1 / this.pooledDivisor : 0;
    if (this.usesPooledCovariance(index)) return { index, classScatter: 0, pooledScatter };
    return {
      index,
      classScatter: (1 - pooling) / this.#getClassDivisor(index),
      pooledScatter: pooling * pooledScatter,
    };
  }

  /** Returns covariance `index` with pooling λ and shrinkage γ. */
  getCovarianceCoefficients(index: number, pooling: number, shrinkage: number): CovarianceCoefficients {
    const coefficients = this.getScatterCoefficients(index, pooling);
    return {
      index,
      classScatter: (1 - shrinkage) * coefficients.classScatter,
      pooledScatter: (1 - shrinkage) * coefficients.pooledScatter,
      ridge: shrinkage > 0 ? shrinkage * this.computeRidgeScale(coefficients) : 0,
    };
  }

  /** Returns the diagonal of a matrix. */
  computeVariances({
    index,
    classScatter,
    pooledScatter,
    ridge = 0,
  }: ScatterCoefficients & { ridge?: number }): Float64Array {
    const { usedColumns, within, target } = this;
    const diagonal = this.#diagonals[index];
    return mapValues(
      within,
      (sum, i) => (sum > 0 ? pooledScatter * sum + classScatter * diagonal[usedColumns[i]] : 0) + ridge * target[i],
    );
  }

  /** Returns tr(D⁻¹Σ)/p, or 1 if Σ is zero. */
  computeMeanVariance(coefficients: ScatterCoefficients): number {
    const variances = this.computeVariances(coefficients);
    let trace = 0;
    for (let i = 0; i < variances.length; i++) trace += variances[i] / this.target[i];
    return trace > 0 ? trace / variances.length : 1;
  }

  /** Returns the multiple of D that a matrix is shrunk toward. */
  computeRidgeScale(coefficients: ScatterCoefficients): number {
    return this.computeMeanVariance(
      this.settings.target === "kurtosis" ? this.getScatterCoefficients(0, 1) : coefficients,
    );
  }

  /**
   * A variance from very few degrees of freedom is often near zero, and its column would decide every label. This moves
   * each one toward the column's total variance times the mean ratio of the two, which does not depend on units.
   */
  #moderateTarget(): void {
    const degreesOfFreedom = this.rowCount - this.classCount;
    const fraction = 1 - degreesOfFreedom / MIN_RELIABLE_DEGREES_OF_FREEDOM;
    if (fraction <= 0) return;
    const ratio =
      degreesOfFreedom === 0
        ? 1 / this.totalWeight
        : sumValues(mapValues(this.target, (variance, i) => variance / this.total[i])) / this.total.length;
    this.target = mapValues(this.target, (variance, i) => (1 - fraction) * variance + fraction * ratio * this.total[i]);
  }

  #getClassDivisor(index: number): number {
    return this.moments.classes[index].weight - (this.settings.divisor === "unbiased" ? 1 : 0);
  }
}
