/** The category of a failure. */
export type ErrorCode =
  | "NON_FINITE"
  | "SHAPE_MISMATCH"
  | "INVALID_LABEL"
  | "INVALID_OPTION"
  | "TOO_FEW_CLASSES"
  | "TOO_FEW_ROWS"
  | "SINGULAR_COVARIANCE"
  | "OUT_OF_RANGE"
  | "TOO_LARGE"
  | "INVALID_MODEL"
  | "WASM_UNAVAILABLE"
  | "WORKER_FAILED";

/** The location and cause of a failure. A key is present only where it applies. */
export interface ErrorDetails {
  /** The argument or option that is invalid, or that resolves the failure. */
  readonly parameter?: string;
  /** Row index, from 0. */
  readonly row?: number;
  /** Column index, from 0. */
  readonly column?: number;
  readonly label?: string | number | boolean;
  /** Line number in a text file, from 1. */
  readonly line?: number;
  readonly expected?: string | number;
  /** The value if it is a primitive; otherwise a description of it. */
  readonly received?: unknown;
}

/** Returns the spelling of an option in a message. The command substitutes its flags. */
export type OptionFormatter = (optionName: string) => string;

/** Message text, or a template that names options through `formatOption`. */
export type Message = string | ((formatOption: OptionFormatter) => string);

/** Every failure of the library. Programs read `code` and `details`; the message is not a stable interface. */
export class DiscriminantError extends Error {
  // A field, not an assignment, because `--frozen-intrinsics` makes the inherited `name` read-only.
  override readonly name = "DiscriminantError";
  readonly code: ErrorCode;
  readonly details: ErrorDetails;
  readonly #message: Message;

  constructor(code: ErrorCode, message: Message, { cause, ...details }: ErrorDetails & ErrorOptions = {}) {
    super(typeof message === "string" ? message : message(String), cause === undefined ? undefined : { cause });
    this.code = code;
    this.details = Object.fromEntries(Object.entries(details).filter(([, value]) => value !== undefined));
    this.#message = message;
  }

  /**
   * Returns the message with each option name spelled by `formatOption`.
   * @internal
   */
  formatMessage(formatOption: OptionFormatter): string {
    return typeof this.#message === "string" ? this.#message : this.#message(formatOption);
  }
}

/** Runs `task`. A DiscriminantError from it is rethrown with `context` before its message. */
export function runWithErrorContext<T>(context: string, task: () => T): T {
  try {
    return task();
  } catch (error) {
    throw addErrorContext(context, error);
  }
}

/** Returns `error` with `context` before its message if it is a DiscriminantError, and unchanged otherwise. */
export function addErrorContext(context: string, error: unknown): unknown {
  if (!(error instanceof DiscriminantError)) return error;
  const message: Message = (formatOption) => `${context}: ${error.formatMessage(formatOption)}`;
  return new DiscriminantError(error.code, message, { ...error.details, cause: error });
}
