// Checks the options that depend on the table's shape as early as possible, since each job can take minutes.
import { checkClassCount } from "../covariance/estimate.ts";
import { readInteger } from "../data/options.ts";
import { readPriors } from "../data/priors.ts";
import { isRecord, type Label } from "../data/types.ts";
import { createInvalidValueError } from "../errors/invalid.ts";
import type { FitSettings } from "../estimators/options.ts";
import { readComponents } from "../model/settings.ts";

/** Throws if `priors`, which is JSON data, is invalid for every set of classes. */
function checkPriorValues(priors: unknown): void {
  if (!Array.isArray(priors) && !isRecord(priors)) return void readPriors(priors, [0, 1]);
  const keys = Object.keys(priors);
  if (keys.length < 2) throw createInvalidValueError("priors", "at least 2 entries, one per class", keys.length);
  // The labels of an array's entries are not known yet, so an error names the class index.
  readPriors(priors, Array.isArray(priors) ? keys.map(Number) : keys);
}

/** `columnCount` and `classes` are omitted while they are unknown. */
export function checkOptions(
  { priors, select, components }: FitSettings,
  columnCount = Infinity,
  classes?: readonly Label[],
): void {
  if (classes) checkClassCount(classes);
  if (priors !== undefined && classes) readPriors(priors, classes);
  else if (priors !== undefined) checkPriorValues(priors);
  readComponents(components, columnCount, classes?.length ?? Infinity);
  if (select !== "auto") readInteger("select", select, 1, columnCount);
}
