/** Each estimator under each covariance configuration, with a training table that selects that code path. */
import { Fisher, LDA, QDA } from "../../src/index.ts";
import { createRandomTable, type RandomTable } from "./random.ts";
import type { ReferenceOptions } from "./reference.ts";

export const ESTIMATORS = { LDA, QDA, Fisher };
export type EstimatorName = keyof typeof ESTIMATORS;
export const ESTIMATOR_NAMES = Object.keys(ESTIMATORS) as EstimatorName[];

export interface Variant<Options = ReferenceOptions> {
  name: string;
  table: RandomTable;
  options: Options;
  /** Additional options for QDA. */
  qdaOptions?: Options;
}

export interface Configuration<Name = EstimatorName, Options = ReferenceOptions> extends Variant<Options> {
  estimatorName: Name;
  /** Fits with `options` and `overrides`. The parameters are untyped because tests also pass invalid input. */
  fit(X?: any, y?: any, overrides?: object): any;
}

export const TALL_TABLE = createRandomTable({ rowCount: 91, columnCount: 5, classCount: 3, separation: 0.7 });
export const WIDE_TABLE = createRandomTable({ rowCount: 19, columnCount: 45, classCount: 3, separation: 0.3 });

/** The variants with explicit γ and λ and no weights, so that a test may change their rows and columns. */
export const VARIANTS: Variant[] = [
  { name: "dense", table: TALL_TABLE, options: {} },
  { name: "shrunk", table: TALL_TABLE, options: { shrinkage: 0.2 }, qdaOptions: { pooling: 0.3 } },
  { name: "kurtosis", table: TALL_TABLE, options: { shrinkage: 0.2, target: "kurtosis" } },
  { name: "diagonal", table: TALL_TABLE, options: { diagonal: true } },
  { name: "wide", table: WIDE_TABLE, options: { shrinkage: 0.6 }, qdaOptions: { pooling: 0.3 } },
];

export function createConfiguration<Name extends EstimatorName, Options>(
  estimatorName: Name,
  { name, table, options: commonOptions, qdaOptions }: Variant<Options>,
): Configuration<Name, Options> {
  const options = { ...commonOptions, ...(estimatorName === "QDA" && qdaOptions) };
  return {
    name: `${name} ${estimatorName}`,
    estimatorName,
    options,
    table,
    fit: (X = table.X, y = table.y, overrides = {}) =>
      (ESTIMATORS[estimatorName] as any).fit(X, y, { ...options, ...overrides }),
  };
}

export const CLASSIFIER_CONFIGURATIONS = (["LDA", "QDA"] as const).flatMap((estimatorName) =>
  VARIANTS.map((variant) => createConfiguration(estimatorName, variant)),
);
export const FISHER_CONFIGURATIONS = VARIANTS.map((variant) => createConfiguration("Fisher", variant));
export const CONFIGURATIONS = [...CLASSIFIER_CONFIGURATIONS, ...FISHER_CONFIGURATIONS];

/** Returns the log-posteriors of a classifier, or the projected scores of a Fisher model. */
export function computeModelOutput(model: any, queries: any) {
  return model.kind === "fisher" ? model.transform(queries) : model.predictLogProba(queries);
}

/** Returns the names of the methods whose only required argument is a table. */
export function getBatchMethods(estimatorName: EstimatorName): string[] {
  const labelMethods = ["predict", "predictIndex", "decide"];
  const classifierMethods = [...labelMethods, "predictProba", "predictLogProba", "mahalanobis", "logDensity"];
  return { LDA: [...classifierMethods, "transform"], QDA: classifierMethods, Fisher: ["transform"] }[estimatorName];
}
