import * as Plot from "@observablehq/plot";
import { formatNumber } from "../../errors/format.ts";
import { sumValues } from "../../data/matrix.ts";
import type { Analysis } from "../analysis.ts";
import type { Figure } from "../content/document.ts";
import { formatValidationMethod } from "../content/findings.ts";
import { formatAxisName, formatIncompleteNote } from "../content/format.ts";
import { selectClassDimension } from "../content/tables.ts";
import { estimateMargin, getClassColor, renderSvg, truncateName } from "./svg.ts";

const MAX_LOADING_COUNT = 15;
const [POSITIVE_COLOR, NEGATIVE_COLOR] = [getClassColor(0), getClassColor(5)];

/** Renders a histogram for each class of the scores on the only axis. */
export function renderHistogram({
  figures: { histogram },
  classes,
  centroids,
  incompleteRows,
}: Analysis): Figure | undefined {
  if (!histogram) return undefined;
  const { edges, counts } = histogram;
  const names = selectClassDimension(classes).names.map(truncateName);
  const bars = names.flatMap((_, k) =>
    counts[k].map((count, bin) => ({
      k,
      x1: edges[bin],
      x2: edges[bin + 1],
      y: count && count / sumValues(counts[k]),
    })),
  );
  const svg = renderSvg("Histograms of the scores on the Fisher axis, by class", {
    height: 70 + Math.max(40, 320 / names.length) * names.length,
    marginLeft: 48,
    marginTop: 28,
    marginRight: estimateMargin(names),
    x: { label: formatAxisName(0) },
    y: { label: "Fraction of the class", tickFormat: "%", ticks: names.length > 4 ? 1 : 3, grid: true },
    fy: { label: null, tickFormat: (k: number) => names[k], padding: 0.12 },
    marks: [
      Plot.rectY(bars, { x1: "x1", x2: "x2", y: "y", fy: "k", fill: ({ k }) => getClassColor(k), insetLeft: 1 }),
      Plot.ruleX([...names.keys()], { x: (k) => centroids[k][0], fy: (k) => k, strokeDasharray: "4 3" }),
      Plot.ruleY([0]),
    ],
  });
  return {
    svg,
    caption: `Scores of the rows on the only axis. The dashed line is the class's centroid.${formatIncompleteNote(incompleteRows)}`,
  };
}

/** Renders the greatest loadings on the first two axes. */
export function renderLoadings({ structure, features, eigenvalues }: Analysis): Figure {
  const axes = [...eigenvalues.keys()].slice(0, 2);
  const names = features.map(truncateName);
  const getMaxLoading = (j: number): number => Math.max(...axes.map((axis) => Math.abs(structure[j][axis]) || 0));
  const indices = [...features.keys()].sort((a, b) => getMaxLoading(b) - getMaxLoading(a)).slice(0, MAX_LOADING_COUNT);
  const bars = indices.flatMap((j) => axes.map((axis) => ({ j, axis: formatAxisName(axis), r: structure[j][axis] })));
  const svg = renderSvg("Loadings of the features on the Fisher axes", {
    height: 80 + 24 * indices.length,
    marginLeft: estimateMargin(indices.map((j) => names[j])),
    x: { domain: [-1, 1], ticks: 4, label: "Correlation with the axis", grid: true },
    y: { type: "band", domain: indices, label: null, tickSize: 0, tickFormat: (j: number) => names[j] },
    fx: { label: null, padding: 0.16 },
    marks: [
      Plot.barX(bars, { x: "r", y: "j", fx: "axis", fill: ({ r }) => (r < 0 ? NEGATIVE_COLOR : POSITIVE_COLOR) }),
      Plot.ruleX([0]),
    ],
  });
  const subject = features.length > indices.length ? `The ${indices.length} greatest loadings` : "Loadings";
  return { svg, caption: `${subject}: each feature's correlation with ${axes.length > 1 ? "each" : "the"} axis.` };
}

/** Renders the confusion matrix, shaded by each count's fraction of its true class. */
export function renderConfusion({ validation, resubstitution, classes }: Analysis): Figure {
  const { confusion } = validation ?? resubstitution;
  const { indices, note } = selectClassDimension(classes);
  const names = indices.map((k) => truncateName(classes[k]));
  const cells = indices.flatMap((y) => indices.map((x) => ({ x, y, count: confusion[y][x] })));
  const margin = estimateMargin(names) + 24;
  const cellWidth = (620 - margin) / names.length;
  const isRotated = estimateMargin(names) > cellWidth + 12;
  const scale = { type: "band", tickSize: 0, padding: 0.04, tickFormat: (k: number) => names[k] } as const;
  const fontSize = Math.min(16, (1.5 * cellWidth) / Math.max(...cells.map(({ count }) => formatNumber(count).length)));
  const svg = renderSvg("Confusion matrix", {
    height: Math.max(400, 16 * names.length) + (isRotated ? 0.6 * margin : 40),
    marginLeft: margin,
    marginBottom: isRotated ? 0.6 * margin + 16 : 44,
    x: { ...scale, label: "Predicted class", tickRotate: isRotated ? -40 : 0 },
    y: { ...scale, label: "True class" },
    opacity: { type: "identity" },
    marks: [
      Plot.cell(cells, {
        x: "x",
        y: "y",
        fill: ({ x, y, count }) => (count === 0 ? "#888888" : x === y ? POSITIVE_COLOR : NEGATIVE_COLOR),
        fillOpacity: ({ y, count }) => (count === 0 ? 0.08 : 0.1 + 0.5 * Math.sqrt(count / sumValues(confusion[y]))),
      }),
      Plot.text(cells, { x: "x", y: "y", filter: "count", text: ({ count }) => formatNumber(count), fontSize }),
    ],
  });
  const subject = validation ? `Held-out rows (${formatValidationMethod(validation)})` : "Training rows";
  return { svg, caption: `${subject}. Cells off the diagonal are errors.${note ? ` ${note}` : ""}` };
}
