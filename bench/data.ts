// Seeded synthetic datasets. The browser workbench uses this file too, so it imports nothing.

/** The n, p and K of a dataset. */
export interface Shape {
  rowCount: number;
  columnCount: number;
  classCount: number;
}

/** A row-major matrix, with the field names of the library's API. */
export interface FlatMatrix<Data extends Float64Array | Float32Array | Uint8Array = Float64Array> {
  data: Data;
  rows: number;
  cols: number;
}

/** A feature matrix with labels in [0, classCount). */
export interface Dataset {
  X: FlatMatrix;
  y: Int32Array;
  classCount: number;
}

/** "interleaved": equal class sizes, shuffled. "sorted": equal class sizes, by label. "unbalanced": 90% class 0. */
export type Layout = "interleaved" | "sorted" | "unbalanced";

/** Creates a `Shape` from positional arguments. */
export function createShape(rowCount: number, columnCount: number, classCount: number): Shape {
  return { rowCount, columnCount, classCount };
}

/** Formats a shape as in "100,000 × 64, 10". */
export function formatShape({ rowCount, columnCount, classCount }: Shape): string {
  return `${rowCount.toLocaleString("en")} × ${columnCount.toLocaleString("en")}, ${classCount.toLocaleString("en")}`;
}

/** A xorshift generator, fast enough to fill 47 million elements in under a second. */
class RandomGenerator {
  private readonly state: Int32Array = Int32Array.of(0x2545f491);

  /** Returns a uniform value in (−1, 1). */
  sampleUniform(): number {
    let x = this.state[0];
    x ^= x << 13;
    x ^= x >>> 17;
    return (this.state[0] = x ^ (x << 5)) / 2 ** 31;
  }

  /** Returns an approximately normal value with mean 0 and variance 1. */
  sampleNormal(): number {
    return this.sampleUniform() + this.sampleUniform() + this.sampleUniform();
  }
}

function generateLabels({ rowCount, classCount }: Shape, layout: Layout, random: RandomGenerator): Int32Array {
  const y = new Int32Array(rowCount);
  const minorityRowCount = Math.ceil(rowCount / 10);
  for (let i = 0; i < rowCount; i++) {
    if (layout !== "unbalanced") y[i] = Math.floor((i * classCount) / rowCount);
    else if (i < minorityRowCount) y[i] = 1 + (i % (classCount - 1));
  }
  for (let i = rowCount - 1; i > 0 && layout !== "sorted"; i--) {
    const swapIndex = Math.floor(Math.abs(random.sampleUniform()) * i);
    [y[i], y[swapIndex]] = [y[swapIndex], y[i]];
  }
  return y;
}

/**
 * Generates overlapping classes with correlated columns, deterministically. Class means are about four standard
 * deviations apart for every shape, so that a fast path for well-separated rows cannot bias a timing.
 */
export function generateDataset(shape: Shape, layout: Layout = "interleaved"): Dataset {
  const { rowCount, columnCount, classCount } = shape;
  const random = new RandomGenerator();
  const y = generateLabels(shape, layout, random);
  const means = new Float64Array(classCount * columnCount).map(
    () => (random.sampleNormal() * 4) / Math.sqrt(2 * columnCount),
  );
  const scales = new Float64Array(classCount).map(() => 1 + random.sampleUniform() / Math.sqrt(8 * columnCount));
  const data = new Float64Array(rowCount * columnCount);
  for (let i = 0; i < rowCount; i++) {
    const meanOffset = y[i] * columnCount;
    const scale = scales[y[i]];
    let value = 0;
    for (let j = 0; j < columnCount; j++) {
      value = 0.5 * value + means[meanOffset + j] + scale * random.sampleNormal();
      data[i * columnCount + j] = value + (j & 3);
    }
  }
  return { X: { data, rows: rowCount, cols: columnCount }, y, classCount };
}

/** Returns a view of the rows in [startRow, min(endRow, X.rows)). */
export function sliceRows<Data extends Float64Array | Float32Array | Uint8Array>(
  X: FlatMatrix<Data>,
  startRow: number,
  endRow: number,
): FlatMatrix<Data> {
  const clampedEndRow = Math.min(endRow, X.rows);
  const data = X.data.subarray(startRow * X.cols, clampedEndRow * X.cols) as Data;
  return { data, rows: clampedEndRow - startRow, cols: X.cols };
}

/** Returns one typed-array view per row. */
export function createRowViews<Data extends Float64Array | Float32Array | Uint8Array>(X: FlatMatrix<Data>): Data[] {
  return Array.from({ length: X.rows }, (_, i) => sliceRows(X, i, i + 1).data);
}

/** Returns a float32 copy of `X`. */
export function convertToFloat32(X: FlatMatrix): FlatMatrix<Float32Array> {
  return { ...X, data: new Float32Array(X.data) };
}

/** Returns the dataset scaled and rounded to integers in [0, 255], still as float64. */
export function quantizeDataset(dataset: Dataset): Dataset {
  const data = dataset.X.data.map((value) => Math.min(255, Math.max(0, Math.round(100 + 16 * value))));
  return { ...dataset, X: { ...dataset.X, data } };
}
