// Which candidates `selectModel` tries, and which one it keeps. A family is a set of options without the shrinkage and the
// pooling; its candidate has the best of those.
import { findResultsWithinError, findLeastLoss, type HeldOutMetrics } from "../covariance/held-out-search.ts";
import type { Target } from "../covariance/settings.ts";
import { DEFAULT_DEGREES_OF_FREEDOM, type FitSettings } from "../estimators/options.ts";

/** Variants of a kind's best family are tried if its loss is within this factor of the least. */
const MAX_REFINED_LOSS_RATIO = 1.3;
/** The ratio of consecutive column counts. */
const COUNT_RATIO = 3;

export interface Family {
  readonly kind: "lda" | "qda";
  readonly powerTransform: boolean;
  readonly robust: boolean;
  readonly diagonal: boolean;
  readonly target: Target;
  readonly select: number | undefined;
  /** If set, the only pooling to try. */
  readonly pooling?: number;
  /** If set, the search is over the number of Fisher's axes, at this shrinkage. */
  readonly rankShrinkage?: number;
}

export interface FamilyResult extends HeldOutMetrics {
  readonly family: Family;
  readonly shrinkage: number;
  readonly pooling: number;
  readonly components: number | undefined;
  readonly hasOffsets: boolean;
  /** The value to minimize: the log loss with a penalty on large margins. */
  readonly loss: number;
}

export interface SearchSpace {
  readonly columnCount: number;
  readonly classCount: number;
  readonly isWide: boolean;
  readonly kinds: readonly Family["kind"][];
  /** The options that the user set. */
  readonly fixed: Partial<Family>;
}

/** Returns the user's settings with those of a family. */
export function getFamilySettings(settings: FitSettings, family: Family): FitSettings {
  const { kind, powerTransform, robust, diagonal, target, select } = family;
  return {
    ...settings,
    kind,
    isPerClass: kind === "qda",
    powerTransform,
    degreesOfFreedom: robust ? (settings.degreesOfFreedom ?? DEFAULT_DEGREES_OF_FREEDOM) : undefined,
    divisor: robust ? "mle" : settings.divisor,
    diagonal,
    target,
    select,
    triesFloat32: false,
  };
}

const PLAIN = { powerTransform: false, robust: false, diagonal: false, target: "diagonal", select: undefined } as const;

function listBaseFamilies(kind: Family["kind"]): Family[] {
  // A power transform gives each column an arbitrary unit, to which the identity target is sensitive.
  const variants = [
    {},
    { target: "identity" },
    { diagonal: true },
    { powerTransform: true },
    { powerTransform: true, diagonal: true },
  ] as const;
  return variants.map((variant) => ({ ...PLAIN, kind, ...variant }));
}

function listRefinements(
  { family, shrinkage, pooling }: FamilyResult,
  { columnCount, classCount, isWide }: SearchSpace,
): Family[] {
  const refinements: Partial<Family>[] = isWide ? [] : [{ robust: true }];
  if (family.target === "diagonal" && !family.diagonal) refinements.push({ target: "kurtosis" });
  if (family.kind === "lda" && Math.min(classCount - 1, columnCount) > 1)
    refinements.push({ rankShrinkage: shrinkage });
  for (let count = Math.ceil(columnCount / 2); count > 1; count = Math.round(count / COUNT_RATIO))
    refinements.push({ select: count });
  return refinements.map((refinement) => ({ ...family, pooling, ...refinement }));
}

/** Yields lists of independent families, and is resumed with their results: the base families, then variants of each kind's best. */
export function* searchFamilies(space: SearchSpace): Generator<Family[], FamilyResult[], (FamilyResult | undefined)[]> {
  const triedKeys = new Set<string>();
  const listNew = (families: Family[]): Family[] =>
    families
      .map((family) => ({ ...family, ...space.fixed }))
      .filter((family) => triedKeys.size < triedKeys.add(JSON.stringify({ ...family, pooling: undefined })).size);
  const results = (yield listNew(space.kinds.flatMap(listBaseFamilies))).filter((result) => result !== undefined);
  const bestByKind = space.kinds.flatMap(
    (kind) => findLeastLoss(results.filter(({ family }) => family.kind === kind)) ?? [],
  );
  const maxLoss = MAX_REFINED_LOSS_RATIO * (findLeastLoss(results)?.loss ?? 0);
  const refined = yield listNew(
    bestByKind.filter(({ loss }) => loss <= maxLoss).flatMap((result) => listRefinements(result, space)),
  );
  return [...results, ...refined.filter((result) => result !== undefined)];
}

/** Counts the departures from plain LDA. Another target is not one: it adds no parameter and no step. */
function computeComplexity({ family }: FamilyResult): number {
  const { kind, powerTransform, robust, diagonal, select, rankShrinkage } = family;
  return [kind === "qda", powerTransform, robust, diagonal, select, rankShrinkage !== undefined].filter(Boolean).length;
}

/** Returns the simplest result that is within one standard error of the best. */
export function chooseResult(results: readonly FamilyResult[]): FamilyResult {
  const comparable = findResultsWithinError(results, 1);
  const minComplexity = Math.min(...comparable.map(computeComplexity));
  return findLeastLoss(comparable.filter((result) => computeComplexity(result) === minComplexity))!;
}
