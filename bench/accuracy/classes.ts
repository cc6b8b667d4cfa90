// `node bench/accuracy/classes.ts [--write] [CLASS_COUNT...]`: times `selectModel` and scikit-learn's grid search (`$PYTHON`, or
// `python`) on tables of many classes, on one thread.
import { spawnSync } from "node:child_process";
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { selectModel } from "../../src/index.ts";
import { createRowViews, createShape, formatShape, generateDataset } from "../data.ts";
import { formatRelativeTime, formatTime } from "../format.ts";
import { formatTable, writeSection } from "../report/markdown.ts";

const ROWS_PER_CLASS = 10;
const COLUMN_COUNT = 23;
const PEER_TIMEOUT_MS = 100_000;

const { values: flags, positionals } = parseArgs({ options: { write: { type: "boolean" } }, allowPositionals: true });
using directory = mkdtempDisposableSync(join(tmpdir(), "discriminant-bench-"));
const tablePath = join(directory.path, "table.csv");
const versions = new Set([`Node ${process.versions.node}`]);

/** Returns the time of the grid search relative to `ms`, or the time at which it was canceled. */
function measureGridSearch(ms: number): string {
  const args = ["-B", join(import.meta.dirname, "grid_time.py"), tablePath];
  const options = { encoding: "utf8", timeout: PEER_TIMEOUT_MS } as const;
  const { error, status, stdout, stderr } = spawnSync(process.env.PYTHON ?? "python", args, options);
  if (error && "code" in error && error.code === "ETIMEDOUT")
    return `canceled at ${formatRelativeTime(PEER_TIMEOUT_MS, ms)}`;
  if (status !== 0) throw error ?? new Error(stderr);
  const peer = JSON.parse(stdout) as { version: string; ms: number };
  versions.add(peer.version);
  return formatRelativeTime(peer.ms, ms);
}

const rows = (positionals.length > 0 ? positionals.map(Number) : [30, 300, 3000]).map((classCount) => {
  const shape = createShape(ROWS_PER_CLASS * classCount, COLUMN_COUNT, classCount);
  const { X, y } = generateDataset(shape);
  writeFileSync(
    tablePath,
    createRowViews(X)
      .map((row, i) => `${row.join()},${y[i]}\n`)
      .join(""),
  );
  const start = performance.now();
  selectModel(X, y);
  const ms = performance.now() - start;
  return {
    cells: { "n × p, K": formatShape(shape), selectModel: formatTime(ms), "Grid search": measureGridSearch(ms) },
  };
});
console.log(await formatTable(rows));
if (flags.write)
  await writeSection("many-classes", rows, "node bench/accuracy/classes.ts", [...versions], "docs/accuracy.md");
