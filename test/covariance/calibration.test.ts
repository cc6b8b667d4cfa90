// The temperature and class offsets that a default fit estimates.
import { describe, expect, test } from "vitest";
import { ClassStats, Fisher, LDA, QDA } from "../../src/index.ts";
import { expectClose, expectWarning, getWarningCodes } from "../support/expect.ts";
import { fitReferenceClassifier, getRegularization } from "../support/reference.ts";
import { computeMetrics, createSphericalGenerator, sampleClasses, type Sample } from "../support/samples.ts";

const UNCALIBRATED = { temperature: 1, classOffsets: null };

describe.each([
  { name: "LDA.fit", fitModel: ({ X, y }: Sample) => LDA.fit(X, y) },
  { name: "QDA.fit", fitModel: ({ X, y }: Sample) => QDA.fit(X, y) },
  { name: "LDA.fromStats", fitModel: ({ X, y }: Sample) => LDA.fromStats(new ClassStats().add(X, y)) },
])("$name", ({ fitModel }) => {
  test.each([
    { classCount: 20, classSize: 6, columnCount: 150, separation: 0.25 },
    { classCount: 2, classSize: 25, columnCount: 300, separation: 0.12 },
  ])("confidence matches accuracy on $classCount classes of $classSize rows", (shape) => {
    const generateRow = createSphericalGenerator(shape.classCount, shape.columnCount, shape.separation);
    const model = fitModel(sampleClasses(Array(shape.classCount).fill(shape.classSize), generateRow));
    const heldOut = sampleClasses(Array(shape.classCount).fill(600 / shape.classCount), generateRow, 2);
    const [calibrated, uncalibrated] = [model, model.with(UNCALIBRATED)].map((variant) =>
      computeMetrics(variant, heldOut),
    );
    expect(model.temperature).toBeGreaterThan(1);
    expect(calibrated.logLoss).toBeLessThan(uncalibrated.logLoss);
    expect(calibrated.accuracy).toBe(uncalibrated.accuracy);
    expect(Math.abs(calibrated.confidence - calibrated.accuracy)).toBeLessThan(0.12);
  });

  test("offsets of p / (2·nₖ) restore the recall of a small class", () => {
    const generateRow = createSphericalGenerator(3, 240, 0.4);
    const model = fitModel(sampleClasses([60, 60, 3], generateRow));
    const heldOut = sampleClasses([100, 100, 100], generateRow, 2);
    expectClose(model.classOffsets!, [2, 2, 40]);
    expectWarning(model, "CLASS_OFFSETS", "class 2");
    expect(Math.min(...computeMetrics(model, heldOut).recalls)).toBeGreaterThan(0.9);
    expect(computeMetrics(model.with({ classOffsets: null }), heldOut).recalls[2]).toBeLessThan(0.6);
  });
});

test("offsets apply without tuning once their range exceeds 1, with a warning", () => {
  const generateRow = createSphericalGenerator(2, 10, 1);
  const fitModel = (classSize: number) => {
    const { X, y } = sampleClasses([100, classSize], generateRow);
    return LDA.fit(X, y);
  };
  expect(fitModel(5).warnings).toEqual([]);
  expect(fitModel(5).classOffsets).toBeUndefined();
  expect(getWarningCodes(fitModel(4))).toEqual(["CLASS_OFFSETS"]);
  expectClose(fitModel(4).classOffsets!, [0.05, 1.25]);
  expect(fitModel(4).temperature).toBe(1);
});

describe("an unbalanced thin table", () => {
  const { X, y } = sampleClasses([20, 20, 3], createSphericalGenerator(3, 30, 0.5));

  test.each([0, 0.3, "oas", "ledoit-wolf"] as const)("is not calibrated under shrinkage: %j", (shrinkage) => {
    const model = LDA.fit(X, y, { shrinkage });
    expect([model.temperature, model.classOffsets]).toEqual([1, undefined]);
  });

  test("equals the formula at the tuned γ once the calibration is removed", () => {
    const model = LDA.fit(X, y);
    const reference = fitReferenceClassifier("LDA", X, y, getRegularization(model));
    expectClose(model.with(UNCALIBRATED).predictLogProba(X), reference.predictLogProba(X));
  });

  test("gives Fisher no calibration", () => {
    expect(Fisher.fit(X, y).settings).toEqual({});
    expect(getWarningCodes(Fisher.fit(X, y))).toEqual(["AUTO_SHRINKAGE"]);
  });

  test("has a calibration that does not depend on the priors or the scale of the weights", () => {
    const { settings } = LDA.fit(X, y, { divisor: "mle" });
    for (const options of [{ priors: [0.1, 0.1, 0.8] }, { weights: y.map(() => 64) }]) {
      const model = LDA.fit(X, y, { ...options, divisor: "mle" });
      expectClose(model.temperature, settings.temperature!);
      expect(model.classOffsets).toEqual(settings.classOffsets);
    }
  });
});
