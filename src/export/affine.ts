import { computeDotProduct, getRow } from "../data/matrix.ts";
import type { AffineOperation } from "../plan/scoring-plan.ts";
import type { ExportTarget } from "./target.ts";

/** biases + weights·(x − origin), with one row of weights for each bias. */
export type AffineMap = Omit<AffineOperation, "type">;

/** Returns the biases of the same map with an origin of 0, or undefined if Σ|weight·origin| exceeds `maxMagnitude`. */
export function foldOrigin({ weights, biases, origin }: AffineMap, maxMagnitude: number): Float64Array | undefined {
  const foldedBiases = biases.slice();
  for (let k = 0; k < biases.length; k++) {
    const row = getRow(weights, origin.length, k);
    if (row.reduce((sum, weight, j) => sum + Math.abs(weight * origin[j]), 0) > maxMagnitude) return undefined;
    foldedBiases[k] -= computeDotProduct(row, origin);
  }
  return foldedBiases;
}

export function applyAffine<Vector>(
  target: ExportTarget<Vector>,
  x: Vector,
  map: AffineMap,
  maxMagnitude: number,
): Vector {
  const foldedBiases = foldOrigin(map, maxMagnitude);
  if (foldedBiases) return target.multiply(x, map.weights, foldedBiases);
  return target.multiply(target.center(x, map.origin), map.weights, map.biases);
}
