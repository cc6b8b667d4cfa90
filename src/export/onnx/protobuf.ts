// The subset of onnx.proto that an exported model uses. The integer arguments of the writer are its field numbers.
import { PbfWriter } from "pbf";

/** TensorProto.DataType. */
export const DATA_TYPES = { float32: 1, int64: 7, string: 8, bool: 9, float64: 11 } as const;
export type DataType = keyof typeof DATA_TYPES;

/** AttributeProto.AttributeType. */
const ATTRIBUTE_TYPES = { int: 2, ints: 7, strings: 8 } as const;
/** ONNX 1.12, which onnxruntime has read since 1.13. */
const IR_VERSION = 8;
const OPSET_VERSIONS = { "": 17, "ai.onnx.ml": 3 } as const;

export interface OnnxTensor {
  readonly name: string;
  readonly type: DataType;
  readonly shape: readonly number[];
  readonly data: ArrayBufferView | readonly string[];
}

/** An integer, or a non-empty list of integers or strings. */
export type Attribute = number | readonly number[] | readonly string[];

export interface OnnxNode {
  readonly operator: string;
  readonly domain: keyof typeof OPSET_VERSIONS;
  readonly inputs: readonly string[];
  readonly output: string;
  readonly attributes: Readonly<Record<string, Attribute>>;
}

/** An input or an output. It has any number of rows and, if it is a matrix, `columnCount` columns. */
export interface ValueInfo {
  readonly name: string;
  readonly type: DataType;
  readonly columnCount?: number;
}

export interface Graph {
  readonly nodes: readonly OnnxNode[];
  readonly initializers: readonly OnnxTensor[];
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
}

function writeTensor({ name, type, shape, data }: OnnxTensor, writer: PbfWriter): void {
  for (const dimension of shape) writer.writeVarintField(1, dimension);
  writer.writeVarintField(2, DATA_TYPES[type]);
  writer.writeStringField(8, name);
  // Raw data is little-endian, as is every platform with WebAssembly SIMD.
  if (ArrayBuffer.isView(data))
    writer.writeBytesField(9, new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  else for (const text of data) writer.writeStringField(6, text);
}

function writeAttribute([name, value]: [string, Attribute], writer: PbfWriter): void {
  writer.writeStringField(1, name);
  if (typeof value === "number") writer.writeVarintField(3, value);
  for (const item of typeof value === "number" ? [] : value) {
    if (typeof item === "number") writer.writeVarintField(8, item);
    else writer.writeStringField(9, item);
  }
  const type = typeof value === "number" ? "int" : typeof value[0] === "number" ? "ints" : "strings";
  writer.writeVarintField(20, ATTRIBUTE_TYPES[type]);
}

function writeNode({ operator, domain, inputs, output, attributes }: OnnxNode, writer: PbfWriter): void {
  for (const input of inputs) writer.writeStringField(1, input);
  writer.writeStringField(2, output);
  writer.writeStringField(4, operator);
  for (const attribute of Object.entries(attributes)) writer.writeMessage(5, writeAttribute, attribute);
  if (domain) writer.writeStringField(7, domain);
}

function writeShape({ columnCount }: ValueInfo, writer: PbfWriter): void {
  writer.writeMessage(1, (name) => writer.writeStringField(2, name), "rows");
  if (columnCount !== undefined) writer.writeMessage(1, (count) => writer.writeVarintField(1, count), columnCount);
}

function writeTensorType(info: ValueInfo, writer: PbfWriter): void {
  writer.writeVarintField(1, DATA_TYPES[info.type]);
  writer.writeMessage(2, writeShape, info);
}

function writeValueInfo(info: ValueInfo, writer: PbfWriter): void {
  writer.writeStringField(1, info.name);
  writer.writeMessage(2, () => writer.writeMessage(1, writeTensorType, info), undefined);
}

function writeGraph({ nodes, initializers, inputs, outputs }: Graph, writer: PbfWriter): void {
  for (const node of nodes) writer.writeMessage(1, writeNode, node);
  writer.writeStringField(2, "discriminant");
  for (const tensor of initializers) writer.writeMessage(5, writeTensor, tensor);
  for (const input of inputs) writer.writeMessage(11, writeValueInfo, input);
  for (const output of outputs) writer.writeMessage(12, writeValueInfo, output);
}

function writeOpset(domain: OnnxNode["domain"], writer: PbfWriter): void {
  writer.writeStringField(1, domain);
  writer.writeVarintField(2, OPSET_VERSIONS[domain]);
}

function writeMetadataEntry([key, value]: [string, string], writer: PbfWriter): void {
  writer.writeStringField(1, key);
  writer.writeStringField(2, value);
}

/** Returns a serialized ModelProto. */
export function encodeModel(graph: Graph, metadata: Readonly<Record<string, string>>): Uint8Array<ArrayBuffer> {
  const writer = new PbfWriter();
  writer.writeVarintField(1, IR_VERSION);
  writer.writeStringField(2, "discriminant");
  writer.writeMessage(7, writeGraph, graph);
  for (const domain of new Set(graph.nodes.map((node) => node.domain))) writer.writeMessage(8, writeOpset, domain);
  for (const entry of Object.entries(metadata)) writer.writeMessage(14, writeMetadataEntry, entry);
  // The copy has a buffer of its own length.
  return writer.finish().slice();
}
