import { createColdStartJob } from "../cold-start/parent.ts";
import { createLibraryJob } from "../compare.ts";
import { createShape, formatShape, generateDataset, sliceRows } from "../data.ts";
import { formatMegabytes, formatPercent, formatTime } from "../format.ts";
import { type Harness, memoizePerLibrary } from "../harness.ts";
import { createSyncContender } from "../measure.ts";
import type { ResultRow, Settings } from "../suite.ts";

const BATCH_SHAPE = createShape(1_000_000, 16, 2);
const ONLINE_SHAPE = createShape(10_000, 64, 10);

async function* measureLongStreams(harness: Harness): AsyncIterable<ResultRow> {
  const title = "Stream in batches of 100,000, then LDA";
  const batchJob = createLibraryJob({ job: "lda-fit", shape: BATCH_SHAPE });
  for (const rowCount of [10_000_000, 100_000_000]) {
    const shape = { ...BATCH_SHAPE, rowCount };
    const { times, contenders } = await harness.measureJobs([createColdStartJob(title, "fitStream", shape), batchJob]);
    const [ms, batchMs] = times;
    const throughputRatio = rowCount / ms / (BATCH_SHAPE.rowCount / batchMs);
    yield {
      cells: {
        Job: title,
        "n × p, K": formatShape(shape),
        Time: formatTime(ms),
        "Relative to batch throughput": formatPercent(throughputRatio),
        "Peak memory": formatMegabytes(contenders[0].getPeakMegabytes!()),
      },
    };
  }
}

async function* measureRowUpdates(harness: Harness): AsyncIterable<ResultRow> {
  const { X, y } = generateDataset(ONLINE_SHAPE);
  const row = sliceRows(X, 0, 1).data;
  const getCalls = memoizePerLibrary(({ main: { ClassStats, LDA } }) => {
    const stats = new ClassStats<number>({ pooled: true });
    stats.add(X, y);
    let rowIndex = 0;
    const addRow = (): void => {
      rowIndex = (rowIndex + 1) % X.rows;
      stats.add(sliceRows(X, rowIndex, rowIndex + 1), y.subarray(rowIndex, rowIndex + 1));
    };
    const refitAndPredict = (): number => {
      addRow();
      return LDA.fromStats(stats).predictOne(row);
    };
    return { addRow, refitAndPredict };
  });
  for (const [title, callName] of [
    ["Add one row", "addRow"],
    ["Add one row, refit the LDA, score a row", "refitAndPredict"],
  ] as const) {
    const ms = await harness.measureJob({
      title: `${title}: ${formatShape(ONLINE_SHAPE)}`,
      createContender: (library) => createSyncContender<unknown>(getCalls(library)[callName]),
    });
    yield { cells: { Job: title, "n × p, K": formatShape(ONLINE_SHAPE), Time: formatTime(ms) } };
  }
}

/** Measures `ClassStats` on long streams and on single rows. */
export async function* measureStreams({ harness }: Settings): AsyncIterable<ResultRow> {
  yield* measureLongStreams(harness);
  yield* measureRowUpdates(harness);
}
