// Labels and posteriors from float32 scores. Each row whose result is uncertain is rescored in float64.
import { mapValues } from "../../../data/matrix.ts";
import type { ReduceOperation, ScoringPlan } from "../../../plan/scoring-plan.ts";
import { FLOAT64, getElementSize } from "../blocks.ts";
import { compileOperations } from "./compile.ts";
import { convertOffsets, packAffine, packTriangular, type PackedOperation } from "./screen-bounds.ts";
import { chainStages, createStage, type Stage } from "./stage.ts";

/** With more columns, the first-order bounds do not hold. */
const MAX_COLUMN_COUNT = 2 ** 16;
// Below these sizes, float64 is as fast as the screen.
const MIN_COLUMN_COUNT = 8;
const MIN_FLOAT64_AFFINE_CLASS_COUNT = 6;
const MIN_WINDOW_HEIGHT = 8;
/** Windows whose labels skip the screen after one in which most rows were ambiguous. */
const BACKOFF_WINDOW_COUNT = 15;

export interface ScreenInput {
  /** The type of the rows in the window: FLOAT64, or the result of `getNativeType`. */
  readonly elementType: number;
  /** Whether every value is a float32, even if the window holds it as float64. */
  readonly isFloat32: boolean;
}

/** Returns the stage that writes the results, and one flag per row: a label is its own, and otherwise they start the scratch. */
function createScreen(
  packed: PackedOperation,
  size: number,
  elementType: number,
  factor: number,
  { type, offsets }: ReduceOperation,
): Stage {
  const { origin, scale, weights, factorBytes } = packed;
  const classCount = offsets.length;
  const isLabel = type === "argMax";
  // The kernel for labels has a fixed factor, and that for posteriors applies the factor to the bounds too.
  const scoreScale = factorBytes ? -2 * factor : factor;
  const { floatOffsets, offsetError } = convertOffsets(
    isLabel ? mapValues(offsets, (offset) => offset / scoreScale) : offsets,
  );
  const bounds = Float32Array.of(...packed.bounds, isLabel ? offsetError : offsetError / scoreScale);
  const windowOrigin = origin && elementType === FLOAT64 ? Float64Array.from(origin) : origin;
  // A window of one row is padded to four rows of floats, and to eight for distances.
  const scratchLength = (factorBytes ? 4 : 2) * (size + 4) + 2 * (classCount + 4);
  return createStage(size, isLabel ? 1 : classCount, scratchLength, (upload) => {
    const [originPointer, scalePointer, weightsPointer, offsetsPointer, boundsPointer] = [
      windowOrigin,
      scale,
      weights,
      floatOffsets,
      bounds,
    ].map((values) => (values ? upload(values) : 0));
    return (kernels, input, rowCount, output, scores) => {
      const scratch = scores + ((rowCount + 3) & ~3) * (classCount + 4) * 4;
      // prettier-ignore
      if (factorBytes) kernels.screenQuadratic(scores, input, elementType, rowCount, size, classCount, originPointer, scalePointer, weightsPointer, factorBytes, scratch);
      else kernels.screenLinear(scores, input, elementType, rowCount, size, classCount, originPointer, weightsPointer, scratch);
      // prettier-ignore
      if (isLabel) kernels.selectScreenedClasses(output, scores, rowCount, classCount, Number(factor < 0), offsetsPointer, boundsPointer);
      else kernels.computeScreenedPosteriors(output, scores, scores, rowCount, classCount, factor, offsetsPointer, boundsPointer);
      return 1;
    };
  });
}

/** Matches `affine` or `triangularDistance rescale`, followed by a final `argMax` or `softmax`. */
function matchScreen(
  { inputCount, operations }: ScoringPlan,
  { elementType, isFloat32 }: ScreenInput,
): Stage | undefined {
  const [first, ...rest] = operations;
  const last = rest.pop();
  if (last?.type !== "argMax" && last?.type !== "softmax") return undefined;
  if (inputCount < MIN_COLUMN_COUNT || inputCount > MAX_COLUMN_COUNT || last.offsets.includes(Infinity))
    return undefined;
  const options = {
    roundsOrigin: isFloat32,
    isEstimate: last.type === "softmax",
    allowsZeroOrigin: getElementSize(elementType) > 1,
  };
  const rescale = rest.length === 1 && rest[0].type === "rescale" && rest[0].factor < 0 ? rest[0] : undefined;
  let packed: PackedOperation | undefined;
  if (first.type === "triangularDistance" && rescale) packed = packTriangular(first, options);
  if (
    first.type === "affine" &&
    rest.length === 0 &&
    (isFloat32 || first.biases.length >= MIN_FLOAT64_AFFINE_CLASS_COUNT)
  )
    packed = packAffine(first, options);
  if (!packed) return undefined;
  const shifts = (rescale?.shifts ?? packed.biases)!;
  const offsets = mapValues(last.offsets, (offset, k) => offset + shifts[k]);
  return createScreen(packed, inputCount, elementType, rescale?.factor ?? 1, { ...last, offsets });
}

/**
 * Returns a faster stage for `plan`, if it can be screened. It has the same labels, or posteriors within 1e-4. The result
 * of a row does not depend on the other rows.
 */
export function createScreenedStage(plan: ScoringPlan, input: ScreenInput): Stage | undefined {
  const [first, ...operations] = plan.operations;
  if (first.type === "gather") {
    const rest = createScreenedStage(
      { inputCount: first.columnIndices.length, operations },
      { ...input, elementType: FLOAT64 },
    );
    return rest && chainStages(compileOperations(plan.inputCount, [first]), rest);
  }
  const screen = matchScreen(plan, input);
  if (!screen) return undefined;
  const exact = compileOperations(plan.inputCount, plan.operations);
  const { inputCount, outputCount } = exact;
  const { elementType } = input;
  const isLabel = operations.at(-1)!.type === "argMax";
  const [rowBytes, resultBytes] = [inputCount * getElementSize(elementType), isLabel ? 4 : outputCount * 8];
  const scratchLength = Math.max(screen.scratchLength, inputCount + outputCount + 2 + exact.scratchLength);
  const stage = createStage(inputCount, outputCount, scratchLength, (upload) => {
    const [runScreen, runExact] = [screen.bind(upload), exact.bind(upload)];
    let backoffCount = 0;
    return (kernels, rows, rowCount, output, scratch) => {
      const flags = isLabel ? output : scratch;
      const skipsScreen = isLabel && (rowCount < MIN_WINDOW_HEIGHT || (backoffCount > 0 && backoffCount--));
      if (skipsScreen && elementType === FLOAT64) return runExact(kernels, rows, rowCount, output, scratch);
      if (skipsScreen) kernels.markAmbiguousRows(flags, rowCount);
      else runScreen(kernels, rows, rowCount, output, scratch);
      const count = kernels.countAmbiguousRows(flags, rowCount);
      if (count === 0) return 1;
      if (!skipsScreen && 2 * count > rowCount) backoffCount = BACKOFF_WINDOW_COUNT;
      const exactRows = scratch + rowCount * 8;
      const results = exactRows + count * inputCount * 8;
      kernels.copyAmbiguousRows(results - count * rowBytes, rows, rowCount, rowBytes, flags, 0);
      if (elementType !== FLOAT64) kernels.convertToFloat64(exactRows, count * inputCount, elementType);
      if (!runExact(kernels, exactRows, count, results, results + count * (outputCount + 1) * 8)) return 0;
      kernels.copyAmbiguousRows(results, output, rowCount, resultBytes, flags, 1);
      return 1;
    };
  });
  return { ...stage, elementType };
}
