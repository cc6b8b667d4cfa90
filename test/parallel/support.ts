import { expect } from "vitest";
import { expectRejection, type ErrorMatcher } from "../support/expect.ts";
import { createRandomTable } from "../support/random.ts";
import { toFlatTable, type FlatTable } from "../support/tables.ts";

/** Large enough that a fit has four chunks, and that a QDA fit partitions the rows by class. */
export const LARGE_TABLE = createRandomTable({ rowCount: 33_001, columnCount: 33, classCount: 5, separation: 0.3 });
export const LARGE_FLAT_TABLE = toFlatTable(LARGE_TABLE.X);

/** Returns a copy of the table on a SharedArrayBuffer, at a nonzero byteOffset. */
export function copyToSharedMemory({ data, rows, cols }: FlatTable): FlatTable {
  const shared = new Float64Array(new SharedArrayBuffer(8 * data.length + 64), 64);
  shared.set(data);
  return { data: shared, rows, cols };
}

export function expectSameBits(actual: { data: ArrayBufferView } | ArrayBufferView, expected: typeof actual) {
  const [actualData, expectedData] = [actual, expected].map((value) => ("data" in value ? value.data : value));
  const toBuffer = ({ buffer, byteOffset, byteLength }: ArrayBufferView) => Buffer.from(buffer, byteOffset, byteLength);
  expect(actualData.constructor).toBe(expectedData.constructor);
  expect(toBuffer(actualData).equals(toBuffer(expectedData))).toBe(true);
}

/** Asserts that `promise` rejects with the code, message and details that `runSynchronously` throws. */
export async function expectSameError(
  promise: Promise<unknown>,
  runSynchronously: () => unknown,
  ...matchers: ErrorMatcher[]
) {
  const expected = await (async () => runSynchronously())().then(
    () => expect.fail("expected the synchronous call to throw"),
    (reason) => reason,
  );
  await expectRejection(promise, expected.code, expected.message, expected.details, ...matchers);
}
