/** The estimator configurations of the conformance suite, and their reference outputs. */
import { Fisher } from "../../src/index.ts";
import { multiplyMatrices, subtractVectors } from "../support/algebra.ts";
import {
  createConfiguration,
  ESTIMATOR_NAMES,
  TALL_TABLE,
  VARIANTS,
  type Configuration,
  type EstimatorName,
  type Variant,
} from "../support/configurations.ts";
import { createRandomTable } from "../support/random.ts";
import {
  computeReferenceScatters,
  createReferenceClassifier,
  fitReferenceClassifier,
  type ReferenceOptions,
} from "../support/reference.ts";
import { findArgMax, toRowArrays, type Rows } from "../support/tables.ts";

export type FitOptions = Omit<ReferenceOptions, "shrinkage"> & { shrinkage?: number | "ledoit-wolf" | "oas" };

interface Tuning {
  /** True if the table makes the estimator select γ and λ by cross-validation. */
  isTuned?: boolean;
}

export type ConformanceConfiguration = Configuration<EstimatorName, FitOptions> & Tuning;

const THIN_TABLE = createRandomTable({ rowCount: 25, columnCount: 12, classCount: 3, separation: 0.5 });

const CONFORMANCE_VARIANTS: (Variant<FitOptions> & Tuning)[] = [
  ...VARIANTS,
  { name: "Ledoit-Wolf", table: TALL_TABLE, options: { shrinkage: "ledoit-wolf" } },
  { name: "OAS", table: TALL_TABLE, options: { shrinkage: "oas" } },
  { name: "tuned thin", table: THIN_TABLE, options: {}, isTuned: true },
  { name: "weighted", table: TALL_TABLE, options: { weights: TALL_TABLE.y.map((_, i) => (i % 5) * 0.75) } },
];

export const CONFORMANCE_CONFIGURATIONS: ConformanceConfiguration[] = ESTIMATOR_NAMES.flatMap((estimatorName) =>
  CONFORMANCE_VARIANTS.map((variant) => ({ ...createConfiguration(estimatorName, variant), isTuned: variant.isTuned })),
);

export const isClassifier = ({ estimatorName }: ConformanceConfiguration) => estimatorName !== "Fisher";

export const hasEstimatedShrinkage = ({ isTuned = false, options }: ConformanceConfiguration) =>
  isTuned || typeof options.shrinkage === "string";

/** Returns true if the fit needs more than the class counts, means and scatters. */
export const requiresRows = ({ isTuned = false, options }: ConformanceConfiguration) =>
  isTuned || options.shrinkage === "ledoit-wolf" || options.target === "kurtosis";

export const getExpectedWarningCodes = ({ isTuned }: ConformanceConfiguration) => (isTuned ? ["AUTO_SHRINKAGE"] : []);

/**
 * Returns the reference options for class `classIndex`. The reference does not estimate γ, λ or the target, so a
 * configuration that leaves them to the estimator uses the values that `model` reports.
 */
export function getReferenceOptions(configuration: ConformanceConfiguration, model: any, classIndex = 0) {
  const { options, isTuned } = configuration;
  return {
    ...options,
    ...(hasEstimatedShrinkage(configuration) && { shrinkage: model.shrinkage[classIndex] ?? model.shrinkage }),
    ...(isTuned && { pooling: model.pooling, target: model.target }),
  } as ReferenceOptions;
}

/** Returns the reference classifier for `model`, which was fitted on `X` and `y` with `overrides`. */
export function fitReference(
  configuration: ConformanceConfiguration,
  model: any,
  { X, y }: { X: Rows; y: number[] } = configuration.table,
  overrides: ReferenceOptions = {},
) {
  const estimatorName = configuration.estimatorName as "LDA" | "QDA";
  const calibration = configuration.isTuned ? model : undefined;
  const fitForClass = (classIndex: number) =>
    fitReferenceClassifier(
      estimatorName,
      X,
      y,
      {
        ...getReferenceOptions(configuration, model, classIndex),
        ...overrides,
      },
      calibration,
    );
  const reference = fitForClass(0);
  if (estimatorName === "LDA" || !hasEstimatedShrinkage(configuration)) return reference;
  // QDA estimates one γ per class.
  const covariances = reference.means.map((_, classIndex) => fitForClass(classIndex).covariances[classIndex]);
  return createReferenceClassifier({ ...reference, covariances }, calibration);
}

/** Returns the expected output of each batch method of `model` on `queries`. Labels equal class indices. */
export function computeReferenceOutputs(
  configuration: ConformanceConfiguration,
  model: any,
  { X, y, queries }: { X: Rows; y: number[]; queries: Rows },
): Record<string, Rows | number[]> {
  const outputs: Record<string, Rows | number[]> = {};
  if (configuration.estimatorName !== "QDA") {
    // The reference has no eigensolver. The fit checks verify these axes with `expectFisherSolution`.
    const options = getReferenceOptions(configuration, model);
    const { center } = computeReferenceScatters(X, y, options);
    const centeredQueries = queries.map((row) => subtractVectors(row, center));
    outputs.transform = multiplyMatrices(centeredQueries, toRowArrays(Fisher.fit(X, y, configuration.options).axes));
  }
  if (isClassifier(configuration)) {
    const reference = fitReference(configuration, model, { X, y });
    for (const method of ["predictProba", "predictLogProba", "mahalanobis", "logDensity"] as const) {
      outputs[method] = reference[method](queries);
    }
    outputs.predict = outputs.predictIndex = outputs.decide = reference.predictProba(queries).map(findArgMax);
  }
  return outputs;
}
