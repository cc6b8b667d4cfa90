// Builds an ONNX graph. Equal nodes and small constants are merged, and those that no output needs are omitted.
import { DiscriminantError } from "../../errors/error.ts";
import { formatNumber } from "../../errors/format.ts";
import { createInvalidValueError } from "../../errors/invalid.ts";
import type { DataType, Graph, OnnxNode, OnnxTensor, ValueInfo } from "./protobuf.ts";

export type FloatType = "float64" | "float32";

/** A protobuf message holds less than 2 GiB. This leaves 64 MiB for nodes and text. */
const MAX_CONSTANT_BYTES = 2 ** 31 - 2 ** 26;

export class GraphBuilder {
  readonly floatType: FloatType;
  readonly #inputs: ValueInfo[] = [];
  readonly #outputs: ValueInfo[] = [];
  readonly #nodes: OnnxNode[] = [];
  readonly #initializers: OnnxTensor[] = [];
  readonly #nameByKey = new Map<string, string>();
  #constantByteLength = 0;

  constructor(floatType: FloatType) {
    this.floatType = floatType;
  }

  checkCapacity(floatCount: number): void {
    const received = this.#constantByteLength + floatCount * (this.floatType === "float64" ? 8 : 4);
    if (received <= MAX_CONSTANT_BYTES) return;
    const message = `The model is too large for ONNX: its weights need at least ${formatNumber(received)} bytes, and the limit is ${formatNumber(MAX_CONSTANT_BYTES)}. Fit on fewer columns.`;
    throw new DiscriminantError("TOO_LARGE", message, { expected: MAX_CONSTANT_BYTES, received });
  }

  addInput(info: ValueInfo): string {
    this.#inputs.push(info);
    return info.name;
  }

  addOutput(info: ValueInfo, value: string): void {
    this.#outputs.push(info);
    this.#nodes.push({ operator: "Identity", domain: "", inputs: [value], output: info.name, attributes: {} });
  }

  /** Returns the name of the node's output. */
  addNode(
    operator: string,
    inputs: readonly string[],
    attributes: OnnxNode["attributes"] = {},
    domain: OnnxNode["domain"] = "",
  ): string {
    return this.#findOrAdd(JSON.stringify([operator, inputs, attributes]), () => {
      const output = `${operator}_${this.#nodes.length}`;
      this.#nodes.push({ operator, domain, inputs, output, attributes });
      return output;
    });
  }

  addTensor(type: DataType, data: OnnxTensor["data"], shape: readonly number[]): string {
    const name = `constant_${this.#initializers.length}`;
    this.#initializers.push({ name, type, shape, data });
    if (ArrayBuffer.isView(data)) this.#constantByteLength += data.byteLength;
    return name;
  }

  addIntegers(values: ArrayLike<number>): string {
    return this.#findOrAdd(`int64 ${Array.from(values)}`, () =>
      this.addTensor("int64", BigInt64Array.from(values, BigInt), [values.length]),
    );
  }

  addFloats(values: ArrayLike<number>): string {
    return this.#findOrAdd(`float ${Array.from(values)}`, () =>
      this.addFloatTensor(Float64Array.from(values), [values.length]),
    );
  }

  addFloatTensor(values: Float64Array, shape: readonly number[]): string {
    this.checkCapacity(values.length);
    if (this.floatType === "float64") return this.addTensor("float64", values, shape);
    const rounded = new Float32Array(values);
    const overflowing = values.find((value, i) => Number.isFinite(value) && !Number.isFinite(rounded[i]));
    if (overflowing === undefined) return this.addTensor("float32", rounded, shape);
    throw createInvalidValueError("model", "parameters in the range of float32", overflowing, {
      code: "INVALID_MODEL",
      hint: (formatOption) => `Set ${formatOption("dtype")} to float64.`,
    });
  }

  #findOrAdd(key: string, addValue: () => string): string {
    if (!this.#nameByKey.has(key)) this.#nameByKey.set(key, addValue());
    return this.#nameByKey.get(key)!;
  }

  build(): Graph {
    const usedNames = new Set(this.#outputs.map(({ name }) => name));
    for (const { inputs, output } of this.#nodes.toReversed())
      if (usedNames.has(output)) for (const input of inputs) usedNames.add(input);
    return {
      nodes: this.#nodes.filter(({ output }) => usedNames.has(output)),
      initializers: this.#initializers.filter(({ name }) => usedNames.has(name)),
      inputs: this.#inputs,
      outputs: this.#outputs,
    };
  }
}
