// The moments of a tuning fold, as those of the table minus those of its held-out rows, which are at most about a fifth.
import { sumMatrices } from "../backend/wasm/products.ts";
import { countWeightedRows, type Dataset } from "../data/dataset.ts";
import { mapValues, sumValues } from "../data/matrix.ts";
import type { Moments } from "../plan/pass.ts";
import { prepareMerge } from "../statistics/merge.ts";
import { computeMoments, zeroScatterColumn } from "../statistics/moments.ts";

/** With fewer columns, the passes that check the difference cost about as much as it saves. */
const MIN_COLUMN_COUNT = 128;
/** A variance that falls below this fraction would lose too many digits to cancellation. */
const MIN_VARIANCE_FRACTION = 1 / 16;
/** The error allowed in a sum of squares, relative to that of the table. */
const TOLERANCE = 1e-12;

/**
 * Returns the moments of `sample` under `trainingWeights`, which must leave a row of each class. Returns undefined if the
 * difference is not faster or not accurate, as when `total` is of other rows or is corrected for missing values.
 */
export function subtractHeldOutRows(
  total: Moments,
  sample: Dataset,
  trainingWeights: Float64Array,
): Moments | undefined {
  const { form, columnCount } = total;
  if (form === "diagonal" || columnCount < MIN_COLUMN_COUNT) return undefined;
  if (countWeightedRows(sample) !== sumValues(total.classes.map(({ rowCount }) => rowCount))) return undefined;
  const heldOutWeights = mapValues(trainingWeights, (weight, i) => (weight > 0 ? 0 : (sample.weights?.[i] ?? 1)));
  const heldOut = computeMoments({ ...sample, weights: heldOutWeights }, form);
  const copy = { ...total, scatters: total.scatters.map((scatter) => scatter.slice()) };
  const { scatters } = prepareMerge(copy, heldOut, "subtract").applyMerge();
  if (scatters.length !== total.scatters.length) return undefined;

  // The means and variances are computed directly, so that a column that is constant in the fold is exactly constant.
  const direct = computeMoments({ ...sample, weights: trainingWeights }, "diagonal");
  for (const [k, diagonal] of (form === "pooled" ? [sumMatrices(direct.scatters)] : direct.scatters).entries()) {
    for (let j = 0; j < columnCount; j++) {
      const [original, remaining] = [total.scatters[k], scatters[k]].map((scatter) => scatter[j * (columnCount + 1)]);
      if (!(Math.abs(remaining - diagonal[j]) <= TOLERANCE * original)) return undefined;
      if (diagonal[j] === 0) zeroScatterColumn(scatters[k], columnCount, j);
      else if (diagonal[j] < MIN_VARIANCE_FRACTION * original) return undefined;
    }
  }
  return { form, columnCount, classes: direct.classes, scatters };
}
