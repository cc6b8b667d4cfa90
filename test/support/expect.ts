/** Assertions on numbers and on the library's errors. */
import { expect } from "vitest";
import { DiscriminantError, type ErrorCode, type ErrorDetails } from "../../src/index.ts";
import { toRowArrays, type FlatTable, type Rows } from "./tables.ts";

/** A number, a vector, rows, or a flat matrix. */
export type Numbers = number | FlatTable | ArrayLike<Numbers>;

function findFirstDifference(actual: Numbers, expected: Numbers, tolerance: number, path: string): string | undefined {
  if (typeof expected === "number") {
    const maxError = Number.isFinite(expected) ? tolerance * Math.max(1, Math.abs(expected)) : 0;
    const isClose = typeof actual === "number" && (actual === expected || Math.abs(actual - expected) <= maxError);
    return isClose ? undefined : `${path}: expected ${expected} ± ${maxError}, received ${actual}`;
  }
  if (typeof actual !== "object") return `${path}: expected an array, received ${actual}`;
  const [actualItems, expectedItems] = [actual, expected].map((list) => ("data" in list ? toRowArrays(list) : list));
  if (actualItems.length !== expectedItems.length)
    return `${path}: expected length ${expectedItems.length}, received ${actualItems.length}`;
  for (let i = 0; i < expectedItems.length; i++) {
    const difference = findFirstDifference(actualItems[i], expectedItems[i], tolerance, `${path}[${i}]`);
    if (difference) return difference;
  }
  return undefined;
}

/** Asserts equal shapes and |actual − expected| ≤ tolerance · max(1, |expected|) for each element. NaN always fails. */
export function expectClose(actual: Numbers, expected: Numbers, tolerance = 1e-9, name = "value"): void {
  const difference = findFirstDifference(actual, expected, tolerance, name);
  if (difference) expect.fail(difference);
}

/** Asserts that every row is a probability distribution. */
export function expectPosteriors(proba: FlatTable): void {
  for (const row of toRowArrays(proba)) {
    if (!row.every((value) => value >= 0 && value <= 1))
      expect.fail(`expected probabilities in [0, 1], received [${row}]`);
    const total = row.reduce((sum, value) => sum + value);
    expectClose(total, 1, 1e-12, "row sum of posteriors");
  }
}

/** Compares posteriors by their logarithms, so that the tolerance also constrains very small values. */
export function expectSamePosteriors(actual: FlatTable, expected: Rows, tolerance = 1e-9) {
  const computeLogarithms = (rows: Rows) => rows.map((row) => row.map((value) => Math.log(Math.max(value, 1e-290))));
  expectPosteriors(actual);
  expectClose(computeLogarithms(toRowArrays(actual)), computeLogarithms(expected), tolerance, "log posterior");
}

/** A string or RegExp is matched against `error.message`; an object must be a subset of `error.details`. */
export type ErrorMatcher = string | RegExp | ErrorDetails;

function expectMatchingError(error: unknown, code: ErrorCode, matchers: ErrorMatcher[]): void {
  if (!(error instanceof DiscriminantError)) throw error;
  expect(error.code, error.message).toBe(code);
  for (const matcher of matchers) {
    if (typeof matcher === "string" || matcher instanceof RegExp) expect(error.message).toMatch(matcher);
    else expect(error.details, error.message).toMatchObject(matcher);
  }
}

/** Asserts that `action` throws a DiscriminantError that has `code` and satisfies each of `matchers`. */
export function expectError(action: () => unknown, code: ErrorCode, ...matchers: ErrorMatcher[]): void {
  try {
    action();
  } catch (error) {
    return expectMatchingError(error, code, matchers);
  }
  expect.fail(`expected error ${code}, but the call succeeded`);
}

/** Asserts that `promise` rejects with a DiscriminantError that has `code` and satisfies each of `matchers`. */
export async function expectRejection(promise: Promise<unknown>, code: ErrorCode, ...matchers: ErrorMatcher[]) {
  await promise.then(
    () => expect.fail(`expected error ${code}, but the promise resolved`),
    (error) => expectMatchingError(error, code, matchers),
  );
}

export function getWarningCodes(model: { warnings: readonly { code: string }[] }): string[] {
  return model.warnings.map((warning) => warning.code);
}

/** Asserts that `model` has a warning with `code`, whose message matches each of `fragments`. */
export function expectWarning(
  model: { warnings: readonly { code: string; message: string }[] },
  code: string,
  ...fragments: (string | RegExp)[]
): void {
  expect(getWarningCodes(model)).toContain(code);
  const messages = model.warnings.filter((warning) => warning.code === code).map((warning) => warning.message);
  for (const fragment of fragments) expect(messages.join("\n")).toMatch(fragment);
}
