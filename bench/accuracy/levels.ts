// `node bench/accuracy/levels.ts [--write] [ROW_COUNT]`: times default fits and scikit-learn's (`$PYTHON`, or `python`) on
// one-hot columns of rare levels, on one thread.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { LDA, QDA } from "../../src/index.ts";
import { hashInteger } from "../../src/statistics/random.ts";
import { formatPercent, formatRelativeTime, formatTime } from "../format.ts";
import { formatTable, writeSection } from "../report/markdown.ts";

const TEXT_COLUMN_COUNT = 30;
const ROWS_PER_LEVEL = 30;
const CLASS_COUNT = 3;
/** The fraction of the values that are their row's class. */
const SIGNAL_FRACTION = 0.1;

const { values: flags, positionals } = parseArgs({ options: { write: { type: "boolean" } }, allowPositionals: true });
const rowCount = Number(positionals[0] ?? 3000);
const levelCount = Math.ceil(rowCount / ROWS_PER_LEVEL);
const columnCount = TEXT_COLUMN_COUNT * levelCount;
const y = Array.from({ length: rowCount }, (_, i) => i % CLASS_COUNT);

let drawCount = 0;
const drawUniform = (): number => (hashInteger(++drawCount) >>> 0) / 2 ** 32;

/** Returns the level of each row and column. The level `levelCount` has no indicator. */
function generateLevels(): number[][] {
  return y.map((k) =>
    Array.from({ length: TEXT_COLUMN_COUNT }, () =>
      drawUniform() < SIGNAL_FRACTION ? k : Math.floor((levelCount + 1) * drawUniform() ** 2),
    ),
  );
}

function encodeLevels(rows: number[][]): { data: Float64Array; rows: number; cols: number } {
  const data = new Float64Array(rowCount * columnCount);
  rows.forEach((row, i) =>
    row.forEach((level, j) => {
      if (level < levelCount) data[i * columnCount + j * levelCount + level] = 1;
    }),
  );
  return { data, rows: rowCount, cols: columnCount };
}

const [train, test] = [generateLevels(), generateLevels()];
const peer = JSON.parse(
  execFileSync(process.env.PYTHON ?? "python", ["-B", join(import.meta.dirname, "levels_time.py")], {
    encoding: "utf8",
    input: JSON.stringify({ train, test, y }),
  }),
) as Record<"LDA" | "QDA", { ms: number; accuracy: number }> & { version: string };

const rows = (["LDA", "QDA"] as const).map((name) => {
  const start = performance.now();
  const model = { LDA, QDA }[name].fit(encodeLevels(train), y);
  const ms = performance.now() - start;
  return {
    cells: {
      Fit: name,
      Time: formatTime(ms),
      Accuracy: formatPercent(model.score(encodeLevels(test), y)),
      "scikit-learn time": formatRelativeTime(peer[name].ms, ms),
      "scikit-learn accuracy": formatPercent(peer[name].accuracy),
    },
  };
});
console.log(await formatTable(rows));
const versions = [`Node ${process.versions.node}`, peer.version];
if (flags.write) await writeSection("rare-levels", rows, "node bench/accuracy/levels.ts", versions, "docs/accuracy.md");
