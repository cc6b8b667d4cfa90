import { expect, test } from "vitest";
import { analyze, renderHtml, renderPlot, renderText, stepwise } from "../../src/report/index.ts";
import { TALL_TABLE } from "../support/configurations.ts";
import { expectError, getWarningCodes } from "../support/expect.ts";
import { createColumnNames, toRecords } from "../support/tables.ts";

const { X, y } = TALL_TABLE;

test.each([analyze, stepwise])("$name rejects a record key that holds the label, unless features is set", (run) => {
  const records = toRecords(X).map((record, i) => ({ ...record, outcome: y[i] }));
  expectError(() => run(records, y), "INVALID_OPTION", "outcome");
  expect(run(records, y, { features: createColumnNames(5) })).toEqual(run(toRecords(X), y));
});

test("analyze of a table of constant columns reports the majority class, and renders", () => {
  const analysis = analyze(
    X.map(() => [1, 2]),
    y,
  );
  expect(getWarningCodes(analysis)).toContain("CONSTANT_COLUMN");
  expect(analysis.resubstitution.accuracy).toBe(31 / 91);
  for (const text of [renderText(analysis), renderHtml(analysis)]) expect(text).not.toMatch(/NaN|undefined/);
});

test("the renderers reject an unknown plot name and unknown options", () => {
  const analysis = analyze(X, y);
  for (const name of ["score", "constructor", undefined])
    expectError(() => renderPlot(analysis, name as "scores"), "INVALID_OPTION", { parameter: "name" }, "scores");
  for (const render of [renderText, renderHtml])
    expectError(() => render(analysis, { titel: "a" } as object), "INVALID_OPTION", "titel");
});
