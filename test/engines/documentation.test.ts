// Runs the query of docs/large-data.md in DuckDB, and passes its result to the function that follows it.
import { mkdirSync, mkdtempDisposableSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { QDA } from "../../src/index.ts";
import { getSnippetCode } from "../project/pages.ts";

const getCode = (language: string) => getSnippetCode("docs/large-data.md", "Moments from SQL", language);

test("the documented query gives the model of a fit on the complete rows", async () => {
  const instance = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" });
  const connection = await instance.connect();
  const runQuery = async (sql: string): Promise<any[]> => (await connection.runAndReadAll(sql)).getRowObjects();
  await runQuery(`CREATE TABLE readings AS SELECT species AS label, bill_length_mm AS a, bill_depth_mm AS b
    FROM read_csv('data/penguins.csv', nullstr = 'NA')`);
  const resultRows = await runQuery(getCode("sql"));
  const records = await runQuery("SELECT * FROM readings WHERE a IS NOT NULL");
  connection.closeSync();
  instance.closeSync();

  // Inside the repository, "discriminant" resolves to the build.
  mkdirSync("build", { recursive: true });
  using directory = mkdtempDisposableSync(resolve("build", "snippet-"));
  const snippetPath = join(directory.path, "snippet.ts");
  writeFileSync(snippetPath, getCode("ts"));
  const { fitResultRows } = await import(snippetPath);
  const expected = [...QDA.fit(records, "label").predictProba(records).data];
  expect([...fitResultRows(resultRows).predictProba(records).data]).toEqual(
    expected.map((posterior) => expect.closeTo(posterior, 10)),
  );
});
