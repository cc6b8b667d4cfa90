import * as Plot from "@observablehq/plot";
import { formatNumber } from "../../errors/format.ts";
import { loadModel, type LDA, type QDA } from "../../index.ts";
import type { Analysis, Plane } from "../analysis.ts";
import type { Figure } from "../content/document.ts";
import { formatIncompleteNote, formatPercent } from "../content/format.ts";
import { estimateMargin, getClassColor, getClassSymbol, renderSvg, truncateName } from "./svg.ts";

/** One axis of a plot. */
interface Scale {
  label: string;
  domain: [minimum: number, maximum: number];
}

/** The radius, in standard deviations, that contains 95% of a bivariate Gaussian. */
const ELLIPSE_RADIUS = Math.sqrt(-2 * Math.log(0.05));
const GRID = { width: 150, height: 100 };
/** With more, long numbers overlap beside a legend. */
const X_TICK_COUNT = 5;
const MAX_LABELED_CLASS_COUNT = 20;
/** The stroke is a halo in the page's background color. */
const LABEL_STYLE = { fill: "currentColor", stroke: "var(--plot-background, white)", strokeWidth: 4, fontWeight: 700 };

/** Renders the scores on the first two axes, with each class's centroid and 95% ellipse. */
export function renderScores({
  figures,
  classes,
  explainedVarianceRatio,
  incompleteRows,
}: Analysis): Figure | undefined {
  const { plane, histogram } = figures;
  if (!plane || histogram) return undefined;
  const ellipses = plane.clouds.map(computeEllipse);
  const labels = plane.names.map((name, axis) => `${name} (${formatPercent(explainedVarianceRatio[axis])})`);
  const scales = createScales(labels, [...plane.points, ...ellipses.flat()]);
  const svg = renderPlane("Scores on the first two Fisher axes, by class", classes, plane, scales, [
    Plot.gridX({ ticks: X_TICK_COUNT, strokeOpacity: 0.07 }),
    Plot.gridY({ ticks: 7, strokeOpacity: 0.07 }),
    ...ellipses.map((ellipse, k) => Plot.line(ellipse, { stroke: getClassColor(k), strokeWidth: 1.5 })),
  ]);
  const caption = "Rows on the first two axes, with each class's centroid and 95% ellipse.";
  return { svg, caption: caption + formatSampleNote(plane, incompleteRows) };
}

/** Renders the decision regions of the model that was fitted on the plane's two dimensions. */
export function renderRegions({
  figures: { plane, histogram },
  classes,
  method,
  incompleteRows,
}: Analysis): Figure | undefined {
  if (!plane?.model) return undefined;
  const scales = createScales(plane.names.map(truncateName), plane.points);
  const [[x1, x2], [y1, y2]] = scales.map(({ domain }) => domain);
  const model = loadModel(plane.model) as LDA<number> | QDA<number>;
  const regions = computeGridMargins(model, scales).flatMap((margins, index) => {
    if (!margins.some((margin) => margin > 0)) return [];
    const style = {
      fill: getClassColor(model.classes[index]),
      fillOpacity: 0.16,
      stroke: "currentColor",
      strokeOpacity: 0.3,
    };
    return Plot.contour(margins, { ...GRID, x1, x2, y1, y2, ...style, value: Plot.identity, thresholds: [0] });
  });
  const svg = renderPlane("Decision regions", classes, plane, scales, regions);
  const inputs = histogram ? "the two features with the greatest F" : "the first two axes";
  const caption = `Decision regions of ${method.model.toUpperCase()} fitted on ${inputs} alone.`;
  return { svg, caption: caption + formatSampleNote(plane, incompleteRows) };
}

/** Renders the points and the labeled centroids of `plane` over `background`. */
function renderPlane(
  ariaLabel: string,
  classes: readonly unknown[],
  { points, clouds }: Plane,
  [x, y]: Scale[],
  background: Plot.Markish[],
): string {
  const names = classes.slice(0, MAX_LABELED_CLASS_COUNT).map(truncateName);
  const centroids = names.map((_, k) => clouds[k].centre);
  const needsLegend = hasOverlappingNames(names, centroids, [x, y]);
  const pointStyle: Plot.DotOptions = {
    ...(points.length > 1000 ? { r: 2, fillOpacity: 0.45 } : { r: 3, fillOpacity: 0.65 }),
    fill: ([, , k]) => getClassColor(k),
    symbol: ([, , k]: number[]) => getClassSymbol(k),
  };
  return renderSvg(ariaLabel, {
    height: 440,
    marginLeft: 56,
    marginTop: 28,
    marginRight: needsLegend ? 20 + estimateMargin(names) : 20,
    x: { ...x, ticks: X_TICK_COUNT },
    y: { ...y, ticks: 7 },
    symbol: { type: "identity" },
    marks: [
      background,
      Plot.dot(points, pointStyle),
      centroids.map((centroid, k) => Plot.dot([centroid], getCentroidStyle(k))),
      needsLegend
        ? names.map(createLegendEntry)
        : Plot.text(centroids, { ...LABEL_STYLE, text: names, fontSize: 14, dy: -16 }),
    ],
  });
}

function getCentroidStyle(classIndex: number): Plot.DotOptions {
  return { r: 6, fill: getClassColor(classIndex), symbol: getClassSymbol(classIndex), stroke: "currentColor" };
}

function createLegendEntry(name: string, classIndex: number): Plot.Markish {
  const position = { frameAnchor: "top-right", dy: 8 + 19 * classIndex } as const;
  return [
    Plot.dot([classIndex], { ...getCentroidStyle(classIndex), ...position, r: 5, dx: 16 }),
    Plot.text([name], { ...position, dx: 28, textAnchor: "start", lineAnchor: "middle" }),
  ];
}

/** Whether names drawn at the centroids would overlap, in a frame of about 560 × 370 pixels. */
function hasOverlappingNames(names: string[], centroids: number[][], scales: Scale[]): boolean {
  const getDistance = (a: number, b: number, axis: number): number =>
    Math.abs(centroids[a][axis] - centroids[b][axis]) / (scales[axis].domain[1] - scales[axis].domain[0]);
  const isOverlapping = (a: number, b: number): boolean =>
    560 * getDistance(a, b, 0) < 4.5 * (names[a].length + names[b].length) && 370 * getDistance(a, b, 1) < 18;
  return names.some((_, a) => names.some((_name, b) => a < b && isOverlapping(a, b)));
}

function formatSampleNote({ points, sampled }: Plane, incompleteRows: number | undefined): string {
  const sampleNote = sampled
    ? ` The points are a sample of ${formatNumber(points.length)} rows; the rest uses all rows.`
    : "";
  return sampleNote + formatIncompleteNote(incompleteRows);
}

function computeEllipse({ centre: [x, y], covariance: [xx, xy, yy] }: Plane["clouds"][number]): number[][] {
  // The Cholesky factor of the covariance is [[a, 0], [b, c]].
  const a = Math.sqrt(xx);
  const b = a > 0 ? xy / a : 0;
  const c = Math.sqrt(Math.max(0, yy - b * b));
  return Array.from({ length: 73 }, (_, step) => {
    const angle = (step * Math.PI) / 36;
    const [u, v] = [ELLIPSE_RADIUS * Math.cos(angle), ELLIPSE_RADIUS * Math.sin(angle)];
    return [x + a * u, y + b * u + c * v];
  });
}

/** Returns the x and y scales, with padded domains that contain `points`. */
function createScales(labels: string[], points: number[][]): Scale[] {
  return labels.map((label, axis) => {
    const minimum = points.reduce((value, point) => Math.min(value, point[axis]), Infinity);
    const maximum = points.reduce((value, point) => Math.max(value, point[axis]), -Infinity);
    const padding = 0.06 * (maximum - minimum) || 1;
    return { label, domain: [minimum - padding, maximum + padding] };
  });
}

/** Returns, by class and grid cell, the log-posterior minus the best other class's. A region's boundary is at 0. */
function computeGridMargins(model: LDA | QDA, [{ domain: x }, { domain: y }]: Scale[]): Float64Array[] {
  const rows = GRID.width * GRID.height;
  const data = new Float64Array(2 * rows);
  for (let i = 0; i < rows; i++) {
    data[2 * i] = x[0] + ((x[1] - x[0]) * ((i % GRID.width) + 0.5)) / GRID.width;
    data[2 * i + 1] = y[0] + ((y[1] - y[0]) * (Math.floor(i / GRID.width) + 0.5)) / GRID.height;
  }
  const { data: logPosteriors, cols } = model.predictLogProba({ data, rows, cols: 2 });
  const margins = Array.from({ length: cols }, () => new Float64Array(rows));
  for (let i = 0; i < rows; i++) {
    const row = logPosteriors.subarray(i * cols, (i + 1) * cols);
    const [second, best] = row.toSorted().subarray(-2);
    // A prior of 0 gives a log-posterior of −∞, which a contour cannot interpolate.
    row.forEach((log, k) => (margins[k][i] = Math.max(-1e12, Math.min(1e12, log - (log === best ? second : best)))));
  }
  return margins;
}
