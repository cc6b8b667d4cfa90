import { solveGeneralizedEigenproblem } from "../baseline/eigen.ts";
import { factorCholesky, solveCholesky } from "../baseline/linalg.ts";
import { type Classifier, FisherProjection, Lda, Qda } from "../baseline/models.ts";
import { computeCovariance } from "../baseline/moments.ts";
import { createRowViews, type FlatMatrix, sliceRows } from "../data.ts";
import { normalizeScores, QUERY_ROW_COUNT, type Task } from "../job.ts";
import { type Contender, createSyncContender, type Output } from "../measure.ts";
import type { KernelName } from "./kernels.ts";

/** Creates a contender from a function whose result needs no conversion. */
function createContender(call: () => Output): Contender {
  return createSyncContender(call, (output) => output);
}

/** Runs `task` in plain JavaScript. Supports only the "doubles" input format. */
export function createBaselineContender({ job, dataset: { X, y, classCount }, batchSize }: Task): Contender {
  const queries = sliceRows(X, 0, job.operation === "fit" ? QUERY_ROW_COUNT : batchSize);

  if (job.model === "fisher") {
    const toOutput = (data: Float64Array): Output => normalizeScores({ data, cols: data.length / queries.rows });
    const fitModel = (): FisherProjection => new FisherProjection(X, y, classCount);
    if (job.operation === "fit") {
      return createSyncContender(fitModel, (fittedModel) => toOutput(fittedModel.transform(queries)));
    }
    const model = fitModel();
    return createSyncContender(() => model.transform(queries), toOutput);
  }

  const fitModel = (): Classifier => new (job.model === "lda" ? Lda : Qda)(X, y, classCount);
  if (job.operation === "fit") return createSyncContender(fitModel, (fittedModel) => fittedModel.predictProba(queries));
  const model = fitModel();
  if (job.operation === "predict") return createContender(() => model.predict(queries));
  if (job.operation === "predictProba") return createContender(() => model.predictProba(queries));
  const rows = createRowViews(queries);
  return createContender(() => rows.map((row) => model.predictOne(row)));
}

/** Runs a kernel's job in plain JavaScript. */
export function createBaselineKernelContender(kernel: KernelName, [A, B]: FlatMatrix[]): Contender {
  if (kernel === "Covariance") return createContender(() => computeCovariance(A));
  if (kernel === "Cholesky") return createContender(() => factorCholesky(A.data, A.cols));
  if (kernel === "Generalized eigen") {
    return createContender(() => solveGeneralizedEigenproblem(A.data, B.data, A.cols).values);
  }
  const factor = factorCholesky(A.data, A.cols);
  return createContender(() => solveCholesky(factor, A.cols, B.data));
}
