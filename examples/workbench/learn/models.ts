// Fits the models that the Learn tab displays.
import { Fisher, LDA, QDA } from "discriminant";
import { covariance, eigh } from "discriminant/linalg";
import { evaluateQuadratic, findRange, fitQuadratic, traceConic, type Quadratic } from "./conic.ts";
import { type Gaussian, generatePoints, PLANE_EXTENT, type Point } from "./gaussians.ts";

/** A unit vector and the projections of the centered points onto it. */
export interface Direction {
  unitVector: Point;
  projections: number[];
  /** Fisher's J. */
  criterion: number;
}

export interface ClassifierResult {
  /** The visible parts of the decision boundary. */
  boundary: Point[][];
  /** Why no part is visible. */
  absenceReason?: string;
  accuracy: number;
}

export interface FittedModels {
  points: Point[];
  labels: string[];
  mean: Point;
  lda: ClassifierResult;
  qda: ClassifierResult;
  /** Undefined if the means are equal. */
  fisher?: Direction;
  /** Undefined if the variance is equal in every direction. */
  principal?: Direction;
}

export const CLASS_LABELS = ["A", "B"];
/** Two lengths or variances that differ by less than this are equal but for rounding. */
const TOLERANCE = 1e-9;

function explainAbsentBoundary(logRatio: Quadratic, threshold: number, equalityReason: string): string {
  const [minimum, maximum] = findRange(logRatio);
  // The boundary does not cross the picture, so any point in it has the class of all.
  const label = CLASS_LABELS[Number(evaluateQuadratic(logRatio, [PLANE_EXTENT / Math.PI, 1]) > threshold)];
  const outcome = `so every point is classified as ${label}`;
  if (minimum === maximum) return `has no boundary: ${equalityReason}. The log ratio is 0 everywhere, ${outcome}.`;
  if (threshold <= minimum) return `has no boundary: the log ratio is never below ${minimum.toFixed(2)}, ${outcome}.`;
  if (threshold >= maximum) return `has no boundary: the log ratio is never above ${maximum.toFixed(2)}, ${outcome}.`;
  return `has its boundary outside the picture: every visible point is classified as ${label}.`;
}

/** Fits LDA, QDA, Fisher's direction and the first principal component. */
export function fitModels(gaussians: Gaussian[], threshold: number): FittedModels {
  const samples = gaussians.map(generatePoints);
  const points = samples.flat();
  const labels = samples.flatMap((sample, k) => sample.map(() => CLASS_LABELS[k]));
  const mean = [0, 1].map((j) => points.reduce((sum, point) => sum + point[j], 0) / points.length) as Point;
  const options = { shrinkage: 0 };

  // The accuracy comes from the rounded coefficients too. Otherwise rounding errors would classify equal classes.
  const evaluateClassifier = (model: LDA<string> | QDA<string>, equalityReason: string): ClassifierResult => {
    const logRatio = fitQuadratic((probes) => model.logLikelihoodRatio(probes));
    const boundary = traceConic(logRatio, threshold, PLANE_EXTENT);
    const isCorrect = (point: Point, i: number): boolean =>
      CLASS_LABELS[Number(evaluateQuadratic(logRatio, point) > threshold)] === labels[i];
    return {
      boundary,
      absenceReason: boundary.length > 0 ? undefined : explainAbsentBoundary(logRatio, threshold, equalityReason),
      accuracy: points.filter(isCorrect).length / points.length,
    };
  };

  const projection = Fisher.fit(points, labels, options);
  const createDirection = (x: number, y: number): Direction => {
    // Make x non-negative, so that a histogram does not flip while a handle moves.
    const norm = Math.hypot(x, y) * (x < 0 ? -1 : 1);
    const unitVector: Point = [x / norm, y / norm];
    const projections = points.map(
      (point) => (point[0] - mean[0]) * unitVector[0] + (point[1] - mean[1]) * unitVector[1],
    );
    return { unitVector, projections, criterion: projection.criterion(unitVector) };
  };
  const [axis, means] = [projection.axes.data, projection.means.data];
  const hasEqualMeans = Math.hypot(means[0] - means[2], means[1] - means[3]) < TOLERANCE;
  const { values, vectors } = eigh(covariance(points));

  return {
    points,
    labels,
    mean,
    lda: evaluateClassifier(LDA.fit(points, labels, options), "the classes have the same mean"),
    qda: evaluateClassifier(QDA.fit(points, labels, options), "the classes have the same mean and shape"),
    fisher: hasEqualMeans ? undefined : createDirection(axis[0], axis[1]),
    principal: values[1] - values[0] < TOLERANCE ? undefined : createDirection(vectors.data[1], vectors.data[3]),
  };
}
