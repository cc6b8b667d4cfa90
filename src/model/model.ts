import type { Warning } from "../covariance/messages.ts";
import type { Divisor, Target } from "../covariance/settings.ts";
import { readTable } from "../data/containers.ts";
import type { Matrix } from "../data/matrix.ts";
import type { Data, Label } from "../data/types.ts";
import type { PowerTransform } from "../plan/scoring-plan.ts";
import { encodeBinary } from "./binary.ts";
import { scoreValidRows, type InvalidRow } from "./invalid-rows.ts";
import { KINDS, type Kind } from "./kinds.ts";
import type { ModelParameters, ModelSettings } from "./parameters.ts";
import { Scorer } from "./scorer.ts";
import { serializeModel, type StoredModel } from "./stored.ts";

/** The members of every fitted model. A model is immutable, and each array that it returns is a copy. */
export abstract class Model<L extends Label = Label> {
  abstract readonly kind: Kind;
  readonly #scorer: Scorer<L>;

  /** @internal */
  constructor(parameters: ModelParameters<L>) {
    this.#scorer = new Scorer(parameters);
  }

  /** @internal */
  static getScorer<L extends Label>(model: Model<L>): Scorer<L> {
    return model.#scorer;
  }

  /** @internal */
  static getParameters<L extends Label>(model: Model<L>): ModelParameters<L> {
    return model.#scorer.parameters;
  }

  /** The labels, sorted. They order every output. */
  get classes(): L[] {
    return this.#scorer.parameters.classes.slice();
  }

  /** The column names, if there are any. */
  get features(): string[] | undefined {
    return this.#scorer.parameters.features?.slice();
  }

  /** The prior of each class. */
  get priors(): number[] {
    return Array.from(this.#scorer.parameters.priors);
  }

  /** The total weight of each class's training rows, unless the model's source has none. */
  get counts(): number[] | undefined {
    const { counts } = this.#scorer.parameters;
    return counts && Array.from(counts);
  }

  /** The class means, K × p. For a compact model without means, 0 × p. */
  get means(): Matrix {
    const { means, columnCount } = this.#scorer.parameters.gaussians;
    return { data: means.slice(), rows: means.length / columnCount, cols: columnCount };
  }

  /** The indices of the columns in use, ascending. */
  get selectedFeatures(): number[] {
    return Array.from(this.#scorer.parameters.gaussians.usedColumns);
  }

  /** For each column, the Yeo-Johnson λ that is applied to (x − origin)·scale, if the model has a power transform. */
  get powerTransform(): Record<keyof PowerTransform, number[]> | undefined {
    const transform = this.#scorer.parameters.powerTransform;
    return transform && { origin: [...transform.origin], scale: [...transform.scale], lambdas: [...transform.lambdas] };
  }

  /** ν, if the fit was robust. */
  get degreesOfFreedom(): number | undefined {
    return this.#scorer.parameters.degreesOfFreedom;
  }

  /** The divisor of the covariances. */
  get divisor(): Divisor {
    return this.#scorer.parameters.divisor;
  }

  /** The shrinkage target. It has no effect if `shrinkage` is 0. */
  get target(): Target {
    return this.#scorer.parameters.target;
  }

  /** The adjustments that the fit made for constant columns, thin data and the like. */
  get warnings(): Warning[] {
    return this.#scorer.parameters.warnings.map((warning) => ({ ...warning }));
  }

  /** The levels of each categorical column that records may hold, if there are any. */
  get categories(): Record<string, string[]> | undefined {
    return this.settings.categories;
  }

  /** The settings other than the priors, in the form that `with` takes. */
  get settings(): ModelSettings {
    return structuredClone(this.#scorer.parameters.settings);
  }

  /** Returns each row that would make `decide`, or Fisher's `transform`, throw, in ascending order. */
  findInvalidRows(X: Data): InvalidRow[] {
    const scorer = this.#scorer;
    const output = KINDS[this.kind].isClassifier ? "classIndex" : "scores";
    const invalidRows: InvalidRow[] = [];
    scoreValidRows(
      readTable(X, scorer.schema),
      scorer.getMissingValuePolicy(output),
      (rows) => {
        scorer.scoreTable(output, rows, () => {});
        if (scorer.parameters.settings.abstain?.maxDistance) scorer.scoreTable("distances", rows, () => {});
      },
      (row, { code, message, details }) => invalidRows.push({ row, column: details.column, code, message }),
    );
    return invalidRows.sort((a, b) => a.row - b.row);
  }

  /** Returns plain, versioned data. `JSON.stringify` calls this, and `loadModel` reads the result. */
  toJSON(): StoredModel<L> {
    return serializeModel(this.#scorer.parameters);
  }

  /** Returns the data of `toJSON` in binary form, which is smaller and loads faster. `loadModel` reads it. */
  toBytes(): Uint8Array<ArrayBuffer> {
    return encodeBinary(this.toJSON());
  }

  /** Returns what `console.log` shows in Node, Deno and Bun. */
  [Symbol.for("nodejs.util.inspect.custom")](): object {
    const { kind, classes, features, priors, warnings } = this;
    return { kind, classes, features, priors, shrinkage: this.#scorer.parameters.shrinkage.slice(), warnings };
  }
}
