import { computeDotProduct, mapValues, scatterColumns, type Matrix } from "../data/matrix.ts";
import type { Data, Label } from "../data/types.ts";
import { getClassifyingGaussians } from "./axes.ts";
import { getCalibration } from "./calibration.ts";
import { Classifier } from "./classifier.ts";
import { compactParameters, computeCoefficients, type CompactOptions } from "./compact.ts";
import { computeCovarianceMatrices } from "./covariance-matrices.ts";
import { computePairRule } from "./decision.ts";
import { computeHyperplane, readClassPair } from "./explain.ts";
import { requireFiniteWeights } from "./gaussians.ts";
import { Model } from "./model.ts";
import { applyChanges, type LinearChanges } from "./settings.ts";

/** The hyperplane between two classes: the second is preferred exactly when w·x > c. */
export interface Boundary {
  w: number[];
  c: number;
}

/** Linear discriminant analysis: one Gaussian per class, with a shared covariance. */
export class LinearModel<L extends Label = Label> extends Classifier<L> {
  readonly kind = "lda";

  /** The γ of the fit. */
  get shrinkage(): number {
    return Model.getParameters(this).shrinkage[0];
  }

  /** K × p, so that softmax(coefficients·x + intercepts) is the posterior. The rows average to 0 under the priors. */
  get coefficients(): Matrix {
    return computeCoefficients(Model.getParameters(this)).coefficients;
  }

  /** One per class, including the log prior. */
  get intercepts(): number[] {
    return computeCoefficients(Model.getParameters(this)).intercepts;
  }

  /** p × p, as regularized, with zeros in ignored columns. */
  get covariance(): Matrix {
    return computeCovarianceMatrices(Model.getParameters(this).gaussians)[0];
  }

  /** Returns a model with the same labels and posteriors, from K × p weights. It has no covariance and, by default, no means. */
  compact(options?: CompactOptions): LinearModel<L> {
    return new LinearModel(compactParameters(Model.getParameters<L>(this), options));
  }

  /** Returns a model with other priors, another decision rule or fewer axes, without refitting. */
  with(changes: LinearChanges): LinearModel<L> {
    return new LinearModel(applyChanges(Model.getParameters<L>(this), changes));
  }

  /** Returns Fisher's scores, n × min(p, K − 1) or n × `components`. An imported model returns its source's. */
  transform(X: Data, out?: Float64Array): Matrix {
    return Model.getScorer(this).scoreMatrix("scores", X, out);
  }

  /** Returns the hyperplane beyond which class `b` is preferred to class `a`. With two classes, both may be omitted. */
  boundary(a?: L, b?: L): Boundary {
    const parameters = Model.getParameters(this);
    const { classes, gaussians } = parameters;
    const [first, second] =
      a === undefined && b === undefined && classes.length === 2 ? [0, 1] : readClassPair(classes, a, b);
    const { sign, threshold } = computePairRule(parameters, first, second);
    const { weights, origin, constant } = computeHyperplane(
      getClassifyingGaussians(parameters, gaussians),
      first,
      second,
    );
    const { factor, shifts } = getCalibration(parameters);
    const signedWeights = mapValues(weights, (weight) => sign * factor * weight);
    const offset =
      computeDotProduct(signedWeights, origin) - sign * (factor * constant + shifts[second] - shifts[first]);
    // `offset` is finite only if the weights are. `threshold` is infinite if one class is never preferred.
    requireFiniteWeights([offset], "the boundary");
    return {
      w: Array.from(scatterColumns(signedWeights, 1, gaussians.columnCount, gaussians.usedColumns)),
      c: offset + threshold,
    };
  }
}
