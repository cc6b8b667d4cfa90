// The inputs of the graph: `X` holds the numeric columns, and `categories` the categorical ones.
import { LEVEL_CODES, type Feature, type InputColumn, type LevelEncoding, type ModelInputs } from "../inputs.ts";
import { requireEncodable } from "../text.ts";
import type { GraphBuilder } from "./graph.ts";
import { DATA_TYPES } from "./protobuf.ts";
import type { OnnxTarget, OnnxValue } from "./target.ts";

/** Returns the numeric and the categorical columns, each in the order of its input. */
export function partitionColumns({ columns }: ModelInputs): Record<"X" | "categories", InputColumn[]> {
  return { X: columns.filter(({ encoding }) => !encoding), categories: columns.filter(({ encoding }) => encoding) };
}

/** Splits the features into runs of numeric ones, and runs of indicators of one column. */
function splitIntoRuns(features: readonly Feature[]): Feature[][] {
  const runs: Feature[][] = [];
  features.forEach((feature, j) => {
    if (j > 0 && feature.column.encoding === features[j - 1].column.encoding) runs.at(-1)!.push(feature);
    else runs.push([feature]);
  });
  return runs;
}

/** Returns `values`, with the row `replacements` wherever `condition` holds. */
function replaceValues(graph: GraphBuilder, condition: string, replacements: number[], values: string): string {
  return graph.addNode("Where", [condition, graph.addFloats(replacements), values]);
}

const getImputedValues = (run: readonly Feature[]): number[] => run.map(({ imputedValue }) => imputedValue ?? NaN);

function imputeNumbers(graph: GraphBuilder, values: string, run: readonly Feature[]): string {
  if (run.every(({ imputedValue }) => imputedValue === undefined)) return values;
  return replaceValues(graph, graph.addNode("IsNaN", [values]), getImputedValues(run), values);
}

/** Returns `text`, which is lowercase, in every letter case. LabelEncoder matches only exact strings. */
function listCaseVariants(text: string): string[] {
  if (text === "") return [""];
  return listCaseVariants(text.slice(1)).flatMap((suffix) => [text[0] + suffix, text[0].toUpperCase() + suffix]);
}

/** Returns the indicators of a column of strings, in which "" is missing. They are NaN in an invalid row. */
function encodeIndicators(
  graph: GraphBuilder,
  column: string,
  { levels, codeByBoolean, missingCode, unknownCode }: LevelEncoding,
  run: readonly Feature[],
): string {
  const codeByText = new Map(levels.map((level, index) => [requireEncodable(level), index])).set("", missingCode);
  for (const [text, booleanCode] of codeByBoolean)
    for (const variant of listCaseVariants(text)) if (!codeByText.has(variant)) codeByText.set(variant, booleanCode);
  const attributes = {
    keys_strings: [...codeByText.keys()],
    values_int64s: [...codeByText.values()],
    default_int64: unknownCode,
  };
  const code = graph.addNode("LabelEncoder", [column], attributes, "ai.onnx.ml");
  const compareCode = (codes: number[]): string => graph.addNode("Equal", [code, graph.addIntegers(codes)]);
  const isLevel = compareCode(run.map(({ levelIndex }) => levelIndex!));
  let indicators = graph.addNode("Cast", [isLevel], { to: DATA_TYPES[graph.floatType] });
  if (missingCode === LEVEL_CODES.imputed)
    indicators = replaceValues(graph, compareCode([missingCode]), getImputedValues(run), indicators);
  return replaceValues(graph, compareCode([LEVEL_CODES.invalid]), [NaN], indicators);
}

/** Declares the inputs, and returns the matrix of features. */
export function defineInputs(graph: GraphBuilder, target: OnnxTarget, inputs: ModelInputs): OnnxValue {
  const partition = partitionColumns(inputs);
  for (const [name, { length: columnCount }] of Object.entries(partition))
    if (columnCount > 0) graph.addInput({ name, type: name === "X" ? graph.floatType : "string", columnCount });
  const runs = splitIntoRuns(inputs.features).map((run) => {
    const [{ column }] = run;
    const { encoding } = column;
    const inputName = encoding ? "categories" : "X";
    const input = { name: inputName, columnCount: partition[inputName].length };
    const start = partition[inputName].indexOf(column);
    const { name } = target.slice(input, start, start + (encoding ? 1 : run.length));
    return {
      name: encoding ? encodeIndicators(graph, name, encoding, run) : imputeNumbers(graph, name, run),
      columnCount: run.length,
    };
  });
  return target.concatenate(runs);
}
