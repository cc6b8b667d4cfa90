export { useWasm } from "./backend/wasm/module.ts";
export type { Warning, WarningCode } from "./covariance/messages.ts";
export type { Divisor, Shrinkage, Target } from "./covariance/settings.ts";
export type { Categories, UnknownLevels } from "./data/categories.ts";
export { toRows, type Matrix } from "./data/matrix.ts";
export type { Priors } from "./data/priors.ts";
export type { Data, FlatTable, Label, Labels, Numbers, Precision, Row } from "./data/types.ts";
export { DiscriminantError, type ErrorCode, type ErrorDetails } from "./errors/error.ts";
export { Fisher, LDA, QDA } from "./estimators/estimators.ts";
export type { LDAParameters, QDAParameters } from "./estimators/known-gaussians.ts";
export type { FisherOptions, LDAOptions, ModelOptions, QDAOptions } from "./estimators/options.ts";
export type { Classification } from "./model/classifier.ts";
export type { CompactOptions } from "./model/compact.ts";
export type { AnyModel } from "./model/create-model.ts";
export type { Explanation } from "./model/explain.ts";
export type { InvalidRow } from "./model/invalid-rows.ts";
export type { Kind } from "./model/kinds.ts";
export type { Boundary } from "./model/lda.ts";
export type { Abstention, ModelSettings } from "./model/parameters.ts";
export type { Changes, Costs, FisherChanges, LinearChanges } from "./model/settings.ts";
export type { StoredModel } from "./model/stored.ts";
export type { TopK } from "./model/top-k.ts";
export type { Imported } from "./serialization/import/common.ts";
export { fromMASS, type MASSOptions } from "./serialization/import/mass.ts";
export { fromSklearn, type SklearnOptions } from "./serialization/import/sklearn.ts";
export { loadModel } from "./serialization/load-model.ts";
export { ClassStats, type BatchOptions, type StatsOptions } from "./statistics/class-stats.ts";
export type { GivenMoments } from "./statistics/external-moments.ts";
export type { Metrics, Validation } from "./statistics/metrics.ts";
export type { StoredStats } from "./statistics/stored.ts";
export { crossValidate, type CrossValidation, type FoldOptions } from "./validation/cross-validate.ts";
export { leaveOneOut } from "./validation/leave-one-out.ts";
export { permutationTest, type PermutationOptions, type PermutationTest } from "./validation/permutation-test.ts";
export type { Select } from "./estimators/select-function.ts";
export {
  selectModel,
  type Candidate,
  type CandidateOptions,
  type ModelSelection,
  type SelectModelOptions,
} from "./selection/select-model.ts";
export { fitStream, type LabeledTable, type StreamOptions, type StreamSource } from "./drivers/fit-stream.ts";
