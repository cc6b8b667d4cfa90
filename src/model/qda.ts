import type { Matrix } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";
import { Classifier } from "./classifier.ts";
import { computeCovarianceMatrices } from "./covariance-matrices.ts";
import { Model } from "./model.ts";
import { applyChanges, type Changes } from "./settings.ts";

/** Quadratic discriminant analysis: one Gaussian per class, each with its own covariance. */
export class QuadraticModel<L extends Label = Label> extends Classifier<L> {
  readonly kind = "qda";

  /** The γ of each class. */
  get shrinkage(): number[] {
    return Model.getParameters(this).shrinkage.slice();
  }

  /** The λ by which each class's covariance was moved toward the pooled one. */
  get pooling(): number {
    return Model.getParameters(this).pooling;
  }

  /** One per class: p × p, as regularized, with zeros in ignored columns. */
  get covariances(): Matrix[] {
    return computeCovarianceMatrices(Model.getParameters(this).gaussians);
  }

  /** Returns a model with other priors or another decision rule, without refitting. */
  with(changes: Changes): QuadraticModel<L> {
    return new QuadraticModel(applyChanges(Model.getParameters<L>(this), changes));
  }
}
