// Compatibility with files from earlier releases, and with the format specification in docs/model-format.md.
import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ClassStats, LDA, loadModel, QDA } from "../../src/index.ts";
import { Model } from "../../src/model/model.ts";
import {
  computeDotProduct,
  createDiagonalMatrix,
  computeSum,
  createSquareMatrix,
  multiplyMatrices,
  transposeMatrix,
} from "../support/algebra.ts";
import { CLASSIFIER_CONFIGURATIONS } from "../support/configurations.ts";
import { expectClose } from "../support/expect.ts";
import { getFixtureUrl, loadFixture, loadTable } from "../support/fixtures.ts";
import { fitReferenceClassifier } from "../support/reference.ts";
import { toRowArrays, type Rows } from "../support/tables.ts";
import { STATS_CASES } from "./stats-cases.ts";

const FIXTURES = [
  { version: 1, tolerance: 1e-12 },
  { version: 2, tolerance: 1e-9 },
].flatMap((format) => readdirSync(getFixtureUrl(`models/v${format.version}`)).map((file) => ({ ...format, file })));

describe.each(FIXTURES)("version $version: $file", ({ version, tolerance, file }) => {
  const text = readFileSync(getFixtureUrl(`models/v${version}/${file}`), "utf8");
  const stored = JSON.parse(text);

  test("reproduces the outputs recorded with the file", () => {
    const { queries, decide, ...expectedOutputs } = loadFixture(`models/v${version}`)[file.replace(".json", "")];
    const model: any = loadModel(text);
    if (decide) expect(model.decide(queries)).toEqual(decide);
    expect(expectedOutputs).not.toEqual({});
    for (const [method, expected] of Object.entries<Rows>(expectedOutputs))
      expectClose(model[method](queries), expected, tolerance, method);
  });

  if (version > 1 || stored.covariance.form !== "wide") {
    test("serializes to the same JSON", () => {
      expect(stored.version).toBe(version);
      expect(loadModel(text).toJSON()).toEqual(stored);
      expect(loadModel(loadModel(text).toBytes()).toJSON()).toEqual(stored);
    });
    return;
  }

  test("keeps the stored basis in memory, so that scores have the bits of the release that wrote it", () => {
    const { covariances } = Model.getParameters(loadModel(text)).gaussians;
    expect(covariances).toMatchObject({ basis: Float64Array.from(stored.covariance.basis.flat()) });
  });

  test("serializes to the same Gaussians, without the training residuals", () => {
    const saved: any = loadModel(text).toJSON();
    expect(saved).toEqual({ ...stored, covariance: saved.covariance, checksum: saved.checksum });
    expectClose(decodeCovariances(saved.covariance), decodeCovariances(stored.covariance), 1e-12);
    expect(loadModel(saved).toJSON()).toEqual(saved);
    // Each class's residuals sum to zero, which a canonical basis does not show: it has one row less per class.
    expect(saved.covariance.basis).toHaveLength(stored.covariance.basis.length - stored.classes.length);
    for (const row of saved.covariance.basis) {
      for (const residual of stored.covariance.basis) {
        const cosine = computeDotProduct(row, residual) / (Math.hypot(...row) * Math.hypot(...residual));
        expect(Math.abs(cosine)).toBeLessThan(1 - 1e-6);
      }
    }
  });
});

test.each(readdirSync(getFixtureUrl("models/binary")))(
  "%s holds its JSON fixture, and is written unchanged",
  (file) => {
    const bytes = new Uint8Array(readFileSync(getFixtureUrl(`models/binary/${file}`)));
    const model = loadModel(bytes);
    expect(model.toJSON()).toEqual(loadFixture(`models/${file.replace("-", "/").replace(".bin", "")}`));
    expect(model.toBytes()).toEqual(bytes);
  },
);

test.each([
  ...["temperature", "classOffsets", "impute", "unknownLevels", "abstain.invalidRows", "redundant", "powerTransform"],
  ...["cellFormat.missing", "cellFormat.notMissing", "cellFormat.decimal", "counts", "degreesOfFreedom", "precision"],
  ...["covariance.subspace", "covariance.weights", "covariance.canonical"],
])("a version 2 fixture has the key %s", (path) => {
  const models = readdirSync(getFixtureUrl("models/v2")).map((file) =>
    loadFixture(`models/v2/${file.replace(".json", "")}`),
  );
  expect(models.some((model) => path.split(".").reduce((parent, key) => parent?.[key], model))).toBe(true);
});

describe.each(STATS_CASES)("stored statistics: $name", ({ name, version, weights, extremeRow, pooled }) => {
  const stored = loadFixture(`stats/${name}`);

  test("serialize to the same JSON", () => {
    expect(stored).toMatchObject({ version, pooled });
    expect(ClassStats.fromJSON(stored).toJSON()).toEqual(stored);
  });

  test("have the moments of their rows", () => {
    const { X, y } = loadTable("iris");
    const stats = ClassStats.fromJSON(stored);
    if (extremeRow) stats.remove([extremeRow.values], [extremeRow.label], { weights: [extremeRow.weight] });
    const scatters = stats.classes.map((label, k) => {
      const classWeights = weights.map((weight, i) => (y[i] === label ? weight : 0));
      const mean = transposeMatrix(X).map(
        (column) => computeDotProduct(column, classWeights) / computeSum(classWeights),
      );
      expectClose([stats.counts[k], toRowArrays(stats.means)[k]], [computeSum(classWeights), mean], 1e-12);
      return createSquareMatrix(mean.length, (a, b) =>
        computeDotProduct(
          X.map((row) => (row[a] - mean[a]) * (row[b] - mean[b])),
          classWeights,
        ),
      );
    });
    expect(stats.classes).toEqual([...new Set(y.filter((_, i) => weights[i] > 0))]);
    if (stats.classes.length === 0) return;
    const total = createSquareMatrix(X[0].length, (a, b) => computeSum(scatters.map((scatter) => scatter[a][b])));
    expectClose(stats.scatter(), total, 1e-12);
    if (!pooled)
      expectClose(
        stats.classes.map((label) => stats.scatter(label)),
        scatters,
        1e-12,
      );
  });
});

test("a stored binary file loads from any kind of bytes, does not alias them, and is written unchanged", () => {
  const file = new Uint8Array(readFileSync(getFixtureUrl("models/lda-compact.bin")));
  const shared = new Uint8Array(new SharedArrayBuffer(file.length));
  shared.set(file);
  for (const bytes of [file.slice(), Uint8Array.of(0, ...file).subarray(1), shared]) {
    const model = loadModel(bytes);
    bytes.fill(0);
    expect(model.toJSON()).toEqual(loadFixture("models/v2/lda-compact"));
  }
  expect(loadModel(file.buffer).toBytes()).toEqual(file);
});

test("the binary form keeps negative zero, and text that resembles its own notation", () => {
  const classes = ["-0", "0"];
  const model = LDA.fromParameters({ classes, means: [[-0], [1]], covariance: [[2]], features: ["#=-0"] }).with({
    categories: { "#": classes },
    classOffsets: [-0, 0.5],
  });
  const loaded = loadModel(model.toBytes());
  expect(JSON.stringify(loaded)).toBe(JSON.stringify(model));
  expect(loaded.means.data[0]).toBe(-0);
});

test("version 2 statistics serialize to the same JSON, and keep their extreme row apart", () => {
  const stored = loadFixture("stats/v2");
  const stats = ClassStats.fromJSON(stored);
  expect(stored.version).toBe(2);
  expect(stats.toJSON()).toEqual(stored);
  expect(stats.counts).toEqual([51, 50, 50]);
  stats.remove([[5, 99999999, 1.5, 0.25]], ["setosa"]);
  const { X, y } = loadTable("iris");
  expectClose(QDA.fromStats(stats).predictLogProba(X), fitReferenceClassifier("QDA", X, y).predictLogProba(X));
  expect(stats.toJSON().version).toBe(1);
});

test("a model is version 2 only while it has a key that version 1 lacks", () => {
  const { X, y } = loadTable("iris");
  const model = QDA.fit(X, y);
  const calibrated = model.with({ temperature: 2, classOffsets: [0, 1, 2] });
  const variants = [
    model,
    calibrated.with({ temperature: 1 }),
    calibrated.with({ classOffsets: null }),
    calibrated.with({ temperature: 1, classOffsets: null }),
  ];
  expect(variants.map((variant) => variant.toJSON().version)).toEqual([1, 2, 2, 1]);
});

function decodeCovariances({ form, factors, variances, scale, basis, parts }: any): Rows[] {
  if (form === "diagonal") return variances.map(createDiagonalMatrix);
  if (form === "dense") {
    const squareFactors = factors.map((rows: Rows) => createSquareMatrix(rows.length, (i, j) => rows[i][j] ?? 0));
    return squareFactors.map((L: Rows) => multiplyMatrices(L, transposeMatrix(L)));
  }
  return parts.map(({ ridge, start, roots }: any) => {
    const RZ = multiplyMatrices(createDiagonalMatrix(roots), basis.slice(start, start + roots.length));
    const scatter = multiplyMatrices(transposeMatrix(RZ), RZ);
    return createSquareMatrix(scale.length, (i, j) => (scatter[i][j] + (i === j ? ridge : 0)) / (scale[i] * scale[j]));
  });
}

test.each(CLASSIFIER_CONFIGURATIONS)(
  "an independent decoder recovers the Gaussians of a $name",
  ({ estimatorName, fit, table, options }) => {
    const { means, priors, covariance } = fit().toJSON();
    const reference = fitReferenceClassifier(estimatorName, table.X, table.y, options);
    expectClose(
      [means, priors, decodeCovariances(covariance)],
      [reference.means, reference.priors, reference.covariances],
    );
  },
);
