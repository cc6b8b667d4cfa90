import { createCopySink } from "../backend/wasm/compiled-plan.ts";
import { checkLabelList, createLabelDecoder, readLabel } from "../data/labels.ts";
import type { Matrix } from "../data/matrix.ts";
import { createLabelArray, readOutput } from "../data/output.ts";
import { readPerRowArgument, readTable } from "../data/containers.ts";
import type { Table } from "../data/table.ts";
import type { Data, Label, Labels, Row } from "../data/types.ts";
import { DiscriminantError } from "../errors/error.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import { explainRow, type Explanation } from "./explain.ts";
import { scoreValidRows } from "./invalid-rows.ts";
import { Model } from "./model.ts";
import { rankClasses, type TopK } from "./top-k.ts";

/** One row's label, and its posteriors keyed by label. */
export interface Classification<L extends Label> {
  label: L;
  /** The result of `decideOne`: the label, or `null` if the model abstains. */
  decision: L | null;
  probabilities: Record<`${L}`, number>;
}

/** The methods of LDA and QDA. */
export abstract class Classifier<L extends Label = Label> extends Model<L> {
  readonly #scorer = Model.getScorer<L>(this);

  /** τ, which divides the class scores. A tuned fit estimates it; otherwise it is 1. */
  get temperature(): number {
    return this.#scorer.parameters.settings.temperature ?? 1;
  }

  /** The term that is added to each class's log-likelihood, if there is one. */
  get classOffsets(): number[] | undefined {
    return this.#scorer.parameters.settings.classOffsets?.slice();
  }

  /** Returns the label of each row. */
  predict(X: Data): L[] {
    const { schema, parameters } = this.#scorer;
    const table = readTable(X, schema);
    const labels = createLabelArray<L>(table.rowCount);
    this.#scorer.scoreTable("classIndex", table, createLabelDecoder(labels, parameters.classes));
    return labels;
  }

  /** Returns the index in `classes` of each row's label. */
  predictIndex(X: Data, out?: Int32Array): Int32Array {
    const table = readTable(X, this.#scorer.schema);
    const result = readOutput<Int32Array>(out, Int32Array, table.rowCount, table);
    this.#scorer.scoreTable("classIndex", table, createCopySink(result, 1));
    return result;
  }

  /** Returns the label of each row, or `null` for a row on which `with({ abstain })` makes the model abstain. */
  decide(X: Data): (L | null)[] {
    const table = readTable(X, this.#scorer.schema);
    if (!this.#scorer.parameters.settings.abstain?.invalidRows) return this.#decideTable(table);
    const labels = createLabelArray<L | null>(table.rowCount).fill(null);
    scoreValidRows(table, this.#scorer.getMissingValuePolicy("classIndex"), (rows, getRowIndex) =>
      this.#decideTable(rows).forEach((label, i) => (labels[getRowIndex(i)] = label)),
    );
    return labels;
  }

  #decideTable(table: Table): (L | null)[] {
    const { classes, settings } = this.#scorer.parameters;
    const { minProbability, maxDistance } = settings.abstain ?? {};
    const labels = createLabelArray<L | null>(table.rowCount);
    const indices = new Int32Array(table.rowCount);
    this.#scorer.scoreTable("classIndex", table, createCopySink(indices, 1));
    const classCount = classes.length;
    createLabelDecoder(labels, classes)(indices, 0, indices.length, 0);
    if (minProbability !== undefined) {
      this.#scorer.scoreTable("float64Posteriors", table, (posteriors, offset, rowCount, start) => {
        for (let row = start; row < start + rowCount; row++, offset += classCount) {
          if (posteriors[offset + indices[row]] < minProbability) labels[row] = null;
        }
      });
    }
    if (maxDistance !== undefined) {
      this.#scorer.scoreTable("distances", table, (distances, offset, rowCount, start) => {
        for (let row = start; row < start + rowCount; row++, offset += classCount) {
          let k = 0;
          while (k < classCount && distances[offset + k] > maxDistance) k++;
          if (k === classCount) labels[row] = null;
        }
      });
    }
    return labels;
  }

  /** Returns the posteriors, n × K. */
  predictProba(X: Data, out?: Float64Array): Matrix {
    return this.#scorer.scoreMatrix("posteriors", X, out);
  }

  /** Returns the log-posteriors, n × K. They stay accurate where posteriors round to 0. */
  predictLogProba(X: Data, out?: Float64Array): Matrix {
    return this.#scorer.scoreMatrix("logPosteriors", X, out);
  }

  /** Returns the min(k, K) most probable classes of each row, in descending order. A tie goes to the earlier class. */
  predictTopK(X: Data, k: number): TopK<L> {
    return rankClasses(this.#scorer, readTable(X, this.#scorer.schema), k);
  }

  /** Returns the squared Mahalanobis distances from each class mean, n × K. */
  mahalanobis(X: Data, out?: Float64Array): Matrix {
    return this.#scorer.scoreMatrix("distances", X, out);
  }

  /** Returns log p(x | class), including its constant, n × K. */
  logDensity(X: Data, out?: Float64Array): Matrix {
    return this.#scorer.scoreMatrix("densities", X, out);
  }

  /** For two classes, returns log p(x | second) − log p(x | first) for each row, after calibration. */
  logLikelihoodRatio(X: Data, out?: Float64Array): Float64Array {
    const received = this.#scorer.parameters.classes.length;
    if (received === 2) return this.#scorer.scoreMatrix("logRatio", X, out).data;
    const message = `logLikelihoodRatio requires two classes; the model has ${received}. Subtract columns of logDensity instead.`;
    throw new DiscriminantError("INVALID_OPTION", message, { expected: 2, received });
  }

  /** Returns the label of one row. */
  predictOne(row: Row): L {
    return this.#scorer.parameters.classes[this.#scorer.scoreRow("classIndex", row)];
  }

  /** Returns the label of one row, or `null` as in `decide`. */
  decideOne(row: Row): L | null {
    return this.#scorer.parameters.settings.abstain ? this.decide([row])[0] : this.predictOne(row);
  }

  /** Returns the posteriors of one row. With `out`, nothing is allocated. */
  predictProbaOne(row: Row, out?: Float64Array): Float64Array {
    const posteriors = readOutput<Float64Array>(out, Float64Array, this.#scorer.parameters.classes.length);
    this.#scorer.scoreRow("posteriors", row, posteriors);
    return posteriors;
  }

  /** As `predictTopK`, for one row. The result is ready for `JSON.stringify`. */
  predictTopKOne(row: Row, k: number): { labels: L[]; probabilities: number[] } {
    const { labels, probabilities } = this.predictTopK([row], k);
    return { labels: labels[0], probabilities: Array.from(probabilities.data) };
  }

  /** Returns the label and posteriors of one row, ready for `JSON.stringify`. An invalid row is always an error. */
  classify(row: Row): Classification<L> {
    const posteriors = this.predictProbaOne(row);
    const probabilities = Object.fromEntries(this.#scorer.parameters.classes.map((label, k) => [label, posteriors[k]]));
    const label = this.predictOne(row);
    return { label, decision: this.#scorer.parameters.settings.abstain ? this.decideOne(row) : label, probabilities };
  }

  /** Returns the fraction of rows whose predicted label equals `y`. */
  score(X: Data, y: Labels<L>): number {
    const labels = readPerRowArgument(X, y, "y");
    const { classes } = this.#scorer.parameters;
    const table = readTable(X, this.#scorer.schema);
    checkLabelList(labels, table.rowCount);
    if (table.rowCount === 0) throw createInvalidValueError("X", "at least 1 row", 0, { code: "TOO_FEW_ROWS" });
    let correctCount = 0;
    this.#scorer.scoreTable("classIndex", table, (indices, offset, rowCount, start) => {
      for (let i = 0; i < rowCount; i++) {
        const predicted = classes[indices[offset + i]];
        if (labels[start + i] === predicted || readLabel(labels[start + i], start + i, classes[0]) === predicted)
          correctCount++;
      }
    });
    return correctCount / table.rowCount;
  }

  /**
   * Returns each feature's contribution to the log-odds of class `b` over class `a`. By default, `b` is the predicted
   * label and `a` the most probable other class.
   */
  explain(row: Row, a?: L, b?: L): Explanation<L> {
    return explainRow(this.#scorer, row, a, b);
  }
}
