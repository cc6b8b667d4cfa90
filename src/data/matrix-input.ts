// Reads matrix arguments, which are small enough to copy and check at once.
import { createInvalidValueError } from "../errors/invalid.ts";
import { checkSize } from "./limits.ts";
import type { Matrix } from "./matrix.ts";
import { inferTable } from "./containers.ts";
import { readValues, type Table } from "./table.ts";

/** Relative difference allowed between mirrored elements, as in a printed or summed matrix. */
const SYMMETRY_TOLERANCE = 1e-8;
/** Rows per band, so that the mirrored elements are read a cache line at a time. */
const BAND_HEIGHT = 8;

function readOperand(input: unknown, parameter: string, features?: readonly string[]): Table {
  const table = inferTable(input, features, parameter);
  checkSize("operand", parameter, [table.rowCount, table.columnCount], "Pass a smaller matrix.");
  return table;
}

/** Returns a checked copy of a table's values. */
export function copyMatrix(table: Table): Matrix {
  return { data: readValues(table), rows: table.rowCount, cols: table.columnCount };
}

/** Returns a checked copy of a matrix in any table form, and its column names. */
export function readMatrix(
  input: unknown,
  parameter: string,
  features?: readonly string[],
): Matrix & { features?: readonly string[] } {
  const table = readOperand(input, parameter, features);
  return { ...copyMatrix(table), features: table.schema.features };
}

/** Returns the adapter of a square matrix, of `size` if that is set. Its values are not yet checked. */
export function readSquareTable(input: unknown, parameter: string, size?: number): Table {
  const table = readOperand(input, parameter);
  const { rowCount, columnCount } = table;
  if (rowCount === columnCount && rowCount === (size ?? rowCount)) return table;
  const expected = size === undefined ? "a square matrix" : `a ${size} × ${size} matrix`;
  throw createInvalidValueError(parameter, expected, input, {
    code: "SHAPE_MISMATCH",
    receivedText: `${rowCount} × ${columnCount}`,
  });
}

/** As `copySymmetricMatrix`, for a matrix in any table form, of `expectedSize` if that is set. */
export function readSymmetricMatrix(input: unknown, parameter: string, expectedSize?: number): Matrix {
  return copySymmetricMatrix(readSquareTable(input, parameter, expectedSize), parameter);
}

/** Returns a checked copy of a square table. Where the triangles differ by rounding, the lower one is used. */
export function copySymmetricMatrix(table: Table, parameter: string): Matrix {
  const matrix = copyMatrix(table);
  const { data, cols: size } = matrix;
  for (let top = 0; top < size; top += BAND_HEIGHT) {
    const bottom = Math.min(size, top + BAND_HEIGHT);
    for (let j = 0; j < bottom; j++) {
      for (let i = Math.max(top, j + 1); i < bottom; i++) {
        if (data[i * size + j] !== data[j * size + i]) mirrorElement(matrix, i, j, parameter);
      }
    }
  }
  return matrix;
}

function mirrorElement({ data, cols: size }: Matrix, row: number, column: number, parameter: string): void {
  const [lower, upper] = [data[row * size + column], data[column * size + row]];
  const scale = Math.sqrt(Math.abs(data[row * size + row])) * Math.sqrt(Math.abs(data[column * size + column]));
  if (Math.abs(lower - upper) > SYMMETRY_TOLERANCE * Math.max(Math.abs(lower), scale)) {
    const receivedText = `${lower} at (${row}, ${column}) and ${upper} at (${column}, ${row})`;
    const options = { code: "SHAPE_MISMATCH", receivedText, row, column } as const;
    throw createInvalidValueError(parameter, "a symmetric matrix with both triangles", lower, options);
  }
  data[column * size + row] = lower;
}
