// LDA, QDA and Fisher's projection with maximum-likelihood covariances. Inputs are not validated.
import type { FlatMatrix } from "../data.ts";
import { solveSymmetricEigenproblem } from "./eigen.ts";
import {
  addScaled,
  computeDot,
  createIdentity,
  factorCholesky,
  solveCholesky,
  solveLower,
  solveLowerTransposed,
  transposeMatrix,
} from "./linalg.ts";
import { computeClassMoments, convertToCovariance } from "./moments.ts";

/** Converts the class scores of a row to labels or posteriors. */
export abstract class Classifier {
  protected readonly scores: Float64Array;

  constructor(classCount: number) {
    this.scores = new Float64Array(classCount);
  }

  /** Fills `scores` with the log-posteriors, up to a constant, of the row that starts at `data[rowOffset]`. */
  protected abstract scoreRow(data: Float64Array, rowOffset: number): void;

  predictOne(data: Float64Array, rowOffset: number = 0): number {
    const { scores } = this;
    this.scoreRow(data, rowOffset);
    let bestIndex = 0;
    for (let k = 1; k < scores.length; k++) if (scores[k] > scores[bestIndex]) bestIndex = k;
    return bestIndex;
  }

  predict({ data, rows: rowCount, cols: columnCount }: FlatMatrix): Int32Array {
    const labels = new Int32Array(rowCount);
    for (let i = 0; i < rowCount; i++) labels[i] = this.predictOne(data, i * columnCount);
    return labels;
  }

  predictProba({ data, rows: rowCount, cols: columnCount }: FlatMatrix): Float64Array {
    const { scores } = this;
    const classCount = scores.length;
    const result = new Float64Array(rowCount * classCount);
    for (let i = 0; i < rowCount; i++) {
      const maxScore = scores[this.predictOne(data, i * columnCount)];
      const offset = i * classCount;
      let sum = 0;
      for (let k = 0; k < classCount; k++) sum += result[offset + k] = Math.exp(scores[k] - maxScore);
      for (let k = 0; k < classCount; k++) result[offset + k] /= sum;
    }
    return result;
  }
}

/** Scores each class relative to class 0, so a row costs K − 1 dot products. */
export class Lda extends Classifier {
  private readonly columnCount: number;
  private readonly weights: Float64Array;
  private readonly offsets: Float64Array;

  constructor(X: FlatMatrix, y: Int32Array, classCount: number) {
    super(classCount);
    const columnCount = (this.columnCount = X.cols);
    const { counts, means, scatters } = computeClassMoments(X, y, classCount, true);
    const factor = factorCholesky(convertToCovariance(scatters[0], columnCount, X.rows), columnCount);
    const meanDifferences = means.map((mean, j) => mean - means[j % columnCount]);
    const solution = solveCholesky(factor, columnCount, transposeMatrix(meanDifferences, classCount));
    const weights = (this.weights = transposeMatrix(solution, columnCount));
    this.offsets = counts.map((count, k) => {
      const projectMean = (classIndex: number): number =>
        computeDot(weights, k * columnCount, means, classIndex * columnCount, columnCount);
      const midpoint = (projectMean(k) + projectMean(0)) / 2;
      return Math.log(count / counts[0]) - midpoint;
    });
  }

  protected scoreRow(data: Float64Array, rowOffset: number): void {
    const { scores, weights, offsets, columnCount } = this;
    for (let k = 1; k < scores.length; k++) {
      scores[k] = offsets[k] + computeDot(weights, k * columnCount, data, rowOffset, columnCount);
    }
  }
}

/** Stores the inverse of each class's Cholesky factor, so a distance costs one triangular product. */
export class Qda extends Classifier {
  private readonly means: Float64Array;
  private readonly inverseFactors: Float64Array[];
  private readonly offsets: Float64Array;
  private readonly centered: Float64Array;

  constructor(X: FlatMatrix, y: Int32Array, classCount: number) {
    super(classCount);
    const { cols: columnCount } = X;
    const { counts, means, scatters } = computeClassMoments(X, y, classCount, false);
    this.means = means;
    this.centered = new Float64Array(columnCount);
    this.inverseFactors = scatters.map((scatter, k) => {
      const factor = factorCholesky(convertToCovariance(scatter, columnCount, counts[k]), columnCount);
      return solveLower(factor, columnCount, createIdentity(columnCount));
    });
    this.offsets = counts.map((count, k) => {
      let offset = Math.log(count);
      for (let j = 0; j < columnCount; j++) offset += Math.log(this.inverseFactors[k][j * columnCount + j]);
      return offset;
    });
  }

  protected scoreRow(data: Float64Array, rowOffset: number): void {
    const { scores, means, centered } = this;
    const columnCount = centered.length;
    for (let k = 0; k < scores.length; k++) {
      const inverseFactor = this.inverseFactors[k];
      let distance = 0;
      for (let j = 0; j < columnCount; j++) {
        centered[j] = data[rowOffset + j] - means[k * columnCount + j];
        const whitened = computeDot(inverseFactor, j * columnCount, centered, 0, j + 1);
        distance += whitened * whitened;
      }
      scores[k] = this.offsets[k] - distance / 2;
    }
  }
}

/** Computes the axes from the K × K eigenproblem of the whitened class means. */
export class FisherProjection {
  /** One axis per row. */
  private readonly axes: Float64Array;
  private readonly offsets: Float64Array;

  constructor(X: FlatMatrix, y: Int32Array, classCount: number) {
    const { rows: rowCount, cols: columnCount } = X;
    const { counts, means, scatters } = computeClassMoments(X, y, classCount, true);
    const factor = factorCholesky(convertToCovariance(scatters[0], columnCount, rowCount), columnCount);
    const center = new Float64Array(columnCount);
    for (let k = 0; k < classCount; k++) {
      addScaled(center, 0, means, k * columnCount, columnCount, counts[k] / rowCount);
    }
    const weightedMeans = means.map(
      (mean, j) => (mean - center[j % columnCount]) * Math.sqrt(counts[Math.floor(j / columnCount)] / rowCount),
    );
    const whitenedColumns = solveLower(factor, columnCount, transposeMatrix(weightedMeans, classCount));
    const whitened = transposeMatrix(whitenedColumns, columnCount);
    const gram = new Float64Array(classCount * classCount).map((_, index) => {
      const rowOffset = Math.floor(index / classCount) * columnCount;
      return computeDot(whitened, rowOffset, whitened, (index % classCount) * columnCount, columnCount);
    });
    const { values, vectors } = solveSymmetricEigenproblem(gram, classCount);

    const componentCount = Math.min(columnCount, classCount - 1);
    const directions = new Float64Array(componentCount * columnCount);
    for (let axisIndex = 0; axisIndex < componentCount; axisIndex++) {
      const eigenIndex = classCount - 1 - axisIndex;
      for (let k = 0; k < classCount; k++) {
        const scale = vectors[eigenIndex * classCount + k] / values[eigenIndex] ** 0.5;
        addScaled(directions, axisIndex * columnCount, whitened, k * columnCount, columnCount, scale);
      }
    }
    const axisColumns = solveLowerTransposed(factor, columnCount, transposeMatrix(directions, componentCount));
    this.axes = transposeMatrix(axisColumns, columnCount);
    this.offsets = new Float64Array(componentCount).map((_, axisIndex) =>
      computeDot(this.axes, axisIndex * columnCount, center, 0, columnCount),
    );
  }

  transform({ data, rows: rowCount, cols: columnCount }: FlatMatrix): Float64Array {
    const { axes, offsets } = this;
    const componentCount = offsets.length;
    const result = new Float64Array(rowCount * componentCount);
    for (let i = 0; i < rowCount; i++) {
      for (let axisIndex = 0; axisIndex < componentCount; axisIndex++) {
        result[i * componentCount + axisIndex] =
          computeDot(axes, axisIndex * columnCount, data, i * columnCount, columnCount) - offsets[axisIndex];
      }
    }
    return result;
  }
}
