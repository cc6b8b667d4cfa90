import { DiscriminantError, type ErrorCode, type ErrorDetails, type Message } from "./error.ts";
import { formatValue } from "./format.ts";

interface InvalidValueOptions extends Pick<ErrorDetails, "row" | "column" | "label" | "line"> {
  /** Default: "INVALID_OPTION". */
  readonly code?: ErrorCode;
  /** Text that follows the parameter name, such as "[3]" or " at row 3". */
  readonly location?: string;
  /** Replaces the formatted value in the message. */
  readonly receivedText?: string;
  /** A sentence that gives the fix. */
  readonly hint?: Message;
}

/** Returns the error `Invalid <parameter>: expected <expected>, received <received>. <hint>`. */
export function createInvalidValueError(
  parameter: string,
  expected: string | number,
  received: unknown,
  options: InvalidValueOptions = {},
): DiscriminantError {
  const { code = "INVALID_OPTION", location = "", receivedText = formatValue(received), hint, ...details } = options;
  const message: Message = (formatOption) => {
    const statement = `Invalid ${formatOption(parameter)}${location}: expected ${expected}, received ${receivedText}.`;
    return hint ? `${statement} ${typeof hint === "string" ? hint : hint(formatOption)}` : statement;
  };
  // Details must survive structured cloning, and must not retain the user's objects.
  const isPrimitive = Object(received) !== received && typeof received !== "symbol";
  return new DiscriminantError(code, message, {
    ...details,
    parameter,
    expected,
    received: isPrimitive ? received : receivedText,
  });
}

/** Returns the SHAPE_MISMATCH error for a list whose length is not `expectedLength`. `unit` is "row", "class" or the like. */
export function createLengthError(
  parameter: string,
  expectedLength: number,
  receivedLength: number,
  unit: string,
  code: ErrorCode = "SHAPE_MISMATCH",
): DiscriminantError {
  const hint = `Pass one entry per ${unit}.`;
  return createInvalidValueError(parameter, expectedLength, receivedLength, { code, location: " length", hint });
}
