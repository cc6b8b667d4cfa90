import { describe, test } from "vitest";
import { ESTIMATORS } from "../support/configurations.ts";
import { expectClose } from "../support/expect.ts";
import { loadFixture, splitTable, type TableName } from "../support/fixtures.ts";
import { fitReferenceClassifier } from "../support/reference.ts";

interface FixtureCase {
  table: TableName;
  /** The number of training rows to use. Default: all. */
  first?: number;
  model: keyof typeof ESTIMATORS;
  options: Record<string, any>;
  /** Passed to `with` after the fit. */
  change?: object;
  /** Expected values, keyed by a property name or by the name of a method to call on the queries. */
  expected: Record<string, number[][]>;
}

function formatTitle({ table, first: trainingRowCount, model, options, change: changes, expected }: FixtureCase) {
  const settings = Object.entries({ ...options, ...changes }).map(([name, value]) =>
    Array.isArray(value) ? name : `${name} ${value}`,
  );
  const tableDescription = trainingRowCount ? `${trainingRowCount} rows of ${table}` : table;
  return `${tableDescription}: ${model} ${changes ? "changed " : ""}{${settings.join(", ")}} ${Object.keys(expected).join(", ")}`;
}

function expectAgreement(
  { table, first: trainingRowCount, change: changes, expected }: FixtureCase,
  fit: (X: number[][], y: string[]) => any,
) {
  const { train, queries } = splitTable(table);
  const fitted = fit(train.X.slice(0, trainingRowCount), train.y.slice(0, trainingRowCount));
  const model = changes ? fitted.with(changes) : fitted;
  for (const [name, values] of Object.entries(expected)) {
    expectClose(typeof model[name] === "function" ? model[name](queries) : model[name], values, 1e-8, name);
  }
}

for (const file of ["sklearn", "mass", "klar", "formulas"]) {
  const { source, cases } = loadFixture<{ source: string; cases: FixtureCase[] }>(file);
  describe(`agrees with ${source}`, () => {
    for (const fixtureCase of cases) {
      test(formatTitle(fixtureCase), () =>
        expectAgreement(fixtureCase, (X, y) => ESTIMATORS[fixtureCase.model].fit(X, y, fixtureCase.options)),
      );
    }
  });
}

test("the reference implementation in test/support agrees with NumPy", () => {
  for (const fixtureCase of loadFixture<{ cases: FixtureCase[] }>("formulas").cases) {
    const { model, table, options } = fixtureCase;
    if (model === "Fisher" || table === "digits") continue;
    expectAgreement(fixtureCase, (X, y) => fitReferenceClassifier(model, X, y, options));
  }
});
