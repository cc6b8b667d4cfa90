/** Seeded tables that stress float32 arithmetic, and comparisons of their results. */
import { createRange } from "../support/algebra.ts";
import { createRandomTable, type TableShape } from "../support/random.ts";
import { toFlatTable, type FlatTable, type Rows } from "../support/tables.ts";

/** The documented bound on the error of a posterior. */
export const MAX_POSTERIOR_ERROR = 1e-4;

export type FloatType = Float32ArrayConstructor | Float16ArrayConstructor;
type Transform = (value: number, j: number, row: number[], isFloat16: boolean) => number;

/** Float16 has about 3 digits and a range of 6e-5 to 65504, so its transforms are milder. */
export const TRANSFORMS = {
  "well-conditioned": (value) => value,
  "ill-conditioned": (value, j, row, isFloat16) => row[0] + (j ? (isFloat16 ? 1e-2 : 1e-3) * value : 0),
  "moderately correlated": (value, j, row) => row[0] + (j ? 0.2 * value : 0),
  // Near the shifts at which posteriors and labels start to center the rows.
  "shifted by 3": (value) => value + 3,
  "shifted by 300": (value, _, __, isFloat16) => value + (isFloat16 ? 30 : 300),
  shifted: (value, j, _, isFloat16) => value + (j % 2 ? 1 : -1) * (isFloat16 ? 100 : 1e5),
  "scaled by 1e-30 to 1e30": (value, j, _, isFloat16) => value * 10 ** ((((j * 3) % 7) - 3) * (isFloat16 ? 1 : 10)),
  "scaled by 1e-12 to 1e12": (value, j, _, isFloat16) => value * 10 ** ((((j * 3) % 7) - 3) * (isFloat16 ? 0.5 : 4)),
  "scaled by 1e-21": (value, _, __, isFloat16) => value * (isFloat16 ? 1e-5 : 1e-21),
  "scaled by 1e18": (value, _, __, isFloat16) => value * (isFloat16 ? 1e3 : 1e18),
  "constant columns": (value, j) => (j % 7 === 2 ? 0.1 : value),
  "dependent columns": (value, j, row) => (j === 3 ? row[0] : j === 5 ? row[1] + row[2] : value),
  "two-valued": (value) => (value > 0 ? 0.7 : 0.1),
} satisfies Record<string, Transform>;

export type TransformName = keyof typeof TRANSFORMS;
export const TRANSFORM_NAMES = Object.keys(TRANSFORMS) as TransformName[];

/** Returns a table whose classes overlap, so that few posteriors are 0 or 1. */
export function createTransformedTable(shape: TableShape, transformName: TransformName, type: FloatType) {
  const table = createRandomTable({ separation: 1.5 / Math.sqrt(shape.columnCount), queryCount: 40, ...shape });
  const transform: Transform = TRANSFORMS[transformName];
  const [X, queries] = [table.X, table.queries].map((rows) =>
    rows.map((row) => row.map((value, j) => transform(value, j, row, type === Float16Array))),
  );
  return { X: convertRows(X, type), y: table.y, queries };
}

export function convertRows(rows: Rows, type: FloatType) {
  const table = toFlatTable(rows);
  return { ...table, data: new type(table.data) };
}

export function widenTable(table: { data: ArrayLike<number>; rows: number; cols: number }): FlatTable {
  return { ...table, data: Float64Array.from(table.data) };
}

const interpolateRows = (a: number[], b: number[], fraction: number) =>
  a.map((value, j) => value + fraction * (b[j] - value));

/** Returns the midpoints of bisections between consecutive rows with different labels, which converge on a boundary. */
export function createBoundaryRows(
  model: { predictOne(row: number[]): unknown },
  rows: Rows,
  maxPairCount: number,
): Rows {
  const labels = rows.map((row) => model.predictOne(row));
  const indices = createRange(rows.length - 1).filter((i) => labels[i] !== labels[i + 1]);
  return indices.slice(0, maxPairCount).flatMap((i) => {
    let [a, b] = [rows[i], rows[i + 1]];
    return createRange(24).map(() => {
      const midpoint = interpolateRows(a, b, 0.5);
      if (model.predictOne(midpoint) === labels[i]) a = midpoint;
      else b = midpoint;
      return midpoint;
    });
  });
}

/** Returns rows that are `factor` times as far from the first row, limited to the range of `type`. */
export function createDistantRows(rows: Rows, factor: number, type: FloatType): Rows {
  const limit = type === Float16Array ? 65504 : 3e38;
  return rows
    .slice(1)
    .map((row) => interpolateRows(rows[0], row, factor).map((value) => Math.max(-limit, Math.min(limit, value))));
}

/** Returns the largest absolute difference, or NaN if an element is NaN. */
export function computeMaxDifference(actual: FlatTable, expected: FlatTable): number {
  return actual.data.reduce((maximum, value, i) => Math.max(maximum, Math.abs(value - expected.data[i])), 0);
}
