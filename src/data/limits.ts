import { DiscriminantError, type Message } from "../errors/error.ts";

/** Maximum element count of each kind of array. They keep every kernel within the 4 GiB of WebAssembly memory. */
export const MAX_ELEMENT_COUNTS = {
  /** All square matrices of one model: p² for LDA, K·p² for QDA; n replaces p for a wide table. */
  covariances: 2 ** 27,
  /** A wide table (p > n), which is held in memory. */
  wideTable: 2 ** 27,
  /** Class means, K·p. */
  means: 2 ** 26,
  /** One result, such as n·K posteriors. */
  output: 2 ** 30,
  /** An array of labels. Engines store longer arrays as hash tables, or refuse them. */
  labels: 2 ** 25,
  /** One matrix argument of `discriminant/linalg`. */
  operand: 2 ** 26,
} as const;

/** At up to 26 characters each, this many numbers fit the longest string in V8. */
export const MAX_JSON_NUMBER_COUNT = 20_000_000;

function formatGibibytes(elementCount: number): string {
  return `${Number((elementCount / 2 ** 27).toPrecision(4))} GiB`;
}

/** Returns TOO_LARGE if the product of `dimensions` exceeds a limit. */
export function findSizeError(
  limit: keyof typeof MAX_ELEMENT_COUNTS,
  subject: string,
  dimensions: readonly number[],
  hint: Message,
): DiscriminantError | undefined {
  const received = dimensions.reduce((product, dimension) => product * dimension);
  const expected = MAX_ELEMENT_COUNTS[limit];
  if (received <= expected) return undefined;
  const statement = `Size limit exceeded by ${subject}: ${dimensions.join(" × ")} values need ${formatGibibytes(received)}, and the limit is ${formatGibibytes(expected)}.`;
  const message: Message = (formatOption) => `${statement} ${typeof hint === "string" ? hint : hint(formatOption)}`;
  return new DiscriminantError("TOO_LARGE", message, { expected, received });
}

export function findMomentsSizeError(
  form: "pooled" | "perClass" | "diagonal",
  columnCount: number,
  classCount: number,
): DiscriminantError | undefined {
  const meansError = findSizeError(
    "means",
    "the class means",
    [classCount, columnCount],
    "Use fewer columns or classes.",
  );
  if (meansError || form === "diagonal") return meansError;
  const scatterCount = form === "pooled" ? 1 : classCount;
  return findSizeError(
    "covariances",
    "the covariances",
    [scatterCount, columnCount, columnCount],
    (formatOption) => `Use fewer columns${scatterCount > 1 ? ", or LDA" : ""}, or set ${formatOption("diagonal")}.`,
  );
}

/** Returns TOO_LARGE unless a model of `received` numbers can be saved. */
export function findModelSizeError(received: number): DiscriminantError | undefined {
  if (received <= MAX_JSON_NUMBER_COUNT) return undefined;
  return new DiscriminantError(
    "TOO_LARGE",
    (formatOption) =>
      `Cannot save the model: it has ${received} numbers, and the limit for JSON is ${MAX_JSON_NUMBER_COUNT}. Use fewer columns, or set ${formatOption("diagonal")}.`,
    { expected: MAX_JSON_NUMBER_COUNT, received },
  );
}

/** Returns a function that throws the error that `findError` returns. Call it before the allocation. */
function createCheck<Args extends unknown[]>(findError: (...args: Args) => Error | undefined): (...args: Args) => void {
  return (...args) => {
    const error = findError(...args);
    if (error) throw error;
  };
}

export const checkSize = createCheck(findSizeError);
export const checkMomentsSize = /* @__PURE__ */ createCheck(findMomentsSizeError);
export const checkModelNumberCount = /* @__PURE__ */ createCheck(findModelSizeError);
