// fromStats tunes on rows that it simulates from the moments.
import { describe, expect, test } from "vitest";
import { ClassStats, LDA, QDA } from "../../src/index.ts";
import { createRange } from "../support/algebra.ts";
import { expectClose, expectWarning } from "../support/expect.ts";
import { createRandom } from "../support/random.ts";
import { computeClassMoments } from "../support/reference.ts";
import {
  computeMean,
  computeMetrics,
  createSphericalGenerator,
  sampleClasses,
  type RowGenerator,
  type Sample,
} from "../support/samples.ts";

/** Three strong factors hide a small difference of means, which heavy shrinkage loses. The Bayes accuracy is over 97%. */
function createFactorGenerator(columnCount: number): RowGenerator {
  const loadings = createRandom(7).nextNormalRows(columnCount, 3);
  return (k, random) => {
    const [factors] = random.nextNormalRows(1, 3);
    return loadings.map(
      (row, j) =>
        10 * (row[0] * factors[0] + row[1] * factors[1] + row[2] * factors[2]) +
        (k * (j % 2 ? 4.5 : -4.5)) / Math.sqrt(columnCount) +
        random.nextNormal(),
    );
  };
}

const createStats = ({ X, y }: Sample, pooled = false) => new ClassStats<number>({ pooled }).add(X, y);

describe.each([
  { name: "thin", columnCount: 30, classSize: 25 },
  { name: "wide", columnCount: 80, classSize: 20 },
])("a $name, correlated table", ({ columnCount, classSize }) => {
  const generateRow = createFactorGenerator(columnCount);
  const samples = createRange(3).map((seed) => sampleClasses([classSize, classSize], generateRow, seed));
  const heldOut = sampleClasses([200, 200], generateRow, 99);
  const computeMeanAccuracy = (fitModel: (sample: Sample) => LDA) =>
    computeMean(samples.map((sample) => computeMetrics(fitModel(sample), heldOut).accuracy));

  test.each([LDA, QDA] as (typeof LDA)[])("$kind from statistics is as accurate as from rows", (Estimator) => {
    const accuracy = computeMeanAccuracy((sample) => Estimator.fromStats(createStats(sample)));
    expect(accuracy).toBeGreaterThan(computeMeanAccuracy(({ X, y }) => Estimator.fit(X, y)) - 0.03);
    expect(accuracy).toBeGreaterThan(
      computeMeanAccuracy((sample) => Estimator.fromStats(createStats(sample), { shrinkage: "oas" })),
    );
  });

  test("pooled, per-class and reloaded statistics give the same model", () => {
    const expected = LDA.fromStats(createStats(samples[0]));
    expectWarning(expected, "SHRINKAGE_NOT_VALIDATED");
    expectClose(
      LDA.fromStats(createStats(samples[0], true)).predictLogProba(heldOut.X),
      expected.predictLogProba(heldOut.X),
      1e-7,
    );
    expect(LDA.fromStats(ClassStats.fromJSON(createStats(samples[0]).toJSON())).toJSON()).toEqual(expected.toJSON());
  });
});

describe.each([
  { name: "correlated", generateRow: createFactorGenerator(40) },
  { name: "spherical", generateRow: createSphericalGenerator(2, 40, 0.35) },
])("a decayed, thin, $name stream", ({ generateRow }) => {
  test.each([0.9, 0.96])("with a factor of %d per row is at least as accurate as under OAS", (factor) => {
    const heldOut = sampleClasses([300, 300], generateRow, 99);
    const gains = createRange(6).map((seed) => {
      const { X, y } = sampleClasses([150, 150], generateRow, seed);
      const stats = new ClassStats<number>({ pooled: true });
      X.forEach((row, i) => stats.decay(factor).add([row], [y[i]]));
      const [tuned, oas] = [LDA.fromStats(stats), LDA.fromStats(stats, { shrinkage: "oas" })];
      expectWarning(tuned, "SHRINKAGE_NOT_VALIDATED");
      return computeMetrics(tuned, heldOut).accuracy - computeMetrics(oas, heldOut).accuracy;
    });
    expect(computeMean(gains)).toBeGreaterThan(-0.02);
  });
});

test.each([LDA, QDA] as (typeof LDA)[])(
  "$kind tunes on counts of 1e12 without simulating that many rows",
  (Estimator) => {
    const generateRow = createFactorGenerator(12);
    const { X, y } = sampleClasses([400, 400], generateRow);
    const moments = computeClassMoments(X, y);
    const stats = ClassStats.fromMoments({
      classes: [0, 1],
      counts: [1e12, 3e12],
      means: moments.map(({ mean }) => mean),
      covariances: moments.map(({ scatter, count }) => scatter.map((row) => row.map((value) => value / count))),
    });
    const model = Estimator.fromStats(stats, { shrinkage: "auto", priors: "equal" });
    expect(computeMetrics(model, sampleClasses([300, 300], generateRow, 2)).accuracy).toBeGreaterThan(0.95);
  },
);
