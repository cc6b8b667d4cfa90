// Translates scoring plans to the arithmetic of a target.
import { mapValues } from "../data/matrix.ts";
import type { AffineOperation, Operation, ScoringPlan } from "../plan/scoring-plan.ts";
import { translateDiagonalDistance, translateLowRankDistance, translateTriangularDistance } from "./distances.ts";
import { applyAffine } from "./affine.ts";
import type { ExportTarget } from "./target.ts";

/** Replaces a power of 0, which means the logarithm. The two transforms differ by less than float64 resolves. */
const MIN_POWER = 1e-20;

/** The result of a sequence of operations, and the operations that have been applied to it. */
interface PrefixNode<Vector> {
  readonly value: Vector;
  readonly children: (PrefixNode<Vector> & { readonly operation: Operation })[];
}

function areDeepEqual(a: unknown, b: unknown): boolean {
  if (a === b || typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  if (a instanceof Float64Array && b instanceof Float64Array)
    return a.length === b.length && a.every((value, i) => value === b[i]);
  return (
    Object.keys(a).length === Object.keys(b).length &&
    Object.entries(a).every(([key, value]) => areDeepEqual(value, Reflect.get(b, key)))
  );
}

/** Returns the weights with their omitted zero rows restored. */
function padWeights({ weights, biases, origin }: AffineOperation): Float64Array {
  const padded = new Float64Array(biases.length * origin.length);
  padded.set(weights, padded.length - weights.length);
  return padded;
}

/** A decision rule that always prefers one class has an offset of +∞. Returns equivalent offsets without it. */
function replacePositiveInfinity(offsets: Float64Array): Float64Array {
  return offsets.includes(Infinity) ? mapValues(offsets, (offset) => (offset === Infinity ? 0 : -Infinity)) : offsets;
}

function translateOperation<Vector>(target: ExportTarget<Vector>, x: Vector, operation: Operation): Vector {
  switch (operation.type) {
    case "gather":
      return target.gather(x, operation.columnIndices);
    case "center":
      return target.center(x, operation.origin);
    case "powerTransform": {
      const computePowers = (shift: number): Float64Array =>
        mapValues(operation.lambdas, (lambda) => (Math.abs(lambda + shift) < MIN_POWER ? MIN_POWER : lambda + shift));
      return target.applyPowers(
        target.center(x, operation.origin, operation.scale),
        computePowers(0),
        computePowers(-2),
      );
    }
    case "project":
      return target.multiply(x, operation.matrix, new Float64Array(operation.outputCount));
    case "affine":
      return applyAffine(target, x, { ...operation, weights: padWeights(operation) }, target.foldingLimits.score);
    case "diagonalDistance":
      return translateDiagonalDistance(target, x, operation);
    case "triangularDistance":
      return translateTriangularDistance(target, x, operation);
    case "lowRankDistance":
      return translateLowRankDistance(target, x, operation);
    case "rescale":
      return target.rescale(x, operation.factor, operation.shifts);
    case "softmax":
      return target.computeSoftmax(x, operation.offsets);
    case "argMax":
      return target.findArgMax(x, replacePositiveInfinity(operation.offsets));
    case "logSoftmax":
    case "difference":
    case "marginal":
    case "transformedDensity":
      throw new Error(`No exported output uses the operation ${operation.type}.`);
  }
}

/** Returns a function that translates a plan on `input`. Plans that start with equal operations share their results. */
export function createPlanTranslator<Vector>(
  target: ExportTarget<Vector>,
  input: Vector,
): (plan: ScoringPlan) => Vector {
  const root: PrefixNode<Vector> = { value: input, children: [] };
  return ({ operations }) => {
    let node = root;
    for (const operation of operations) {
      let child = node.children.find((candidate) => areDeepEqual(candidate.operation, operation));
      if (!child) {
        child = { operation, value: translateOperation(target, node.value, operation), children: [] };
        node.children.push(child);
      }
      node = child;
    }
    return node.value;
  };
}
