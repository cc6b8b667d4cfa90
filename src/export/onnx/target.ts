// The arithmetic of a plan as ONNX nodes. onnxruntime implements each of these operators for float64.
import { mapValues, sumValues } from "../../data/matrix.ts";
import { FOLDING_LIMITS, type FoldingLimits, type ExportTarget } from "../target.ts";
import type { GraphBuilder } from "./graph.ts";

/** A matrix with one row for each input row. NaN in an invalid row reaches every later value of that row. */
export interface OnnxValue {
  readonly name: string;
  readonly columnCount: number;
  /** Set if the value's node adds `shifts`. `replace` returns the same node with others, which saves a pass over the rows. */
  readonly addition?: { readonly shifts: Float64Array; replace(shifts: Float64Array): OnnxValue };
}

/** Replaces an offset of −∞, so that a score that is not finite always marks an invalid row. */
const MIN_OFFSETS = { float64: -(2 ** 1022), float32: -(2 ** 126) };

export class OnnxTarget implements ExportTarget<OnnxValue> {
  readonly foldingLimits: FoldingLimits;
  readonly #graph: GraphBuilder;
  /** The scores of the last `findArgMax`. */
  decisionScores: OnnxValue | undefined;

  constructor(graph: GraphBuilder) {
    this.#graph = graph;
    this.foldingLimits = FOLDING_LIMITS[graph.floatType];
  }

  /** Returns a column that is 0 in each row where `x` is finite, and NaN elsewhere. */
  #markNonFiniteRows({ name, columnCount }: OnnxValue): string {
    return this.#graph.addNode("MatMul", [
      name,
      this.#graph.addFloatTensor(new Float64Array(columnCount), [columnCount, 1]),
    ]);
  }

  slice(x: OnnxValue, start: number, end: number): OnnxValue {
    if (end - start === x.columnCount) return x;
    const bounds = [start, end, 1].map((index) => this.#graph.addIntegers([index]));
    return { name: this.#graph.addNode("Slice", [x.name, ...bounds]), columnCount: end - start };
  }

  checkCapacity(weightCount: number): void {
    this.#graph.checkCapacity(weightCount);
  }

  gather(x: OnnxValue, columnIndices: Int32Array): OnnxValue {
    const gathered = this.#graph.addNode("Gather", [x.name, this.#graph.addIntegers(columnIndices)], { axis: 1 });
    return {
      name: this.#graph.addNode("Add", [gathered, this.#markNonFiniteRows(x)]),
      columnCount: columnIndices.length,
    };
  }

  concatenate(vectors: readonly OnnxValue[]): OnnxValue {
    if (vectors.length === 1) return vectors[0];
    const name = this.#graph.addNode(
      "Concat",
      vectors.map((vector) => vector.name),
      { axis: 1 },
    );
    return { name, columnCount: sumValues(vectors.map((vector) => vector.columnCount)) };
  }

  center(x: OnnxValue, origin: Float64Array, scale?: Float64Array): OnnxValue {
    const centered = this.#shift(
      x,
      mapValues(origin, (value) => -value),
    );
    return scale ? this.#scale(centered, scale) : centered;
  }

  rescale(x: OnnxValue, factor: number, shifts: Float64Array): OnnxValue {
    return this.#shift(
      this.#scale(
        x,
        mapValues(shifts, () => factor),
      ),
      shifts,
    );
  }

  multiply(x: OnnxValue, matrix: Float64Array, biases: Float64Array): OnnxValue {
    const columnCount = biases.length;
    const weights = this.#graph.addFloatTensor(matrix, [columnCount, x.columnCount]);
    // onnxruntime fuses MatMul and Add only in float32, and packs float64 weights faster with one row per output.
    const addProduct = (shifts: Float64Array): OnnxValue => {
      const biasInputs = shifts.every((shift) => shift === 0) ? [] : [this.#graph.addFloats(shifts)];
      const name = this.#graph.addNode("Gemm", [x.name, weights, ...biasInputs], { transB: 1 });
      return { name, columnCount, addition: { shifts, replace: addProduct } };
    };
    return addProduct(biases);
  }

  add(x: OnnxValue, y: OnnxValue): OnnxValue {
    return { name: this.#graph.addNode("Add", [x.name, y.name]), columnCount: x.columnCount };
  }

  square({ name, columnCount }: OnnxValue): OnnxValue {
    return { name: this.#graph.addNode("Mul", [name, name]), columnCount };
  }

  sumSquares(x: OnnxValue): OnnxValue {
    return { name: this.#graph.addNode("ReduceSumSquare", [x.name], { axes: [1] }), columnCount: 1 };
  }

  applyPowers(x: OnnxValue, positivePowers: Float64Array, negativePowers: Float64Array): OnnxValue {
    const apply = (operator: string, ...inputs: string[]): string => this.#graph.addNode(operator, inputs);
    const [zero, half, one, positive, negative] = [[0], [0.5], [1], positivePowers, negativePowers].map((values) =>
      this.#graph.addFloats(values),
    );
    const y = apply("Abs", x.name);
    const w = apply("Add", y, one);
    // For an infinite input, the correction is NaN. That keeps a bounded transform from making the row valid.
    const correction = apply("Div", apply("Sub", y, apply("Sub", w, one)), w);
    const t = apply("Mul", apply("Sign", x.name), apply("Add", apply("Log", w), correction));
    const power = apply("Where", apply("Less", x.name, zero), negative, positive);
    const exponent = apply("Mul", power, t);
    const expm1 = apply("Mul", apply("Tanh", apply("Mul", exponent, half)), apply("Add", apply("Exp", exponent), one));
    return { name: apply("Div", expm1, power), columnCount: x.columnCount };
  }

  computeSoftmax(x: OnnxValue, offsets: Float64Array): OnnxValue {
    return {
      name: this.#graph.addNode("Softmax", [this.#addOffsets(x, offsets).name], { axis: 1 }),
      columnCount: x.columnCount,
    };
  }

  findArgMax(x: OnnxValue, offsets: Float64Array): OnnxValue {
    this.decisionScores = this.#addOffsets(x, offsets);
    return { name: this.#graph.addNode("ArgMax", [this.decisionScores.name], { axis: 1 }), columnCount: 1 };
  }

  #applyConstant(operator: "Add" | "Mul", x: OnnxValue, constant: ArrayLike<number>): OnnxValue {
    return {
      name: this.#graph.addNode(operator, [x.name, this.#graph.addFloats(constant)]),
      columnCount: x.columnCount,
    };
  }

  /** onnxruntime merges a scalar factor into an adjacent MatMul, and rounds it to float32. So none is a scalar. */
  #scale(x: OnnxValue, factors: Float64Array): OnnxValue {
    return x.columnCount === 1
      ? this.multiply(x, factors, new Float64Array(1))
      : this.#applyConstant("Mul", x, factors);
  }

  #shift(x: OnnxValue, shifts: Float64Array): OnnxValue {
    if (shifts.every((shift) => shift === 0)) return x;
    const replace = (otherShifts: Float64Array): OnnxValue => this.#shift(x, otherShifts);
    return { ...this.#applyConstant("Add", x, shifts), addition: { shifts, replace } };
  }

  #addOffsets(x: OnnxValue, offsets: Float64Array): OnnxValue {
    const minOffset = MIN_OFFSETS[this.#graph.floatType];
    const totals = mapValues(offsets, (offset, k) => Math.max(offset + (x.addition?.shifts[k] ?? 0), minOffset));
    return x.addition?.replace(totals) ?? this.#shift(x, totals);
  }
}
