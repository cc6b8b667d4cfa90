import { describe, expect, test } from "vitest";
import { loadBlock } from "../../src/backend/wasm/blocks.ts";
import { withWorkspace } from "../../src/backend/wasm/workspace.ts";
import type { Block } from "../../src/data/block.ts";
import { createRange } from "../support/algebra.ts";
import {
  convertToNumbers,
  createBitmap,
  createExtremeValues,
  ELEMENT_TYPES,
  type ElementType,
} from "../support/element-types.ts";
import { createRandom } from "../support/random.ts";

const ROW_COUNTS = [1, 2, 3, 4, 5, 8, 9, 63, 64, 65];
const GUARD_LENGTH = 8;
/** Finite, because NaN is an expected result. */
const GARBAGE = -12345.678;

/** Returns the values that `loadBlock` writes. Asserts that it leaves adjacent memory intact, and frees its scratch. */
function loadValues(values: Block["values"], rowCount: number, columnCount: number): number[] {
  return withWorkspace((workspace) => {
    const length = rowCount * columnCount + 2 * GUARD_LENGTH;
    const pointer = workspace.allocate(length);
    const { top } = workspace;
    workspace.getView(pointer, 3 * length + 64).fill(GARBAGE);
    loadBlock(workspace, { rowOffset: 7, rowCount, values }, columnCount, pointer + 8 * GUARD_LENGTH);
    expect(workspace.top).toBe(top);
    const guards = [...workspace.copyOut(pointer, length)];
    const result = guards.splice(GUARD_LENGTH, rowCount * columnCount);
    expect(guards).toEqual(Array(2 * GUARD_LENGTH).fill(GARBAGE));
    return result;
  });
}

/** Loads one column per type. Column j has a validity bitmap if `bitOffsets[j]` is set. */
function expectColumnsLoaded(types: ElementType[], rowCount: number, bitOffsets: (number | undefined)[]): void {
  const random = createRandom(rowCount);
  const isValid = types.map((_, j) =>
    createRange(rowCount).map(() => bitOffsets[j] === undefined || random.nextUniform() < 0.6),
  );
  const columns = types.map((type, j) => {
    const offset = bitOffsets[j];
    const validity =
      offset === undefined ? undefined : { bitmap: createBitmap(isValid[j], offset, j % 2 ? 0 : 1), offset };
    return { values: createExtremeValues(type, rowCount, j), validity };
  });
  const numbers = columns.map(({ values }) => convertToNumbers(values));
  const expected = createRange(rowCount).flatMap((i) => numbers.map((column, j) => (isValid[j][i] ? column[i] : NaN)));
  expect(loadValues(columns, rowCount, columns.length), `rowCount ${rowCount}`).toEqual(expected);
}

describe.each(ELEMENT_TYPES)("$name", (type) => {
  test.each([1, 3])("a row-major block with %i columns is converted", (columnCount) => {
    for (const rowCount of ROW_COUNTS) {
      const values = createExtremeValues(type, rowCount * columnCount);
      const expected = convertToNumbers(values);
      expect(loadValues(values, rowCount, columnCount), `rowCount ${rowCount}`).toEqual(expected);
    }
  });

  test.each([1, 2, 9])("a columnar block with %i columns is converted and transposed", (columnCount) => {
    for (const rowCount of ROW_COUNTS) expectColumnsLoaded(Array(columnCount).fill(type), rowCount, []);
  });

  test("a value whose validity bit is 0 becomes NaN, at any bit offset", () => {
    const bitOffsets = [0, 1, 3, 7, undefined, 8, 13, 63, 1001];
    for (const rowCount of ROW_COUNTS)
      expectColumnsLoaded(
        bitOffsets.map(() => type),
        rowCount,
        bitOffsets,
      );
  });
});

test("the columns of a block may differ in type", () => {
  const bitOffsets = ELEMENT_TYPES.map((_, j) => (j % 3 ? 2 * j + 1 : undefined));
  for (const rowCount of ROW_COUNTS) expectColumnsLoaded(ELEMENT_TYPES, rowCount, bitOffsets);
});

test("values that an adapter wrote to the target are unchanged", () => {
  withWorkspace((workspace) => {
    const target = workspace.copyIn(Float64Array.of(1, 2, 3, 4));
    const buffer = workspace.getView(target, 4);
    loadBlock(workspace, { rowOffset: 0, rowCount: 2, values: workspace.float64, valueOffset: target / 8 }, 2, target);
    expect([...buffer]).toEqual([1, 2, 3, 4]);
  });
});
