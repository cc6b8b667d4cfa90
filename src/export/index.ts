export type { ExportOutput } from "./model.ts";
export { toONNX, type ONNXOptions } from "./onnx/export.ts";
export type { DialectName } from "./sql/dialects.ts";
export { toSQL, type SQLOptions } from "./sql/export.ts";
