import { multiplyTransposed, transposeMatrix } from "../backend/wasm/products.ts";
import type { Warning } from "../covariance/messages.ts";
import { findMaximum, mapValues, sumValues, type Matrix } from "../data/matrix.ts";
import type { Data, Label, Row } from "../data/types.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { getAxisCount, getFisherAxes, getPaddedAxes } from "./axes.ts";
import { gatherUsedColumns, requireCovariances } from "./gaussians.ts";
import { Model } from "./model.ts";
import { applyChanges, type FisherChanges } from "./settings.ts";

/** Fisher's projection: the axes that maximize the ratio of between-class to within-class variance. */
export class FisherModel<L extends Label = Label> extends Model<L> {
  readonly kind = "fisher";
  readonly #parameters = Model.getParameters<L>(this);
  readonly #axes = getFisherAxes(this.#parameters);

  /** The γ of the fit. */
  get shrinkage(): number {
    return this.#parameters.shrinkage[0];
  }

  /** A, of p × components, with AᵀΣA = I. */
  get axes(): Matrix {
    const [rows, cols] = [this.#parameters.gaussians.columnCount, getAxisCount(this.#parameters)];
    return { data: transposeMatrix(getPaddedAxes(this.#parameters), cols, rows), rows, cols };
  }

  /** Fisher's criterion on each axis, descending. */
  get eigenvalues(): number[] {
    return this.#getPaddedVariances().map((variance) => variance * this.#parameters.scatterRatio);
  }

  /** Each axis's fraction of the between-class variance on all axes, including those that are not kept. */
  get explainedVarianceRatio(): number[] {
    const totalVariance = sumValues(this.#axes.variances);
    return this.#getPaddedVariances().map((variance) => variance && variance / totalVariance);
  }

  override get warnings(): Warning[] {
    const [rank, axisCount] = [this.#axes.variances.length, getAxisCount(this.#parameters)];
    if (rank >= axisCount) return super.warnings;
    const message = `The class means span ${rank} of the ${axisCount} requested axes, so the scores on the others are zero.`;
    return [...super.warnings, { code: "ZERO_AXIS", message }];
  }

  /** Returns a projection with other priors, another number of axes or categorical columns, without refitting. */
  with(changes: FisherChanges): FisherModel<L> {
    return new FisherModel(applyChanges(this.#parameters, changes));
  }

  /** Returns the scores (x − m)·A, n × components. */
  transform(X: Data, out?: Float64Array): Matrix {
    return Model.getScorer(this).scoreMatrix("scores", X, out);
  }

  /** Returns Fisher's criterion J(w) = wᵀS_B·w / wᵀS_W·w. The elements of `w` in ignored columns have no effect. */
  criterion(w: Row): number {
    const { gaussians, priors, scatterRatio } = this.#parameters;
    const usedWeights = gatherUsedColumns(gaussians, Model.getScorer(this).readRow(w).values);
    const maxMagnitude = findMaximum(mapValues(usedWeights, Math.abs));
    if (!(maxMagnitude > 0))
      throw createInvalidValueError("w", "a nonzero weight in a column in use", w, { receivedText: "only zeros" });
    const direction = mapValues(usedWeights, (weight) => weight / maxMagnitude);
    const centroids = multiplyTransposed(direction, 1, this.#axes.centeredMeans, priors.length, direction.length);
    const betweenVariance = sumValues(mapValues(centroids, (centroid, k) => priors[k] * centroid * centroid));
    return (scatterRatio * betweenVariance) / requireCovariances(gaussians, "variances").computeVariance(direction);
  }

  #getPaddedVariances(): number[] {
    return Array.from({ length: getAxisCount(this.#parameters) }, (_, axis) => this.#axes.variances[axis] ?? 0);
  }
}
