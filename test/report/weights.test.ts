// The report and the command hold out whole rows, so that weights cannot inflate the held-out accuracy.
import { describe, expect, test } from "vitest";
import { LDA, QDA } from "../../src/index.ts";
import { analyze } from "../../src/report/index.ts";
import { createRange } from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import { createSphericalGenerator, formatCsv, sampleClasses } from "../support/samples.ts";
import { runJsonCommand } from "../support/subprocess.ts";

const { X, y } = sampleClasses([60, 60], createSphericalGenerator(2, 25, 0));

describe.each([
  { validation: undefined, flags: [], method: "cross-validation" },
  { validation: "leave-one-out" as const, flags: ["--cv", "loo"], method: "leave-one-out" },
])("$method on noise with every weight 400", ({ validation, flags, method }) => {
  const weights = y.map(() => 400);

  test.each(["lda", "qda"] as const)("is at chance in analyze with %s", (model) => {
    const analysis = analyze(X, y, { model, weights, validation });
    expect(analysis.resubstitution.accuracy).toBeGreaterThan(0.65);
    expect(analysis.validation!.method).toBe(method);
    expect(analysis.validation!.accuracy).toBeLessThan(0.6);
  });

  test.each(["fit", "report"])("is the same in the command %s", (command) => {
    const csv = formatCsv(X, { count: weights, label: y });
    const summary = runJsonCommand([command, "-", "--label", "label", "--weights", "count", "--json", ...flags], csv);
    expect(summary.validation).toEqual(analyze(X, y, { weights, validation }).validation);
  });
});

test.each([LDA, QDA] as (typeof LDA)[])(
  "leave-one-out in analyze equals $kind refits without each whole row",
  (Estimator) => {
    const sample = sampleClasses([20, 20], createSphericalGenerator(2, 3, 0.5));
    const weights = sample.y.map((_, i) => [1, 30, 0.5, 7, 200][i % 5]);
    const { priors } = Estimator.fit(sample.X, sample.y, { weights });
    const expected = createRange(2).map(() => [0, 0]);
    sample.X.forEach((row, i) => {
      const model = Estimator.fit(sample.X, sample.y, { weights: weights.with(i, 0), priors });
      expected[sample.y[i]][model.predictOne(row)] += weights[i];
    });
    const analysis = analyze(sample.X, sample.y, { model: Estimator.kind, weights, validation: "leave-one-out" });
    expectClose(analysis.validation!.confusion, expected);
  },
);
