// The jobs of `discriminant/linalg`. Runs in Node and in browsers.
import type { Library } from "../checkout.ts";
import { createShape, type FlatMatrix, generateDataset, sliceRows } from "../data.ts";
import { type Contender, createSyncContender } from "../measure.ts";

type Linalg = Library["linalg"];

/** A kernel with its input. */
export interface KernelTask {
  /** The input matrices, in argument order. */
  operands: FlatMatrix[];
  flopCount: number;
  createContender(linalg: Linalg): Contender;
}

/** Returns two well-conditioned positive definite matrices of `size` × `size`. */
function generatePositiveDefinitePair({ covariance }: Linalg, size: number): [FlatMatrix, FlatMatrix] {
  const { X } = generateDataset(createShape(8 * size, size, 2));
  return [covariance(sliceRows(X, 0, 4 * size)), covariance(sliceRows(X, 4 * size, 8 * size))];
}

const getData = ({ data }: FlatMatrix): Float64Array => data;

/**
 * The factory of each kernel's task, keyed by its title. `linalg` only generates the operands, which every contender
 * then shares. Only the covariance takes a row count.
 */
export const KERNEL_TASK_FACTORIES = {
  Covariance(_linalg: Linalg, columnCount: number, rowCount: number): KernelTask {
    const { X } = generateDataset(createShape(rowCount, columnCount, 2));
    return {
      operands: [X],
      flopCount: rowCount * columnCount * (columnCount + 1),
      createContender: ({ covariance }) => createSyncContender(() => covariance(X), getData),
    };
  },
  Cholesky(linalg: Linalg, size: number): KernelTask {
    const [A] = generatePositiveDefinitePair(linalg, size);
    return {
      operands: [A],
      flopCount: size ** 3 / 3,
      createContender: ({ cholesky }) => createSyncContender(() => cholesky(A), getData),
    };
  },
  "Cholesky solve"(linalg: Linalg, size: number): KernelTask {
    const [A, B] = generatePositiveDefinitePair(linalg, size);
    const factor = linalg.cholesky(A);
    return {
      operands: [A, B],
      flopCount: 2 * size ** 3,
      createContender: ({ choleskySolve }) => createSyncContender(() => choleskySolve(factor, B), getData),
    };
  },
  "Generalized eigen"(linalg: Linalg, size: number): KernelTask {
    const [A, B] = generatePositiveDefinitePair(linalg, size);
    return {
      operands: [A, B],
      // An iterative algorithm has no fixed operation count. This nominal one applies to every contender.
      flopCount: 14 * size ** 3,
      createContender: ({ eigh }) =>
        createSyncContender(
          () => eigh(A, B),
          ({ values }) => values,
        ),
    };
  },
};

export type KernelName = keyof typeof KERNEL_TASK_FACTORIES;
