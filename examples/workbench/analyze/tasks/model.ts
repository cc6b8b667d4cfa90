// A model as the page holds it: a stored model in a blob, and a summary. Only workers load it.
import { DiscriminantError, loadModel, type Changes, type Label, type LDA, type Matrix, type QDA } from "discriminant";

/** Rows on the first two Fisher axes. */
export interface Points {
  /** x and y of each row. Both are NaN for an incomplete row, and y is 0 if there is one axis. */
  coordinates: Float64Array;
  /** −1 for a row without a class. */
  classIndices: Int32Array;
}

export interface Projection {
  /** The stored LDA that has the axes. For a QDA model it is a separate fit. */
  projector: Blob;
  axisCount: number;
  /** A sample of the training rows or, for a saved model, the class means. */
  points: Points;
}

export interface ModelSummary {
  blob: Blob;
  kind: "lda" | "qda";
  classes: Label[];
  priors: number[];
  featureCount: number;
  /** The columns of a file that the model reads. Undefined if it has no feature names. */
  inputColumns?: string[];
  /** Whether it classifies incomplete rows by default. */
  isPartial: boolean;
  projection?: Projection;
  notes: string[];
}

export function storeModel(model: LDA | QDA): Blob {
  return new Blob([JSON.stringify(model), "\n"], { type: "application/json" });
}

export async function readClassifier(blob: Blob): Promise<LDA | QDA> {
  const model = loadModel(await blob.bytes());
  if (model.kind !== "fisher") return model;
  throw new Error('Invalid model kind: expected "lda" or "qda", received "fisher", which does not classify.');
}

/** Returns the rows of `X` at `rowIndices`. */
export function gatherRows({ data, cols }: Matrix, rowIndices: readonly number[]): Matrix {
  const gathered = new Float64Array(rowIndices.length * cols);
  rowIndices.forEach((row, i) => gathered.set(data.subarray(row * cols, (row + 1) * cols), i * cols));
  return { data: gathered, rows: rowIndices.length, cols };
}

/** Returns the `coordinates` of the rows of `X`. */
export function projectRows(projector: LDA, X: Matrix): Float64Array {
  const isComplete = (row: number): boolean => !X.data.subarray(row * X.cols, (row + 1) * X.cols).some(Number.isNaN);
  const rowIndices = Array.from({ length: X.rows }, (_, row) => row).filter(isComplete);
  const { data, cols } = projector.transform(gatherRows(X, rowIndices));
  const coordinates = new Float64Array(2 * X.rows).fill(NaN);
  rowIndices.forEach((row, i) => {
    coordinates[2 * row] = data[i * cols];
    coordinates[2 * row + 1] = cols > 1 ? data[i * cols + 1] : 0;
  });
  return coordinates;
}

export function createProjection(projector: LDA, blob: Blob, X: Matrix, classIndices: Int32Array): Projection {
  return {
    projector: blob,
    axisCount: projector.transform(gatherRows(X, [])).cols,
    points: { coordinates: projectRows(projector, X), classIndices },
  };
}

export function summarizeModel(model: LDA | QDA, blob: Blob): ModelSummary {
  const { kind, classes, priors, features, means, settings, warnings } = model;
  const categories = Object.entries(settings.categories ?? {});
  const indicators = new Set(categories.flatMap(([name, levels]) => levels.map((level) => `${name}=${level}`)));
  const inputColumns = features && [
    ...features.filter((name) => !indicators.has(name)),
    ...categories.map(([name]) => name),
  ];
  const notes = warnings.map(({ message }) => message);
  return {
    blob,
    kind,
    classes,
    priors,
    featureCount: means.cols,
    inputColumns,
    isPartial: settings.missing !== undefined,
    notes,
  };
}

/** Loads a saved model, and copies it so that later changes to the file have no effect. */
export async function openModel({ file }: { file: File }): Promise<ModelSummary> {
  const blob = new Blob([await file.arrayBuffer()], { type: file.type });
  const model = await readClassifier(blob);
  const summary = summarizeModel(model, blob);
  const { threshold, costs, abstain } = model.settings;
  for (const [name, value] of Object.entries({ threshold, costs, abstain }))
    if (value !== undefined) summary.notes.push(`The model has the setting ${name}: ${JSON.stringify(value)}.`);
  if (model.kind === "qda") return summary;
  // Under a power transform, the means are not in the units of the input.
  const classIndices = model.powerTransform ? [] : [...model.classes.keys()];
  try {
    summary.projection = createProjection(
      model,
      blob,
      gatherRows(model.means, classIndices),
      Int32Array.from(classIndices),
    );
  } catch (error) {
    // A model without a covariance may have no axes.
    if (!(error instanceof DiscriminantError)) throw error;
  }
  return summary;
}

/** Returns the stored model with a threshold or costs. */
export async function applyDecision({ model, changes }: { model: Blob; changes: Changes }): Promise<Blob> {
  return storeModel((await readClassifier(model)).with(changes));
}
