// Times the calls that have no peer on one shape, and again with ten times the rows, the columns and the classes.
import { CALLS } from "../calls.ts";
import { createShape, formatShape, generateDataset } from "../data.ts";
import { formatRatio, formatTime } from "../format.ts";
import { createAsyncContender } from "../measure.ts";
import type { ResultRow, Settings } from "../suite.ts";

const SMALL_SHAPE = createShape(90, 5, 3);
const BASE_SHAPE = createShape(3_100, 23, 3);
const SCALED_SHAPES = {
  "10× rows": { ...BASE_SHAPE, rowCount: 31_000 },
  "10× columns": { ...BASE_SHAPE, columnCount: 230 },
  "10× classes": { ...BASE_SHAPE, classCount: 30 },
};
/** There are too many cells for the usual rounds. A cell is the fastest of the calls that start within this time. */
const CELL_MS = 250;

async function measureFastestCall(call: () => unknown): Promise<number> {
  const contender = createAsyncContender(async () => call());
  const endTime = performance.now() + CELL_MS;
  let bestMs = Infinity;
  while (performance.now() < endTime) bestMs = Math.min(bestMs, await contender.timeCalls(1));
  return bestMs;
}

export async function* measureScaling({ harness }: Settings): AsyncIterable<ResultRow> {
  const datasets = [BASE_SHAPE, SMALL_SHAPE, ...Object.values(SCALED_SHAPES)].map((shape) => generateDataset(shape));
  for (const [title, prepareCall] of Object.entries(CALLS)) {
    const times: number[] = [];
    for (const dataset of datasets) times.push(await measureFastestCall(prepareCall(harness.current, dataset)));
    const [baseMs, smallMs, ...scaledTimes] = times;
    yield {
      cells: {
        Call: title,
        [formatShape(SMALL_SHAPE)]: formatTime(smallMs),
        [formatShape(BASE_SHAPE)]: formatTime(baseMs),
        ...Object.fromEntries(
          Object.keys(SCALED_SHAPES).map((name, i) => [name, formatRatio(scaledTimes[i] / baseMs)]),
        ),
      },
    };
  }
}
