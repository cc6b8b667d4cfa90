// Each test runs the build in a separate process, so that its peak memory is independent of other tests.
import { expect, test } from "vitest";
import { runInSubprocess } from "../support/subprocess.ts";

/** Source of a function that returns a flat table of uniform noise, with an offset in one column per class. */
const CREATE_TABLE_SOURCE = `
  function createTable(rows, cols, classCount) {
    const [data, y] = [new Float64Array(rows * cols), new Int32Array(rows)];
    let state = 1;
    for (let i = 0; i < data.length; i++) data[i] = (state = (Math.imul(state, 1664525) + 1013904223) | 0) / 2 ** 32;
    for (let i = 0; i < rows; i++) data[i * cols + ((y[i] = i % classCount) % cols)] += 3;
    return [{ data, rows, cols }, y];
  }`;

test.each([
  ["LDA", 1_000_000, 64],
  ["QDA", 4_000_000, 16],
])(
  "fitting and scoring %s on %i × %i (512 MB) adds under 32 MB beyond the output",
  (estimatorName, rowCount, columnCount) => {
    const { addedMegabytes, isCorrect } = runInSubprocess(`${CREATE_TABLE_SOURCE}
    const [X, y] = createTable(${rowCount}, ${columnCount}, 3);
    const [indices, proba] = [new Int32Array(X.rows).fill(-1), new Float64Array(X.rows * 3).fill(-1)];
    const initialMegabytes = getPeakMegabytes();
    const model = library.${estimatorName}.fit(X, y);
    model.predictIndex(X, indices);
    model.predictProba(X, proba);
    const addedMegabytes = getPeakMegabytes() - initialMegabytes;
    return { addedMegabytes, isCorrect: y.every((k, i) => indices[i] === k && proba[3 * i + k] > 0.5) };`);
    expect(isCorrect).toBe(true);
    expect(addedMegabytes).toBeLessThan(32);
  },
);

test("tuning on a table of 512 MB adds under 32 MB too", () => {
  const { addedMegabytes, warnings } = runInSubprocess(`${CREATE_TABLE_SOURCE}
    const [X, y] = createTable(4_000_000, 16, 3);
    for (let i = 0; i < X.rows; i += 3) X.data[i * 16 + 15] = 0;
    const initialMegabytes = getPeakMegabytes();
    const { warnings } = library.QDA.fit(X, y);
    return { addedMegabytes: getPeakMegabytes() - initialMegabytes, warnings: warnings.map(({ code }) => code) };`);
  expect(warnings).toEqual(["AUTO_SHRINKAGE"]);
  expect(addedMegabytes).toBeLessThan(32);
});

test.each([
  ["LDA", 100, 60_000, 4],
  ["QDA", 100, 60_000, 4],
  ["Fisher", 100, 60_000, 4],
  ["LDA", 45_000, 120, 15_000],
  ["Fisher", 45_000, 120, 15_000],
])(
  "%s fits %i × %i with %i classes in under 500 MB for the whole process",
  (estimatorName, rowCount, columnCount, classCount) => {
    const { peakMemory, outputColumnCount } = runInSubprocess(`${CREATE_TABLE_SOURCE}
    const [X, y] = createTable(${rowCount}, ${columnCount}, ${classCount});
    const model = library.${estimatorName}.fit(X, y);
    const queries = { ...X, rows: 2, data: X.data.subarray(0, 2 * X.cols) };
    return { outputColumnCount: (model.predictProba?.(queries) ?? model.transform(queries)).cols, peakMemory: getPeakMegabytes() };`);
    expect(outputColumnCount).toBe(estimatorName === "Fisher" ? Math.min(columnCount, classCount - 1) : classCount);
    expect(peakMemory).toBeLessThan(500);
  },
);

test("fitting and scoring 10,000 models does not leak memory", () => {
  const growthMegabytes = runInSubprocess(
    `${CREATE_TABLE_SOURCE}
    const [X, y] = createTable(90, 40, 2);
    function measureMemoryAfterFits(modelCount) {
      for (let i = 0; i < modelCount; i++) library.QDA.fit(X, y, { shrinkage: 0.5 }).predictOne(X.data.subarray(0, 40));
      gc();
      gc();
      const { external, heapUsed } = process.memoryUsage();
      return (external + heapUsed) / 2 ** 20;
    }
    const baselineMegabytes = measureMemoryAfterFits(5000);
    return measureMemoryAfterFits(5000) - baselineMegabytes;`,
    ["--expose-gc"],
  );
  expect(growthMegabytes).toBeLessThan(16);
});

test.each([
  ["LDA", 40_000, 30_000, 2],
  ["QDA", 6000, 2000, 1000],
  ["LDA", 20_000, 2_000_000, 2],
])(
  "%s on %i × %i with %i classes is TOO_LARGE before any allocation",
  (estimatorName, rowCount, columnCount, classCount) => {
    // Every row is the same array, so the table uses negligible memory.
    const { error, addedMegabytes } = runInSubprocess(
      `const X = Array(${rowCount}).fill(Float32Array.from({ length: ${columnCount} }, Math.random));
    const y = X.map((_, i) => i % ${classCount});
    const initialMegabytes = getPeakMegabytes();
    return { error: captureError(() => library.${estimatorName}.fit(X, y, { shrinkage: 0.5, ${estimatorName === "QDA" ? "pooling: 0.5" : ""} })), addedMegabytes: getPeakMegabytes() - initialMegabytes };`,
      ["--max-old-space-size=128", "--wasm-max-mem-pages=2048"],
    );
    expect(error).toMatchObject({ name: "DiscriminantError", code: "TOO_LARGE" });
    expect(addedMegabytes).toBeLessThan(32);
  },
);

test("a failed memory allocation throws TOO_LARGE, and later calls succeed", () => {
  const { error, accuracy } = runInSubprocess(
    `${CREATE_TABLE_SOURCE}
    const smallTable = createTable(60, 4, 2);
    const model = library.LDA.fit(...smallTable);
    const error = captureError(() => library.LDA.fit(...createTable(3100, 3000, 2), { shrinkage: 0.5 }));
    return { error, accuracy: [model.score(...smallTable), library.QDA.fit(...smallTable).score(...smallTable)] };`,
    ["--wasm-max-mem-pages=1024"],
  );
  expect(error).toMatchObject({ name: "DiscriminantError", code: "TOO_LARGE" });
  expect(accuracy).toEqual([1, 1]);
});

test("without WebAssembly the package loads, and fit throws WASM_UNAVAILABLE", () => {
  const error = runInSubprocess("return captureError(() => library.LDA.fit([[0], [1], [4], [5]], [0, 0, 1, 1]));", [
    "--jitless",
  ]);
  expect(error).toMatchObject({ name: "DiscriminantError", code: "WASM_UNAVAILABLE" });
});
