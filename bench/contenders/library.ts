import type { Fisher, LDA, QDA } from "discriminant";
import type { Library } from "../checkout.ts";
import { convertToFloat32, createRowViews, type FlatMatrix, sliceRows } from "../data.ts";
import { type InputFormat, normalizeScores, QUERY_ROW_COUNT, type Task } from "../job.ts";
import { type Contender, createSyncContender, type Output } from "../measure.ts";

type InputMatrix =
  | FlatMatrix<Float64Array | Float32Array | Uint8Array>
  | number[][]
  | Record<string, number>[]
  | Record<string, Float64Array>;

/** The covariance divisor. It differs between peers and does not affect the cost. */
export type Divisor = "mle" | "unbiased";

function convertMatrix(X: FlatMatrix, inputFormat: InputFormat): InputMatrix {
  if (inputFormat === "floats") return convertToFloat32(X);
  if (inputFormat === "bytes") return { ...X, data: new Uint8Array(X.data) };
  if (inputFormat === "rows") return createRowViews(X).map((row) => Array.from(row));
  if (inputFormat === "columns") {
    const getColumn = (j: number): Float64Array => new Float64Array(X.rows).map((_, i) => X.data[i * X.cols + j]);
    return Object.fromEntries(Array.from({ length: X.cols }, (_, j) => [`x${j}`, getColumn(j)]));
  }
  if (inputFormat !== "records") return X;
  // JSON.parse gives the objects the same memory layout as those of a parsed request or file.
  return createRowViews(X).map((row) => JSON.parse(`{${Array.from(row, (value, j) => `"x${j}":${value}`).join()}}`));
}

/** Runs `task` through the public API. `shrinkage: 0` selects the unregularized fit that every peer computes. */
export function createLibraryContender(
  main: Pick<Library["main"], "LDA" | "QDA" | "Fisher">,
  { job, dataset, inputFormat, batchSize }: Task,
  divisor: Divisor = "mle",
): Contender {
  const options = { divisor, shrinkage: 0 };
  const X = convertMatrix(dataset.X, inputFormat);
  const getLeadingRows = (rowCount: number): InputMatrix =>
    rowCount === dataset.X.rows ? X : convertMatrix(sliceRows(dataset.X, 0, rowCount), inputFormat);
  // Zero padding makes the lexicographic order equal the numeric order.
  const y: ArrayLike<string | number> =
    inputFormat === "strings" ? Array.from(dataset.y, (label) => String(label).padStart(6, "0")) : dataset.y;
  const toClassIndices = (labels: (string | number)[]): Output => labels.map(Number);
  const queries = getLeadingRows(job.operation === "fit" ? QUERY_ROW_COUNT : batchSize);

  if (job.model === "fisher") {
    const fitModel = (): Fisher<string | number> => main.Fisher.fit(X, y, options);
    if (job.operation === "fit") {
      return createSyncContender(fitModel, (fittedModel) => normalizeScores(fittedModel.transform(queries)));
    }
    const model = fitModel();
    return createSyncContender(() => model.transform(queries), normalizeScores);
  }

  const fitModel = (): LDA<string | number> | QDA<string | number> =>
    job.model === "lda" ? main.LDA.fit(X, y, options) : main.QDA.fit(X, y, options);
  if (job.operation === "fit") {
    return createSyncContender(fitModel, (fittedModel) => fittedModel.predictProba(queries).data);
  }
  const model = fitModel();
  if (job.operation === "predict") return createSyncContender(() => model.predict(queries), toClassIndices);
  if (job.operation === "predictProba") {
    return createSyncContender(
      () => model.predictProba(queries),
      ({ data }) => data,
    );
  }
  const rows = Array.isArray(queries)
    ? queries
    : createRowViews(inputFormat === "columns" ? sliceRows(dataset.X, 0, QUERY_ROW_COUNT) : (queries as FlatMatrix));
  return createSyncContender(() => rows.map((row) => model.predictOne(row)), toClassIndices);
}
