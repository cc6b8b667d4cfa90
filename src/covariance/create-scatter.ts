// Chooses the form of scatter for a table.
import { checkMomentsSize, checkSize } from "../data/limits.ts";
import { gatherSubmatrix } from "../data/matrix.ts";
import type { Estimator, ScatterForm } from "../plan/pass.ts";
import { getClasses } from "../statistics/moments.ts";
import { requestPass } from "../statistics/passes.ts";
import { createDenseScatter } from "./dense/scatter.ts";
import { createDiagonalScatter } from "./diagonal/scatter.ts";
import type { EstimationContext } from "./estimation-context.ts";
import { createRowSpaceScatter } from "./row-space/scatter.ts";
import type { ScatterRepresentation } from "./scatter.ts";
import type { CovarianceSettings } from "./settings.ts";

function getDenseForm({ isPerClass }: CovarianceSettings): ScatterForm {
  return isPerClass ? "perClass" : "pooled";
}

/**
 * Returns the form of the first pass. For a wide table that is only the variances, and the fit then requests its rows.
 * Throws if the table exceeds a size limit.
 */
export function selectScatterForm(
  rowCount: number,
  columnCount: number,
  settings: CovarianceSettings,
  classCount = 1,
): ScatterForm {
  if (settings.diagonal) return "diagonal";
  if (columnCount <= rowCount) {
    checkMomentsSize(getDenseForm(settings), columnCount, classCount);
    return getDenseForm(settings);
  }
  checkSize(
    "wideTable",
    "a wide table",
    [rowCount, columnCount],
    (formatOption) => `Use fewer columns, or set ${formatOption("diagonal")}.`,
  );
  return "diagonal";
}

export function* createScatterRepresentation(context: EstimationContext): Estimator<ScatterRepresentation> {
  const { moments, settings, usedColumns } = context;
  if (settings.diagonal || usedColumns.length === 0) return createDiagonalScatter(context);
  if (moments.form !== "diagonal") {
    return createDenseScatter(
      context,
      moments.scatters.map((scatter) => gatherSubmatrix(scatter, moments.columnCount, usedColumns)),
    );
  }
  if (usedColumns.length > context.rowCount) {
    return createRowSpaceScatter(context, yield* requestPass({ type: "rows", classes: getClasses(moments) }));
  }
  // The table is wide only because of the columns that are not in use.
  const { scatters } = yield* requestPass({
    type: "moments",
    form: getDenseForm(settings),
    columnIndices: usedColumns,
  });
  return createDenseScatter(context, scatters);
}
