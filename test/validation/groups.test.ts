// Tuning keeps the rows of a group in one fold.
import { afterAll, describe, expect, test } from "vitest";
import { ClassStats, crossValidate, LDA, leaveOneOut, loadModel, QDA } from "../../src/index.ts";
import { Pool } from "../../src/parallel.ts";
import { analyze } from "../../src/report/index.ts";
import { createRange } from "../support/algebra.ts";
import { expectClose, expectError, expectPosteriors } from "../support/expect.ts";
import { createRandom } from "../support/random.ts";
import { computeMean, computeMetrics, createSphericalGenerator, formatCsv, sampleClasses } from "../support/samples.ts";
import { runJsonCommand } from "../support/subprocess.ts";
import { selectByIndex, toRowArrays } from "../support/tables.ts";

const pool = new Pool({ workers: 2 });
afterAll(() => pool.close());

const generateSubject = createSphericalGenerator(2, 40, 0.3);

/** Returns 3 nearly equal rows of each of 36 subjects. */
function sampleReplicates(seed: number) {
  const subjects = sampleClasses([18, 18], generateSubject, seed);
  const random = createRandom(seed + 50);
  const groups = createRange(108).map((i) => i % 36);
  const X = groups.map((group) => subjects.X[group].map((value) => value + 0.05 * random.nextNormal()));
  return { X, y: selectByIndex(subjects.y, groups), groups };
}

const { X, y, groups } = sampleReplicates(1);
const AUTO = { shrinkage: "auto" } as const;

describe.each([LDA, QDA] as (typeof LDA)[])("$kind", (Estimator) => {
  test("groups improve the accuracy and the log loss on new subjects", () => {
    const heldOut = sampleClasses([200, 200], generateSubject, 99);
    const [grouped, ungrouped] = [true, false].map((usesGroups) =>
      [1, 2, 3]
        .map(sampleReplicates)
        .map((sample) =>
          computeMetrics(
            Estimator.fit(sample.X, sample.y, { ...AUTO, groups: usesGroups ? sample.groups : undefined }),
            heldOut,
          ),
        ),
    );
    const computeGain = (metric: "accuracy" | "logLoss") =>
      computeMean(grouped.map((metrics, i) => metrics[metric] - ungrouped[i][metric]));
    expect(computeGain("accuracy")).toBeGreaterThan(0.03);
    expect(computeGain("logLoss")).toBeLessThan(-0.2);
  });

  test("pool.fit equals fit", async () => {
    const options = { ...AUTO, groups };
    const [model, expected] = [await pool.fit(Estimator, X, y, options), Estimator.fit(X, y, options)];
    expect(model.shrinkage).toEqual(expected.shrinkage);
    expectClose(model.predictLogProba(X), expected.predictLogProba(X));
  });

  test("crossValidate passes the groups to the tuning of each fold", async () => {
    const options = { ...AUTO, groups };
    const result = crossValidate(Estimator, X, y, { ...options, folds: 3 });
    for (const foldIndex of createRange(3)) {
      const [heldOutRows, trainingRows] = [true, false].map((isHeldOut) =>
        createRange(X.length).filter((i) => (result.fold[i] === foldIndex) === isHeldOut),
      );
      const trainingGroups = selectByIndex(groups, trainingRows);
      const model = Estimator.fit(selectByIndex(X, trainingRows), selectByIndex(y, trainingRows), {
        ...AUTO,
        groups: trainingGroups,
      });
      expect(heldOutRows.filter((row) => trainingGroups.includes(groups[row]))).toEqual([]);
      expectClose(
        selectByIndex(toRowArrays(result.proba), heldOutRows),
        model.predictProba(selectByIndex(X, heldOutRows)),
      );
    }
    expectClose((await pool.crossValidate(Estimator, X, y, { ...options, folds: 3 })).proba, result.proba);
  });

  test("a class in a single group is still fitted and predicted", () => {
    const rows = X.map((row, i) => (groups[i] === 0 ? row.map((value) => value + 3) : row));
    const labels = y.map((k, i) => (groups[i] === 0 ? 2 : k));
    const model = Estimator.fit(rows, labels, { ...AUTO, groups });
    expectPosteriors(model.predictProba(rows));
    expect(model.predictOne(rows[0])).toBe(2);
  });

  test("one group in all, or one per class, tunes on rows", () => {
    const expected = JSON.stringify(Estimator.fit(X, y, AUTO));
    for (const singleGroups of [y.map(() => "all"), y])
      expect(JSON.stringify(Estimator.fit(X, y, { ...AUTO, groups: singleGroups }))).toBe(expected);
  });

  test("groups do not change a fit that tunes nothing", () => {
    expect(Estimator.fit(X, y, { shrinkage: 0.2, groups }).toJSON()).toEqual(
      Estimator.fit(X, y, { shrinkage: 0.2 }).toJSON(),
    );
  });
});

test("analyze and the command tune and validate with the groups", () => {
  const model = LDA.fit(X, y, { ...AUTO, groups });
  const { accuracy } = crossValidate(LDA, X, y, { ...AUTO, groups });
  expect(model.shrinkage).not.toBe(LDA.fit(X, y, AUTO).shrinkage);
  const expected = { method: { shrinkage: model.shrinkage }, validation: { method: "cross-validation", accuracy } };
  expect(analyze(X, y, { ...AUTO, groups })).toMatchObject(expected);

  const csv = formatCsv(X, { subject: groups, label: y });
  const args = ["-", "--label", "label", "--groups", "subject", "--shrinkage", "auto"];
  const commandModel = loadModel(runJsonCommand(["fit", ...args, "--out", "-"], csv), "lda");
  expectClose(commandModel.predictLogProba(X), model.predictLogProba(X));
  expect(runJsonCommand(["report", ...args, "--json"], csv)).toMatchObject(expected);
});

test("the names of the groups do not change the fit", () => {
  const expected = LDA.fit(X, y, { ...AUTO, groups }).toJSON();
  expect(LDA.fit(X, y, { ...AUTO, groups: groups.map((group) => `subject ${group}`) }).toJSON()).toEqual(expected);
});

test("invalid groups are rejected, and so are groups where they cannot be honored", () => {
  expectError(() => LDA.fit(X, y, { groups: groups.slice(1) }), "SHAPE_MISMATCH", { parameter: "groups" });
  for (const value of [NaN, null, "text"])
    expectError(() => LDA.fit(X, y, { groups: groups.with(5, value as number) }), "INVALID_OPTION", {
      parameter: "groups",
      row: 5,
    });
  expectError(() => crossValidate(LDA, X, y, { groups: y.map(() => 1) }), "INVALID_OPTION", "at least 2 groups");
  expectError(
    () => leaveOneOut(LDA, X, y, { groups } as object),
    "INVALID_OPTION",
    { parameter: "groups" },
    "crossValidate",
  );
  expectError(() => LDA.fromStats(new ClassStats().add(X, y), { groups } as object), "INVALID_OPTION", "groups");
});

test("rows of weight 0 do not change the folds of the groups", () => {
  const { X, y } = sampleClasses([30, 30], generateSubject);
  const groups = y.map((_, i) => i % 14);
  const weights = y.map((_, i) => Number(i >= 6));
  const expected = LDA.fit(X.slice(6), y.slice(6), { groups: groups.slice(6) });
  expectClose(LDA.fit(X, y, { groups, weights }).predictProba(X), expected.predictProba(X));
});
