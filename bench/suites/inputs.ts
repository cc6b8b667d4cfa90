// The overhead of each input format, and of switching models between calls.
import { type BenchmarkCase, createLibraryJob, formatCase, selectCases } from "../compare.ts";
import { createRowViews, createShape, formatShape, generateDataset, sliceRows } from "../data.ts";
import { formatRelativeTime, formatTime } from "../format.ts";
import { type LibraryJob, memoizePerLibrary } from "../harness.ts";
import type { InputFormat } from "../job.ts";
import { createSyncContender } from "../measure.ts";
import type { ResultRow, Settings } from "../suite.ts";

const CASES: BenchmarkCase[] = [createShape(200_000, 16, 2), createShape(100_000, 64, 10)].flatMap((shape) => [
  { job: "lda-fit", shape },
  { job: "lda-labels", shape },
]);

const INPUT_FORMATS: InputFormat[] = ["floats", "rows", "strings", "columns", "records"];

/** Compares float32, nested arrays, string labels, columns and records with a flat float64 matrix. */
export async function* measureInputFormats(settings: Settings): AsyncIterable<ResultRow> {
  for (const benchmarkCase of selectCases(CASES, { ...settings, inputFormat: undefined })) {
    const inputFormats = [undefined, ...INPUT_FORMATS];
    const jobs = inputFormats.map((inputFormat) => createLibraryJob({ ...benchmarkCase, inputFormat }));
    const [baseMs, ...formatTimes] = (await settings.harness.measureJobs(jobs)).times;
    const cells: ResultRow["cells"] = {
      Job: formatCase(benchmarkCase),
      "n × p, K": formatShape(benchmarkCase.shape),
      doubles: formatTime(baseMs),
    };
    INPUT_FORMATS.forEach((inputFormat, i) => (cells[inputFormat] = formatRelativeTime(formatTimes[i], baseMs)));
    yield { cells };
  }
}

const MODEL_COUNT = 100;
const SWITCHING_TITLE = `${MODEL_COUNT} models, round-robin`;

/** Measures one-row scoring that cycles through MODEL_COUNT models, one per call. */
export async function* measureModelSwitching({ harness, shapes }: Settings): AsyncIterable<ResultRow> {
  for (const shape of shapes.length > 0 ? shapes : [createShape(2_000, 64, 10)]) {
    const { X, y } = generateDataset(shape);
    const rows = createRowViews(X);
    const getModels = memoizePerLibrary(({ main: { LDA } }) =>
      Array.from({ length: MODEL_COUNT }, (_, i) => LDA.fit(sliceRows(X, i, X.rows), y.subarray(i))),
    );
    const createJob = (title: string, distinctModelCount: number): LibraryJob => ({
      title: `${title}: ${formatShape(shape)}`,
      createContender(library) {
        const models = getModels(library).map((_, i, allModels) => allModels[i % distinctModelCount]);
        return createSyncContender(
          () => models.map((model, i) => model.predictOne(rows[i])),
          (labels) => labels,
        );
      },
      callCount: MODEL_COUNT,
    });
    const { times } = await harness.measureJobs([createJob("One model", 1), createJob(SWITCHING_TITLE, MODEL_COUNT)]);
    const [baseMs, switchingMs] = times.map((ms) => ms / MODEL_COUNT);
    yield {
      cells: {
        "n × p, K": formatShape(shape),
        "One model": formatTime(baseMs),
        [SWITCHING_TITLE]: formatRelativeTime(switchingMs, baseMs),
      },
    };
  }
}
