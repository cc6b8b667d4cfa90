import { DiscriminantError, LDA, QDA, toRows, type Matrix } from "../../index.ts";
import { createRange, normalizeWeights } from "../../data/matrix.ts";
import type { Analysis, Histogram, Method, Plane } from "../analysis.ts";
import { formatAxisName } from "../content/format.ts";
import { computeClassStats, sampleRowIndices, gatherMatrixColumns, getFeatureNames, type Sample } from "./sample.ts";

/** More points would overlap, and slow the page. */
const MAX_POINT_COUNT = 3000;

/** An incomplete table needs this many complete rows for its plots. */
export const MIN_PLOTTED_ROW_COUNT = 10;

interface FigureInput extends Pick<Analysis, "method" | "univariate" | "centroids" | "groups"> {
  /** The weights of a robust fit. */
  readonly rowFactors: Float64Array | undefined;
}

/** Returns the data of the plots, in a size that is independent of the row count. A class may have no row in `sample`. */
export function computeFigureData(sample: Sample, scores: Matrix, input: FigureInput): Analysis["figures"] {
  const { method, univariate, centroids, groups } = input;
  if (scores.cols > 1)
    return {
      plane: computePlane(
        { ...sample, X: gatherMatrixColumns(scores, [0, 1]) },
        [0, 1].map(formatAxisName),
        centroids,
        input,
      ),
    };
  const nonConstantIndices = [...univariate.keys()].filter((j) => !Number.isNaN(univariate[j].lambda));
  const indices = nonConstantIndices
    .sort((a, b) => univariate[a].lambda - univariate[b].lambda)
    .slice(0, 2)
    .sort((a, b) => a - b);
  const names = indices.map((j) => getFeatureNames(sample)[j] + (method.powerTransform ? " (transformed)" : ""));
  const means = groups.map((group) => indices.map((j) => group.means[j]));
  const hasPlane = names.length === 2 && !means.flat().includes(NaN);
  return {
    histogram: computeHistogram(sample, scores.data),
    plane: hasPlane
      ? computePlane({ ...sample, X: gatherMatrixColumns(sample.X, indices) }, names, means, input)
      : undefined,
  };
}

/** `defaultCentroids` are for the classes without rows. */
function computePlane(
  sample: Sample,
  [xName, yName]: string[],
  defaultCentroids: number[][],
  { method, rowFactors }: FigureInput,
): Plane {
  const { X, classIndices } = sample;
  const weights = rowFactors?.map((factor, i) => factor * (sample.weights?.[i] ?? 1)) ?? sample.weights;
  const stats = computeClassStats(X, { ...sample, weights });
  const clouds = defaultCentroids.map(([x, y]): Plane["clouds"][number] => ({ centre: [x, y], covariance: [0, 0, 0] }));
  const [centroids, { counts }] = [toRows(stats.means) as [number, number][], stats];
  stats.classes.forEach((k, index) => {
    const [xx, xy, , yy] = stats
      .scatter(k)
      .data.map((scatter) => scatter / (counts[index] > 1 ? counts[index] - 1 : counts[index]));
    clouds[k] = { centre: centroids[index], covariance: [xx, xy, yy] };
  });
  const rowIndices = sampleRowIndices(sample, MAX_POINT_COUNT);
  return {
    names: [xName, yName],
    points: Array.from(rowIndices, (i) => [X.data[2 * i], X.data[2 * i + 1], classIndices[i]]),
    sampled: rowIndices.length < X.rows,
    clouds,
    model: fitPlaneModel(sample, { ...method, priors: stats.classes.map((k) => method.priors[k]) }),
  };
}

function fitPlaneModel({ X, classIndices, weights, groups }: Sample, method: Method): string | undefined {
  const { model, priors, divisor, diagonal, pooling, degreesOfFreedom } = method;
  const robust = degreesOfFreedom !== undefined && { degreesOfFreedom };
  const options = {
    priors: normalizeWeights(priors),
    divisor,
    diagonal,
    robust,
    weights,
    groups,
    pooling: pooling || undefined,
  };
  try {
    return JSON.stringify((model === "lda" ? LDA : QDA).fit(X, classIndices, options));
  } catch (error) {
    // Scores with zero variance have no decision regions.
    if (error instanceof DiscriminantError) return undefined;
    throw error;
  }
}

function computeHistogram({ classes, classIndices, weights }: Sample, scores: Float64Array): Histogram {
  const binCount = Math.max(10, Math.min(60, Math.round(2 * Math.sqrt(scores.length))));
  const minimum = scores.reduce((a, b) => Math.min(a, b));
  const binWidth = (scores.reduce((a, b) => Math.max(a, b)) - minimum) / binCount || 1;
  const getBin = (score: number): number => Math.min(binCount - 1, Math.floor((score - minimum) / binWidth));
  const counts = classes.map(() => Array.from({ length: binCount }, () => 0));
  scores.forEach((score, i) => (counts[classIndices[i]][getBin(score)] += weights?.[i] ?? 1));
  return { edges: Array.from(createRange(binCount + 1), (edge) => minimum + edge * binWidth), counts };
}
