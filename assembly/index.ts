// The module's exports, from which the build generates the TypeScript ABI. Unless a kernel says otherwise, matrices are
// row-major float64, and lengths, strides and scratch sizes count elements. No kernel allocates.
export * from "./scoring";
export { isSymmetric } from "./pack/layout";
export { sortRows, unsortRows } from "./pack/sort-rows";
export { addProduct } from "./product/multiply";
export { factorTridiagonal, solveBidiagonal } from "./factor/bidiagonal";
export { applyReflectors, getReflectorScratchLength } from "./factor/reflectors";
export { sweepPivot } from "./factor/sweep";
export { computeReflector, tridiagonalize } from "./factor/tridiagonalize";
export { accumulateByteProducts, flushBytePanel } from "./statistics/byte-moments";
export { accumulateObserved, imputeRows } from "./statistics/incomplete";
export { accumulateScatter, accumulateVariances, flushPanel } from "./statistics/moments";
export { addFourthMoments, hashRows } from "./statistics/rows";
export { downdateDiagonal, downdateScores, markRejectedRows, rejectUnstableRows } from "./cross-validation/downdate";
export { accumulateMetrics, addBrierScores, addCalibrationSums } from "./cross-validation/metrics";
export { getSortScratchLength, sortPairs } from "./cross-validation/sort";
