// `npm run bench:spark -- [--rows N] [--write]`: fits a Parquet table on a local cluster of one and then two executors,
// beside Spark ML's logistic regression. The `python` on PATH must have pyspark.
import { execFileSync } from "node:child_process";
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { formatPercent, formatRelativeTime, formatTime } from "./format.ts";
import { formatTable, writeSection } from "./report/markdown.ts";
import type { ResultRow } from "./suite.ts";

interface FitResult {
  seconds: number;
  accuracy: number;
  passes: {
    pass_type: string;
    partition_count: number;
    arrow_bytes: number;
    task_bytes: number;
    result_bytes: number;
  }[];
}

interface ClusterResult {
  version: string;
  plain: FitResult;
  tuned?: FitResult;
  /** It has only `seconds` if it was canceled at the timeout. */
  peer: { seconds: number; accuracy?: number; iterationCount?: number };
}

const COLUMN_COUNT = 10;
const DOCUMENT_PATH = "docs/spark.md";
const BYTE_UNITS = ["B", "kB", "MB", "GB"];

function runPython<T>(...args: (string | number)[]): T {
  const stdout = execFileSync("python", ["bench/spark_jobs.py", ...args.map(String)], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  return JSON.parse(stdout.toString()) as T;
}

function formatBytes(byteCount: number): string {
  const exponent = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log10(byteCount) / 3));
  return `${Number((byteCount / 1000 ** exponent).toPrecision(3))} ${BYTE_UNITS[exponent]}`;
}

function createTimeRow(table: string, executorCount: number, { plain, tuned, peer }: ClusterResult): ResultRow {
  const peerTime = formatRelativeTime(1000 * peer.seconds, 1000 * plain.seconds);
  const cells = {
    "Rows × columns": table,
    Executors: String(executorCount),
    LDA: formatTime(1000 * plain.seconds),
    "Tuned LDA": tuned && formatTime(1000 * tuned.seconds),
    "Logistic regression": peer.accuracy ? `${peerTime}, ${peer.iterationCount} iterations` : `canceled at ${peerTime}`,
    "LDA accuracy": formatPercent(plain.accuracy),
    "Logistic accuracy": peer.accuracy ? formatPercent(peer.accuracy) : undefined,
  };
  return { cells };
}

const { values } = parseArgs({ options: { rows: { type: "string", default: "1e7" }, write: { type: "boolean" } } });
const rowCount = Number(values.rows);
using directory = mkdtempDisposableSync(join(tmpdir(), "discriminant-bench-"));
runPython("generate", directory.path, rowCount, COLUMN_COUNT);
const results = [1, 2].map((executorCount) => runPython<ClusterResult>("measure", directory.path, executorCount));

const table = `${rowCount.toLocaleString("en")} × ${COLUMN_COUNT}`;
const sections = {
  "spark-time": results.map((result, index) => createTimeRow(table, index + 1, result)),
  "spark-bytes": results[1].tuned!.passes.map((pass) => ({
    cells: {
      Pass: `\`${pass.pass_type}\``,
      Partitions: String(pass.partition_count),
      "Piped to Node, within hosts": formatBytes(pass.arrow_bytes),
      "Sent to each task": formatBytes(pass.task_bytes),
      "Collected by the driver": formatBytes(pass.result_bytes),
    },
  })),
};
const versions = [`Node ${process.versions.node}`, `Spark ${results[0].version}`];
for (const [name, rows] of Object.entries(sections)) {
  console.log(await formatTable(rows));
  if (values.write) await writeSection(name, rows, "npm run bench:spark", versions, DOCUMENT_PATH);
}
