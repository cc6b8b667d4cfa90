import { readChoice } from "../../data/options.ts";
import type { Analysis } from "../analysis.ts";
import type { Figure, PlotName } from "../content/document.ts";
import { renderConfusion, renderHistogram, renderLoadings } from "./bars.ts";
import { renderCalibration, renderRoc } from "./curves.ts";
import { renderRegions, renderScores } from "./plane.ts";

const RENDERERS: Record<PlotName, (analysis: Analysis) => Figure | undefined> = {
  scores: renderScores,
  histogram: renderHistogram,
  regions: renderRegions,
  loadings: renderLoadings,
  confusion: renderConfusion,
  roc: renderRoc,
  calibration: renderCalibration,
};

/**
 * Renders one plot as SVG text with a caption, or returns `undefined` if it does not apply. `"scores"` applies to an
 * analysis with two or more axes, and `"histogram"` to one with a single axis. `"roc"` and `"calibration"` need a validation.
 */
export function renderPlot(analysis: Analysis, name: PlotName): Figure | undefined {
  return RENDERERS[readChoice("name", name ?? null, Object.keys(RENDERERS) as PlotName[])!](analysis);
}
