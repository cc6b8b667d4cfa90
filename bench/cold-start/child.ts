// The entry point of a cold-start process: runs the scenario named by its arguments and prints its usage as JSON.
import type { Library } from "../checkout.ts";
import { createShape, generateDataset, type Shape, sliceRows } from "../data.ts";

const [mainUrl, scenario, ...dimensions] = process.argv.slice(2);
const importMain = (): Promise<Library["main"]> => import(mainUrl);

function timeCall(call: () => unknown): number {
  const startTime = performance.now();
  call();
  return performance.now() - startTime;
}

/** Each scenario returns its elapsed milliseconds. */
const SCENARIOS = {
  /** Times the import, one fit and one prediction. */
  async importAndFit(shape: Shape): Promise<number> {
    const { X, y } = generateDataset(shape);
    const startTime = performance.now();
    const { LDA } = await importMain();
    LDA.fit(X, y).predictOne(X.data.subarray(0, X.cols));
    return performance.now() - startTime;
  },

  /** Times the first fit after the import. */
  async fitOnce(shape: Shape): Promise<number> {
    const { X, y } = generateDataset(shape);
    const { LDA } = await importMain();
    return timeCall(() => LDA.fit(X, y));
  },

  /** Adds one batch of 100,000 rows repeatedly, up to `shape.rowCount` rows, then fits. */
  async fitStream(shape: Shape): Promise<number> {
    const { X, y } = generateDataset({ ...shape, rowCount: 100_000 });
    const { ClassStats, LDA } = await importMain();
    const stats = new ClassStats<number>({ pooled: true });
    return timeCall(() => {
      for (let remainingRowCount = shape.rowCount; remainingRowCount > 0; remainingRowCount -= X.rows) {
        stats.add(sliceRows(X, 0, remainingRowCount), y.subarray(0, remainingRowCount));
      }
      LDA.fromStats(stats);
    });
  },
};

export type Scenario = keyof typeof SCENARIOS;

const [rowCount, columnCount, classCount] = dimensions.map(Number);
const ms = await SCENARIOS[scenario as Scenario](createShape(rowCount, columnCount, classCount));
console.log(JSON.stringify({ ms, peakMegabytes: (process.resourceUsage().maxRSS * 1024) / 1e6 }));
