import { describe, expect, test } from "vitest";
import { Fisher, LDA, QDA } from "../../src/index.ts";
import { computeModelOutput } from "../support/configurations.ts";
import { expectError } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";
import { toRecords } from "../support/tables.ts";

const ISLANDS = ["Biscoe", "Dream", "Torgersen"];
const features = ["island=Dream", "mass", "island=Torgersen", "year=2008"];
const categories = { island: ISLANDS, year: [2007, 2008] };
const table = createRandomTable({ rowCount: 84, columnCount: 1, classCount: 2 });
const penguins = table.X.map(([mass], i) => ({ island: ISLANDS[i % 3], mass, year: i % 7 < 3 ? 2008 : 2007 }));
const X = penguins.map(({ island, mass, year }) => [
  +(island === "Dream"),
  mass,
  +(island === "Torgersen"),
  +(year === 2008),
]);

describe.each([LDA, QDA, Fisher])("$kind", (estimator: any) => {
  const baseModel = estimator.fit(X, table.y, { features });
  const model = baseModel.with({ categories });

  test("accepts category levels, named indicators and arrays", () => {
    for (const rows of [penguins, toRecords(X, features), X])
      expect(computeModelOutput(model, rows)).toEqual(computeModelOutput(baseModel, X));
  });

  test("reports an unknown level", () => {
    expectError(
      () => computeModelOutput(model, [penguins[0], { ...penguins[0], island: "dream" }]),
      "INVALID_LABEL",
      { row: 1, column: 0, received: "dream" },
      'row 1, column "island"',
      '"dream"',
      '"Dream"',
    );
  });

  test.each([undefined, null, "", NaN, {}])("reports the categorical column when its value is %s", (island) => {
    expectError(
      () => computeModelOutput(model, [penguins[0], { ...penguins[0], island }]),
      "NON_FINITE",
      { row: 1, column: 0 },
      'row 1, column "island"',
      "remove the row",
    );
  });

  test("reports an invalid numeric value in a record with a valid level", () => {
    expectError(() => computeModelOutput(model, [{ ...penguins[0], mass: "3" }]), "NON_FINITE", '"mass"');
  });

  test("returns a copy of the categories, and clears them on null", () => {
    model.categories.island.pop();
    expect(model.categories).toEqual({ island: ISLANDS, year: ["2007", "2008"] });
    expect(baseModel.categories).toBeUndefined();
    expectError(() => computeModelOutput(model.with({ categories: null }), penguins), "NON_FINITE", "island=Dream");
  });
});

test("single-row calls encode categories as batch calls do", () => {
  const model = LDA.fit(X, table.y, { features }).with({ categories });
  penguins.forEach((row, i) => expect(model.predictProbaOne(row)).toEqual(model.predictProbaOne(X[i])));
});

test("a level without an indicator feature is encoded as the reference level", () => {
  const model = LDA.fit(toRecords(X, features), table.y, { features: ["mass", "island=Dream"] }).with({
    categories: { island: ISLANDS },
  });
  expect(model.predictProbaOne({ mass: 1, island: "Torgersen" })).toEqual(model.predictProbaOne([1, 0]));
});

test.each([
  [["island"], "an object"],
  [{ island: "Dream" }, "array"],
  [{ island: ["Dream", null] }, /non-empty.* received null/],
  [{ island: ["Dream", "Dream"] }, 'received "Dream"'],
  [{ isle: ISLANDS }, "isle=Torgersen"],
])("rejects the categories %j", (invalidCategories: any, fragment) => {
  expectError(
    () => LDA.fit(X, table.y, { features }).with({ categories: invalidCategories }),
    "INVALID_OPTION",
    fragment,
  );
});

test("categories require feature names, and must not conflict with one", () => {
  expectError(() => LDA.fit(X, table.y).with({ categories }), "INVALID_OPTION", "features");
  const conflictingModel = LDA.fit(X, table.y, { features: features.with(1, "island") });
  expectError(
    () => conflictingModel.with({ categories }),
    "INVALID_OPTION",
    { parameter: "categories", column: 1, received: "island" },
    "conflict",
    /rename/i,
  );
});

test("a boolean matches the level 0 or 1", () => {
  const model = LDA.fit([[0], [0], [1], [0], [1], [1]], [0, 0, 0, 1, 1, 1], { features: ["c=1"] }).with({
    categories: { c: ["0", "1"] },
    unknownLevels: "zeros",
  });
  expect(model.predictProba([{ c: true }, { c: false }])).toEqual(model.predictProba([[1], [0]]));
});

test.each([
  [["false", "true"], 1, 0],
  [["False", "True"], "1", "0"],
  [["False", "True"], true, "FALSE"],
  [["true", "1"], 1, true],
])("of the levels %j, %j matches the second and %j the first", (levels, second, first) => {
  const model = LDA.fit([[0], [0], [1], [0], [1], [1]], [0, 0, 0, 1, 1, 1], { features: [`c=${levels[1]}`] }).with({
    categories: { c: levels },
  });
  expect(model.predictProba([{ c: second }, { c: first }])).toEqual(model.predictProba([[1], [0]]));
  expectError(() => model.predictProba([{ c: 2 }]), "INVALID_LABEL", "one of");
});
