// `discriminant/linalg`: the linear algebra kernels without the models.
import { factorCholesky, solveCholesky } from "./backend/wasm/cholesky.ts";
import { solveEigenproblem } from "./backend/wasm/eigen.ts";
import { isAllFinite, sumMatrices, transposeMatrix } from "./backend/wasm/products.ts";
import { factorSymmetricTable } from "./backend/wasm/symmetric-table.ts";
import { withPrecision } from "./backend/wasm/precision.ts";
import {
  copyMatrix,
  copySymmetricMatrix,
  readMatrix,
  readSquareTable,
  readSymmetricMatrix,
} from "./data/matrix-input.ts";
import { getDiagonal, type Matrix } from "./data/matrix.ts";
import { readOptions, readPrecision } from "./data/options.ts";
import { inferTable } from "./data/containers.ts";
import { isList, type Data, type Numbers, type Precision } from "./data/types.ts";
import { DiscriminantError } from "./errors/error.ts";
import { createInvalidValueError } from "./errors/invalid.ts";
import { computeMoments, createSquareRangeError } from "./statistics/moments.ts";

export { toRows, type Matrix } from "./data/matrix.ts";
export { DiscriminantError } from "./errors/error.ts";

/** Eigenvalues, ascending, and their eigenvectors in the columns of a matrix. */
export interface Eigendecomposition {
  values: Float64Array;
  vectors: Matrix;
}

/** The options of every function here. */
export interface LinalgOptions {
  /** Default: `"auto"`. `"double"` has the same bits in every runtime. */
  readonly precision?: Precision;
}

function runWithOptions<T>(options: LinalgOptions | undefined, functionName: string, task: () => T): T {
  const { precision } = readOptions(options, ["precision"], functionName);
  return withPrecision(readPrecision(precision), task);
}

/** Returns the sample covariance of the columns of X, with the divisor n − 1. */
export function covariance(X: Data, options?: LinalgOptions): Matrix {
  const table = inferTable(X, undefined);
  const { rowCount, columnCount } = table;
  if (rowCount < 2) throw createInvalidValueError("X", "at least 2 rows", rowCount, { code: "TOO_FEW_ROWS" });
  const dataset = { table, classes: [0], classIndices: new Uint8Array(rowCount), weights: undefined };
  const { scatters } = runWithOptions(options, "covariance", () => computeMoments(dataset, "pooled"));
  const column = getDiagonal(scatters[0], columnCount).findIndex((value) => !Number.isFinite(value));
  if (column >= 0) throw createSquareRangeError("overflow", column, table.schema.features);
  return { data: sumMatrices(scatters, [1 / (rowCount - 1)]), rows: columnCount, cols: columnCount };
}

function readFactor(input: Data, parameter: string, expectedSize?: number): Matrix {
  const table = readSquareTable(input, parameter, expectedSize);
  const size = table.rowCount;
  const { factor, skippedColumns } =
    factorSymmetricTable(table) ?? factorCholesky(copySymmetricMatrix(table, parameter).data, size);
  const [column] = skippedColumns;
  if (column === undefined) return { data: factor, rows: size, cols: size };
  throw createInvalidValueError(parameter, "a positive definite matrix", input, {
    code: "SINGULAR_COVARIANCE",
    receivedText: `one with no positive pivot in column ${column}`,
    hint: "Remove that column, or add a small value to the diagonal.",
    column,
  });
}

/** Returns the lower-triangular L with A = L·Lᵀ, for a symmetric positive definite A. */
export function cholesky(A: Data, options?: LinalgOptions): Matrix {
  return runWithOptions(options, "cholesky", () => readFactor(A, "A"));
}

function checkFactor({ data, cols: size }: Matrix): void {
  for (let row = 0; row < size; row++) {
    for (let column = row; column < size; column++) {
      const value = data[row * size + column];
      if ((value === 0) === column > row) continue;
      const code = column > row ? "SHAPE_MISMATCH" : "SINGULAR_COVARIANCE";
      const options = {
        code,
        location: ` at row ${row}, column ${column}`,
        hint: "Pass a lower-triangular factor from cholesky.",
        row,
        column,
      } as const;
      throw createInvalidValueError("L", column > row ? 0 : "a nonzero diagonal", value, options);
    }
  }
}

/** Returns X with L·Lᵀ·X = B, for L from `cholesky`. Each column of B is a right-hand side; a list of numbers is one column. */
export function choleskySolve(L: Data, B: Data | Numbers, options?: LinalgOptions): Matrix {
  const factor = copyMatrix(readSquareTable(L, "L"));
  const isColumn = isList(B) && typeof B[0] === "number";
  const { data, rows, cols } = readMatrix(isColumn ? Array.from(B as Numbers, (value) => [value]) : B, "B");
  if (rows !== factor.rows)
    throw createInvalidValueError("B", `${factor.rows} rows, as in L`, rows, { code: "SHAPE_MISMATCH" });
  checkFactor(factor);
  const columns = transposeMatrix(data, rows, cols);
  const solution = transposeMatrix(
    runWithOptions(options, "choleskySolve", () => solveCholesky(factor.data, rows, columns)),
    cols,
    rows,
  );
  if (!isAllFinite(solution))
    throw new DiscriminantError("OUT_OF_RANGE", "The solution overflows float64. Rescale B.", { parameter: "B" });
  return { data: solution, rows, cols };
}

/** Solves A·v = λ·B·v with VᵀBV = I, for a symmetric A and a positive definite B, which defaults to the identity. */
export function eigh(A: Data, B?: Data, options?: LinalgOptions): Eigendecomposition {
  const { data, cols: size } = readSymmetricMatrix(A, "A");
  const { values, vectors } = runWithOptions(options, "eigh", () =>
    solveEigenproblem(data, size, B === undefined ? undefined : readFactor(B, "B", size).data),
  );
  return { values, vectors: { data: transposeMatrix(vectors, size, size), rows: size, cols: size } };
}
