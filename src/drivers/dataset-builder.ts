import { readDataset, type Dataset } from "../data/dataset.ts";
import { concatenateInto } from "../data/matrix.ts";
import type { Schema } from "../data/schema.ts";
import { DenseTable, readValues } from "../data/table.ts";
import type { Label } from "../data/types.ts";

/** Rows as plain data, with their labels and groups as given. */
export interface CopiedRows {
  /** Row-major parts, in order. */
  readonly values: Float64Array[];
  readonly labels: Label[];
  readonly weights: number[];
  /** Empty if the rows have no groups. */
  readonly groups: unknown[];
  hasWeights: boolean;
}

/** Copies rows from the chunks of a stream into one dataset. */
export class DatasetBuilder {
  readonly rows: CopiedRows = { values: [], labels: [], weights: [], groups: [], hasWeights: false };

  readonly #allowsMissing: boolean;

  constructor(allowsMissing = false) {
    this.#allowsMissing = allowsMissing;
  }

  get rowCount(): number {
    return this.rows.labels.length;
  }

  /** Copies `rows`, which are a chunk or a selection of `rowIndices` from it. Omits those of weight 0. */
  addRows(
    { table, classes, classIndices, weights }: Dataset,
    groupLabels: ArrayLike<unknown> | undefined,
    rowIndices?: Int32Array,
  ): void {
    const values = readValues(table, this.#allowsMissing);
    let count = 0;
    for (let i = 0; i < table.rowCount; i++) {
      if (weights?.[i] === 0) continue;
      if (count < i) values.copyWithin(count * table.columnCount, i * table.columnCount, (i + 1) * table.columnCount);
      count++;
      this.rows.labels.push(classes[classIndices[i]]);
      this.rows.weights.push(weights?.[i] ?? 1);
      if (groupLabels) this.rows.groups.push(groupLabels[rowIndices?.[i] ?? i]);
    }
    this.rows.values.push(values.subarray(0, count * table.columnCount));
    this.rows.hasWeights ||= weights !== undefined;
  }

  /** Appends the `rows` of another builder. */
  addCopiedRows({ values, labels, weights, groups, hasWeights }: CopiedRows): void {
    for (const part of values) this.rows.values.push(part);
    for (const label of labels) this.rows.labels.push(label);
    for (const weight of weights) this.rows.weights.push(weight);
    for (const group of groups) this.rows.groups.push(group);
    this.rows.hasWeights ||= hasWeights;
  }

  createDataset(schema: Schema): Dataset {
    const values = concatenateInto(new Float64Array(this.rowCount * schema.columnCount), this.rows.values.splice(0));
    return readDataset(new DenseTable(schema, values, this.rowCount), this.rows.labels, {
      weights: this.rows.hasWeights ? this.rows.weights : undefined,
      groups: this.rows.groups.length > 0 ? this.rows.groups : undefined,
    });
  }
}
