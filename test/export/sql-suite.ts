/** The tests that each SQL engine runs on the output of `toSQL`. */
import { describe, expect, test } from "vitest";
import { toSQL, type DialectName, type SQLOptions } from "../../src/export/index.ts";
import { Fisher, LDA, QDA } from "../../src/index.ts";
import { TALL_TABLE, WIDE_TABLE } from "../support/configurations.ts";
import { expectClose } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";
import { toRowArrays } from "../support/tables.ts";
import { expectLibraryResult, isProjection, toRecords, type ExportCase, type InputRecord } from "./cases.ts";

export type ColumnType = "double" | "integer" | "text" | "boolean";

export interface InputTable {
  name: string;
  columns: { name: string; type: ColumnType }[];
  rows: unknown[][];
}

export interface QueryResult {
  names: string[];
  /** Integers are numbers, not bigints or text. */
  rows: any[][];
}

export interface SqlEngine {
  dialect: DialectName;
  /** Creates or replaces `table`, with its values as parameters, and runs `sql`. */
  runQuery(table: InputTable, sql: string): Promise<QueryResult>;
}

const TYPE_BY_JAVASCRIPT_TYPE: Record<string, ColumnType> = { number: "double", string: "text", boolean: "boolean" };
const SPECIAL_TEXTS = [
  `it's "a"`,
  "back\\slash\\",
  "`); DROP TABLE input; --",
  "${env:HOME} $1 ? :a {b}",
  "line\nbreak /* 🐧",
  "v1",
];

/** Returns the table of `records` and the column `id`. The first record determines each type that is not in `types`. */
function createTable(name: string, records: InputRecord[], types: Record<string, ColumnType>): InputTable {
  const columns = Object.entries(records[0]).map(([name, value]) => ({
    name,
    type: types[name] ?? TYPE_BY_JAVASCRIPT_TYPE[typeof value],
  }));
  const rows = records.map((record, i) => [i, ...columns.map(({ name }) => record[name])]);
  return { name, columns: [{ name: "id", type: "integer" }, ...columns], rows };
}

/** Returns the result for `records`, in their order and without the column `id`. */
export async function scoreRecords(
  { dialect, runQuery }: SqlEngine,
  model: any,
  records: InputRecord[],
  options: Partial<SQLOptions> = {},
  types: Record<string, ColumnType> = {},
): Promise<QueryResult> {
  const table = createTable(options.table?.[0] ?? "input", records, types);
  const { names, rows } = await runQuery(table, toSQL(model, { dialect, id: "id", ...options }));
  return { names: names.slice(1), rows: rows.toSorted(([a], [b]) => a - b).map((row) => row.slice(1)) };
}

export async function expectCaseResult(engine: SqlEngine, exportCase: ExportCase, types?: Record<string, ColumnType>) {
  const { model, records, output } = exportCase;
  const { rows } = await scoreRecords(engine, model, records, { output }, types);
  if (isProjection(exportCase)) return expectLibraryResult(exportCase, { values: rows });
  const storesBooleansAsIntegers = engine.dialect === "sqlite" && typeof model.classes[0] === "boolean";
  const labels = rows.map(([label]) => (storesBooleansAsIntegers && label !== null ? label === 1 : label));
  expectLibraryResult(exportCase, { labels, values: rows.map((row) => row.slice(1)) });
}

export function defineSqlSuite(engine: SqlEngine, cases: ExportCase[]): void {
  const { X, y, queries } = TALL_TABLE;
  const isNullRow = (row: unknown[]) => row.every((value) => value === null);

  test.each(cases)("equals the library for $name", (exportCase) => expectCaseResult(engine, exportCase));

  describe("invalid rows", () => {
    const withConstant = (rows: number[][]) => rows.map((row) => [...row, 7]);
    const [record] = toRecords(withConstant(queries));

    test.each(Object.entries({ LDA, QDA, Fisher }))(
      "%s gives NULL for NULL, NaN and ±∞, also in an ignored column",
      async (_, estimator) => {
        const invalidRecords = [null, NaN, Infinity, -Infinity].flatMap((value) =>
          ["x0", "x4", "x5"].map((name) => ({ ...record, [name]: value })),
        );
        const { rows } = await scoreRecords(engine, estimator.fit(withConstant(X), y), [record, ...invalidRecords]);
        expect(rows[0]).not.toContain(null);
        expect(rows.map(isNullRow)).toEqual([false, ...invalidRecords.map(() => true)]);
      },
    );

    test("NULL and NaN in a wide row give NULL", async () => {
      const [wideRecord] = toRecords(WIDE_TABLE.queries);
      const records = [0, null, NaN].map((value) => ({ ...wideRecord, x20: value }));
      const { rows } = await scoreRecords(engine, LDA.fit(WIDE_TABLE.X, WIDE_TABLE.y), records);
      expect(rows.map(isNullRow)).toEqual([false, true, true]);
    });

    test("selectedOnly reads a table without the ignored column", async () => {
      const model = QDA.fit(withConstant(X), y);
      const { rows } = await scoreRecords(engine, model, toRecords(queries), { selectedOnly: true });
      expectClose(
        rows.map((row) => row.slice(1)),
        toRowArrays(model.predictProba(withConstant(queries))),
      );
    });

    test("scores that overflow give NULL, or an error in PostgreSQL", async () => {
      const result = scoreRecords(engine, QDA.fit(X, y), toRecords([queries[0].map((value) => value * 1e200)]));
      if (engine.dialect === "postgresql") await expect(result).rejects.toThrow("overflow");
      else expect((await result).rows.map(isNullRow)).toEqual([true]);
    });

    test("a column that the table lacks is an error", async () => {
      await expect(scoreRecords(engine, LDA.fit(withConstant(X), y), toRecords(queries))).rejects.toThrow("x5");
    });
  });

  describe("categorical columns", () => {
    const fitOnLevels = (levels: (string | number | boolean)[]) => {
      const features = [...levels.slice(1).map((level) => `group=${level}`), "x0"];
      const rows = X.map(([value], i) => [
        ...levels.slice(1).map((_, j) => Number((i % 7) % levels.length === j + 1)),
        value,
      ]);
      return LDA.fit(rows, y, { features }).with({ categories: { group: levels } });
    };

    test.each([
      ["text", SPECIAL_TEXTS],
      ["integer", [1, -2, 30_000_000]],
      ["double", [1, 2.5, 30_000_000]],
      ["text", ["1", "2.5", "30000000"]],
      ["boolean", [false, true]],
    ] as const)("a %s column matches the levels %j", (type, levels) => {
      const records = levels.map((group) => ({ group, x0: 0.5 }));
      return expectCaseResult(engine, { name: type, model: fitOnLevels([...levels]), records }, { group: type });
    });

    test("NULL and an unknown level give NULL", async () => {
      const records = ["a", "A", "c", null].map((group) => ({ group, x0: 0.5 }));
      const { rows } = await scoreRecords(engine, fitOnLevels(["a", "b"]), records);
      expect(rows.map(isNullRow)).toEqual([false, true, true, true]);
    });
  });

  describe("names and labels", () => {
    const identifiers = SPECIAL_TEXTS.map((text) => (engine.dialect === "spark" ? text.replace("${", "{") : text));

    test("special characters stay text", async () => {
      const features = identifiers.slice(0, 5);
      const labels = X.map((_, i) => SPECIAL_TEXTS[i % SPECIAL_TEXTS.length]);
      const model = LDA.fit(X, labels, { features });
      const records = X.map((row) => Object.fromEntries(features.map((name, j) => [name, row[j]])));
      expect(new Set(model.predict(X)).size).toBe(SPECIAL_TEXTS.length);
      await expectCaseResult(engine, { name: "special characters", model, records });
    });

    test("each posterior is named after its label", async () => {
      const model = LDA.fit(
        X,
        y.map((k) => identifiers[k]),
      );
      const { names } = await scoreRecords(engine, model, toRecords(queries));
      expect(names).toEqual(["predicted", ...model.classes.map((label) => `p_${label}`)]);
    });

    test("posteriors are named by index if the engine would confuse two labels", async () => {
      const prefix = "é".repeat(31);
      const { names } = await scoreRecords(
        engine,
        LDA.fit(
          X,
          y.map((k) => prefix + "aAb"[k]),
        ),
        toRecords(queries),
      );
      expect(names).toEqual(["predicted", "p_0", "p_1", "p_2"]);
    });

    test.each(["stage0", "source", "select"])(
      "the table may be named %s, with renamed integer columns",
      async (name) => {
        const model = LDA.fit(X, y);
        const columns = ["v0", "v1", "order", "a.b", "predicted"];
        const rows = queries.map((row) => row.map(Math.round));
        const records = rows.map((row) => Object.fromEntries(columns.map((column, j) => [column, row[j]])));
        const types = Object.fromEntries(columns.map((column) => [column, "integer" as const]));
        const result = await scoreRecords(engine, model, records, { table: [name], columns }, types);
        expectClose(
          result.rows.map((row) => row.slice(1)),
          toRowArrays(model.predictProba(rows)),
        );
      },
    );
  });

  // A planner that substitutes each column's definition into the filter would build millions of terms.
  test("the statement is a valid subquery, whose results can be filtered", async () => {
    const { X, y } = createRandomTable({ rowCount: 200, columnCount: 4, classCount: 20, separation: 2 });
    const model = LDA.fit(X, y).with({ abstain: { minProbability: 0.1 } });
    const statement = toSQL(model, { dialect: engine.dialect });
    const sql = `SELECT COUNT(*) FROM (${statement}) AS scored WHERE predicted = 1 AND p_1 > 0.8`;
    const expectedCount = toRowArrays(model.predictProba(X)).filter((row) => row[1] > 0.8).length;
    expect((await engine.runQuery(createTable("input", toRecords(X), {}), sql)).rows).toEqual([[expectedCount]]);
  });
}

/** Returns the statements that replace `table` with an empty one, for engines with standard identifiers. */
export function formatCreateTable({ name, columns }: InputTable): { quotedName: string; statements: string } {
  const quoteName = (text: string) => `"${text.replaceAll('"', '""')}"`;
  const definitions = columns.map(
    ({ name, type }) => `${quoteName(name)} ${type === "double" ? "double precision" : type}`,
  );
  const quotedName = quoteName(name);
  return { quotedName, statements: `DROP TABLE IF EXISTS ${quotedName}; CREATE TABLE ${quotedName} (${definitions})` };
}
