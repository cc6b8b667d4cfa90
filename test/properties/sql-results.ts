import { expect } from "vitest";
import { toRecords } from "../export/cases.ts";
import { scoreRecords, type SqlEngine } from "../export/sql-suite.ts";
import { expectClose } from "../support/expect.ts";
import type { Random } from "../support/random.ts";
import { FIT_FUNCTIONS, getFitErrorCodes, sampleScenario } from "./scenarios.ts";
import { ignoreErrors } from "./seeds.ts";

/** Asserts that `engine` gives the library's results for a random fit, and NULL for each invalid row. */
export async function expectSameSqlResults(engine: SqlEngine, random: Random): Promise<void> {
  const { estimatorName, X, y, options } = sampleScenario(random);
  const fitted = ignoreErrors(getFitErrorCodes(options), () => FIT_FUNCTIONS[estimatorName](X, y, options));
  const validRows = X.filter((row) => !row.includes(NaN)).slice(0, 8);
  if (!fitted || validRows.length === 0) return;
  const isProjection = fitted.kind === "fisher";
  const model = isProjection ? fitted : fitted.with({ missing: null });
  const invalidRows = [NaN, Infinity, -Infinity].map((value) =>
    validRows[0].with(random.nextInteger(X[0].length), value),
  );
  const { rows } = await scoreRecords(engine, model, toRecords([...invalidRows, ...validRows]));
  expect(new Set(rows.splice(0, invalidRows.length).flat())).toEqual(new Set([null]));
  if (isProjection) expectClose(rows, model.transform(validRows), 1e-7);
  else
    expectClose(
      rows.map((row) => row.slice(1)),
      model.predictProba(validRows),
      1e-7,
    );
}
