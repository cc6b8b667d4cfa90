import { readChoice, readOptions } from "../../data/options.ts";
import type { Label } from "../../data/types.ts";
import type { AnyModel } from "../../model/create-model.ts";
import type { ModelParameters } from "../../model/parameters.ts";
import { describeInputs } from "../inputs.ts";
import { readExportArguments, translateClassifier, translateProjection, type ExportOutput } from "../model.ts";
import { requireEncodable } from "../text.ts";
import { GraphBuilder, type FloatType } from "./graph.ts";
import { defineInputs, partitionColumns } from "./inputs.ts";
import { encodeModel, type DataType, type OnnxTensor } from "./protobuf.ts";
import { OnnxTarget, type OnnxValue } from "./target.ts";

export interface ONNXOptions {
  /** The type of the numeric input, the arithmetic and the results. Default: `"float64"`. */
  readonly dtype?: FloatType;
  /** Default: `"posteriors"`, or `"scores"` for a Fisher model. */
  readonly output?: ExportOutput;
}

function encodeLabels(classes: readonly Label[]): [DataType, OnnxTensor["data"]] {
  if (typeof classes[0] === "string") return ["string", (classes as string[]).map(requireEncodable)];
  if (typeof classes[0] === "boolean") return ["bool", Uint8Array.from(classes, Number)];
  if (classes.every(Number.isSafeInteger)) return ["int64", BigInt64Array.from(classes, BigInt)];
  return ["float64", Float64Array.from(classes, Number)];
}

function addClassifierOutputs(
  graph: GraphBuilder,
  target: OnnxTarget,
  features: OnnxValue,
  parameters: ModelParameters,
  output: ExportOutput,
): void {
  const { classes, settings } = parameters;
  const { minProbability, maxDistance } = settings.abstain ?? {};
  const { classIndex, posteriors, distances } = translateClassifier(target, features, parameters, output);
  const removeAxis = (matrix: string, axis = 1): string =>
    graph.addNode("Squeeze", [matrix, graph.addIntegers([axis])]);

  const [labelType, labelData] = encodeLabels(classes);
  const labels = graph.addTensor(labelType, labelData, [classes.length]);
  // A runtime computes every output, fetched or not. In onnxruntime, Gather takes five times as long as GatherElements.
  graph.addOutput(
    { name: "label", type: labelType },
    graph.addNode("GatherElements", [labels, removeAxis(classIndex.name)]),
  );
  if (output === "posteriors")
    graph.addOutput({ name: "probabilities", type: graph.floatType, columnCount: classes.length }, posteriors!.name);

  // 0·x is NaN unless x is finite. With the zeros on the left, the float32 product is five times as fast.
  const zeros = graph.addFloatTensor(new Float64Array(classes.length), [1, classes.length]);
  const marks = graph.addNode("Gemm", [zeros, target.decisionScores!.name], { transB: 1 });
  const rejections = [graph.addNode("IsNaN", [removeAxis(marks, 0)])];
  if (minProbability !== undefined) {
    const posterior = graph.addNode("GatherElements", [posteriors!.name, classIndex.name], { axis: 1 });
    rejections.push(graph.addNode("Less", [removeAxis(posterior), graph.addFloats([minProbability])]));
  }
  if (maxDistance !== undefined) {
    const distance = graph.addNode("ReduceMin", [distances!.name], { axes: [1], keepdims: 0 });
    rejections.push(graph.addNode("Not", [graph.addNode("LessOrEqual", [distance, graph.addFloats([maxDistance])])]));
  }
  const isRejected = rejections.reduce((a, b) => graph.addNode("Or", [a, b]));
  graph.addOutput({ name: "accepted", type: "bool" }, graph.addNode("Not", [isRejected]));
}

/** Returns the bytes of an ONNX model file. */
export function toONNX(model: AnyModel, options?: ONNXOptions): Uint8Array<ArrayBuffer> {
  const rawOptions = readOptions(options, ["dtype", "output"], "toONNX");
  const { parameters, output } = readExportArguments(model, rawOptions.output);
  const graph = new GraphBuilder(readChoice("dtype", rawOptions.dtype, ["float64", "float32"]) ?? "float64");
  const target = new OnnxTarget(graph);
  const inputs = describeInputs(parameters);
  const features = defineInputs(graph, target, inputs);
  if (output === "scores") {
    const { name, columnCount } = translateProjection(target, features, parameters);
    graph.addOutput({ name: "scores", type: graph.floatType, columnCount }, name);
  } else addClassifierOutputs(graph, target, features, parameters, output);

  const metadata: Record<string, string> = { classes: JSON.stringify(parameters.classes) };
  for (const [inputName, columns] of parameters.features ? Object.entries(partitionColumns(inputs)) : [])
    if (columns.length > 0) metadata[inputName] = JSON.stringify(columns.map(({ name }) => name));
  return encodeModel(graph.build(), metadata);
}
