import * as Plot from "@observablehq/plot";
import { createPlot } from "../plot.ts";
import { computeEllipse, type Gaussian, PLANE_EXTENT, type Point } from "./gaussians.ts";
import { CLASS_LABELS, type ClassifierResult, type Direction, type FittedModels } from "./models.ts";

export const CLASS_COLORS = ["var(--accent)", "var(--secondary)"];
const color = { domain: CLASS_LABELS, range: CLASS_COLORS };

/** Plots the points, both decision boundaries, both directions, and a line from each displaced handle to its anchor. */
export function createPlanePlot(
  gaussians: Gaussian[],
  models: FittedModels,
  leaders: Point[][],
  size: number,
): Element {
  const { points, labels, mean } = models;
  const createBoundaryMark = ({ boundary }: ClassifierResult, options: Plot.LineOptions): Plot.Markish =>
    boundary.map((polyline) => Plot.line(polyline, options));
  const createArrowMark = (direction: Direction | undefined, name: string): Plot.Markish =>
    direction &&
    Plot.line(
      [-0.9 * PLANE_EXTENT, 0.9 * PLANE_EXTENT].map((distance) => [
        mean[0] + distance * direction.unitVector[0],
        mean[1] + distance * direction.unitVector[1],
      ]),
      { stroke: `var(--${name})`, className: name, strokeWidth: 2, markerEnd: "arrow" },
    );
  return createPlot({
    width: size,
    height: size,
    margin: 0,
    axis: null,
    ariaLabel: "Two classes of points, with the LDA line, the QDA curve and the two directions",
    x: { domain: [-PLANE_EXTENT, PLANE_EXTENT] },
    y: { domain: [-PLANE_EXTENT, PLANE_EXTENT] },
    color,
    marks: [
      Plot.gridX({ interval: 1, strokeOpacity: 0.06 }),
      Plot.gridY({ interval: 1, strokeOpacity: 0.06 }),
      Plot.dot(points, { fill: labels, r: Math.max(1.7, size / 230), fillOpacity: 0.6 }),
      gaussians.map((gaussian, k) => Plot.line(computeEllipse(gaussian), { stroke: CLASS_COLORS[k], strokeWidth: 1 })),
      createArrowMark(models.principal, "principal"),
      createArrowMark(models.fisher, "fisher"),
      createBoundaryMark(models.lda, { className: "lda", strokeWidth: 1.25 }),
      createBoundaryMark(models.qda, {
        className: "qda",
        strokeWidth: 2.5,
        strokeDasharray: "6 6",
        strokeLinecap: "butt",
      }),
      leaders.map((leader) => Plot.line(leader, { stroke: "var(--muted)", strokeWidth: 1, strokeDasharray: "2 2" })),
    ],
  });
}

/** Plots each class's histogram of projections, with a baseline in the color `stroke`. */
export function createHistogram({ projections }: Direction, labels: string[], stroke: string, width: number): Element {
  return createPlot({
    width,
    height: 105,
    margin: 2,
    axis: null,
    ariaLabel: "Histograms of the two classes",
    color,
    marks: [
      Plot.rectY(
        projections,
        Plot.binX<Plot.RectYOptions>({ y2: "count" }, { fill: labels, fillOpacity: 0.6, thresholds: 36 }),
      ),
      Plot.ruleY([0], { stroke, strokeWidth: 3 }),
    ],
  });
}
