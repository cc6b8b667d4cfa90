import { REFERENCE_LEVEL, type OneHotEncoder } from "../data/one-hot.ts";
import type { Matrix } from "../index.ts";
import type { LevelDictionary } from "./levels.ts";
import type { ColumnTypeInference } from "./type-inference.ts";

/** A numeric column with its feature index, or a categorical column with its encoder. */
export type FeatureSource =
  { column: ColumnTypeInference; featureIndex: number } | { column: LevelDictionary; encoder: OneHotEncoder };

/** Eight doubles are one cache line. */
const TILE_WIDTH = 8;

/** Whether TILE_WIDTH sources are adjacent numeric features. */
function isNumericTile(sources: readonly FeatureSource[], start: number, featureIndex: number): boolean {
  for (let k = 1; k < TILE_WIDTH; k++) {
    const source = sources[start + k];
    if (!source || !("featureIndex" in source) || source.featureIndex !== featureIndex + k) return false;
  }
  return true;
}

/** Copies the TILE_WIDTH sources from `start` to the columns of `X` from `offset`, so that each cache line is written once. */
function copyTile(
  sources: readonly FeatureSource[],
  start: number,
  rowIndices: readonly number[],
  X: Matrix,
  offset: number,
): void {
  const { data, rows, cols } = X;
  const values0 = sources[start].column.values;
  const values1 = sources[start + 1].column.values;
  const values2 = sources[start + 2].column.values;
  const values3 = sources[start + 3].column.values;
  const values4 = sources[start + 4].column.values;
  const values5 = sources[start + 5].column.values;
  const values6 = sources[start + 6].column.values;
  const values7 = sources[start + 7].column.values;
  for (let i = 0; i < rows; i++, offset += cols) {
    const row = rowIndices[i];
    data[offset] = values0[row];
    data[offset + 1] = values1[row];
    data[offset + 2] = values2[row];
    data[offset + 3] = values3[row];
    data[offset + 4] = values4[row];
    data[offset + 5] = values5[row];
    data[offset + 6] = values6[row];
    data[offset + 7] = values7[row];
  }
}

/**
 * Returns the rows `rowIndices` of the current batch as features. A level that its encoder lacks has no indicator.
 * `data` must have 0 in every indicator.
 */
export function encodeRows(
  sources: readonly FeatureSource[],
  rowIndices: readonly number[],
  cols: number,
  data: Float64Array = new Float64Array(rowIndices.length * cols),
): Matrix {
  const rows = rowIndices.length;
  const X = { data, rows, cols };
  for (let j = 0; j < sources.length; j++) {
    const source = sources[j];
    const { values } = source.column;
    if ("featureIndex" in source) {
      const { featureIndex } = source;
      if (isNumericTile(sources, j, featureIndex)) {
        copyTile(sources, j, rowIndices, X, featureIndex);
        j += TILE_WIDTH - 1;
      } else for (let i = 0, offset = featureIndex; i < rows; i++, offset += cols) data[offset] = values[rowIndices[i]];
      continue;
    }
    const { column, encoder } = source;
    const indexByCode = column.levels.map(({ text }) => encoder.findLevel(text) ?? REFERENCE_LEVEL);
    for (let i = 0; i < rows; i++) {
      const code = values[rowIndices[i]];
      encoder.writeLevel(code >= 0 ? indexByCode[code] : undefined, data, i * cols);
    }
  }
  return X;
}
