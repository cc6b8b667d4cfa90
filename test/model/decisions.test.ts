import { describe, expect, test } from "vitest";
import { Fisher, LDA, QDA } from "../../src/index.ts";
import { computeDotProduct, computeSum, createRange, transposeMatrix } from "../support/algebra.ts";
import { CLASSIFIER_CONFIGURATIONS } from "../support/configurations.ts";
import { expectClose, expectError } from "../support/expect.ts";
import { createRandom, createRandomTable } from "../support/random.ts";
import { fitReferenceClassifier } from "../support/reference.ts";
import { findArgMax, insertColumn, replaceElement, toFlatTable, toRowArrays, type Rows } from "../support/tables.ts";

const COSTS = [
  [0, 1, 2],
  [4, 0, 4],
  [18, 9, 0],
];

function findMinimumCostLabels(posteriors: Rows, costs: Rows): number[] {
  return posteriors.map((row) => findArgMax(transposeMatrix(costs).map((column) => -computeDotProduct(row, column))));
}

describe.each(CLASSIFIER_CONFIGURATIONS)("$name", ({ estimatorName, fit, table, options }) => {
  const priors = [0.5, 0.3, 0.2];
  const reference = fitReferenceClassifier(estimatorName, table.X, table.y, { ...options, priors });
  // Interpolate between pairs of rows, so that many posteriors are far from 0 and 1.
  const queries = table.queries.flatMap((a) =>
    table.queries.map((b) => a.map((value, j) => 0.45 * value + 0.55 * b[j])),
  );
  const posteriors = reference.predictProba(queries);
  const model = fit().with({ priors });

  test("costs apply to the posteriors under the model's priors, regardless of the order of with() calls", () => {
    const expected = findMinimumCostLabels(posteriors, COSTS);
    expect(expected).not.toEqual(model.predict(queries));
    expect(model.with({ costs: COSTS }).predict(queries)).toEqual(expected);
    expect(fit().with({ costs: COSTS }).with({ priors }).predict(queries)).toEqual(expected);
    expect(model.with({ costs: COSTS }).predictProba(queries)).toEqual(model.predictProba(queries));
  });

  test("abstains below minProbability, above maxDistance, or on either condition", () => {
    const minDistances = reference.mahalanobis(queries).map((row) => Math.min(...row));
    const maxDistance = computeSum(minDistances) / minDistances.length;
    const labels = findMinimumCostLabels(posteriors, COSTS);
    const isImprobable = labels.map((label, i) => posteriors[i][label] < 0.8);
    const isDistant = minDistances.map((distance) => distance > maxDistance);
    const decideWithAbstention = (abstain: object) => model.with({ costs: COSTS, abstain }).decide(queries);
    const maskLabels = (mask: boolean[]) => labels.map((label, i) => (mask[i] ? null : label));
    for (const mask of [isImprobable, isDistant]) expect(new Set(mask).size).toBe(2);
    expect(decideWithAbstention({ minProbability: 0.8 })).toEqual(maskLabels(isImprobable));
    expect(decideWithAbstention({ maxDistance })).toEqual(maskLabels(isDistant));
    expect(decideWithAbstention({ minProbability: 0.8, maxDistance })).toEqual(
      maskLabels(isDistant.map((exceedsDistance, i) => exceedsDistance || isImprobable[i])),
    );
  });

  test("abstaining changes only decide", () => {
    const abstainingModel = model.with({ abstain: { maxDistance: 1e-9 } });
    expect(abstainingModel.decideOne(queries[0])).toBeNull();
    expect(abstainingModel.predict(queries)).toEqual(model.predict(queries));
    expect(abstainingModel.with({ abstain: null }).decide(queries)).toEqual(model.predict(queries));
  });

  test("the terms of explain sum to the log-odds of any two classes", () => {
    reference.predictLogProba(table.queries).forEach((logProba, i) => {
      for (const [a, b] of [
        [0, 1],
        [2, 0],
        [1, 2],
      ]) {
        const { label, against, logOdds, base, contributions } = model.explain(table.queries[i], a, b);
        expect([against, label]).toEqual([a, b]);
        expectClose(logOdds, logProba[b] - logProba[a]);
        expect(computeSum([base, ...contributions])).toBe(logOdds);
      }
    });
  });

  test("explain defaults to the predicted class against the most probable other class", () => {
    const costModel = model.with({ costs: COSTS });
    findMinimumCostLabels(posteriors, COSTS).forEach((label, i) => {
      expect(costModel.explain(queries[i])).toMatchObject({
        label,
        against: findArgMax(posteriors[i].with(label, -1)),
      });
    });
  });

  test("a missing feature has a contribution of 0", () => {
    const marginalizingModel = model.with({ missing: "marginalize" });
    const row = table.queries[0].with(2, NaN);
    const { logOdds, contributions } = marginalizingModel.explain(row, 0, 1);
    const { data } = marginalizingModel.predictLogProba([row]);
    expect(contributions[2]).toBe(0);
    expectClose(logOdds, data[1] - data[0]);
    expectError(() => model.explain(row, 0, 1), "NON_FINITE", "column 2");
  });
});

describe("closed-form contributions", () => {
  const parameters = {
    classes: ["a", "b"],
    means: [
      [0, 0],
      [2, 4],
    ],
    priors: [0.25, 0.75],
  };

  test("LDA: each weight times the distance from the midpoint", () => {
    const model = LDA.fromParameters({
      ...parameters,
      covariance: [
        [2, 1],
        [1, 2],
      ],
    });
    const { base, contributions } = model.explain([7, 5], "a", "b");
    expectClose([base, ...contributions], [Math.log(3), 0, 6]);
  });

  test("QDA: half the difference of each column's squared z-scores", () => {
    const model = QDA.fromParameters({
      ...parameters,
      covariances: [
        [
          [1, 0],
          [0, 1],
        ],
        [
          [4, 0],
          [0, 1],
        ],
      ],
    });
    const { base, contributions } = model.explain([4, 1], "a", "b");
    expectClose([base, ...contributions], [Math.log(3) - Math.log(2), (16 - 1) / 2, (1 - 9) / 2]);
  });
});

describe("two classes", () => {
  const { X, y, queries } = createRandomTable({
    rowCount: 80,
    columnCount: 3,
    classCount: 2,
    separation: 0.6,
    queryCount: 200,
  });
  const model = LDA.fit(X, y, { priors: [0.7, 0.3] });
  const posteriors = fitReferenceClassifier("LDA", X, y, { priors: [0.7, 0.3] }).predictProba(queries);

  test("labels and the boundary minimize the expected cost, for any cost matrix", () => {
    const random = createRandom(5);
    for (let trial = 0; trial < 150; trial++) {
      const costs = createRange(2).map(() => createRange(2).map(() => random.nextInteger(5) - 1));
      const costModel = model.with({ costs });
      const expected = findMinimumCostLabels(posteriors, costs);
      const { w, c } = costModel.boundary();
      expect(costModel.predict(queries), String(costs)).toEqual(expected);
      expect(
        queries.map((row) => Number(computeDotProduct(w, row) > c)),
        String(costs),
      ).toEqual(expected);
    }
  });

  test("costs are equivalent to a threshold, in either class order", () => {
    const costModel = model.with({ costs: { 0: { 0: 0, 1: 2 }, 1: { 0: 5, 1: 0 } } });
    const thresholdModel = model.with({ threshold: Math.log((0.7 * 2) / (0.3 * 5)) });
    expectClose(costModel.boundary().c, thresholdModel.boundary().c, 1e-14);
    expectClose(costModel.boundary(1, 0).c, -thresholdModel.boundary().c, 1e-14);
  });

  test("costs apply when a posterior underflows to 0", () => {
    const oneColumnModel = LDA.fromParameters({ classes: [0, 1], means: [[-0.5], [0.5]], covariance: [[1]] });
    expect(
      oneColumnModel
        .with({
          costs: [
            [0, 1e-200],
            [1e200, 0],
          ],
        })
        .predict([[-920], [-922]]),
    ).toEqual([1, 0]);
  });

  test("a threshold and costs replace each other, and a threshold is independent of the priors", () => {
    const costs = [
      [0, 1],
      [9, 0],
    ];
    expect(model.with({ threshold: 1 }).with({ costs }).settings).toEqual({ costs });
    expect(model.with({ costs }).with({ threshold: 1 }).settings).toEqual({ threshold: 1 });
    expect(model.with({ costs }).with({ threshold: null }).settings).toEqual({ costs });
    expect(model.with({ costs }).with({ costs: null }).settings).toEqual({});
    expectError(() => model.with({ costs, threshold: 1 }), "INVALID_OPTION", "one of them");
    const thresholdModel = model.with({ threshold: 1 });
    expect(thresholdModel.with({ priors: [0.01, 0.99] }).predict(queries)).toEqual(thresholdModel.predict(queries));
  });
});

describe("more than two classes", () => {
  const { X, y, queries } = createRandomTable({
    rowCount: 90,
    columnCount: 4,
    classCount: 3,
    separation: 0.8,
    queryCount: 40,
  });
  const model = LDA.fit(X, y);

  test("components classifies by the nearest centroid on the leading axes, with the current priors", () => {
    const priors = [0.6, 0.3, 0.1];
    const fisher = Fisher.fit(X, y, { priors, components: 1 });
    const centroids = fisher.transform(fisher.means).data;
    const reducedModel = model.with({ components: 1 }).with({ priors });
    const logProba = toRowArrays(reducedModel.predictLogProba(queries));
    const { w, c } = reducedModel.boundary(0, 2);
    fisher.transform(queries).data.forEach((score, i) => {
      const [firstScore, , lastScore] = priors.map((prior, k) => Math.log(prior) - (score - centroids[k]) ** 2 / 2);
      const actual = [
        logProba[i][2] - logProba[i][0],
        computeDotProduct(w, queries[i]) - c,
        reducedModel.explain(queries[i], 0, 2).logOdds,
      ];
      expectClose(actual, Array(3).fill(lastScore - firstScore));
    });
    expect(reducedModel.with({ costs: COSTS }).predict(queries)).toEqual(
      findMinimumCostLabels(toRowArrays(reducedModel.predictProba(queries)), COSTS),
    );
    expectClose(model.with({ components: 2 }).predictProba(queries), model.predictProba(queries));
  });

  test("Fisher#with equals a fit with the same options", () => {
    const options = { priors: [0.6, 0.3, 0.1], components: 1 };
    expect(Fisher.fit(X, y).with(options).transform(queries)).toEqual(Fisher.fit(X, y, options).transform(queries));
  });

  test("an improbable class breaks a tie in the costs of the most probable class", () => {
    const oneColumnModel = LDA.fromParameters({ classes: [0, 1, 2], means: [[0], [20], [40]], covariance: [[1]] });
    expect(
      oneColumnModel
        .with({
          costs: [
            [1, 1, 5],
            [1, 0, 5],
            [1, 1, 0],
          ],
        })
        .predictOne([0]),
    ).toBe(1);
  });

  test("boundary throws when costs are set", () => {
    expectError(() => model.with({ costs: COSTS }).boundary(0, 1), "INVALID_OPTION", "costs: null");
  });

  test("an ignored column has a contribution of 0, and explain validates its classes", () => {
    const paddedModel = QDA.fit(
      insertColumn(X, 0, () => 1),
      y,
    );
    expectClose(paddedModel.explain([9, ...queries[0]]).contributions, [
      0,
      ...QDA.fit(X, y).explain(queries[0]).contributions,
    ]);
    expectError(() => model.explain(queries[0], 1), "INVALID_OPTION", "two");
    expectError(() => model.explain(queries[0], 1, 7), "INVALID_LABEL", "7");
  });

  test("decide accepts a table of several blocks, and missing features", () => {
    const abstainingModel = model.with({ abstain: { minProbability: 0.7, maxDistance: 6 } });
    for (const [currentModel, rows] of [
      [abstainingModel, queries],
      [abstainingModel.with({ missing: "marginalize" }), replaceElement(queries, 3, 1, NaN)],
    ] as const) {
      const expected = rows.map((row) => currentModel.decideOne(row));
      const repeatedRows = createRange(13_000).map((i) => rows[i % rows.length]);
      expect(currentModel.decide(toFlatTable(repeatedRows))).toEqual(
        repeatedRows.map((_, i) => expected[i % rows.length]),
      );
    }
    const overflowingRows = createRange(7000).map((i) => (i === 6500 ? [1e200, 0, 0, 0] : queries[0]));
    expectError(() => abstainingModel.decide(overflowingRows), "OUT_OF_RANGE", { row: 6500 }, "row 6500");
  });

  test.each([{}, 0.9, { minProbability: 90 }, { maxDistance: 0 }, { maxDistance: NaN }, { minProba: 0.5 }])(
    "rejects abstain: %j",
    (abstain: any) => expectError(() => model.with({ abstain }), "INVALID_OPTION", "abstain"),
  );

  test.each([
    [
      [
        [0, 1],
        [1, 0],
      ],
    ],
    [replaceElement(COSTS, 1, 2, NaN)],
    [{ 0: [0, 1, 1] }],
    ["high"],
  ])("rejects costs: %j", (costs: any) => expectError(() => model.with({ costs }), "INVALID_OPTION", "costs"));
});
