import { extname } from "node:path";
import { toONNX, toSQL, type DialectName, type ONNXOptions } from "../export/index.ts";
import { UsageError } from "./errors.ts";
import { readModelFile } from "./model-file.ts";
import type { Flags } from "./options.ts";
import { writeOutput } from "./output.ts";

interface ExportFlags extends Flags, ONNXOptions {
  dialect?: DialectName;
  onnx?: boolean;
  table?: string;
  selectedOnly?: boolean;
}

/** `discriminant export` */
export async function runExport([path]: string[], flags: ExportFlags): Promise<void> {
  const { out = "-", dialect, table, id, columns, selectedOnly, dtype, output } = flags;
  const isOnnx = flags.onnx ?? (!dialect && extname(out).toLowerCase() === ".onnx");
  if (isOnnx === (dialect !== undefined)) throw new UsageError("Choose one format: --dialect NAME for SQL, or --onnx.");
  if (isOnnx && [table, id, columns, selectedOnly].some((value) => value !== undefined))
    throw new UsageError("--table, --id, --columns and --selected-only require --dialect.");
  if (!isOnnx && dtype) throw new UsageError("--dtype requires --onnx.");
  if (isOnnx && out === "-" && process.stdout.isTTY) throw new UsageError("ONNX is a binary format: set --out FILE.");

  let model = await readModelFile(path, `${JSON.stringify(path)} is not a stored model`);
  if (flags.partial === false && model.kind !== "fisher") model = model.with({ missing: null });
  const content = dialect
    ? toSQL(model, { dialect, table, id, columns, selectedOnly, output })
    : toONNX(model, { dtype, output });
  await writeOutput(out, [content]);
}
