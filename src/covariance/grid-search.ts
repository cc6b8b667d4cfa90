// Finds the best shrinkage and pooling of one kind of covariance, on folds whose moments several searches share.
import type { Dataset } from "../data/dataset.ts";
import { gatherColumns } from "../data/matrix.ts";
import { createDenseTable, type DenseTable } from "../data/table.ts";
import type { Moments } from "../plan/pass.ts";
import { computeMoments } from "../statistics/moments.ts";
import { computeFoldOffsets, findClassOffsets } from "./calibration.ts";
import { selectScatterForm } from "./create-scatter.ts";
import { findLocalMinimum } from "./descent.ts";
import { EstimationContext } from "./estimation-context.ts";
import { createFoldScorer } from "./fold-scorer.ts";
import type { HeldOutFit, HeldOutSearch } from "./held-out-search.ts";
import type { CovarianceSettings } from "./settings.ts";
import { TIE_TOLERANCE } from "./tuning.ts";

const START_SHRINKAGE = 0.1;

/** The rows of a sample, with weight 0 for those that one fold holds out. */
export interface TrainingFold {
  /** Float64 values. */
  readonly dataset: Dataset & { readonly table: DenseTable };
  readonly moments: Moments;
}

export interface Grid {
  /** Ascending. */
  readonly poolings: readonly number[];
  /** Ascending. */
  readonly shrinkages: readonly number[];
  /** Whether to try class offsets, where they matter. */
  readonly allowsOffsets: boolean;
}

export interface GridResult extends HeldOutFit {
  readonly pooling: number;
  readonly shrinkage: number;
  readonly hasOffsets: boolean;
}

/** Returns the fold on the first `count` columns of `ranking`. */
export function narrowFold(
  { dataset, moments }: TrainingFold,
  ranking: Int32Array,
  count: number,
  settings: CovarianceSettings,
): TrainingFold {
  const { values, rowCount, columnCount } = dataset.table;
  if (count === columnCount && moments.form !== "diagonal") return { dataset, moments };
  const selected = gatherColumns(values as Float64Array, columnCount, ranking.slice(0, count).sort());
  const narrow = { ...dataset, table: createDenseTable(selected, rowCount, count) };
  return { dataset: narrow, moments: computeMoments(narrow, selectScatterForm(rowCount, count, settings)) };
}

/** Returns the fit of the shrinkage at `index`, whose temperature search starts at 2^`exponent`. */
type ShrinkagePath = (index: number, exponent: number) => GridResult | undefined;

function selectBetter(best: GridResult | undefined, result: GridResult | undefined): GridResult | undefined {
  return result && (!best || result.loss < best.loss - TIE_TOLERANCE) ? result : best;
}

/** A tie goes to the earlier path, and then to the most shrinkage. */
function searchAllPoints(paths: readonly ShrinkagePath[], shrinkageCount: number): GridResult | undefined {
  let best: GridResult | undefined;
  for (const evaluatePoint of paths) {
    for (let index = shrinkageCount - 1, exponent = 0; index >= 0; index--) {
      const result = evaluatePoint(index, exponent);
      exponent = result?.exponent ?? exponent;
      best = selectBetter(best, result);
    }
  }
  return best;
}

/** Descends in γ from the best value so far, at each pooling from the highest, until one does not reduce the loss. */
function descendGrid(
  createPaths: (poolings: readonly number[]) => ShrinkagePath[],
  { poolings, shrinkages }: Grid,
): GridResult | undefined {
  let best: GridResult | undefined;
  for (const pooling of poolings.toReversed()) {
    const previous = best;
    for (const evaluatePoint of createPaths([pooling])) {
      const losses: number[] = [];
      function getLoss(index: number): number {
        if (losses[index] !== undefined) return losses[index];
        const result = evaluatePoint(index, best?.exponent ?? 0);
        best = selectBetter(best, result);
        return (losses[index] = result?.loss ?? Infinity);
      }
      const start = best?.shrinkage ?? START_SHRINKAGE;
      const startIndex = Math.max(
        0,
        shrinkages.findLastIndex((gamma) => gamma <= start),
      );
      const index = findLocalMinimum(shrinkages.length, startIndex, getLoss);
      // Classes that differ in a direction of tiny variance give a second minimum, at a far smaller γ.
      if (!previous && getLoss(0) < getLoss(index)) findLocalMinimum(shrinkages.length, 0, getLoss);
    }
    if (previous && best === previous) break;
  }
  return best;
}

/**
 * Returns the best point of the grid, or a local minimum if `search.isLarge`. `getFold` returns each fold of `search`, and
 * `fullContext` is a fit of all rows, on any columns. Undefined if every covariance is singular.
 */
export function searchGrid(
  search: HeldOutSearch,
  getFold: (index: number) => TrainingFold,
  settings: CovarianceSettings,
  fullContext: EstimationContext,
  grid: Grid,
): GridResult | undefined {
  const { shrinkages, allowsOffsets } = grid;
  const shrinkageValues = shrinkages.map((gamma) => [gamma]);

  /** Returns a path for each pooling without class offsets, and then for each with them, if they matter. */
  function createPaths(poolings: readonly number[]): ShrinkagePath[] {
    let size = 0;
    const folds = search.folds.map(({ rowIndices }, index) => {
      const { dataset, moments } = getFold(index);
      const context = new EstimationContext(moments, settings, []);
      const scoreRows = createFoldScorer(context, dataset, rowIndices, fullContext);
      size = Math.max(size, context.usedColumns.length);
      return { context, scores: poolings.map((pooling) => scoreRows(pooling, shrinkageValues)) };
    });
    return (allowsOffsets && findClassOffsets(fullContext, size) ? [false, true] : [false]).flatMap((hasOffsets) => {
      const offsets = folds.map(({ context }) => computeFoldOffsets(context, fullContext, size)[Number(hasOffsets)]);
      return poolings.map((pooling, poolingIndex): ShrinkagePath => (i, exponent) => {
        const foldScores = folds.map(({ scores }, index) => {
          const values = scores[poolingIndex][i];
          return values && { scores: values, offsets: offsets[index] };
        });
        const fit = search.evaluateScores(foldScores, exponent);
        return fit && { ...fit, pooling, shrinkage: shrinkages[i], hasOffsets };
      });
    });
  }
  return search.isLarge
    ? descendGrid(createPaths, grid)
    : searchAllPoints(createPaths(grid.poolings), shrinkages.length);
}
