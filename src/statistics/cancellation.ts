import { getDiagonal, sumValues } from "../data/matrix.ts";
import type { Label } from "../data/types.ts";
import type { MomentAccumulator } from "./accumulator.ts";
import type { TotalMoments } from "./extreme-rows.ts";
import { computeColumnSums, computeMeans, getClassWeights, getScatterDiagonals, zeroScatterColumn } from "./moments.ts";

/** After subtraction, a scatter below this fraction of its peak is rounding error. */
const NOISE_FRACTION = 1e-12;
/** A column stays in use if its total sum of squares exceeds the possible rounding error by this factor. */
const MIN_SIGNAL_TO_NOISE = 1e4;

export interface CorrectedMoments<L extends Label> {
  readonly moments: TotalMoments<L>;
  /** Columns whose variance was lost to cancellation in some class, and is now zero there. */
  readonly cancelledColumns: number[];
  /** Those cancelled columns that are constant now. */
  readonly excludedColumns: number[];
  /** Those that still vary, but by less than the rounding error. */
  readonly lostColumns: number[];
}

/** Returns the moments with rounding error set to zero. The accumulator is not modified. */
export function zeroCancelledVariances<L extends Label>({
  moments,
  peakByScatter,
}: MomentAccumulator<L>): CorrectedMoments<L> {
  if (!moments.scatters.some((scatter) => peakByScatter.has(scatter)))
    return { moments, cancelledColumns: [], excludedColumns: [], lostColumns: [] };
  const { columnCount, classes, form } = moments;
  const noise = new Float64Array(columnCount);
  const cancelled = new Set<number>();
  const scatters = moments.scatters.map((scatter, k) => {
    const peak = peakByScatter.get(scatter);
    let corrected = scatter;
    getDiagonal(scatter, columnCount).forEach((value, j) => {
      if (!peak || value > NOISE_FRACTION * peak[j] || (value === 0 && peak[j] === 0)) return;
      if (corrected === scatter) corrected = scatter.slice();
      zeroScatterColumn(corrected, columnCount, j);
      noise[j] += NOISE_FRACTION * peak[j];
      // The scatter of a single row is zero anyway.
      if (form !== "perClass" || classes[k].rowCount !== 1) cancelled.add(j);
    });
    return corrected;
  });
  const corrected = { ...moments, scatters };
  const { within, total, magnitude } = computeColumnSums(
    corrected,
    computeMeans(corrected),
    getScatterDiagonals(corrected),
  );
  const unusableColumns = [...noise.keys()].filter((j) => noise[j] > 0 && total[j] <= MIN_SIGNAL_TO_NOISE * noise[j]);
  const cancelledColumns = [...cancelled.union(new Set(unusableColumns))].sort((a, b) => a - b);
  // The means keep twice as many digits as the scatter, so they show whether a column still varies. So does any
  // class whose scatter was not cancelled.
  const weight = sumValues(getClassWeights(moments));
  const lostColumns = unusableColumns.filter((j) => {
    const meanError = 16 * Number.EPSILON * magnitude[j];
    return Math.max(within[j], total[j] - NOISE_FRACTION * noise[j]) > weight * meanError * meanError;
  });
  const excludedColumns = unusableColumns.filter((j) => !lostColumns.includes(j));
  return { moments: corrected, cancelledColumns, excludedColumns, lostColumns };
}
