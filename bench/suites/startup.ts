import { createColdStartJob } from "../cold-start/parent.ts";
import { createLibraryJob } from "../compare.ts";
import { createShape, formatShape } from "../data.ts";
import { formatRelativeTime, formatTime } from "../format.ts";
import type { ResultRow, Settings } from "../suite.ts";

const SMALL_SHAPE = createShape(150, 4, 3);
const LARGE_SHAPES = [createShape(1_000_000, 16, 2), createShape(100_000, 64, 10), createShape(20_000, 784, 10)];

/** Measures the first calls of a new process, before JIT optimization. */
export async function* measureStartup({ harness, shapes }: Settings): AsyncIterable<ResultRow> {
  const title = "Import, LDA fit and one label";
  const ms = await harness.measureJob(createColdStartJob(title, "importAndFit", SMALL_SHAPE));
  yield {
    cells: {
      Job: title,
      "n × p, K": formatShape(SMALL_SHAPE),
      "Cold start": formatTime(ms),
    },
  };
  for (const shape of shapes.length > 0 ? shapes : LARGE_SHAPES) {
    const jobs = [
      createColdStartJob("LDA fit, cold start", "fitOnce", shape),
      createLibraryJob({ job: "lda-fit", shape }),
    ];
    const [coldMs, warmMs] = (await harness.measureJobs(jobs)).times;
    yield {
      cells: {
        Job: "LDA fit",
        "n × p, K": formatShape(shape),
        "Cold start": formatRelativeTime(coldMs, warmMs),
        Warm: formatTime(warmMs),
      },
    };
  }
}
