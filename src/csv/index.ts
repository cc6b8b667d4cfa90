// `discriminant/csv`: reads CSV as the input of a fit, and writes a model's output. It runs in Node, pages and workers.
export { readDataset, streamDataset, type BlockSink, type Dataset } from "./dataset.ts";
export type { CellFormat } from "../data/cell-format.ts";
export { describeCsv, type ColumnDescription, type TableDescription } from "./describe.ts";
export type * from "./options.ts";
export type { Block, DatasetSize } from "./scan.ts";
export type { DatasetSummary } from "./summary.ts";
export { CsvScorer, type ScoredBatch } from "./scoring.ts";
