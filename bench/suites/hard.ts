// Datasets with too few rows for a full-rank covariance. Peers fit different models, so their outputs are not checked.
import { createColdStartJob } from "../cold-start/parent.ts";
import { createTask } from "../compare.ts";
import { createShape, formatShape } from "../data.ts";
import { formatMegabytes, formatPercent, formatRelativeTime, formatTime } from "../format.ts";
import type { Harness, LibraryJob } from "../harness.ts";
import { createSyncContender } from "../measure.ts";
import { loadMnist } from "../peers/mnist.ts";
import type { ResultRow, Settings } from "../suite.ts";

const WIDE_SHAPE = createShape(200, 5_000, 4);
const EXTREME_SHAPES = [createShape(100, 60_000, 4), createShape(45_000, 120, 15_000)];

async function* measureWideFits({ harness, shapes, peers, getScikitLearn }: Settings): AsyncIterable<ResultRow> {
  for (const shape of shapes.length > 0 ? shapes : [WIDE_SHAPE]) {
    const task = createTask({ job: "lda-fit", shape });
    const { dataset } = task;
    const peerContenders = peers.includes("scikit-learn") ? [await getScikitLearn().createContender(task, "svd")] : [];
    for (const [title, options] of [
      ["LDA fit, Ledoit-Wolf", { shrinkage: "ledoit-wolf" }],
      ["LDA fit, no options", {}],
    ] as const) {
      const job: LibraryJob = {
        title: `${title}: ${formatShape(shape)}`,
        createContender: ({ main: { LDA } }) => createSyncContender(() => LDA.fit(dataset.X, dataset.y, options)),
      };
      const [ms, peerMs] = (await harness.measureJobs([job], peerContenders)).times;
      const cells: ResultRow["cells"] = { Job: title, "n × p, K": formatShape(shape), discriminant: formatTime(ms) };
      if (peerMs) {
        cells["scikit-learn default"] = formatRelativeTime(peerMs, ms);
      }
      yield { cells };
    }
  }
}

async function* measureExtremeFits(harness: Harness): AsyncIterable<ResultRow> {
  const title = "LDA fit, no options, cold start";
  for (const shape of EXTREME_SHAPES) {
    const { times, contenders } = await harness.measureJobs([createColdStartJob(title, "fitOnce", shape)]);
    const [ms] = times;
    const peakMegabytes = contenders[0].getPeakMegabytes!();
    yield {
      cells: {
        Job: title,
        "n × p, K": formatShape(shape),
        discriminant: formatTime(ms),
        "Peak memory": formatMegabytes(peakMegabytes),
      },
    };
  }
}

async function* measureMnistFits(harness: Harness): AsyncIterable<ResultRow> {
  const { train, test } = loadMnist();
  const shapeText = formatShape(createShape(train.X.rows, train.X.cols, train.classCount));
  for (const [title, options] of [
    ["QDA fit on MNIST, no options", undefined],
    ["QDA fit on MNIST, γ = 0.3", { shrinkage: 0.3 }],
  ] as const) {
    const job: LibraryJob = {
      title: `${title}: ${shapeText}`,
      createContender: ({ main: { QDA } }) =>
        createSyncContender(
          () => QDA.fit(train.X, train.y, options),
          (model) => [model.score(test.X, test.y)],
        ),
    };
    const { times, contenders } = await harness.measureJobs([job]);
    const [ms] = times;
    const accuracy = (await contenders[0].getOutput())[0];
    yield {
      cells: {
        Job: title,
        "n × p, K": shapeText,
        discriminant: formatTime(ms),
        "Held-out accuracy": formatPercent(accuracy),
      },
    };
  }
}

/** Measures wide datasets, a dataset with 15,000 classes and, with `--peers`, MNIST. */
export async function* measureHardDatasets(settings: Settings): AsyncIterable<ResultRow> {
  yield* measureWideFits(settings);
  if (settings.shapes.length > 0) return;
  yield* measureExtremeFits(settings.harness);
  if (settings.usePeerPackages) yield* measureMnistFits(settings.harness);
}
