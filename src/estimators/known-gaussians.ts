// Models of Gaussians that are known, not fitted.
import { factorCholesky } from "../backend/wasm/cholesky.ts";
import { checkClassCount } from "../covariance/estimate.ts";
import { readClassMeans, readInClassOrder } from "../data/class-list.ts";
import { readSymmetricMatrix } from "../data/matrix-input.ts";
import { readOptions } from "../data/options.ts";
import { readPriors, type Priors } from "../data/priors.ts";
import { isList, type Data, type Label } from "../data/types.ts";
import { formatColumns, formatValue } from "../errors/format.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { createGaussians } from "../model/gaussians.ts";
import { KINDS, type Kind } from "../model/kinds.ts";
import { createUnfittedParameters, type ModelParameters } from "../model/parameters.ts";

interface CommonParameters<L extends Label> {
  /** In any order. The means, the covariances and an array of priors are in the same order. */
  readonly classes: ArrayLike<L>;
  /** K × p. */
  readonly means: Data;
  /** Default: equal. */
  readonly priors?: Priors;
  readonly features?: readonly string[];
}

/** The argument of `LDA.fromParameters`. */
export interface LDAParameters<L extends Label> extends CommonParameters<L> {
  /** p × p, symmetric and positive definite. */
  readonly covariance: Data;
}

/** The argument of `QDA.fromParameters`. */
export interface QDAParameters<L extends Label> extends CommonParameters<L> {
  /** One per class: p × p, symmetric and positive definite. */
  readonly covariances: readonly Data[];
}

export function readKnownGaussians<L extends Label>(kind: Kind, input: unknown): ModelParameters<L> {
  const { isPerClass } = KINDS[kind];
  const fields = readOptions(
    input,
    ["classes", "means", isPerClass ? "covariances" : "covariance", "priors", "features"],
    "fromParameters",
  );
  const { classes, sourceIndices, means, columnCount: size, features } = readClassMeans<L>(fields);
  checkClassCount(classes, "classes");
  const matrices = isPerClass
    ? readInClassOrder("covariances", fields.covariances, sourceIndices)
    : [fields.covariance];
  const factors = matrices.map((matrix, k) => {
    const parameter = isPerClass ? `covariance of class ${formatValue(classes[k])}` : "covariance";
    const { factor, skippedColumns } = factorCholesky(readSymmetricMatrix(matrix, parameter, size).data, size);
    if (skippedColumns.length === 0) return factor;
    const receivedText = `one with no independent variance in ${formatColumns(skippedColumns, features)}`;
    throw createInvalidValueError(parameter, "a positive definite matrix", matrix, {
      code: "SINGULAR_COVARIANCE",
      receivedText,
      column: skippedColumns[0],
    });
  });
  const { priors: rawPriors = "equal" } = fields;
  const isListed = isList(rawPriors) && rawPriors.length === classes.length;
  const priors = readPriors(isListed ? readInClassOrder("priors", rawPriors, sourceIndices) : rawPriors, classes);
  const gaussians = createGaussians(means, size, { covariances: { form: "dense", size, factors } });
  return createUnfittedParameters({ kind, classes, features, gaussians, priors, divisor: "mle" });
}
