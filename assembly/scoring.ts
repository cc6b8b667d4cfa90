// The exports that an app needs to load a model and score rows. The build omits the code of the others from such an app.
export { setArithmetic } from "./core/arithmetic";
export { computeExpInPlace } from "./core/exp";
export { computeLog } from "./core/log";
export { getHeapStart } from "./core/memory";
export { addScaled, computeDotProduct, fillVector, isAllFinite, setAffine, sumLogs } from "./core/vector";
export { applyValidity, convertToFloat64 } from "./pack/convert";
export {
  accumulateColumnNorms,
  centerRows,
  gatherColumns,
  mirrorLower,
  scaleMatrix,
  transposeMatrix,
} from "./pack/layout";
export { applyPowers, computeSignedLogs } from "./pack/power";
export { packRowTiles } from "./pack/row-tiles";
export { computeTriangleBiases, getPackedByteLength, packTriangle } from "./pack/triangle";
export { packWeights } from "./pack/weights";
export { addGram, setProduct } from "./product/multiply";
export { factorCholesky } from "./factor/cholesky";
export { getEigenScratchLength, solveGeneralizedEigenproblem, solveSymmetricEigenproblem } from "./factor/eigen";
export { invertLower, solveLower, solveTransposed } from "./factor/triangular";
export { applyWoodbury, computeDiagonalDistances } from "./score/distances";
export { computeAffineScores, projectRows } from "./score/linear";
export { computeMarginalTerms, fillMissingValues } from "./score/marginal";
export { computeTriangularDistances } from "./score/quadratic";
export {
  computeScreenedPosteriors,
  copyAmbiguousRows,
  countAmbiguousRows,
  markAmbiguousRows,
  screenLinear,
  screenQuadratic,
  selectScreenedClasses,
} from "./score/screen";
export { mapShortRows } from "./score/short-rows";
export { computeArgMax, computeLogSoftmax, computeSoftmax, rescaleScores } from "./score/softmax";
