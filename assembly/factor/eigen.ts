import { STRIP_BYTES } from "../core/block-sizes";
import { getElementAddress, getByteLength, loadFloat64, storeFloat64 } from "../core/memory";
import { setIdentity, transposeMatrix } from "../pack/layout";
import { isAllFinite, setAffine } from "../core/vector";
import { packPanel } from "../product/packed";
import { iterateImplicitQl } from "./implicit-ql";
import { applyReflectors, getReflectorScratchLength } from "./reflectors";
import { solveLower, solveTransposed } from "./triangular";
import { tridiagonalize } from "./tridiagonalize";

/** Returns the scratch length of both eigenproblem solvers. */
export function getEigenScratchLength(size: i32): i32 {
  return size * (size + 7) + size + getReflectorScratchLength(size);
}

/** A power of two near the largest magnitude, so that dividing by it is exact. */
function computePowerOfTwoScale(x: usize, length: i32): f64 {
  let maxMagnitude = f64.MIN_NORMAL_VALUE;
  for (let i = 0; i < length; i++) if (abs(loadFloat64(x, i)) > maxMagnitude) maxMagnitude = abs(loadFloat64(x, i));
  return reinterpret<f64>(reinterpret<u64>(maxMagnitude) & 0x7ff0000000000000);
}

/**
 * Overwrites the rows of a symmetric A with its orthonormal eigenvectors, and writes their `values`, unordered.
 * Returns false if A is not finite or the iteration does not converge.
 */
export function solveSymmetricEigenproblem(a: usize, size: i32, values: usize, scratch: usize): bool {
  const elementCount = size * size;
  const basis = scratch;
  const offDiagonal = getElementAddress(basis, size * (size + 7));
  const remainingScratch = getElementAddress(offDiagonal, size);
  if (!isAllFinite(a, elementCount)) return false;
  const scale = computePowerOfTwoScale(a, elementCount);
  setAffine(a, a, elementCount, 1 / scale, 0);
  tridiagonalize(a, size, values, offDiagonal, remainingScratch);
  setIdentity(basis, size);
  applyReflectors(a, size, basis, size, remainingScratch);
  memory.copy(a, basis, getByteLength(elementCount));
  packPanel(basis, STRIP_BYTES * size, a, size, size, size);
  if (!iterateImplicitQl(values, offDiagonal, basis, size, a)) return false;
  for (let i = 0; i < size; i++)
    for (let j = 0; j < size; j++) storeFloat64(a, i * size + j, loadFloat64(basis, (j & ~7) * size + 8 * i + (j & 7)));
  setAffine(values, values, size, scale, 0);
  return isAllFinite(values, size);
}

/** As above for A·v = λ·B·v with vᵀBv = 1, given the Cholesky factor L of B. Overwrites the upper triangle of L. */
export function solveGeneralizedEigenproblem(a: usize, l: usize, size: i32, values: usize, scratch: usize): bool {
  solveLower(l, size, a, size);
  transposeMatrix(scratch, size, a, size, size, size);
  solveLower(l, size, scratch, size);
  memory.copy(a, scratch, getByteLength(size * size));
  if (!solveSymmetricEigenproblem(a, size, values, scratch)) return false;
  solveTransposed(l, size, a, size);
  return true;
}
