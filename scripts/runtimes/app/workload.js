// The workload of every runtime. The datasets come from an integer generator, so they are identical everywhere.

const DOUBLE = { precision: "double" };

function generateDataset(rowCount, columnCount, classCount) {
  let state = rowCount;
  const sampleUniform = () => (state = (Math.imul(state, 1664525) + 1013904223) | 0) / 2 ** 31;
  const y = Array.from({ length: rowCount }, (_, i) => i % classCount);
  const data = new Float64Array(rowCount * columnCount);
  for (let i = 0; i < data.length; i++) {
    const k = y[Math.floor(i / columnCount)];
    data[i] =
      (((i % columnCount) * (k + 1)) % 7) / 9 +
      (1 + k / 8) * sampleUniform() +
      sampleUniform() +
      (i % columnCount ? data[i - 1] / 3 : 0);
  }
  return { X: { data, rows: rowCount, cols: columnCount }, y };
}

async function hashResults(results) {
  const parts = results.map((result) => result.data ?? JSON.stringify(result));
  const digest = await crypto.subtle.digest("SHA-256", await new Blob(parts).arrayBuffer());
  return new Uint8Array(digest, 0, 8).toHex();
}

function fitAndScore({ LDA, QDA, Fisher, loadModel, crossValidate }) {
  return [generateDataset(700, 13, 7), generateDataset(30, 70, 3)].flatMap(({ X, y }) => {
    const withMissingValues = { ...X, data: X.data.map((value, i) => (i % 29 === 0 ? NaN : value)) };
    const classifiers = [
      LDA.fit(X, y, DOUBLE),
      QDA.fit(X, y, DOUBLE),
      QDA.fit(X, y, { ...DOUBLE, diagonal: true, shrinkage: "oas" }),
    ];
    const floats = { ...X, data: Float32Array.from(X.data) };
    const expected = classifiers[1].predictProba(floats).data;
    const autoPosteriors = classifiers[1].with({ precision: "auto" }).predictProba(floats).data;
    if (!autoPosteriors.every((value, i) => Math.abs(value - expected[i]) <= 1e-4))
      throw new Error("Inaccurate posteriors.");
    return [
      Fisher.fit(X, y, DOUBLE).transform(X),
      crossValidate(LDA, X, y, { ...DOUBLE, folds: 3 }).proba,
      ...classifiers.flatMap((model) => [
        model,
        model.predict(X),
        model.predictProba(X),
        model.predictLogProba(X),
        model.explain(X.data.subarray(0, X.cols)),
        loadModel(JSON.stringify(model)).with({ missing: "marginalize" }).logDensity(withMissingValues),
      ]),
    ];
  });
}

async function fitAndScoreOnPool({ QDA }, { Pool }) {
  const { X, y } = generateDataset(150_000, 16, 3);
  const pool = new Pool({ workers: 2 });
  try {
    const model = await pool.fit(QDA, X, y, DOUBLE);
    return [model, await pool.predictProba(model, X)];
  } finally {
    pool.close();
  }
}

/** Returns the hash of the job's results, or the error code if it throws. */
async function runAndHash(job) {
  try {
    return await hashResults(await job());
  } catch (error) {
    return error.name === "DiscriminantError" ? error.code : String(error);
  }
}

export async function runWorkload(main, parallel) {
  return {
    singleThread: await runAndHash(() => fitAndScore(main)),
    pool: await runAndHash(() => fitAndScoreOnPool(main, parallel)),
  };
}
