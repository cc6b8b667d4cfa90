import { describe, expect, test } from "vitest";
import { CsvScorer, describeCsv, readDataset, streamDataset } from "../../src/csv/index.ts";
import { LDA } from "../../src/index.ts";
import { TALL_TABLE } from "../support/configurations.ts";
import { expectError } from "../support/expect.ts";
import { formatCsv } from "../support/samples.ts";
import { toRecords } from "../support/tables.ts";

const { X, y } = TALL_TABLE;
const csv = formatCsv(X, { label: y });
const model = LDA.fit(toRecords(X), y);

describe.each<[string, (options: object) => unknown, string]>([
  ["readDataset", (options) => readDataset(csv, { label: "label", ...options }), "proba"],
  ["streamDataset", (options) => streamDataset(csv, { label: "label", ...options }, () => ({ add() {} })), "id"],
  ["describeCsv", (options) => describeCsv(csv, options), "exclude"],
  ["CsvScorer.predict", (options) => CsvScorer.predict(model, options).run(csv), "components"],
  ["CsvScorer.project", (options) => CsvScorer.project(model, options).run(csv), "proba"],
])("%s", (_, run, foreignOption) => {
  test.each(["excludes", "delimeter", foreignOption])("rejects the unknown option %s", (parameter) => {
    expectError(() => run({ [parameter]: ["x0"] }), "INVALID_OPTION", { parameter });
  });

  test.each(Object.entries({ delimiter: 9, header: "no", missing: "NA", decimal: ";", skip: -1, encoding: 8 }))(
    "rejects %s: %j",
    (parameter, value) => {
      expectError(() => run({ [parameter]: value }), "INVALID_OPTION", { parameter });
    },
  );

  test("accepts an option that is undefined", () => {
    expect(() => run({ delimiter: undefined })).not.toThrow();
  });
});

test("readDataset rejects a missing label, and a string as a list of columns", () => {
  expectError(() => readDataset(csv, {} as any), "INVALID_OPTION", { parameter: "label" });
  expectError(() => readDataset(csv, { label: "label", exclude: "x0" as any }), "INVALID_OPTION", {
    parameter: "exclude",
  });
});
