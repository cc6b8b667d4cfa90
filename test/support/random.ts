/** Seeded pseudorandom numbers and tables. A seed produces the same values on every run. */

export interface Random {
  /** Uniform in (0, 1). */
  nextUniform(): number;
  /** Standard normal. */
  nextNormal(): number;
  /** An integer in [0, bound). */
  nextInteger(bound: number): number;
  /** The integers below `length` in a random order. */
  nextPermutation(length: number): number[];
  /** `rowCount` arrays of `columnCount` standard normal values. */
  nextNormalRows(rowCount: number, columnCount: number): number[][];
}

/** Returns a generator that applies the MurmurHash3 finalizer to a Weyl sequence. */
export function createRandom(seed: number): Random {
  let state = Math.imul(seed + 1, 0x2c1b3c6d);
  function nextUniform() {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (((bits ^ (bits >>> 16)) >>> 0) + 0.5) / 2 ** 32;
  }
  const nextNormal = () => Math.sqrt(-2 * Math.log(nextUniform())) * Math.cos(2 * Math.PI * nextUniform());
  const nextInteger = (bound: number) => Math.floor(nextUniform() * bound);
  function nextPermutation(length: number) {
    const order = Array.from({ length }, (_, i) => i);
    for (let i = length - 1; i > 0; i--) {
      const j = nextInteger(i + 1);
      [order[i], order[j]] = [order[j], order[i]];
    }
    return order;
  }
  const nextNormalRows = (rowCount: number, columnCount: number) =>
    Array.from({ length: rowCount }, () => Array.from({ length: columnCount }, nextNormal));
  return { nextUniform, nextNormal, nextInteger, nextPermutation, nextNormalRows };
}

export interface TableShape {
  rowCount: number;
  columnCount: number;
  classCount: number;
  seed?: number;
  /** The standard deviation of each class mean's coordinates; the noise is about 1. Default 1. */
  separation?: number;
  /** The number of held-out rows in `queries`, drawn from the same classes. Default 10. */
  queryCount?: number;
}

export interface RandomTable {
  X: number[][];
  /** Row i is in class i mod K. */
  y: number[];
  queries: number[][];
  queryLabels: number[];
}

/** Samples Gaussian classes that differ in mean and covariance. Adjacent columns are correlated. */
export function createRandomTable({
  rowCount,
  columnCount,
  classCount,
  seed = 1,
  separation = 1,
  queryCount = 10,
}: TableShape): RandomTable {
  const random = createRandom(seed);
  const means = random.nextNormalRows(classCount, columnCount);
  const standardDeviations = means.map((mean) => mean.map(() => 0.7 + 0.6 * random.nextUniform()));
  function sampleRow(k: number) {
    let noise = random.nextNormal();
    return means[k].map((mean, j) => {
      noise = 0.6 * noise + 0.8 * random.nextNormal();
      return separation * mean + standardDeviations[k][j] * noise;
    });
  }
  const createLabels = (length: number) => Array.from({ length }, (_, i) => i % classCount);
  const [y, queryLabels] = [createLabels(rowCount), createLabels(queryCount)];
  return { X: y.map(sampleRow), y, queries: queryLabels.map(sampleRow), queryLabels };
}
