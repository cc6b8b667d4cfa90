/** The representations of a table that every driver must accept. */
import { createColumnNames, toFlatTable, toRecords, type Rows } from "../support/tables.ts";

/** Maps a test value to one that an element type represents exactly. */
type Quantizer = (value: number) => number;

export interface InputForm {
  name: string;
  quantize: Quantizer;
  convertRows(rows: Rows): any;
  /** Returns one row of a converted table, as the argument of a single-row method. */
  getRow(table: any, rowIndex: number): any;
  /** Values that the form can represent, and that the library must reject. */
  invalidValues: readonly unknown[];
  /** True if the columns are named x0, x1, … */
  hasFeatureNames?: boolean;
}

const NON_FINITE_NUMBERS = [NaN, Infinity, -Infinity];
const INVALID_VALUES = [...NON_FINITE_NUMBERS, null, undefined, "", "3", true, 2n ** 53n, [3], {}];

const quantizeToFloat64: Quantizer = (value) => value;
const quantizeToFloat32: Quantizer = Math.fround;
const quantizeToInt16: Quantizer = (value) => Math.round(value * 500) + 0; // Adding 0 converts −0 to 0.

function createFlatForm(name: string, quantize: Quantizer, copyData: (data: Float64Array) => unknown): InputForm {
  return {
    name,
    quantize,
    convertRows(rows) {
      const table = toFlatTable(rows);
      return { ...table, data: copyData(table.data) };
    },
    getRow: ({ data, cols }, rowIndex) => data.subarray(rowIndex * cols, (rowIndex + 1) * cols),
    invalidValues: NON_FINITE_NUMBERS,
  };
}

function createRowForm(
  name: string,
  quantize: Quantizer,
  invalidValues: readonly unknown[],
  convertRows: InputForm["convertRows"],
): InputForm {
  return { name, quantize, invalidValues, convertRows, getRow: (table, rowIndex) => table[rowIndex] };
}

/** Returns a copy at a nonzero byteOffset, with NaN before and after it to expose an out-of-bounds read. */
function copyToPaddedView(data: Float64Array, ArrayType: any, BufferType: any = ArrayBuffer) {
  const buffer = new BufferType((data.length + 2) * ArrayType.BYTES_PER_ELEMENT);
  const view = new ArrayType(buffer).fill(NaN).subarray(1, -1);
  view.set(data);
  return view;
}

function createColumnForm(
  name: string,
  invalidValues: readonly unknown[],
  convertColumn: (values: number[]) => unknown,
): InputForm {
  return {
    name,
    quantize: quantizeToFloat64,
    invalidValues,
    hasFeatureNames: true,
    convertRows: (rows) =>
      Object.fromEntries(
        createColumnNames(rows[0].length).map((key, j) => [key, convertColumn(rows.map((row) => row[j]))]),
      ),
    getRow: (table, rowIndex) => Object.fromEntries(Object.keys(table).map((key) => [key, table[key][rowIndex]])),
  };
}

export const ARRAY_FORM = createRowForm("arrays", quantizeToFloat64, INVALID_VALUES, (rows) =>
  rows.map((row) => [...row]),
);

export const INPUT_FORMS: InputForm[] = [
  createFlatForm("flat Float64Array", quantizeToFloat64, (data) => data),
  createFlatForm("flat Float32Array", quantizeToFloat32, (data) => Float32Array.from(data)),
  createFlatForm("flat Float64Array view", quantizeToFloat64, (data) => copyToPaddedView(data, Float64Array)),
  createFlatForm("flat Float32Array view", quantizeToFloat32, (data) => copyToPaddedView(data, Float32Array)),
  createFlatForm("flat SharedArrayBuffer", quantizeToFloat64, (data) =>
    copyToPaddedView(data, Float64Array, SharedArrayBuffer),
  ),
  ARRAY_FORM,
  createRowForm("frozen arrays", quantizeToFloat64, [NaN], (rows) =>
    Object.freeze(rows.map((row) => Object.freeze([...row]))),
  ),
  createRowForm("Float64Array rows", quantizeToFloat64, NON_FINITE_NUMBERS, (rows) =>
    rows.map((row) => Float64Array.from(row)),
  ),
  createRowForm("Float32Array rows", quantizeToFloat32, NON_FINITE_NUMBERS, (rows) =>
    rows.map((row) => Float32Array.from(row)),
  ),
  createRowForm("Int16Array rows", quantizeToInt16, [], (rows) => rows.map((row) => Int16Array.from(row))),
  createRowForm("mixed rows", quantizeToFloat32, NON_FINITE_NUMBERS, (rows) =>
    rows.map((row, i) => (i % 2 ? [...row] : Float32Array.from(row))),
  ),
  { ...createRowForm("records", quantizeToFloat64, INVALID_VALUES, toRecords), hasFeatureNames: true },
  createColumnForm("Float64Array columns", NON_FINITE_NUMBERS, (values) => Float64Array.from(values)),
  createColumnForm("array columns", [NaN, null, "3"], (values) => values),
];
