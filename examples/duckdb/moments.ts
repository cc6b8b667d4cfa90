// Computes class moments in SQL. The query returns one row per class, with its count, mean and covariance.
// Run: npm ci --prefix examples/duckdb --ignore-scripts && node examples/duckdb/moments.ts
import assert from "node:assert/strict";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { ClassStats, QDA } from "discriminant";

interface ClassMoments {
  label: string;
  count: number;
  mean: number[];
  covariance: number[][];
}

const csvPath = join(import.meta.dirname, "../../test/fixtures/tables/crabs.csv");
const features = ["FL", "RW", "CL", "CW", "BD"];

const connection = await (await DuckDBInstance.create(":memory:")).connect();
await connection.run("CREATE TABLE crabs AS FROM read_csv($file)", { file: csvPath });

async function runQuery<Row>(sql: string): Promise<Row[]> {
  return (await connection.runAndReadAll(sql)).getRowObjectsJS() as Row[];
}

/** Returns a SQL list literal with one item per feature. */
function formatSqlList(formatItem: (feature: string) => string): string {
  return `[${features.map(formatItem).join(", ")}]`;
}

// Aggregates skip NULL per column, so incomplete rows are filtered first: all moments must cover the same rows.
const groups = await runQuery<ClassMoments>(`
  SELECT class AS label,
         count(*)::DOUBLE AS count,
         ${formatSqlList((a) => `avg(${a})`)} AS mean,
         ${formatSqlList((a) => formatSqlList((b) => `coalesce(covar_samp(${a}, ${b}), 0)`))} AS covariance
  FROM crabs
  WHERE COLUMNS(*) IS NOT NULL
  GROUP BY class`);

const stats = ClassStats.fromMoments({
  features,
  classes: groups.map((group) => group.label),
  counts: groups.map((group) => group.count),
  means: groups.map((group) => group.mean),
  covariances: groups.map((group) => group.covariance),
});
const model = QDA.fromStats(stats);

// This table is small, so the model can be checked against a fit on its rows.
const rows = await runQuery<{ class: string }>("FROM crabs");
const labels = rows.map((row) => row.class);
const expected = QDA.fit(rows, labels, { features }).predictProba(rows).data;
const maxDifference = Math.max(...model.predictProba(rows).data.map((value, i) => Math.abs(value - expected[i])));
console.log(
  `${groups.length} result rows summarize ${rows.length} rows; training accuracy ${model.score(rows, labels)}`,
);
console.log(`maximum difference from the posteriors of a fit on the rows: ${maxDifference.toExponential(1)}`);
assert(maxDifference < 1e-9, `Expected a posterior difference < 1e-9, received ${maxDifference}.`);
