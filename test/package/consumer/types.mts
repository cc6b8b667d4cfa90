// Type-checked against the installed package, never executed. Each expected error marks an invalid call.
import {
  ClassStats,
  crossValidate,
  DiscriminantError,
  Fisher,
  fromMASS,
  fromSklearn,
  LDA,
  leaveOneOut,
  loadModel,
  QDA,
  toRows,
} from "discriminant";
import { covariance, eigh } from "discriminant/linalg";
import { Pool } from "discriminant/parallel";

type Species = "setosa" | "virginica";
interface Flower {
  petal: number;
  sepal: number;
  species: Species;
  note?: string;
}
declare const flowers: readonly Flower[];
declare const rows: readonly (readonly number[])[];
const species = flowers.map((flower) => flower.species);

const model: LDA<Species> = LDA.fit(flowers, species, { features: ["petal", "sepal"], shrinkage: "auto" });
export const labels: Species[] = model.with({ priors: { setosa: 0.4, virginica: 0.6 } }).predict(flowers);
export const label: Species = model.predictOne(flowers[0]);
export const probability: number = model.classify(flowers[0]).probabilities.setosa;
export const posteriors: number[][] = toRows(model.predictProba(rows));
export const weights: readonly number[] = model.boundary("setosa", "virginica").w;

const float32Table = { data: new Float32Array(8), rows: 4, cols: 2 };
export const numbers: number[] = QDA.fit(float32Table, new Uint8Array(4), { pooling: "auto" }).predict([
  new Float64Array(2),
]);
export const flags: boolean[] = QDA.fit(rows, [true, false]).predict(float32Table);
export const scores: Float64Array = Fisher.fit(rows, species, { components: 1 }).transform(rows).data;
export const minEigenvalue: number = eigh(covariance(rows)).values[0];

const stats = new ClassStats<Species>({ features: ["petal", "sepal"] });
stats.add(flowers, species);
export const streamedModel: QDA<Species> = QDA.fromStats(stats);

const text = JSON.stringify(model);
export const reloaded: LDA<Species>[] = [LDA.fromJSON<Species>(text), loadModel<Species>(text, "lda")];
export const imported: string[] = [...fromMASS(text).predict(rows), ...fromSklearn<Species>(text).predict(rows)];
export const decided: (Species | null)[] = model.with({ abstain: { minProbability: 0.9 } }).decide(flowers);
export const comparisonClass: Species = model.with({ missing: "marginalize" }).explain([1, null]).against;

export const heldOutLabels: Species[] = leaveOneOut(QDA, rows, species, { pooling: 0.5 }).labels;
crossValidate(LDA, flowers, species, { select: (trainX) => (trainX[0].petal > 1 ? ["petal"] : ["sepal"]) });
crossValidate(LDA, float32Table, species, { folds: 2, select: (trainX) => [trainX.cols - 1] });

const pool = new Pool({ workers: 2 });
export const poolModel: QDA<Species> = await pool.fit(QDA, rows, species, {
  pooling: 1,
  signal: AbortSignal.timeout(9),
});
export const poolLabels: Species[] = await pool.predict(poolModel, rows, {
  onProgress: (fraction) => fraction.toFixed(),
});

export const isSingular = (error: unknown) =>
  error instanceof DiscriminantError && error.code === "SINGULAR_COVARIANCE";

// @ts-expect-error: a misspelled option
LDA.fit(rows, species, { prior: "equal" });
// @ts-expect-error: pooling is a QDA option
LDA.fit(rows, species, { pooling: 0.5 });
// @ts-expect-error: not a label of this model
model.boundary("setosa", "rose");
// @ts-expect-error: predict returns the label type
export const numericLabels: number[] = model.predict(rows);
// @ts-expect-error: a projection does not classify
Fisher.fit(rows, species).predict(rows);
// @ts-expect-error: decide may return null
export const nonNullLabels: Species[] = model.decide(rows);
// @ts-expect-error: a loaded model may be a projection
loadModel(text).predict(rows);
// @ts-expect-error: pooling is also invalid for LDA in crossValidate
crossValidate(LDA, rows, species, { pooling: 0.5 });
// @ts-expect-error: a projection has no labels to validate
leaveOneOut(Fisher, rows, species);
// @ts-expect-error: QDA does not project
pool.transform(poolModel, rows);
