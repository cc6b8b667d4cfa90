import type { Matrix } from "../data/matrix.ts";
import type { Table } from "../data/table.ts";
import type { Label } from "../data/types.ts";
import type { LinearModel } from "../model/lda.ts";
import type { Model } from "../model/model.ts";

/** The batch methods of a model. LDA has them all. */
export type ScoringMethod =
  | "predictIndex"
  | "decide"
  | "predictProba"
  | "predictLogProba"
  | "mahalanobis"
  | "logDensity"
  | "logLikelihoodRatio"
  | "transform";
export type ScoringResult = Matrix | Float64Array | Int32Array | (Label | null)[];

/** Calls a batch method on an adapter, whose row offset makes an error name the row in the whole table. */
export function scoreTable(
  model: Model,
  method: ScoringMethod,
  table: Table,
  out?: Float64Array | Int32Array,
): ScoringResult {
  return Reflect.apply((model as LinearModel)[method], model, [table, out]);
}
