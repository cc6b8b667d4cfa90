// The arithmetic of a plan as SQL expressions.
import { createRange, gatherColumns, getRow } from "../../data/matrix.ts";
import { createInvalidValueError } from "../../errors/invalid.ts";
import { FOLDING_LIMITS, type ExportTarget } from "../target.ts";
import type { Dialect } from "./dialects.ts";
import { combineOperands, createLimitError, joinOperands, type Query } from "./query.ts";

/** A float64 expression that can be an operand of `+` or `*` without further parentheses. */
export interface Scalar {
  readonly text: string;
  /** A lower bound on the magnitude of each nonzero value. It shows where no guard against underflow is needed. */
  readonly minMagnitude?: number;
}

export type ScalarVector = readonly Scalar[];

/** EXP is taken as 0 below this, where it is under 1e-304. PostgreSQL raises an error below −745. */
const MIN_EXPONENT = -700;
/** Where underflow is an error, a value below this magnitude is replaced by 0. */
const FLUSH_THRESHOLD = 1e-300;
/** The same threshold for the input of a power transform, which multiplies it by small powers. */
const MIN_POWER_INPUT = 1e-280;
/** A product of at least this magnitude does not round to 0. */
const MIN_PRODUCT = 1e-322;
/** Adding this leaves a value that is 0, or whose square does not round to 0. */
const SQUARE_GUARD = 1e-140;
/** A longer expression is squared by POWER, which is slower than a product but does not repeat it. */
const MAX_REPEATED_LENGTH = 80;

/** In a smaller query, `wrapWeight` costs more per row than it saves in planning. */
const MAX_UNWRAPPED_WEIGHT_COUNT = 2000;

export class SqlTarget implements ExportTarget<ScalarVector> {
  readonly foldingLimits = FOLDING_LIMITS.float64;
  readonly #dialect: Dialect;
  readonly #query: Query;
  /** The columns that must all be true in a row with finite scores. */
  readonly validityColumns = new Set<string>();
  #weightCount = 0;

  constructor(dialect: Dialect, query: Query) {
    this.#dialect = dialect;
    this.#query = query;
  }

  /** The exponent keeps an engine from reading the literal as an integer or a decimal. */
  formatFloat(value: number): string {
    if (!Number.isFinite(value))
      throw createInvalidValueError("model", "weights in the range of float64", value, { code: "INVALID_MODEL" });
    return `${value}${String(value).includes("e") ? "" : "e0"}${this.#dialect.floatSuffix}`;
  }

  castToFloat(expression: string): string {
    return `CAST(${expression} AS ${this.#dialect.floatType})`;
  }

  /** Returns a condition that is false or NULL for NULL, ±∞ and NaN, which engines order above +∞. */
  formatFiniteCheck(expression: string): string {
    return `ABS(${expression}) <= ${this.formatFloat(Number.MAX_VALUE)}`;
  }

  /** Returns the columns that hold `x`, and makes a row invalid unless they are finite. */
  requireFinite(x: ScalarVector): string[] {
    const names = x.map(({ text }) => this.#query.defineColumn(text));
    const checks = names.map((name) => this.formatFiniteCheck(name));
    this.validityColumns.add(this.#query.defineColumn(joinOperands(checks, "AND")));
    return names;
  }

  checkCapacity(weightCount: number): void {
    const [total, limit] = [this.#weightCount + Math.floor(weightCount), this.#dialect.maxWeightCount];
    if (total > limit) throw createLimitError(this.#dialect, "weights", limit, total);
  }

  gather(x: ScalarVector, columnIndices: Int32Array): ScalarVector {
    return Array.from(columnIndices, (j) => x[j]);
  }

  slice(x: ScalarVector, start: number, end: number): ScalarVector {
    return x.slice(start, end);
  }

  concatenate(vectors: readonly ScalarVector[]): ScalarVector {
    return vectors.flat();
  }

  center(x: ScalarVector, origin: Float64Array, scale?: Float64Array): ScalarVector {
    if (scale) this.#addWeights(scale.length);
    return x.map((value, j) =>
      this.#multiplyConstant(this.#addConstant(this.#share(value), -origin[j]), scale?.[j] ?? 1),
    );
  }

  rescale(x: ScalarVector, factor: number, shifts: Float64Array): ScalarVector {
    return x.map((value, k) => this.#addConstant(this.#multiplyConstant(value, factor), shifts[k]));
  }

  multiply(x: ScalarVector, matrix: Float64Array, biases: Float64Array): ScalarVector {
    const usedColumns = createRange(x.length).filter((j) => biases.some((_, k) => matrix[k * x.length + j] !== 0));
    const weights = gatherColumns(matrix, x.length, usedColumns);
    this.#addWeights(weights.reduce((count, weight) => count + Number(weight !== 0), 0));
    const formatProduct = this.#createProductFormatter(this.gather(x, usedColumns));
    return Array.from(biases, (bias, k) => {
      const row = getRow(weights, usedColumns.length, k);
      if (row.some((weight) => weight !== 0)) return this.#addConstant({ text: formatProduct(row) }, bias);
      return { text: this.castToFloat(this.formatFloat(bias)), minMagnitude: Math.abs(bias) };
    });
  }

  add(x: ScalarVector, y: ScalarVector): ScalarVector {
    return x.map(({ text }, k) => ({ text: `(${text} + ${y[k].text})` }));
  }

  square(x: ScalarVector): ScalarVector {
    return x.map((value) => this.#squareScalar(this.#share(value)));
  }

  sumSquares(x: ScalarVector): ScalarVector {
    return [
      {
        text: joinOperands(
          x.map((value) => this.#squareScalar(value).text),
          "+",
        ),
      },
    ];
  }

  applyPowers(x: ScalarVector, positivePowers: Float64Array, negativePowers: Float64Array): ScalarVector {
    return x.map((value, j) => {
      // λ = 1, as for an indicator, is the identity.
      if (positivePowers[j] === 1) return value;
      const u = this.#query.defineColumn(this.#flushToZero(value, MIN_POWER_INPUT).text);
      const [y, w] = [`ABS(${u})`, `(1 + ABS(${u}))`];
      const t = this.#query.defineColumn(`SIGN(${u}) * (LN${w} + (${y} - (${w} - 1)) / ${w})`);
      const formatPower = (power: number): string => {
        const [a, half] = [this.formatFloat(power), this.formatFloat(power / 2)];
        return `TANH(${t} * ${half}) * (EXP(${this.#dialect.maximumFunction}(${t} * ${a}, ${MIN_EXPONENT})) + 1) / ${a}`;
      };
      const [negative, positive] = [formatPower(negativePowers[j]), formatPower(positivePowers[j])];
      return { text: this.#query.defineColumn(`CASE WHEN ${t} < 0 THEN ${negative} ELSE ${positive} END`) };
    });
  }

  computeSoftmax(x: ScalarVector, offsets: Float64Array): ScalarVector {
    const { scores, maximum } = this.#defineScores(x, offsets);
    const exponentials = new Map<number, string>();
    for (const [k, score] of scores) {
      const exponential = `CASE WHEN ${score} - ${maximum} > ${MIN_EXPONENT} THEN EXP(${score} - ${maximum}) ELSE 0 END`;
      exponentials.set(k, this.#query.defineColumn(exponential));
    }
    const total = this.#query.defineColumn(`NULLIF(${joinOperands([...exponentials.values()], "+")}, 0)`);
    return x.map((_, k) => ({
      text: exponentials.has(k) ? `(${exponentials.get(k)} / ${total})` : this.castToFloat("0"),
    }));
  }

  findArgMax(x: ScalarVector, offsets: Float64Array): ScalarVector {
    const { scores, maximum } = this.#defineScores(x, offsets);
    const cases = Array.from(scores, ([k, score]) => `WHEN ${score} THEN ${k}`);
    return [{ text: this.#query.defineColumn(`CASE ${maximum} ${cases.join(" ")} END`) }];
  }

  /** Returns the column of x + offsets for each class whose offset is finite, and the column of their maximum. */
  #defineScores(x: ScalarVector, offsets: Float64Array): { scores: Map<number, string>; maximum: string } {
    const classIndices = [...x.keys()].filter((k) => offsets[k] > -Infinity);
    const names = this.requireFinite(classIndices.map((k) => this.#addConstant(x[k], offsets[k])));
    const maximum = combineOperands(names, (group) => `${this.#dialect.maximumFunction}(${group.join(", ")})`);
    return { scores: new Map(classIndices.map((k, i) => [k, names[i]])), maximum: this.#query.defineColumn(maximum) };
  }

  /** Returns a function that formats the dot product of `x` with weights that are not all 0. */
  #createProductFormatter(x: ScalarVector): (weights: Float64Array) => string {
    const { dotProduct } = this.#dialect;
    if (dotProduct?.isPreferred(x.length, this.#weightCount)) {
      const vector = this.#query.defineColumn(dotProduct.formatVector(x.map(({ text }) => text)));
      return (weights) => dotProduct.formatProduct(vector, weights);
    }
    const inputs = x.map((value) => this.#share(this.#flushToZero(value, FLUSH_THRESHOLD)));
    return (weights) =>
      joinOperands(
        inputs.flatMap((input, j) => (weights[j] === 0 ? [] : this.#multiplyConstant(input, weights[j]).text)),
        "+",
      );
  }

  #addWeights(weightCount: number): void {
    this.checkCapacity(weightCount);
    this.#weightCount += weightCount;
  }

  /** Returns a value that is cheap to repeat. */
  #share(value: Scalar): Scalar {
    return { ...value, text: this.#query.defineColumn(value.text, value.text.length <= MAX_REPEATED_LENGTH) };
  }

  #flushToZero(value: Scalar, threshold: number): Scalar {
    if (!this.#dialect.raisesOnUnderflow || (value.minMagnitude ?? 0) >= threshold) return value;
    const { text } = this.#share(value);
    return {
      text: `CASE WHEN ABS(${text}) < ${this.formatFloat(threshold)} THEN 0 ELSE ${text} END`,
      minMagnitude: threshold,
    };
  }

  #addConstant(value: Scalar, constant: number): Scalar {
    if (constant === 0) return value;
    const magnitude = Math.abs(constant);
    const text = `(${value.text} ${constant < 0 ? "-" : "+"} ${this.formatFloat(magnitude)})`;
    return { text, minMagnitude: (magnitude * Number.EPSILON) / 4 };
  }

  #multiplyConstant(value: Scalar, constant: number): Scalar {
    if (constant === 1) return value;
    const magnitude = Math.abs(constant);
    const canUnderflow = magnitude < 1 && (value.minMagnitude ?? 0) * magnitude < MIN_PRODUCT;
    let operand = canUnderflow ? this.#flushToZero(value, Math.max(FLUSH_THRESHOLD, MIN_PRODUCT / magnitude)) : value;
    let weight = this.formatFloat(constant);
    if (this.#dialect.wrapWeight && this.#weightCount > MAX_UNWRAPPED_WEIGHT_COUNT) {
      operand = this.#share(operand);
      weight = this.#dialect.wrapWeight(weight, operand.text);
    }
    return { text: `${operand.text} * ${weight}`, minMagnitude: (operand.minMagnitude ?? 0) * magnitude };
  }

  #squareScalar(value: Scalar): Scalar {
    const isSafe = !this.#dialect.raisesOnUnderflow || (value.minMagnitude ?? 0) ** 2 >= MIN_PRODUCT;
    const { text, minMagnitude = 0 } = isSafe ? value : this.#addConstant(value, SQUARE_GUARD);
    const square = text.length > MAX_REPEATED_LENGTH ? `POWER(${text}, 2)` : `(${text}) * (${text})`;
    return { text: square, minMagnitude: minMagnitude ** 2 };
  }
}
