import { expect } from "vitest";
import type { ErrorCode, ErrorDetails } from "../../src/index.ts";
import { expectError } from "../support/expect.ts";

/** Asserts that `action` throws `code`, with at least these `details` and each of `expectedTexts` in its message. */
export function expectErrorDetails(
  action: () => unknown,
  code: ErrorCode,
  details: ErrorDetails,
  ...expectedTexts: string[]
): void {
  expectError(action, code, ...expectedTexts);
  expect(action).toThrow(expect.objectContaining({ details: expect.objectContaining(details) }));
}
