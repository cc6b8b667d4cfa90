import * as Plot from "@observablehq/plot";
import { sumValues } from "../../data/matrix.ts";
import { formatValue } from "../../errors/format.ts";
import type { Analysis } from "../analysis.ts";
import type { Figure } from "../content/document.ts";
import { formatFixed } from "../content/format.ts";
import { estimateMargin, getClassColor, getClassSymbol, renderSvg, truncateName } from "./svg.ts";

const MAX_CURVE_COUNT = 6;
const DASH_PATTERNS = ["none", "7 3", "2 3"];

/** Renders marks over the unit square and its diagonal. */
function renderUnitSquare(ariaLabel: string, [xLabel, yLabel]: string[], marks: Plot.Markish[]): string {
  const scale = { domain: [0, 1], ticks: 5, tickFormat: "%", grid: true, inset: 8 };
  const diagonal = Plot.line([0, 1], {
    x: Plot.identity,
    y: Plot.identity,
    strokeDasharray: "4 4",
    strokeOpacity: 0.4,
  });
  return renderSvg(ariaLabel, {
    height: 440,
    marginLeft: 56,
    marginTop: 28,
    x: { ...scale, label: xLabel },
    y: { ...scale, label: yLabel },
    symbol: { type: "identity" },
    r: { type: "identity" },
    marks: [diagonal, ...marks],
  });
}

/** Renders the ROC curve of the second of two classes, or else those of the classes with the least area. */
export function renderRoc({ figures: { roc }, classes, validation }: Analysis): Figure | undefined {
  if (!roc || !validation) return undefined;
  const byArea = [...roc.keys()].sort((a, b) => roc[a].auc - roc[b].auc);
  const classIndices = roc.length === 2 ? [1] : byArea.slice(0, MAX_CURVE_COUNT).sort((a, b) => a - b);
  const names = classIndices.map((k) => `${truncateName(classes[k])}: AUC ${formatFixed(roc[k].auc)}`);
  const { confusion, recall } = validation;
  const marks = classIndices.map((k, i) => {
    const otherRows = confusion.filter((_, actual) => actual !== k);
    const falsePositiveRate = sumValues(otherRows.map((row) => row[k])) / sumValues(otherRows.map(sumValues));
    const color = getClassColor(roc.length > MAX_CURVE_COUNT ? i : k);
    const marker = { r: 5, fill: color, symbol: getClassSymbol(k), stroke: "currentColor", strokeWidth: 1 };
    const position = { frameAnchor: "bottom-right", dy: -20 * (names.length - i), dx: -estimateMargin(names) } as const;
    return [
      Plot.line(roc[k].points, {
        stroke: color,
        strokeWidth: 2,
        strokeDasharray: DASH_PATTERNS[i % DASH_PATTERNS.length],
      }),
      Plot.dot([[falsePositiveRate, recall[k]]], marker),
      Plot.dot([k], { ...marker, ...position }),
      Plot.text([names[i]], { ...position, dx: position.dx + 12, textAnchor: "start", lineAnchor: "middle" }),
    ];
  });
  const svg = renderUnitSquare("ROC curves", ["False positive rate", "True positive rate"], marks);
  const classesText =
    classIndices.length < roc.length ? `the ${MAX_CURVE_COUNT} classes with the least AUC, each` : "each class";
  const subject =
    roc.length === 2 ? `curve of ${formatValue(classes[1])}` : `curves of ${classesText} against the rest`;
  return {
    svg,
    caption: `Held-out ROC ${subject}. A marker shows the model's own decisions, and the diagonal is chance.`,
  };
}

/** Renders the observed frequencies against the held-out posteriors. */
export function renderCalibration({ figures: { calibration }, classes, rows }: Analysis): Figure | undefined {
  if (!calibration) return undefined;
  const color = getClassColor(0);
  const name = truncateName(classes[1]);
  const labels =
    classes.length === 2
      ? [`Posterior of ${name}`, `Rows that are ${name}`]
      : ["Posterior of the predicted class", "Correct predictions"];
  const svg = renderUnitSquare("Calibration curve", labels, [
    Plot.ruleX(calibration, {
      x: "meanPosterior",
      y1: ({ interval }) => interval[0],
      y2: ({ interval }) => interval[1],
      stroke: color,
      strokeOpacity: 0.5,
    }),
    Plot.dot(calibration, {
      x: "meanPosterior",
      y: "observed",
      r: ({ count }) => 2.5 + 7 * Math.sqrt(count / rows),
      fill: color,
    }),
  ]);
  const caption =
    "Calibration of held-out rows, binned by posterior, with 95% intervals. A larger dot has more rows. Accurate posteriors lie on the diagonal.";
  return { svg, caption };
}
