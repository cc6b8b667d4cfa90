// The same values give the same model and scores in every container, under any options.
import * as flechette from "@uwdata/flechette";
import * as arrow from "apache-arrow";
import { Tensor } from "onnxruntime-common";
import { expect, test } from "vitest";
import { createRange } from "../support/algebra.ts";
import { expectClose } from "../support/expect.ts";
import type { Random } from "../support/random.ts";
import { createColumnNames, toRecords, type Rows } from "../support/tables.ts";
import { FIT_FUNCTIONS, getFitErrorCodes, sampleScenario } from "./scenarios.ts";
import { checkSeeds, ignoreErrors, pickItem } from "./seeds.ts";

const ELEMENT_TYPES: { ArrayType: any; name: string; arrowName: string; maxMagnitude: number }[] = [
  { ArrayType: Float64Array, name: "float64", arrowName: "Float64", maxMagnitude: Infinity },
  { ArrayType: Float32Array, name: "float32", arrowName: "Float32", maxMagnitude: 1e30 },
  { ArrayType: Int8Array, name: "int8", arrowName: "Int8", maxMagnitude: 127 },
  { ArrayType: Uint16Array, name: "uint16", arrowName: "Uint16", maxMagnitude: 65_535 },
  { ArrayType: BigInt64Array, name: "int64", arrowName: "Int64", maxMagnitude: Number.MAX_SAFE_INTEGER },
];

type ElementType = (typeof ELEMENT_TYPES)[number];

/** Returns a number that `type` holds exactly. NaN stays NaN. */
function quantizeValue({ ArrayType, name, maxMagnitude }: ElementType, value: number): number {
  if (Number.isNaN(value)) return NaN;
  const bounded = value % maxMagnitude;
  return Number(ArrayType.of(name === "int64" ? BigInt(Math.round(bounded)) : bounded)[0]);
}

/** Returns a value as an element of `type`, with null for a missing one. */
function convertValue({ name }: ElementType, value: number) {
  return Number.isNaN(value) ? null : name === "int64" ? BigInt(value) : value;
}

/** Returns `rows` in each container that can hold them, by name. Column j has the type `types[j]`. */
function createContainers(random: Random, rows: Rows, types: ElementType[]): Record<string, any> {
  const names = createColumnNames(types.length);
  const elements = rows.map((row) => row.map((value, j) => convertValue(types[j], value)));
  const mapColumns = (convertColumn: (values: any[], type: ElementType) => unknown): any =>
    Object.fromEntries(
      names.map((name, j) => [
        name,
        convertColumn(
          elements.map((row) => row[j]),
          types[j],
        ),
      ]),
    );
  const fitsTypedArray = (values: unknown[], type: ElementType) =>
    type.name.startsWith("float") || !values.includes(null);
  const createTypedArray = (values: any[], type: ElementType) =>
    type.ArrayType.from(values, (value: any) => value ?? NaN);

  // Slices start inside a byte of the validity bitmap, and the table has two record batches.
  const paddingLength = random.nextInteger(11);
  const splitIndex = paddingLength + random.nextInteger(rows.length);
  const paddedTable = new arrow.Table(
    mapColumns((values, type) =>
      arrow.vectorFromArray([...Array(paddingLength).fill(null), ...values], new (arrow as any)[type.arrowName]()),
    ),
  );
  const arrowTable = paddedTable.slice(paddingLength, splitIndex).concat(paddedTable.slice(splitIndex));
  const flatValues = elements.flat();
  const isFlat = types.every((type) => type === types[0]) && fitsTypedArray(flatValues, types[0]);
  return {
    "rows with bigints and nulls": elements,
    records: toRecords(elements as Rows).map((record, i) =>
      i % 2 ? Object.fromEntries(Object.entries(record).toReversed()) : record,
    ),
    columns: mapColumns((values, type) => (fitsTypedArray(values, type) ? createTypedArray(values, type) : values)),
    "apache-arrow": arrowTable,
    flechette: flechette.tableFromIPC(arrow.tableToIPC(arrowTable), { useBigInt: random.nextInteger(2) === 0 }),
    ...(isFlat && {
      tensor: new Tensor(types[0].name as any, createTypedArray(flatValues, types[0]), [rows.length, types.length]),
    }),
  };
}

test("a fit and its scores do not depend on the container", () =>
  checkSeeds(15, (random) => {
    const { estimatorName, X, y, options: fitOptions } = sampleScenario(random);
    const commonType = pickItem(random, [...ELEMENT_TYPES, undefined, undefined]);
    const types = createRange(X[0].length).map(() => commonType ?? pickItem(random, ELEMENT_TYPES));
    const rows = X.map((row) => row.map((value, j) => quantizeValue(types[j], value)));
    const options = { ...fitOptions, precision: "double", features: createColumnNames(types.length) };
    const fitModel = (table: unknown, labels: unknown) =>
      ignoreErrors(getFitErrorCodes(options), () => FIT_FUNCTIONS[estimatorName](table, labels, options));
    const expected = fitModel(rows, y);
    const method = estimatorName === "Fisher" ? "transform" : "predictLogProba";
    const isScorable = expected && (method !== "transform" || !rows.flat().includes(NaN));
    for (const [name, table] of Object.entries(createContainers(random, rows, types))) {
      const model = fitModel(table, pickItem(random, [y, Uint8Array.from(y), BigInt64Array.from(y, BigInt)]));
      expect(model?.toJSON().checksum, name).toBe(expected?.toJSON().checksum);
      if (isScorable) expectClose(expected[method](table), expected[method](rows), 0, name);
    }
  }));
