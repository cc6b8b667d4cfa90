import * as Plot from "@observablehq/plot";
import type { Label } from "discriminant";
import { createPlot } from "../plot.ts";
import type { RocPoint } from "./roc.ts";
import type { Points, Projection } from "./tasks/model.ts";

type Point = [x: number, y: number, classIndex: number];

/** Okabe and Ito's colorblind-safe colors, and four more. They match the report's. */
const COLORS = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#999933",
  "#882255",
  "#888888",
  "#6a5acd",
];
/** A circle, a triangle, a square and a diamond, relative to their centers. */
const SYMBOL_PATHS = [
  "m-3,0a3,3 0 1 0 6,0a3,3 0 1 0-6,0",
  "m0,-4l3.6,6.4h-7.2z",
  "m-2.7,-2.7h5.4v5.4h-5.4z",
  "m0,-4l3.4,4l-3.4,4l-3.4,-4z",
];
const ROC_MARGINS = { marginLeft: 48, marginRight: 22, marginTop: 28, marginBottom: 42 };
const MAX_NEW_POINT_COUNT = 1000;
const MAX_NAMED_CLASS_COUNT = 8;
const MAX_NAME_LENGTH = 16;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** Classes differ by symbol too, so that color is never the only cue. */
export function getClassStyle(classIndex: number): { color: string; path: string } {
  return { color: COLORS[classIndex % COLORS.length], path: SYMBOL_PATHS[classIndex % SYMBOL_PATHS.length] };
}

/** Draws each class as one path, because an element for each point takes over 50 ms. */
function createPointMark(points: Point[], className: string, getAttributes: (color: string) => object): Plot.Markish {
  return (_index, { x, y }) => {
    const createSvgElement = (tag: string, attributes: object): SVGElement => {
      const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
      for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
      return element;
    };
    const group = createSvgElement("g", { class: className });
    for (const [classIndex, members] of Map.groupBy(points, (point) => point[2])) {
      const { color, path } = getClassStyle(classIndex);
      const d = members.map((point) => `M${x!(point[0]).toFixed(1)},${y!(point[1]).toFixed(1)}${path}`).join("");
      group.append(createSvgElement("path", { d, ...getAttributes(color) }));
    }
    return group;
  };
}

function truncateName(label: Label): string {
  const name = String(label);
  return name.length > MAX_NAME_LENGTH ? `${name.slice(0, MAX_NAME_LENGTH - 1)}…` : name;
}

/** Plots the projection's points and, outlined, the rows of a second file. With one axis, each class has a band. */
export function createProjectionPlot(
  { axisCount, points }: Projection,
  classes: Label[],
  width: number,
  newRows?: Points,
  selectedRow?: number,
): Element {
  const getPoints = ({ coordinates, classIndices }: Points, rows: number[]): Point[] =>
    rows.flatMap((row): Point[] => {
      const [x, y, k] = [coordinates[2 * row], coordinates[2 * row + 1], classIndices[row]];
      if (k < 0 || Number.isNaN(x)) return [];
      return [[x, axisCount > 1 ? y : k + 0.7 * (((row * GOLDEN_RATIO + 0.5) % 1) - 0.5), k]];
    });
  const basePoints = getPoints(points, [...points.classIndices.keys()]);
  const newRowCount = newRows?.classIndices.length ?? 0;
  const length = Math.min(newRowCount, MAX_NEW_POINT_COUNT);
  const sampledRows = Array.from({ length }, (_, i) => Math.floor((i * newRowCount) / length));
  const newPoints = newRows ? getPoints(newRows, sampledRows) : [];
  const selectedPoints = newRows && selectedRow !== undefined ? getPoints(newRows, [selectedRow]) : [];

  const allPoints = [[0, 0], ...basePoints, ...newPoints, ...selectedPoints];
  const getDomain = (axis: number): number[] =>
    [Math.min, Math.max].map((getExtreme) => getExtreme(...allPoints.map((point) => point[axis])));
  const names = classes.map(truncateName);
  const centroids = [...Map.groupBy(basePoints.length > 0 ? basePoints : newPoints, (point) => point[2])].map(
    ([k, members]) => [
      ...[0, 1].map((axis) => members.reduce((sum, point) => sum + point[axis], 0) / members.length),
      k,
    ],
  );
  const isBackground = newPoints.length > 0 && basePoints.length > classes.length;
  const hasNames = classes.length <= MAX_NAMED_CLASS_COUNT;
  return createPlot({
    width,
    height: axisCount > 1 ? Math.min(420, Math.max(280, 0.75 * width)) : 240,
    marginLeft: axisCount > 1 ? 40 : 12,
    marginTop: axisCount > 1 ? 26 : 8,
    marginBottom: 42,
    inset: 14,
    ariaLabel: "Rows on Fisher's axes, by class",
    x: { domain: getDomain(0), label: "LD1", labelArrow: "none", labelAnchor: "center", grid: true },
    y:
      axisCount > 1
        ? { domain: getDomain(1), label: "LD2", labelArrow: "none", tickSpacing: 50, grid: true }
        : { domain: [classes.length - 0.5, -0.5], axis: null },
    marks: [
      createPointMark(basePoints, "base-rows", (fill) => ({ fill, "fill-opacity": isBackground ? 0.25 : 0.7 })),
      createPointMark(newPoints, "new-rows", (fill) => ({ fill, stroke: "currentColor", "stroke-width": 0.8 })),
      Plot.dot(selectedPoints, { r: 10, stroke: "currentColor", strokeWidth: 2.5, className: "selected-row" }),
      Plot.text(hasNames ? centroids : [], {
        text: ([, , k]) => names[k],
        fill: "currentColor",
        stroke: "var(--card)",
        strokeWidth: 4,
        fontWeight: 700,
        dy: -12,
      }),
    ],
  });
}

/** Plots the curve, and the operating point that has the given confusion table. */
export function createRocPlot(points: RocPoint[], [negatives, positives]: number[][], width: number): Element {
  const getRate = ([predictedNegative, predictedPositive]: number[]): number =>
    predictedPositive / (predictedNegative + predictedPositive);
  const scale = { domain: [0, 1], ticks: 5, tickFormat: "%", labelArrow: "none", grid: true } as const;
  return createPlot({
    width,
    height: width,
    ...ROC_MARGINS,
    ariaLabel: "ROC curve of the held-out rows",
    x: { ...scale, label: "False positive rate", labelAnchor: "center" },
    y: { ...scale, label: "True positive rate" },
    marks: [
      Plot.line([0, 1], { x: Plot.identity, y: Plot.identity, strokeOpacity: 0.3, strokeDasharray: "4 4" }),
      Plot.line(points, { x: "falsePositiveRate", y: "truePositiveRate", stroke: "var(--accent)", strokeWidth: 2 }),
      Plot.dot([[getRate(negatives), getRate(positives)]], {
        r: 7,
        fill: "var(--secondary)",
        stroke: "var(--card)",
        className: "operating-point",
      }),
    ],
  });
}

/** Returns the point of an ROC plot that is nearest to the pixel (x, y). */
export function findNearestRocPoint(points: RocPoint[], x: number, y: number, width: number): RocPoint {
  const { marginLeft, marginRight, marginTop, marginBottom } = ROC_MARGINS;
  const rateX = (x - marginLeft) / (width - marginLeft - marginRight);
  const rateY = 1 - (y - marginTop) / (width - marginTop - marginBottom);
  const getDistance = (point: RocPoint): number =>
    Math.hypot(point.falsePositiveRate - rateX, point.truePositiveRate - rateY);
  return points.reduce((nearest, point) => (getDistance(point) < getDistance(nearest) ? point : nearest));
}
