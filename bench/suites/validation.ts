import { createShape, formatShape, generateDataset } from "../data.ts";
import { formatRelativeTime, formatTime } from "../format.ts";
import { type LibraryJob, memoizePerLibrary } from "../harness.ts";
import { createSyncContender } from "../measure.ts";
import type { ResultRow, Settings } from "../suite.ts";

const SHAPES = [createShape(1_000_000, 16, 2), createShape(100_000, 64, 10), createShape(20_000, 256, 4)];
const PERMUTATION_SHAPES = [createShape(150, 4, 3), createShape(5000, 50, 3), createShape(1000, 200, 2)];
const PERMUTATION_COUNT = 19;
const COLUMNS = ["Fit", "Posteriors", "Leave-one-out", "Ten folds"] as const;

/** Compares `leaveOneOut` and ten-fold `crossValidate` with their lower bound: one fit plus one `predictProba`. */
export async function* measureValidation({ harness, shapes, layout }: Settings): AsyncIterable<ResultRow> {
  for (const shape of shapes.length > 0 ? shapes : SHAPES) {
    const { X, y } = generateDataset(shape, layout);
    for (const modelName of ["LDA", "QDA"] as const) {
      const getContenders = memoizePerLibrary(({ main }) => {
        const { [modelName]: Model, crossValidate, leaveOneOut } = main;
        const model = Model.fit(X, y);
        const getPosteriors = ({ proba }: { proba: { data: Float64Array } }): Float64Array => proba.data;
        return {
          Fit: createSyncContender(() => Model.fit(X, y)),
          Posteriors: createSyncContender(
            () => model.predictProba(X),
            ({ data }) => data,
          ),
          "Leave-one-out": createSyncContender(() => leaveOneOut(Model, X, y), getPosteriors),
          "Ten folds": createSyncContender(() => crossValidate(Model, X, y), getPosteriors),
        };
      });
      const jobs = COLUMNS.map((column): LibraryJob => ({
        title: `${modelName}, ${column.toLowerCase()}: ${formatShape(shape)}`,
        createContender: (library) => getContenders(library)[column],
      }));
      const [fitMs, predictMs, leaveOneOutMs, crossValidateMs] = (await harness.measureJobs(jobs)).times;
      const lowerBoundMs = fitMs + predictMs;
      const formatCost = (ms: number): string => formatRelativeTime(ms, lowerBoundMs);
      yield {
        cells: {
          Model: modelName,
          "n × p, K": formatShape(shape),
          Fit: formatTime(fitMs),
          Posteriors: formatTime(predictMs),
          "Leave-one-out": formatCost(leaveOneOutMs),
          "Ten folds": formatCost(crossValidateMs),
        },
      };
    }
  }
}

/** Compares `permutationTest` with scikit-learn's `permutation_test_score`, on ten folds. */
export async function* measurePermutations(settings: Settings): AsyncIterable<ResultRow> {
  const { harness, shapes, layout, peers, getScikitLearn } = settings;
  for (const shape of shapes.length > 0 ? shapes : PERMUTATION_SHAPES) {
    const dataset = generateDataset(shape, layout);
    for (const [modelName, kind] of [
      ["LDA", "lda"],
      ["QDA", "qda"],
    ] as const) {
      const job: LibraryJob = {
        title: `${modelName}, permutation test: ${formatShape(shape)}`,
        createContender: ({ main }) =>
          createSyncContender(
            () => main.permutationTest(main[modelName], dataset.X, dataset.y, { permutationCount: PERMUTATION_COUNT }),
            ({ nullAccuracies }) => nullAccuracies,
          ),
      };
      const peerContenders = peers.includes("scikit-learn")
        ? [await getScikitLearn().createPermutationContender(dataset, kind, PERMUTATION_COUNT)]
        : [];
      const [ms, peerMs] = (await harness.measureJobs([job], peerContenders)).times;
      const peerCell = peerMs === undefined ? undefined : formatRelativeTime(peerMs, ms);
      yield {
        cells: {
          Model: modelName,
          "n × p, K": formatShape(shape),
          discriminant: formatTime(ms),
          "scikit-learn": peerCell,
        },
      };
    }
  }
}
